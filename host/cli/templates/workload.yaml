description: Batch work borrows the whole cluster, and gives room back whenever the other queues want it
settings:
  yarn.resourcemanager.scheduler.monitor.enable: true
  yarn.scheduler.capacity.root.queues: batch,research,web
  yarn.scheduler.capacity.root.batch.capacity: 30
  yarn.scheduler.capacity.root.research.capacity: 20
  yarn.scheduler.capacity.root.web.capacity: 50
  yarn.scheduler.capacity.user-limit-factor: -1
nodes:
  - {count: 10, resources: {memory: 32Gi, vcores: 8}}
apps:
  - name: training
    queue: batch
    tasks: [{count: 40, resources: {memory: 4Gi}, duration: 3h, checkpoint_interval: 5m}]
  - {name: backfill, queue: batch, submit: 1m, tasks: [{count: 25, resources: {memory: 4Gi}, duration: 100m}]}
  - name: billing
    queue: batch
    submit: 2m
    tags: [urgent]
    tasks: [{count: 60, resources: {memory: 4Gi}, duration: 25m}]
  - {name: report, queue: batch, submit: 10m, tasks: [{count: 4, resources: {memory: 4Gi}, duration: 5m}]}
  - {name: morning, queue: web, submit: 45m, tasks: [{count: 90, resources: {memory: 4Gi}, duration: 6m}]}
  - {name: study, queue: research, submit: 45m, tasks: [{count: 30, resources: {memory: 4Gi}, duration: 10m}]}
  - {name: noon, queue: web, submit: 90m, tasks: [{count: 70, resources: {memory: 4Gi}, duration: 6m}]}
  - {name: evening, queue: web, submit: 140m, tasks: [{count: 70, resources: {memory: 4Gi}, duration: 6m}]}
