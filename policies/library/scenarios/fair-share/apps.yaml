description: Of one user's apps, the one that has run less goes first
policies: [fair-share]
settings: {yarn.scheduler.capacity.maximum-am-resource-percent: 1}
nodes: [{resources: {memory: 8Gi, vcores: 8}}]
apps:
  - {name: long, tasks: [{count: 3, resources: {memory: 8Gi}, duration: 1h}]}
  - {name: short, submit: 30m, tasks: [{resources: {memory: 8Gi}, duration: 1m}]}
expect:
  - {start: short, before: 61m}
