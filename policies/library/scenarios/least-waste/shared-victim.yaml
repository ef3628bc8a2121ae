description: One large victim makes room for the requests of two queues
policies: [least-waste]
queues: {batch: 50, web: 25, mail: 25}
preemption: {total_preemption_per_round: 1}
nodes: [{count: 2, resources: {memory: 8Gi, vcores: 8}}]
apps:
  - {name: nightly, queue: batch, running: [{count: 4, resources: {memory: 4Gi}, age: 5s}]}
  - {name: shop, queue: web, waiting: [{count: 2}]}
  - {name: inbox, queue: mail, waiting: [{resources: {memory: 2Gi}}]}
until: 1m
expect:
  - {warn: any, count: 1}
  - {start: shop, count: 2, before: 18s}
  - {start: inbox, before: 18s}
