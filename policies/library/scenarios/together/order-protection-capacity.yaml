description: Hadoop's preemption takes from the app that the ordering serves last, if no protection covers it
policies: [deadline, by-tag, minimum-runtime]
settings: {yarn.scheduler.capacity.maximum-am-resource-percent: 1}
queues: {batch: 50, web: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes: [{resources: {memory: 8Gi, vcores: 8}}]
apps:
  - {name: relaxed, queue: batch, deadline: 1d, running: [{count: 2, age: 2h}]}
  - {name: pressed, queue: batch, deadline: 2h, running: [{count: 2, age: 1h}]}
  - {name: tagged, queue: batch, tags: [non-preemptible], running: [{count: 2, age: 1h}]}
  - {name: new, queue: batch, running: [{count: 2, age: 1m}]}
  - {name: shop, queue: web, waiting: [{count: 2}]}
expect:
  - {kill: relaxed, count: 2}
  - {warn: any, count: 2}
