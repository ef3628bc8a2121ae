description: Past the dead zone, the whole excess is owed
queues: {a: 50, b: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes:
  - {resources: {memory: 100Gi, vcores: 100}}
apps:
  - {name: borrower, queue: a, running: [{count: 56}]}
  - {name: owner, queue: b, running: [{count: 44}], waiting: [{count: 6}]}
expect:
  - {kill: borrower, count: 6}
