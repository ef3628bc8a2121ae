description: The user who used less goes first, though neither holds anything now
policies: [fair-share]
settings: {yarn.scheduler.capacity.maximum-am-resource-percent: 1}
nodes: [{resources: {memory: 8Gi, vcores: 8}}]
apps:
  - {name: heavy, user: ana, tasks: [{resources: {memory: 8Gi}, duration: 2h}]}
  - {name: light, user: bo, submit: 3h, tasks: [{resources: {memory: 8Gi}, duration: 1h}]}
  - {name: ana-again, user: ana, submit: 5h, tasks: [{resources: {memory: 8Gi}, duration: 1m}]}
  - {name: bo-again, user: bo, submit: 5h, tasks: [{resources: {memory: 8Gi}, duration: 1m}]}
expect:
  - order: [bo-again, ana-again]
