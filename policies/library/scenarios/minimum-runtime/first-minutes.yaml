description: Hadoop's preemption would take the newest containers, but those are in their first five minutes
policies: [minimum-runtime]
queues: {batch: 50, web: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes: [{resources: {memory: 4Gi, vcores: 8}}]
apps:
  - {name: nightly, queue: batch, running: [{name: old, count: 2, age: 6m}, {name: young, count: 2, age: 4m}]}
  - {name: shop, queue: web, waiting: [{count: 2}]}
expect:
  - {kill: nightly/old, count: 2}
  - never: {warn: nightly/young}
