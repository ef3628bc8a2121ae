# Overnight batch work borrows the whole cluster. When the analysts arrive, preemption gives them their share back.
settings:
  yarn.scheduler.capacity.root.queues: analytics,batch
  yarn.scheduler.capacity.root.analytics.capacity: 60
  yarn.scheduler.capacity.root.batch.capacity: 40
  # Let one user borrow beyond a queue's guarantee.
  yarn.scheduler.capacity.user-limit-factor: -1
  yarn.resourcemanager.scheduler.monitor.enable: true

nodes:
  - count: 10
    resources: memory=32Gi,vcores=16

apps:
  - name: reindex
    queue: batch
    user: indexer
    master: memory=2Gi,vcores=1
    tasks:
      - {count: 150, resources: "memory=2Gi,vcores=1", duration: 20m}
  - name: backfill
    queue: batch
    user: loader
    submit: 2m
    master: memory=2Gi,vcores=1
    tasks:
      - {count: 60, resources: "memory=4Gi,vcores=1", duration: 15m}
  - name: dashboard
    queue: analytics
    user: reports
    submit: 8m
    master: memory=2Gi,vcores=1
    tasks:
      - {count: 12, resources: "memory=8Gi,vcores=2", duration: 5m}
      - {count: 2, resources: "memory=4Gi,vcores=1", duration: 1m, stage: 1}
  - name: forecast
    queue: analytics
    user: models
    submit: 30m
    master: memory=2Gi,vcores=1
    tasks:
      - {count: 20, resources: "memory=8Gi,vcores=2", duration: 6m}
