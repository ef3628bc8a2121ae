description: A queue with preemption disabled keeps what it borrowed, and the other borrower pays
queues: {a: {capacity: 20, disable_preemption: true}, b: 60, c: 20}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes:
  - {resources: {memory: 100Gi, vcores: 100}}
apps:
  - {name: safe, queue: a, running: [{count: 50}]}
  - {name: owner, queue: b, waiting: [{count: 10}]}
  - {name: borrower, queue: c, running: [{count: 50}]}
expect:
  - never: {warn: safe}
  - {kill: borrower, count: 10}
