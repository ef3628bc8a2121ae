description: Victims that would lose an hour are warned only once the request has waited out its patience
policies: [least-waste]
settings: {least-waste.patience: 1m}
queues: {batch: 50, web: 50}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 4Gi, vcores: 8}}]
apps:
  - {name: nightly, queue: batch, running: [{count: 4, age: 1h}]}
  - {name: shop, queue: web, waiting: [{count: 1}]}
until: 2m
expect:
  - {warn: any, count: 1}
  - {kill: nightly, at: 75s}
  - {start: shop}
