description: Hadoop kills two in each queue though a tenth of the cluster is idle (YARN-11108)
queues: {a: 50, a.a1: 50, a.a2: 50, b: 50, b.b1: 50, b.b2: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
settings:
  yarn.scheduler.capacity.resource-calculator: org.apache.hadoop.yarn.util.resource.DominantResourceCalculator
  yarn.scheduler.maximum-allocation-vcores: 8
  heddle.emulate-hadoop: true
nodes:
  - {resources: {memory: 100Gi, vcores: 100}}
apps:
  - {name: memory, queue: a1, running: [{count: 10, resources: {memory: 8Gi, vcores: 1}}]}
  - {name: cpu, queue: b1, running: [{count: 10, resources: {memory: 1Gi, vcores: 8}}]}
expect:
  - {kill: memory, count: 2}
  - {kill: cpu, count: 2}
