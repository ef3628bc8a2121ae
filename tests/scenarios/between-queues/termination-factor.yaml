description: One round takes only part of the excess, here a quarter of 40
queues: {a: 50, b: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 0.25}
nodes:
  - {resources: {memory: 100Gi, vcores: 100}}
apps:
  - {name: borrower, queue: a, running: [{count: 100}]}
  - {name: owner, queue: b, waiting: [{count: 40}]}
expect:
  - {kill: borrower, count: 10}
