description: With nothing waiting, nothing is killed (YARN-11108)
queues: {a: 50, a.a1: 50, a.a2: 50, b: 50, b.b1: 50, b.b2: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
until: 5m
settings:
  yarn.scheduler.capacity.resource-calculator: org.apache.hadoop.yarn.util.resource.DominantResourceCalculator
nodes:
  - {resources: {memory: 100Gi, vcores: 100}}
apps:
  - {name: memory, queue: a1, running: [{count: 20, resources: {memory: 4Gi, vcores: 1}}]}
  - {name: cpu, queue: b1, running: [{count: 20, resources: {memory: 1Gi, vcores: 4}}]}
expect:
  - never: {warn: any}
