description: Users who hold their limits share within themselves, and take nothing from each other
queues:
  default: {capacity: 100, ordering-policy: fair, maximum-am-resource-percent: 1, minimum-user-limit-percent: 50}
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
  - {name: app1, user: u1, running: [{count: 40}]}
  - {name: app2, user: u1, running: [{count: 10}]}
  - {name: app3, user: u2, running: [{count: 50}]}
  - {name: app4, user: u2, waiting: [{count: 30}]}
expect:
  - {running: app3, count: 25}
  - {running: app4, count: 25}
  - never: {kill: app1}
  - never: {kill: app2}
