description: Priority may outrank fairness
policies: [drf]
settings: {drf.priority-first: true, yarn.cluster.max-application-priority: 10}
nodes: [{resources: {memory: 16Gi, vcores: 16}}]
apps:
  - {name: poor, waiting: [{count: 1}]}
  - {name: rich, priority: 1, running: [{count: 4}], waiting: [{count: 1}]}
expect:
  - order: [rich, poor]
