description: A victim is warned, and killed 15 seconds later for the queue that waits
queues: {a: 50, b: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes:
  - {resources: {memory: 10Gi, vcores: 10}}
apps:
  - {name: borrower, queue: a, running: [{count: 10}]}
  - {name: owner, queue: b, waiting: [{count: 2}]}
expect:
  - {warn: borrower, count: 2, at: 0}
  - {kill: borrower, count: 2, at: 15s, reason: root.a holds more than its share}
  - never: {kill: any, before: 15s}
  - {start: owner, after: 15s}
