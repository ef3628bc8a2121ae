description: Under lazy preemption the victims die when the request takes their room
policies: [least-waste]
settings: {yarn.scheduler.capacity.lazy-preemption-enabled: true}
queues: {batch: 50, web: 50}
preemption: {total_preemption_per_round: 1}
nodes: [{count: 2, resources: {memory: 4Gi, vcores: 8}}]
apps:
  - {name: nightly, queue: batch, running: [{count: 3, age: 5s, node: n1}, {count: 4, age: 1h, node: n2}]}
  - {name: shop, queue: web, waiting: [{resources: {memory: 4Gi}}]}
until: 1m
expect:
  - {kill: nightly, count: 3}
  - {start: shop, node: n1}
