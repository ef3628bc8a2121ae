description: A warned container lives if the room comes free during its wait
queues: {a: {capacity: 50, user-limit-factor: 2}, b: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes:
  - {resources: {memory: 4Gi, vcores: 4}}
apps:
  - {name: borrower, queue: a, tasks: [{resources: {memory: 1Gi}, duration: 20s}, {count: 3, resources: {memory: 1Gi}, duration: 5m}]}
  - {name: owner, queue: b, submit: 10s, tasks: [{resources: {memory: 1Gi}, duration: 1m}]}
expect:
  - {warn: borrower, count: 1}
  - never: {kill: any}
  - {finish: owner}
