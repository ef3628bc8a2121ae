description: Each subtree has its own order, and the rest keeps the config's
policies: [reports=deadline, batch=aging]
settings: {yarn.cluster.max-application-priority: 10, yarn.scheduler.capacity.maximum-am-resource-percent: 1}
queues: {reports: 25, batch: 25, plain: 50}
nodes: [{resources: {memory: 16Gi, vcores: 16}}]
apps:
  - {name: due-later, queue: reports, deadline: 5h, waiting: [{age: 1h}]}
  - {name: due-soon, queue: reports, deadline: 1h, waiting: [{count: 1}]}
  - {name: aged, queue: batch, waiting: [{age: 1h}]}
  - {name: fresh, queue: batch, priority: 1, deadline: 1m, waiting: [{count: 1}]}
  - {name: plain-aged, queue: plain, deadline: 61m, waiting: [{age: 1h}]}
  - {name: plain-urgent, queue: plain, priority: 1, waiting: [{count: 1}]}
expect:
  - order: [due-soon, due-later]
  - order: [aged, fresh]
  - order: [plain-urgent, plain-aged]
