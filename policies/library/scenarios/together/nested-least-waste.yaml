description: The same policy outside and inside a subtree kills no more than one would
policies: [least-waste, lab=least-waste]
queues: {lab: 100, lab.x: 50, lab.y: 50}
preemption: {total_preemption_per_round: 1}
nodes: [{count: 4, resources: {memory: 4Gi, vcores: 8}}]
apps:
  - {name: study, queue: x, running: [{count: 16, age: 5s}]}
  - {name: shop, queue: y, waiting: [{resources: {memory: 4Gi}}]}
until: 1m
expect:
  - {warn: any, count: 4}
  - {kill: any, count: 4}
  - {start: shop, before: 18s}
