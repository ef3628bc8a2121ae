description: A node that is larger than the cap is cleared over two rounds, and its room is held meanwhile
policies: [least-waste]
queues: {batch: {capacity: 50, user-limit-factor: 2}, web: 50}
preemption: {total_preemption_per_round: 0.25}
nodes: [{count: 2, resources: {memory: 4Gi, vcores: 8}}]
apps:
  - {name: nightly, queue: batch, running: [{count: 8}], waiting: [{count: 8}]}
  - {name: shop, queue: web, waiting: [{resources: {memory: 4Gi}}]}
until: 2m
expect:
  - {warn: any, count: 2, at: 0}
  - {warn: any, count: 2, at: 3s}
  - {kill: any, count: 2, at: 18s}
  - {kill: any, count: 2, at: 21s}
  - {kill: any, count: 4}
  - {start: shop, before: 24s}
