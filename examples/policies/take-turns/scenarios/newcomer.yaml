description: A user who has just had the whole cluster waits for a newcomer, although they asked first
queues: {shared: {capacity: 100, maximum-am-resource-percent: 1}}
nodes:
  - {resources: {memory: 8Gi, vcores: 8}}
apps:
  - {name: first, queue: shared, user: regular, tasks: [{resources: {memory: 8Gi}, duration: 10m}]}
  - {name: again, queue: shared, user: regular, submit: 1m, tasks: [{resources: {memory: 8Gi}, duration: 1m}]}
  - {name: debut, queue: shared, user: newcomer, submit: 2m, tasks: [{resources: {memory: 8Gi}, duration: 1m}]}
expect:
  - order: [first, debut, again]
