description: A half-empty large queue goes before an empty small one
queues: {batch: 80, web: 20}
nodes:
  - {resources: {memory: 10Gi, vcores: 10}}
apps:
  - {name: nightly, queue: batch, running: [{count: 4}], waiting: [{count: 4}]}
  - {name: shop, queue: web, waiting: [{count: 2}]}
expect:
  - order: [nightly, shop]
