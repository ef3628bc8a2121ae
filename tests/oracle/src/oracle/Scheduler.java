package oracle;

import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Queue;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerState;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.ResourceCommitRequest;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.SchedulerContainer;

/** The real CapacityScheduler, unchanged, with its decisions noted and its heartbeats timed. */
@SuppressWarnings({"rawtypes", "unchecked"})
final class Scheduler extends CapacityScheduler {
  record Decision(String kind, RMContainer container) {}

  final Queue<Decision> decisions = new ArrayDeque<>();
  long heartbeatNanos;

  /** Under lazy preemption, queues kill these without telling the scheduler. */
  private final Set<RMContainer> killable = new LinkedHashSet<>();

  @Override
  protected void nodeUpdate(RMNode node) {
    long start = System.nanoTime();
    super.nodeUpdate(node);
    heartbeatNanos += System.nanoTime() - start;
  }

  @Override
  public boolean tryCommit(Resource cluster, ResourceCommitRequest request, boolean updatePending) {
    if (!request.anythingAllocatedOrReserved()) {
      return super.tryCommit(cluster, request, updatePending);
    }
    SchedulerContainer placed =
        request.getFirstAllocatedOrReservedContainer().getAllocatedOrReservedContainer();
    boolean alreadyReserved = placed.getSchedulerNode().getReservedContainer() != null;
    if (!super.tryCommit(cluster, request, updatePending)) {
      return false;
    }
    for (RMContainer killed : killable.stream().filter(RMContainer::completed).toList()) {
      killable.remove(killed);
      decisions.add(new Decision("reclaim", killed));
    }
    if (placed.isAllocated()) {
      decisions.add(new Decision("allocate", placed.getRmContainer()));
    } else if (!alreadyReserved) {
      decisions.add(new Decision("reserve", placed.getRmContainer()));
    }
    return true;
  }

  @Override
  public void markContainerForPreemption(ApplicationAttemptId attempt, RMContainer container) {
    super.markContainerForPreemption(attempt, container);
    decisions.add(new Decision("warn", container));
  }

  @Override
  public void markContainerForKillable(RMContainer container) {
    super.markContainerForKillable(container);
    if (container.getState() != RMContainerState.RESERVED && !container.completed()) {
      killable.add(container);
    }
  }

  @Override
  protected void completedContainerInternal(
      RMContainer container, ContainerStatus status, RMContainerEventType event) {
    boolean preempted =
        status.getExitStatus() == ContainerExitStatus.PREEMPTED
            && container.getState() != RMContainerState.RESERVED
            && !container.completed();
    super.completedContainerInternal(container, status, event);
    killable.remove(container);
    if (preempted) {
      decisions.add(new Decision("preempt", container));
    }
  }
}
