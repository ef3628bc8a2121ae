description: Each node has a protected container, so a request for a whole node cannot be met and nobody is warned
policies: [least-waste]
queues: {batch: 25, web: 50, vault: {capacity: 25, disable_preemption: true}}
preemption: {total_preemption_per_round: 1}
nodes: [{count: 2, resources: {memory: 4Gi, vcores: 8}}]
apps:
  - {name: keys, queue: vault, running: [{node: n1}, {node: n2}]}
  - {name: nightly, queue: batch, running: [{count: 6}]}
  - {name: shop, queue: web, waiting: [{resources: {memory: 4Gi}}]}
until: 10m
expect:
  - never: {warn: any}
