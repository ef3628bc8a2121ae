description: One 3 GiB victim loses 90 GiB-seconds; any set with the younger 2 GiB one in it loses 100 or more
policies: [least-waste]
queues: {batch: 25, web: 75}
preemption: {total_preemption_per_round: 1}
nodes: [{resources: {memory: 8Gi, vcores: 8}}]
apps:
  - name: nightly
    queue: batch
    running:
      - {name: small, count: 3, age: 10m}
      - {name: three, resources: {memory: 3Gi}, age: 30s}
      - {name: two, resources: {memory: 2Gi}, age: 5s}
  - {name: shop, queue: web, waiting: [{resources: {memory: 3Gi}}]}
expect:
  - {kill: nightly/three}
  - {warn: any, count: 1}
  - {start: shop}
