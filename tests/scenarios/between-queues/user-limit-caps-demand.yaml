description: Nothing is killed for demand beyond a user's limit, here a quarter of the guarantee of 40
queues: {a: 50, b: {capacity: 50, user-limit-factor: 0.25}}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes:
  - {resources: {memory: 80Gi, vcores: 80}}
apps:
  - {name: borrower, queue: a, running: [{count: 80}]}
  - {name: owner, queue: b, waiting: [{count: 40}]}
expect:
  - {kill: borrower, count: 10}
