description: The app that holds the least is served first, whatever its priority
queues:
  default: {capacity: 100, ordering-policy: fair, maximum-am-resource-percent: 1}
settings:
  yarn.cluster.max-application-priority: 10
nodes:
  - {resources: {memory: 10Gi, vcores: 10}}
apps:
  - {name: rich, priority: 5, running: [{count: 5}], waiting: [{count: 2}]}
  - {name: poor, running: [{count: 2}], waiting: [{count: 2}]}
expect:
  - first: poor
