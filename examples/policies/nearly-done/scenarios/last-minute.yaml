description: The second wave has a minute left when web arrives, so web waits for it
queues: {batch: {capacity: 50, user-limit-factor: 2}, web: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes:
  - {resources: {memory: 4Gi, vcores: 4}}
apps:
  - {name: nightly, queue: batch, tasks: [{count: 8, resources: {memory: 1Gi}, duration: 10m}]}
  - {name: shop, queue: web, submit: 19m, tasks: [{count: 2, resources: {memory: 1Gi}, duration: 1m}]}
expect:
  - never: {kill: nightly}
  - {start: shop, count: 2, after: 19m59s}
