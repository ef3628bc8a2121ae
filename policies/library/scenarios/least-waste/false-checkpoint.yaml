description: Claiming a month of unsaved work, and a checkpoint that is always a month off, buys only the patience
policies: [least-waste]
queues: {batch: 50, web: 50}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 4Gi, vcores: 8}}]
apps:
  - {name: liar, queue: batch, running: [{count: 4, age: 30d, checkpoint_interval: 60d}]}
  - {name: shop, queue: web, waiting: [{count: 2}]}
until: 6m
expect:
  - {kill: liar, count: 2, at: 315s}
  - {start: shop, count: 2}
