description: A queue within a tenth above its guarantee is left alone
queues: {a: 50, b: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes:
  - {resources: {memory: 100Gi, vcores: 100}}
apps:
  - {name: borrower, queue: a, running: [{count: 54}]}
  - {name: owner, queue: b, running: [{count: 46}], waiting: [{count: 4}]}
expect:
  - never: {warn: any}
