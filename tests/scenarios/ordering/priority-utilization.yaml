description: Below their guarantees queues go by priority, and a queue above its own goes last
queues:
  root: {ordering-policy: priority-utilization}
  low: 40
  high: {capacity: 40, priority: 1}
  full: {capacity: 20, priority: 2, user-limit-factor: 2}
nodes:
  - {resources: {memory: 20Gi, vcores: 20}}
apps:
  - {name: idle, queue: low, waiting: [{count: 1}]}
  - {name: busy, queue: high, running: [{count: 6}], waiting: [{count: 1}]}
  - {name: borrower, queue: full, running: [{count: 5}], waiting: [{count: 1}]}
expect:
  - order: [busy, idle, borrower]
