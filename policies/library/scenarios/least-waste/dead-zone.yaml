description: A queue within a tenth of its guarantee is left alone
policies: [least-waste]
queues: {batch: 95, web: 5}
nodes: [{resources: {memory: 20Gi, vcores: 20}}]
apps:
  - {name: nightly, queue: batch, running: [{count: 20}]}
  - {name: shop, queue: web, waiting: [{count: 1}]}
expect:
  - never: {warn: any}
