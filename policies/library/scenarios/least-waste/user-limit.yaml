description: Nothing is killed for containers that the user's limit would keep from starting
policies: [least-waste]
queues: {batch: 50, web: {capacity: 50, user-limit-factor: 0.25}}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 16Gi, vcores: 16}}]
apps:
  - {name: nightly, queue: batch, running: [{count: 16}]}
  - {name: shop, queue: web, waiting: [{count: 8}]}
until: 2m
expect:
  # The limit is 2 GiB, and a user who is not above it may start one more container.
  - {kill: nightly, count: 3}
  - {running: shop, count: 3}
