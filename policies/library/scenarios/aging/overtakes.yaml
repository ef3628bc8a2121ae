description: 25 minutes of waiting are worth more than two levels of priority, and less than three
policies: [aging]
settings: {yarn.cluster.max-application-priority: 10, yarn.scheduler.capacity.maximum-am-resource-percent: 1}
nodes: [{resources: {memory: 16Gi, vcores: 16}}]
apps:
  - {name: old, waiting: [{age: 25m}]}
  - {name: two, priority: 2, waiting: [{count: 1}]}
  - {name: three, priority: 3, waiting: [{count: 1}]}
expect:
  - order: [three, old, two]
