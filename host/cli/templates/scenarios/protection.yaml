description: Containers with much unsaved work live, although they are the newest
queues: {batch: 50, web: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes:
  - {resources: {memory: 8Gi, vcores: 8}}
apps:
  - name: nightly
    queue: batch
    running:
      - {name: saved, count: 4, age: 61m, checkpoint_interval: 10m}
      - {name: unsaved, count: 4, age: 40m}
  - name: shop
    queue: web
    waiting:
      - {count: 2}
expect:
  - {kill: nightly/saved, count: 2}
  - never: {kill: nightly/unsaved}
  - {start: shop, count: 2}
