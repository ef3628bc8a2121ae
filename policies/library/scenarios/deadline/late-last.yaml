description: An app whose deadline passes while it waits goes behind one that can still be on time
policies: [deadline]
settings: {deadline.late-last: true, yarn.scheduler.capacity.maximum-am-resource-percent: 1}
nodes: [{resources: {memory: 4Gi, vcores: 4}}]
apps:
  - {name: blocker, tasks: [{count: 3, resources: {memory: 1Gi}, duration: 1h}, {resources: {memory: 1Gi}, duration: 5m}]}
  - {name: late, submit: 1m, deadline: 1m, tasks: [{resources: {memory: 1Gi}, duration: 1m}]}
  - {name: timely, submit: 1m, deadline: 10m, tasks: [{resources: {memory: 1Gi}, duration: 1m}]}
expect:
  - order: [timely, late]
