description: With no wholly borrowed container to take, a guaranteed request displaces one that is mostly borrowed
policies: [least-waste]
queues: {batch: 25, web: 75}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 8Gi, vcores: 8}}]
apps:
  - {name: nightly, queue: batch, running: [{resources: {memory: 8Gi}}]}
  - {name: shop, queue: web, waiting: [{count: 6}]}
until: 20m
expect:
  - {kill: nightly, at: 15s}
  - {kill: any, count: 1}
  - {running: shop, count: 6}
