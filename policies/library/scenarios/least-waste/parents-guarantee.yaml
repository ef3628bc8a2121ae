description: A leaf that borrows only from its sibling keeps that room against outsiders
policies: [least-waste]
settings: {least-waste.patience: 0}
queues: {lab: 50, lab.x: 25, lab.y: 75, batch: 25, web: 25}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 8Gi, vcores: 8}}]
apps:
  - {name: old, queue: batch, running: [{count: 4, age: 1h}]}
  - {name: young, queue: x, running: [{count: 4, age: 1s}]}
  - {name: shop, queue: web, waiting: [{count: 2}]}
expect:
  - {kill: old, count: 2}
  - never: {warn: young}
