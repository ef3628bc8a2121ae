description: Room that is preempted for a queue with a heavy past does not go back to the borrower
policies: [fair-share]
queues: {batch: {capacity: 50, user-limit-factor: 2}, web: {capacity: 50, user-limit-factor: 2}}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes: [{resources: {memory: 8Gi, vcores: 8}}]
apps:
  - {name: past, queue: web, tasks: [{resources: {memory: 8Gi}, duration: 1h}]}
  - {name: nightly, queue: batch, submit: 2h, tasks: [{count: 4, resources: {memory: 2Gi}, duration: 1h}]}
  - {name: shop, queue: web, submit: 121m, tasks: [{resources: {memory: 2Gi}, duration: 1h}]}
until: 130m
expect:
  - {kill: nightly, count: 1}
  - {start: shop, before: 122m}
