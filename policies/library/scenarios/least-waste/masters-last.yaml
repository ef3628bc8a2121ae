description: Tasks go before masters, however young those are; then a master that has no tasks goes
policies: [least-waste]
settings: {least-waste.patience: 0}
queues: {batch: {capacity: 50, maximum-am-resource-percent: 1}, web: 50}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 8Gi, vcores: 8}}]
apps:
  - {name: busy, queue: batch, master: {memory: 1Gi}, running: [{name: tasks, count: 4, age: 1h}]}
  - {name: idle, queue: batch, master: {memory: 3Gi}, running: []}
  - {name: shop, queue: web, master: {memory: 2Gi}}
expect:
  - {kill: busy/tasks, count: 2}
  - {warn: any, count: 2}
  - {start: shop/master}
