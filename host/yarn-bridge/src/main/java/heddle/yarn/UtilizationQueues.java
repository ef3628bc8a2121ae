package heddle.yarn;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.policy.PriorityUtilizationQueueOrderingPolicy;

/**
 * A parent's children in Heddle's order, or else in that of {@code utilization}. It keeps Hadoop's
 * name for that order, which Hadoop's own preemption reads and child queues inherit.
 */
public class UtilizationQueues extends PriorityUtilizationQueueOrderingPolicy {
  /** Hadoop fills, empties and refills this very list, without a lock. */
  private volatile List<CSQueue> children = List.of();

  /** Hadoop calls this by reflection. */
  public UtilizationQueues() {
    this(false);
  }

  UtilizationQueues(boolean byPriority) {
    super(byPriority);
  }

  @Override
  public void setQueues(List<CSQueue> queues) {
    super.setQueues(queues);
    children = queues;
  }

  @Override
  public Iterator<CSQueue> getAssignmentIterator(String label) {
    try {
      Map<String, Integer> places =
          children.isEmpty() ? null : Orders.under(children.get(0).getParent(), label);
      if (places != null) {
        return Orders.arrange(new ArrayList<>(children), CSQueue::getQueuePath, places).iterator();
      }
    } catch (RuntimeException | LinkageError fault) {
      // One exception on this path would shut the ResourceManager down.
      Counters.ALL.fallbackOrders.increment();
    }
    return super.getAssignmentIterator(label);
  }
}
