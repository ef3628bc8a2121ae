description: Victims come from the one node where the request then fits, though the youngest container is elsewhere
policies: [least-waste]
queues: {batch: 50, web: 50}
preemption: {total_preemption_per_round: 1}
nodes: [{count: 2, resources: {memory: 4Gi, vcores: 8}}]
apps:
  - name: nightly
    queue: batch
    running:
      - {name: old, count: 3, age: 1h, node: n1}
      - {name: youngest, age: 1s, node: n1}
      - {name: young, count: 4, age: 20s, node: n2}
  - {name: shop, queue: web, waiting: [{resources: {memory: 4Gi}}]}
until: 1m
expect:
  - {kill: nightly/young, count: 4, at: 15s, for: shop, reason: root.web waits for its guarantee}
  - {warn: any, count: 4}
  - {start: shop, node: n2, before: 18s}
