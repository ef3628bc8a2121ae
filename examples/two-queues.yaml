# For `heddle serve --conf`. Either queue may borrow the whole cluster, and gives half of it back within seconds.
yarn.scheduler.capacity.root.queues: analytics,batch
yarn.scheduler.capacity.root.analytics.capacity: 50
yarn.scheduler.capacity.root.batch.capacity: 50
yarn.scheduler.capacity.user-limit-factor: -1
yarn.scheduler.capacity.resource-calculator: org.apache.hadoop.yarn.util.resource.DominantResourceCalculator

# Look every second, take back all that is owed at once, and give the victims two seconds' warning.
yarn.resourcemanager.scheduler.monitor.enable: true
yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval: 1000
yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 1
yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill: 2000
