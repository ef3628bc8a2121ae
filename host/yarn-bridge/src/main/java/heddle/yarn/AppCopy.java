package heddle.yarn;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplication;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractLeafQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.PendingAsk;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.placement.AppPlacementAllocator;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/** What Heddle has been told of one app and its containers. */
final class AppCopy {
  private record Told(RMContainer source, Wire.Container facts) {}

  private final RMApp app;
  private final String id;
  private final Wire.Submission submission;
  private final Map<ContainerId, Told> running = new HashMap<>();
  private final Map<ContainerId, Told> reserved = new HashMap<>();

  /** The sum over {@link #running}, by type. */
  private final long[] used = new long[ResourceUtils.getNumberOfKnownResourceTypes()];

  private Wire.App told;
  private FiCaSchedulerApp activeAttempt;

  AppCopy(RMApp app) {
    this.app = app;
    id = app.getApplicationId().toString();
    ApplicationSubmissionContext submitted = app.getApplicationSubmissionContext();
    Wire.Request master = null;
    if (!submitted.getUnmanagedAM()) {
      ResourceRequest asked = app.getAMResourceRequests().get(0);
      master =
          new Wire.Request(
              true,
              0,
              0,
              text(asked.getNodeLabelExpression()),
              Wire.amounts(asked.getCapability()));
    }
    submission =
        new Wire.Submission(
            text(app.getName()),
            app.getUser(),
            app.getSubmitTime(),
            app.getApplicationTags() == null
                ? List.of()
                : app.getApplicationTags().stream().sorted().toList(),
            text(submitted.getNodeLabelExpression()),
            master);
  }

  private static String text(String text) {
    return text == null ? "" : text;
  }

  /** An app that the scheduler holds. */
  void describe(SchedulerApplication<FiCaSchedulerApp> held, List<Wire.App> out) {
    FiCaSchedulerApp attempt = held.getCurrentAppAttempt();
    AbstractLeafQueue leaf = (AbstractLeafQueue) held.getQueue();
    Wire.Stage stage = Wire.Stage.PENDING;
    // A leaf hides an app for a moment while it sorts, so one sighting settles it for the attempt.
    if (attempt != null && (attempt == activeAttempt || leaf.getApplications().contains(attempt))) {
      activeAttempt = attempt;
      stage = Wire.Stage.ACTIVE;
    } else if (attempt == null || !attempt.isRunnable()) {
      stage = Wire.Stage.PARKED;
    }
    tell(
        new Wire.App(
            id,
            submission,
            leaf.getQueuePath(),
            held.getPriority() == null ? 0 : held.getPriority().getPriority(),
            attempt == null ? submission.time() : attempt.getStartTime(),
            stage,
            attempt == null ? List.of() : asks(attempt),
            null),
        out);
  }

  /** An app that has left the scheduler, perhaps before it was ever described. */
  void describeEnd(CapacityScheduler scheduler, long now, List<Wire.App> out) {
    CSQueue leaf = scheduler.getQueue(app.getQueue());
    tell(
        new Wire.App(
            id,
            submission,
            told != null ? told.queue() : leaf != null ? leaf.getQueuePath() : app.getQueue(),
            told != null ? told.priority() : app.getApplicationPriority().getPriority(),
            told != null ? told.attemptBegan() : submission.time(),
            told != null ? told.stage() : Wire.Stage.ACTIVE,
            List.of(),
            new Wire.End(app.getFinishTime() > 0 ? app.getFinishTime() : now, status())),
        out);
  }

  private int status() {
    return switch (app.getFinalApplicationStatus()) {
      case SUCCEEDED, ENDED -> 0;
      case KILLED -> ContainerExitStatus.KILLED_BY_RESOURCEMANAGER;
      default -> 1;
    };
  }

  private void tell(Wire.App facts, List<Wire.App> out) {
    if (!facts.equals(told)) {
      told = facts;
      out.add(facts);
    }
  }

  private List<Wire.Ask> asks(FiCaSchedulerApp attempt) {
    List<Wire.Ask> asks = new ArrayList<>();
    for (SchedulerRequestKey key : attempt.getSchedulerKeys()) {
      AppPlacementAllocator<?> asked = attempt.getAppSchedulingInfo().getAppPlacementAllocator(key);
      PendingAsk pending =
          asked == null ? PendingAsk.ZERO : asked.getPendingAsk(ResourceRequest.ANY);
      if (pending.getCount() > 0) {
        Wire.Request request =
            request(
                attempt.isWaitingForAMContainer(),
                key,
                asked.getPrimaryRequestedNodePartition(),
                pending.getPerAllocationResource());
        asks.add(new Wire.Ask(request, pending.getCount()));
      }
    }
    return asks;
  }

  private static Wire.Request request(
      boolean master, SchedulerRequestKey key, String label, Resource size) {
    return new Wire.Request(
        master,
        key.getPriority().getPriority(),
        key.getAllocationRequestId(),
        text(label),
        Wire.amounts(size));
  }

  void describeRunning(RMContainer container, Wire.State state, List<Wire.Container> out) {
    ContainerId key = container.getContainerId();
    Told before = running.get(key);
    if (before != null) {
      boolean isSame = state == Wire.State.RUNNING || state == before.facts.state();
      if (isSame
          && before.facts.request().size().equals(Wire.amounts(container.getAllocatedResource()))) {
        return;
      }
      count(before, -1);
    }
    Told now = new Told(container, facts(container, container.getNodeId(), state, null));
    reserved.remove(key);
    running.put(key, now);
    count(now, 1);
    out.add(now.facts);
  }

  Wire.Container describeStopped(RMContainer container) {
    reserved.remove(container.getContainerId());
    Told before = running.remove(container.getContainerId());
    Wire.End end = new Wire.End(container.getFinishTime(), container.getContainerExitStatus());
    if (before == null) {
      return facts(container, container.getNodeId(), Wire.State.STOPPING, end);
    }
    count(before, -1);
    return changed(before.facts, Wire.State.STOPPING, end);
  }

  /** No hook reports reservations, so each look compares them all. */
  void describeReservations(List<RMContainer> reservations, List<Wire.Container> out) {
    if (reservations.isEmpty() && reserved.isEmpty()) {
      return;
    }
    Map<ContainerId, Told> before = new HashMap<>(reserved);
    reserved.clear();
    for (RMContainer reservation : reservations) {
      ContainerId key = reservation.getContainerId();
      if (!running.containsKey(key) && reservation.getReservedNode() != null) {
        Told now =
            new Told(
                reservation,
                facts(reservation, reservation.getReservedNode(), Wire.State.RESERVED, null));
        Told earlier = before.remove(key);
        reserved.put(key, now);
        if (earlier == null || !earlier.facts.equals(now.facts)) {
          out.add(now.facts);
        }
      }
    }
    before.values().forEach(dropped -> out.add(changed(dropped.facts, Wire.State.GONE, null)));
  }

  private Wire.Container facts(RMContainer container, NodeId node, Wire.State state, Wire.End end) {
    // The container's own flag is set only some time after its start.
    RMAppAttempt attempt = app.getRMAppAttempt(container.getApplicationAttemptId());
    Container master = attempt == null ? null : attempt.getMasterContainer();
    boolean isMaster =
        submission.master() != null
            && attempt != null
            && (master == null || master.getId().equals(container.getContainerId()));
    Wire.Request request =
        request(
            isMaster,
            container.getAllocatedSchedulerKey(),
            container.getNodeLabelExpression(),
            container.getAllocatedResource());
    return new Wire.Container(
        container.getContainerId().toString(),
        id,
        node.toString(),
        request,
        container.getCreationTime(),
        state,
        end);
  }

  static Wire.Container changed(Wire.Container it, Wire.State state, Wire.End end) {
    return new Wire.Container(it.id(), it.app(), it.node(), it.request(), it.started(), state, end);
  }

  private void count(Told container, int sign) {
    List<Long> size = container.facts.request().size();
    Arrays.setAll(used, type -> used[type] + sign * size.get(type));
  }

  /** False after a change that no hook reports, such as a resize or a recovery. */
  boolean addsUpTo(Resource total) {
    for (int type = 0; type < used.length; type++) {
      if (used[type] != total.getResourceInformation(type).getValue()) {
        return false;
      }
    }
    return true;
  }

  /** The containers that Heddle takes to be running, other than these. */
  List<RMContainer> runningExcept(Collection<RMContainer> live) {
    Map<ContainerId, Told> others = new HashMap<>(running);
    live.forEach(container -> others.remove(container.getContainerId()));
    return others.values().stream().map(Told::source).toList();
  }

  RMContainer find(ContainerId id) {
    Told found = running.getOrDefault(id, reserved.get(id));
    return found == null ? null : found.source;
  }
}
