description: Among hundreds of equal nodes the choice holds from round to round, so every warning ends in a start
policies: [least-waste]
queues: {batch: 50, web: 30, mail: 20}
nodes: [{count: 200, resources: {memory: 8Gi, vcores: 8}}]
apps:
  - {name: nightly, queue: batch, running: [{count: 1600}]}
  - {name: shop, queue: web, waiting: [{count: 20, resources: {memory: 4Gi}}]}
  - {name: inbox, queue: mail, waiting: [{count: 20, resources: {memory: 3Gi}}]}
until: 1m
expect:
  - {warn: any, count: 140}
  - {kill: any, count: 140, at: 15s}
  - {start: shop, count: 20, before: 18s}
  - {start: inbox, count: 20, before: 18s}
