description: A container that will end within the warning is waited for, and nothing is killed
policies: [least-waste]
queues: {batch: {capacity: 50, user-limit-factor: 2}, web: 50}
preemption: {total_preemption_per_round: 1}
nodes: [{count: 2, resources: {memory: 4Gi, vcores: 8}}]
apps:
  - {name: ending, queue: batch, tasks: [{resources: {memory: 4Gi}, duration: 600s, time_limit: 601s}]}
  - {name: young, queue: batch, submit: 580s, tasks: [{resources: {memory: 4Gi}, duration: 1h}]}
  - {name: shop, queue: web, submit: 590s, tasks: [{resources: {memory: 4Gi}, duration: 1h}]}
until: 15m
expect:
  - never: {warn: young}
  - never: {kill: any}
  - {start: shop, before: 605s}
