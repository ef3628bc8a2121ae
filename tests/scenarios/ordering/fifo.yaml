description: Apps are served by priority, then in order of submission
queues:
  default: {capacity: 100, ordering-policy: fifo, maximum-am-resource-percent: 1}
settings:
  yarn.cluster.max-application-priority: 10
nodes:
  - {resources: {memory: 10Gi, vcores: 10}}
apps:
  - {name: early, age: 2m, waiting: [{count: 2}]}
  - {name: late, age: 1m, waiting: [{count: 2}]}
  - {name: urgent, priority: 5, waiting: [{count: 2}]}
expect:
  - order: [urgent, early, late]
