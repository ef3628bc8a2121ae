description: One round takes at most a tenth of the cluster
queues: {a: 50, b: 50}
preemption: {natural_termination_factor: 1}
nodes:
  - {resources: {memory: 100Gi, vcores: 100}}
apps:
  - {name: borrower, queue: a, running: [{count: 100}]}
  - {name: owner, queue: b, waiting: [{count: 50}]}
expect:
  - {kill: borrower, count: 10}
