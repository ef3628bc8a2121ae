description: An app gives up its least urgent request, even if those containers are older
queues: {a: 50, b: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes:
  - {resources: {memory: 10Gi, vcores: 10}}
apps:
  - {name: borrower, queue: a, running: [{name: spare, count: 3, priority: 9, age: 1h}, {name: urgent, count: 7}]}
  - {name: owner, queue: b, waiting: [{count: 3}]}
expect:
  - {kill: borrower/spare, count: 3}
  - never: {kill: borrower/urgent}
