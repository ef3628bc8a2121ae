description: Without fair shares, one user's apps never displace each other (YARN-10559)
queues:
  default: {capacity: 100, ordering-policy: fair, maximum-am-resource-percent: 1}
preemption:
  total_preemption_per_round: 1
  intra-queue-preemption.enabled: true
  intra-queue-preemption.max-allowable-limit: 1
until: 5m
nodes:
  - {resources: {memory: 100Gi, vcores: 100}}
apps:
  - {name: app1, running: [{count: 25}]}
  - {name: app2, running: [{count: 35}]}
  - {name: app3, running: [{count: 40}]}
  - {name: app4, waiting: [{count: 20}]}
expect:
  - never: {warn: any}
  - never: {start: app4}
