description: A task that has been preempted three times is left to finish, though it is the cheapest
policies: [minimum-runtime, least-waste]
settings: {least-waste.patience: 0}
queues: {batch: 25, web: 75}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 4Gi, vcores: 8}}]
apps:
  - name: nightly
    queue: batch
    running:
      - {name: never, count: 2, age: 1h}
      - {name: twice, age: 20m, times_preempted: 2}
      - {name: thrice, age: 10m, times_preempted: 3}
  - {name: shop, queue: web, waiting: [{count: 1}]}
expect:
  - {kill: nightly/twice}
  - {warn: any, count: 1}
