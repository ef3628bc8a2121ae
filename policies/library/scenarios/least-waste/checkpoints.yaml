description: An old container that has just saved its work is cheaper than a young one that has not
policies: [least-waste]
queues: {batch: 50, web: 50}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 4Gi, vcores: 8}}]
apps:
  - name: nightly
    queue: batch
    running:
      - {name: saved, count: 2, age: 3605s, checkpoint_interval: 10m}
      - {name: young, count: 2, age: 2m}
  - {name: shop, queue: web, waiting: [{count: 2}]}
expect:
  - {kill: nightly/saved, count: 2}
  - never: {warn: nightly/young}
