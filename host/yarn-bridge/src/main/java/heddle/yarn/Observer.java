package heddle.yarn;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.exceptions.YarnRuntimeException;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingEditPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerConfiguration;

/**
 * Connects the ResourceManager to Heddle, which records the workload, serves orders and reports
 * whom it would have preempted. It touches no container, so it can run beside Hadoop's own policy.
 */
public class Observer implements SchedulingEditPolicy {
  RMContext context;
  CapacityScheduler scheduler;
  private Link link;

  /**
   * Starts nothing: Hadoop also builds policies just to validate a config, and never stops them.
   */
  @Override
  public void init(Configuration conf, RMContext context, ResourceScheduler scheduler) {
    if (!(scheduler instanceof CapacityScheduler capacity)) {
      throw new YarnRuntimeException(getPolicyName() + " needs the Capacity Scheduler");
    }
    this.context = context;
    this.scheduler = capacity;
  }

  @Override
  public void editSchedule() {
    // Until then nothing is allocated, so no round is missed.
    if (link().isSchedulerReady()) {
      afterRound(link().exchange(true));
    }
  }

  void afterRound(boolean wasAnswered) {
    (wasAnswered ? Counters.ALL.rounds : Counters.ALL.missedRounds).increment();
  }

  /**
   * Brings Heddle up to date now, for a driver whose clock outruns the plug-in's own thread.
   *
   * @return whether there is a connection
   */
  public boolean synchronize() {
    return link().exchange(false);
  }

  private synchronized Link link() {
    if (link == null) {
      link = Link.start(context, scheduler, observes());
    }
    return link;
  }

  boolean observes() {
    return true;
  }

  @Override
  public long getMonitoringInterval() {
    return scheduler
        .getConfiguration()
        .getLong(
            CapacitySchedulerConfiguration.PREEMPTION_MONITORING_INTERVAL,
            CapacitySchedulerConfiguration.DEFAULT_PREEMPTION_MONITORING_INTERVAL);
  }

  @Override
  public String getPolicyName() {
    return getClass().getName();
  }
}
