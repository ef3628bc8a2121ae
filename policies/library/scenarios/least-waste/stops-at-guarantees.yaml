description: The cheaper borrower gives only what it holds above its guarantee, and the owner gets only its own
policies: [least-waste]
settings: {least-waste.patience: 0}
queues: {a: 25, b: 25, web: {capacity: 50, user-limit-factor: 2}}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 8Gi, vcores: 8}}]
apps:
  - {name: old, queue: a, running: [{count: 5, age: 1h}]}
  - {name: young, queue: b, running: [{count: 3, age: 1s}]}
  - {name: shop, queue: web, waiting: [{count: 8}]}
until: 2m
expect:
  - {kill: young, count: 1}
  - {kill: old, count: 3}
  - {running: shop, count: 4}
