description: The second wave is only half done when web arrives, so it makes room
queues: {batch: {capacity: 50, user-limit-factor: 2}, web: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes:
  - {resources: {memory: 4Gi, vcores: 4}}
apps:
  - {name: nightly, queue: batch, tasks: [{count: 8, resources: {memory: 1Gi}, duration: 10m}]}
  - {name: shop, queue: web, submit: 15m, tasks: [{count: 2, resources: {memory: 1Gi}, duration: 1m}]}
expect:
  - {kill: nightly, count: 2}
  - {start: shop, count: 2, before: 16m}
