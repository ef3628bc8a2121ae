description: The freed room goes to the request that it was freed for, though a borrower has reserved the node
policies: [least-waste]
queues: {batch: {capacity: 50, user-limit-factor: 2}, web: 50}
preemption: {total_preemption_per_round: 1}
nodes: [{count: 2, resources: {memory: 8Gi, vcores: 8}}]
apps:
  - name: nightly
    queue: batch
    running:
      - {name: young, count: 7, age: 5s, node: n1}
      - {name: old, count: 7, age: 1h, node: n2}
    waiting:
      - {name: more, resources: {memory: 2Gi}, node: n1}
  - {name: shop, queue: web, waiting: [{resources: {memory: 4Gi}}]}
until: 1m
expect:
  - {kill: nightly/young, count: 3}
  - {kill: any, count: 3}
  - {start: shop, node: n1, before: 18s}
