description: A small app passes a large one that came earlier
queues: {batch: {capacity: 100, maximum-am-resource-percent: 1}}
nodes:
  - {resources: {memory: 8Gi, vcores: 8}}
apps:
  - {name: large, queue: batch, age: 10m, waiting: [{count: 100}]}
  - {name: small, queue: batch, age: 1m, waiting: [{count: 2}]}
expect:
  - order: [small, large]
