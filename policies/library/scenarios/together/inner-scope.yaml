description: Hadoop's preemption decides what each subtree gives; in one of them, least-waste decides who
policies: [lab=least-waste]
queues: {lab: 25, lab.x: 50, lab.y: 50, batch: 25, web: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes: [{resources: {memory: 16Gi, vcores: 16}}]
apps:
  - name: study
    queue: x
    running: &work
      - {name: saved, count: 4, age: 3605s, checkpoint_interval: 10m}
      - {name: newest, count: 4, age: 2m}
  - {name: nightly, queue: batch, running: *work}
  - {name: shop, queue: web, waiting: [{count: 8}]}
expect:
  - {kill: study/saved, count: 4, reason: root.lab must give room back}
  - {kill: nightly/newest, count: 4}
  - {kill: any, count: 8}
