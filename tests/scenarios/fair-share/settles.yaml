description: Two greedy apps end up even, and the room never moves back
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
  - {name: first, running: [{count: 100}], waiting: [{count: 50}]}
  - {name: second, waiting: [{count: 200}]}
expect:
  - {running: first, count: 50}
  - {running: second, count: 50}
  - {kill: first, count: 50}
  - never: {kill: second}
