description: A task ends during the warning, so only one of the two victims is killed
policies: [least-waste]
queues: {batch: {capacity: 50, user-limit-factor: 2}, web: 50}
preemption: {total_preemption_per_round: 1}
settings: {yarn.scheduler.capacity.maximum-am-resource-percent: 1}
nodes: [{resources: {memory: 4Gi, vcores: 8}}]
apps:
  - {name: brief, queue: batch, tasks: [{resources: {memory: 1Gi}, duration: 20s}]}
  - {name: long, queue: batch, submit: 3s, tasks: [{count: 3, resources: {memory: 1Gi}, duration: 1h}]}
  - {name: shop, queue: web, submit: 10s, tasks: [{count: 2, resources: {memory: 1Gi}, duration: 1h}]}
until: 2m
expect:
  - {warn: long, count: 2}
  - {kill: any, count: 1}
  - {running: shop, count: 2}
