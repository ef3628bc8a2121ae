description: A borrower that holds nothing but masters gives up the newer one
policies: [least-waste]
settings: {least-waste.patience: 0, yarn.scheduler.capacity.maximum-am-resource-percent: 1}
queues: {batch: {capacity: 50, user-limit-factor: 2}, web: 50}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 8Gi, vcores: 8}}]
apps:
  - {name: older, queue: batch, age: 1h, master: {memory: 4Gi}, running: []}
  - {name: newer, queue: batch, age: 1m, master: {memory: 4Gi}, running: []}
  - {name: shop, queue: web, waiting: [{count: 1}]}
expect:
  - {kill: newer/master}
  - {warn: any, count: 1}
  - {start: shop}
