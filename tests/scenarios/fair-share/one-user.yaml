description: The fourth app gets its 20 containers for 20 kills, and no app falls below 25 (YARN-10559)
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
  - {name: app1, running: [{count: 25}]}
  - {name: app2, running: [{count: 35}]}
  - {name: app3, running: [{count: 40}]}
  - {name: app4, waiting: [{count: 20}]}
expect:
  - {running: app4, count: 20}
  - {kill: any, count: 20}
  - {kill: any, for: app4, reason: fair share, count: 20}
  - {running: app1, count: 25..}
  - {running: app2, count: 25..}
  - {running: app3, count: 25..}
