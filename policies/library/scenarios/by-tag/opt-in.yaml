description: With the others protected, only an app that has a preemptible tag and no protected one is a victim
policies: [by-tag, least-waste]
settings: {by-tag.protect-others: true, by-tag.preemptible: "spot,test"}
queues: {batch: 25, web: 75}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 4Gi, vcores: 8}}]
apps:
  - {name: spot, queue: batch, tags: [spot], running: [{age: 30s}]}
  - {name: both, queue: batch, tags: [spot, non-preemptible], running: [{count: 1}]}
  - {name: plain, queue: batch, running: [{count: 2}]}
  - {name: shop, queue: web, waiting: [{count: 3}]}
expect:
  - {kill: spot}
  - {warn: any, count: 1}
