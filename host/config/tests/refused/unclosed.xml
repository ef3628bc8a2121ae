<configuration>
  <property>
    <name>yarn.scheduler.capacity.root.queues</name>
    <value>a<value>
  </property>
</configuration>
