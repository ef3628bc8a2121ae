description: The heaviest user pays with their heaviest app
queues:
  default: {capacity: 100, ordering-policy: fair, maximum-am-resource-percent: 1, minimum-user-limit-percent: 25}
preemption:
  total_preemption_per_round: 1
  intra-queue-preemption.enabled: true
  intra-queue-preemption.max-allowable-limit: 1
nodes:
  - {resources: {memory: 100Gi, vcores: 100}}
apps:
  - {name: app1, user: u1, running: [{count: 35}]}
  - {name: app2, user: u1, running: [{count: 25}]}
  - {name: app3, user: u2, running: [{count: 40}]}
  - {name: app4, user: u3, waiting: [{count: 20}]}
expect:
  - {kill: app1, count: 20}
  - {kill: any, count: 20}
