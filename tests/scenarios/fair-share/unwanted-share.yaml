description: What one app does not want goes to the others
queues:
  default: {capacity: 100, ordering-policy: fair, maximum-am-resource-percent: 1}
preemption:
  total_preemption_per_round: 1
  intra-queue-preemption.enabled: true
  intra-queue-preemption.max-allowable-limit: 1
settings:
  heddle.fair-share-preemption: true
until: 10m
nodes:
  - {resources: {memory: 100Gi, vcores: 100}}
apps:
  - {name: first, running: [{count: 90}]}
  - {name: modest, running: [{count: 10}]}
  - {name: late, waiting: [{count: 100}]}
expect:
  - {running: first, count: 45}
  - {running: late, count: 45}
  - never: {kill: modest}
