Configurations:
  - Classification: capacity-scheduler
    ConfigurationProperties:
      yarn.scheduler.capacity.root.queues: !Ref Queues
      yarn.scheduler.capacity.root.a.capacity: [memory=4Gi, vcores=4]
  - !If
    - Large
    - Classification: yarn-site
      ConfigurationProperties:
        yarn.acl.enable: true
    - !Ref AWS::NoValue
