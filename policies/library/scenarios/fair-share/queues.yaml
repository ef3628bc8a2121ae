description: The large queue used twice as much as the small one, but has three times its share
policies: [fair-share]
queues: {small: {capacity: 25, user-limit-factor: 4}, large: {capacity: 75, user-limit-factor: 4}}
nodes: [{resources: {memory: 8Gi, vcores: 8}}]
apps:
  - {name: one, queue: small, tasks: [{resources: {memory: 2Gi}, duration: 1h}]}
  - {name: two, queue: large, tasks: [{resources: {memory: 4Gi}, duration: 1h}]}
  - {name: small-again, queue: small, submit: 2h, tasks: [{resources: {memory: 8Gi}, duration: 1m}]}
  - {name: large-again, queue: large, submit: 2h, tasks: [{resources: {memory: 8Gi}, duration: 1m}]}
expect:
  - order: [large-again, small-again]
