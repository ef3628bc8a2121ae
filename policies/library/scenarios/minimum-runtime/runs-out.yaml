description: The protection ends when the runtime does
policies: [minimum-runtime, least-waste]
settings: {minimum-runtime.runtime: 30s}
queues: {batch: 50, web: 50}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 4Gi, vcores: 8}}]
apps:
  - {name: nightly, queue: batch, running: [{count: 4}]}
  - {name: shop, queue: web, waiting: [{count: 1}]}
until: 1m
expect:
  - {warn: any, count: 1}
  - {kill: nightly, at: 45s}
