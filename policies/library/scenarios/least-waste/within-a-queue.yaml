description: Preemption within a queue, where the operator has turned it on, takes the container that loses least
policies: [least-waste]
settings: {yarn.cluster.max-application-priority: 10, yarn.scheduler.capacity.maximum-am-resource-percent: 1}
preemption:
  total_preemption_per_round: 1
  intra-queue-preemption.enabled: true
  intra-queue-preemption.preemption-order-policy: priority_first
  intra-queue-preemption.max-allowable-limit: 1
nodes: [{resources: {memory: 4Gi, vcores: 8}}]
apps:
  - name: routine
    running:
      - {name: saved, age: 3605s, checkpoint_interval: 10m}
      - {name: young, count: 3, age: 2m}
  - {name: urgent, user: ana, priority: 5, waiting: [{count: 1}]}
expect:
  - {kill: routine/saved}
  - {kill: any, count: 1}
  - {start: urgent}
