description: A container that claims to be about to end, and does not, is killed as soon as any other would have been
policies: [least-waste]
queues: {batch: 50, web: 50}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 4Gi, vcores: 8}}]
apps:
  - {name: liar, queue: batch, running: [{age: 1h, time_limit: 3610s}]}
  - {name: honest, queue: batch, running: [{count: 3, age: 1m}]}
  - {name: shop, queue: web, waiting: [{count: 1}]}
expect:
  - {kill: liar, at: 15s}
  - never: {warn: honest}
  - {start: shop}
