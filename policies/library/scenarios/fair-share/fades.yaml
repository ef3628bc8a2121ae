description: With a half-life of an hour, two hours long ago count for less than one hour lately
policies: [fair-share]
settings: {fair-share.half-life: 1h, yarn.scheduler.capacity.maximum-am-resource-percent: 1}
nodes: [{resources: {memory: 8Gi, vcores: 8}}]
apps:
  # At 5h, ana's usage is 3/4 x 1/8, and bo's is 1/2 x 1/2.
  - {name: heavy, user: ana, tasks: [{resources: {memory: 8Gi}, duration: 2h}]}
  - {name: light, user: bo, submit: 3h, tasks: [{resources: {memory: 8Gi}, duration: 1h}]}
  - {name: bo-again, user: bo, submit: 5h, tasks: [{resources: {memory: 8Gi}, duration: 1m}]}
  - {name: ana-again, user: ana, submit: 5h, tasks: [{resources: {memory: 8Gi}, duration: 1m}]}
expect:
  - order: [ana-again, bo-again]
