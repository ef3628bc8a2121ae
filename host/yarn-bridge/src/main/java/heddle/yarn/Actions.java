package heddle.yarn;

import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.ContainerPreemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEventType;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;

/** Carries out Heddle's answers, by the same means as Hadoop's own policy. */
final class Actions {
  private Actions() {}

  /** Does nothing to a container that has ended, or to a reservation that has started. */
  static void carryOut(
      Wire.Action action, ClusterCopy copy, RMContext context, CapacityScheduler scheduler) {
    RMContainer container = copy.find(ContainerId.fromString(action.container()));
    if (container == null || container.completed()) {
      return;
    }
    FiCaSchedulerNode node =
        container.getReservedNode() == null ? null : scheduler.getNode(container.getReservedNode());
    boolean isReservation = node != null && node.getReservedContainer() == container;
    switch (action.verb()) {
      case WARN -> send(context, container, SchedulerEventType.MARK_CONTAINER_FOR_PREEMPTION);
      case KILL -> send(context, container, SchedulerEventType.MARK_CONTAINER_FOR_KILLABLE);
      case UNRESERVE -> {
        if (isReservation) {
          send(context, container, SchedulerEventType.KILL_RESERVED_CONTAINER);
        }
      }
      default -> {
        if (isReservation) {
          move(container, scheduler.getNode(NodeId.fromString(action.node())), scheduler);
        }
      }
    }
  }

  @SuppressWarnings("unchecked")
  private static void send(RMContext context, RMContainer container, SchedulerEventType type) {
    context
        .getDispatcher()
        .getEventHandler()
        .handle(new ContainerPreemptEvent(container.getApplicationAttemptId(), container, type));
  }

  /** A reservation that is for a resize, or for certain hosts only, stays where it is. */
  private static void move(
      RMContainer reservation, FiCaSchedulerNode to, CapacityScheduler scheduler) {
    SchedulerRequestKey key = reservation.getReservedSchedulerKey();
    FiCaSchedulerApp app = scheduler.getApplicationAttempt(reservation.getApplicationAttemptId());
    if (to != null
        && app != null
        && key.getContainerToUpdate() == null
        && app.getAppSchedulingInfo().canDelayTo(key, ResourceRequest.ANY)) {
      scheduler.moveReservedContainer(reservation, to);
    }
  }
}
