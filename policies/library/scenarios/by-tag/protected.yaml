description: The tag protects an app that its low priority would make the first victim
policies: [by-tag]
settings: {yarn.cluster.max-application-priority: 10, yarn.scheduler.capacity.maximum-am-resource-percent: 1}
queues: {batch: 50, web: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes: [{resources: {memory: 4Gi, vcores: 8}}]
apps:
  - {name: urgent, queue: batch, priority: 9, running: [{count: 2}]}
  - {name: tagged, queue: batch, tags: [Non-Preemptible], running: [{count: 2}]}
  - {name: shop, queue: web, waiting: [{count: 2}]}
expect:
  - {kill: urgent, count: 2}
  - never: {warn: tagged}
