description: Deadlines count from submission; an app without one goes last until it has waited a week
policies: [deadline]
settings: {yarn.scheduler.capacity.maximum-am-resource-percent: 1}
nodes: [{resources: {memory: 16Gi, vcores: 16}}]
apps:
  - {name: forgotten, waiting: [{age: 8d}]}
  - {name: open, waiting: [{age: 3h}]}
  - {name: in-two-hours, deadline: 3h, waiting: [{age: 1h}]}
  - {name: in-ten-minutes, deadline: 130m, waiting: [{age: 2h}]}
  - {name: in-an-hour, deadline: 1h, waiting: [{count: 1}]}
expect:
  - order: [forgotten, in-ten-minutes, in-an-hour, in-two-hours, open]
