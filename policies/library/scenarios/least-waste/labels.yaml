description: Victims come from the partition that the request asks for
policies: [least-waste]
settings: {least-waste.patience: 0, yarn.node-labels.enabled: true}
queues:
  root: {accessible-node-labels.ssd.capacity: 100}
  batch: {capacity: 50, accessible-node-labels: ssd, accessible-node-labels.ssd.capacity: 50}
  web: {capacity: 50, accessible-node-labels: ssd, accessible-node-labels.ssd.capacity: 50}
preemption: {total_preemption_per_round: 1}
nodes:
  - {resources: {memory: 4Gi, vcores: 8}}
  - {resources: {memory: 4Gi, vcores: 8}, label: ssd}
apps:
  - name: nightly
    queue: batch
    running:
      - {name: plain, count: 4, age: 1s, node: n1}
      - {name: fast, count: 4, age: 1h, node: n2, label: ssd}
  - {name: shop, queue: web, waiting: [{count: 2, label: ssd}]}
expect:
  - {kill: nightly/fast, count: 2}
  - never: {warn: nightly/plain}
  - {start: shop, count: 2, node: n2}
