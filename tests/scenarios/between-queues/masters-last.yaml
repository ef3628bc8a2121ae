description: The newest app loses its tasks, and then an older app's go before its master
queues: {a: 50, b: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes:
  - {resources: {memory: 10Gi, vcores: 10}}
apps:
  - {name: old, queue: a, master: {memory: 1Gi}, running: [{count: 6, age: 1h}]}
  - {name: new, queue: a, master: {memory: 1Gi}, running: [{count: 2, age: 1m}]}
  - {name: owner, queue: b, waiting: [{count: 4}]}
expect:
  - {kill: new, count: 2}
  - {kill: old, count: 2}
  - never: {kill: new/master}
  - never: {kill: old/master}
