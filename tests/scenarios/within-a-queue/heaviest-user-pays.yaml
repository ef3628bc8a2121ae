description: In a fair queue the heaviest user makes room for a new one
queues:
  default: {capacity: 100, ordering-policy: fair, maximum-am-resource-percent: 1, minimum-user-limit-percent: 25}
preemption:
  total_preemption_per_round: 1
  intra-queue-preemption.enabled: true
  intra-queue-preemption.max-allowable-limit: 1
nodes:
  - {resources: {memory: 100Gi, vcores: 100}}
apps:
  - {name: app1, user: u1, running: [{count: 60}]}
  - {name: app2, user: u2, running: [{count: 40}]}
  - {name: app3, user: u3, waiting: [{count: 20}]}
expect:
  - {kill: app1, count: 20}
  - {kill: any, count: 20}
