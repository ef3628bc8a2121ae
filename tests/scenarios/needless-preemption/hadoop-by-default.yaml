description: With its default settings Hadoop kills one in each queue (YARN-11108)
queues: {a: 50, a.a1: 50, a.a2: 50, b: 50, b.b1: 50, b.b2: 50}
settings:
  yarn.scheduler.capacity.resource-calculator: org.apache.hadoop.yarn.util.resource.DominantResourceCalculator
  heddle.emulate-hadoop: true
nodes:
  - {resources: {memory: 100Gi, vcores: 100}}
apps:
  - {name: memory, queue: a1, running: [{count: 20, resources: {memory: 4Gi, vcores: 1}}]}
  - {name: cpu, queue: b1, running: [{count: 20, resources: {memory: 1Gi, vcores: 4}}]}
expect:
  - {kill: memory, count: 1}
  - {kill: cpu, count: 1}
