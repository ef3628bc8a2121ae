package heddle.yarn;

import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingEditPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractLeafQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerConfiguration;
import org.apache.hadoop.yarn.util.SystemClock;

/**
 * Preempts as Heddle says, in place of Hadoop's own policy, which stands in while Heddle is away.
 */
public final class Preemption extends Observer {
  private static final int MISSES_BEFORE_TAKEOVER = 3;

  private long misses;
  private long answeredInRow;
  private SchedulingEditPolicy hadoops;

  @Override
  void afterRound(boolean wasAnswered) {
    super.afterRound(wasAnswered);
    if (wasAnswered) {
      if (scheduler.getConfiguration().getBoolean("heddle.emulate-hadoop", false)) {
        lookAsHadoopWould();
      }
      // Heddle forgets its warnings with each connection. One that keeps breaking before a wait is
      // over would never kill, so it must not keep Hadoop's policy from doing so.
      if (answeredInRow++ * getMonitoringInterval() > waitBeforeKill()) {
        misses = 0;
        hadoops = null;
      }
      return;
    }
    answeredInRow = 0;
    if (++misses >= MISSES_BEFORE_TAKEOVER && !Thread.currentThread().isInterrupted()) {
      if (hadoops == null) {
        hadoops =
            new ProportionalCapacityPreemptionPolicy(context, scheduler, SystemClock.getInstance());
      }
      Counters.ALL.hadoopRounds.increment();
      hadoops.editSchedule();
    }
  }

  /** A leaf renews its order and its user limit when they are read, which shows in allocations. */
  private void lookAsHadoopWould() {
    for (CSQueue queue : scheduler.getCapacitySchedulerQueueManager().getQueues().values()) {
      if (queue instanceof AbstractLeafQueue leaf) {
        for (String label : leaf.getNodeLabelsForQueue()) {
          leaf.getTotalPendingResourcesConsideringUserLimit(
              scheduler.getClusterResource(), label, false);
        }
        if (!leaf.getPreemptionDisabled()) {
          leaf.getOrderingPolicy().getPreemptionIterator();
        }
      }
    }
  }

  private long waitBeforeKill() {
    return scheduler
        .getConfiguration()
        .getLong(
            CapacitySchedulerConfiguration.PREEMPTION_WAIT_TIME_BEFORE_KILL,
            CapacitySchedulerConfiguration.DEFAULT_PREEMPTION_WAIT_TIME_BEFORE_KILL);
  }

  @Override
  boolean observes() {
    return false;
  }
}
