description: least-waste makes room for the app that the ordering serves first, out of what no protection covers
policies: [least-waste, deadline, by-tag]
settings: {yarn.scheduler.capacity.maximum-am-resource-percent: 1}
queues: {batch: 50, web: 50}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 8Gi, vcores: 8}}]
apps:
  - {name: plain, queue: batch, running: [{count: 4, age: 30s}]}
  - {name: tagged, queue: batch, tags: [non-preemptible], running: [{count: 4}]}
  - {name: relaxed, queue: web, deadline: 1d, waiting: [{count: 4, age: 1m}]}
  - {name: pressed, queue: web, deadline: 1h, waiting: [{count: 4}]}
expect:
  - {kill: plain, count: 4, for: pressed}
  - {running: pressed, count: 4}
  - never: {warn: tagged}
