package heddle.yarn;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplication;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.util.SystemClock;

/**
 * What Heddle has been told over one connection, and so what it has still to hear. It takes
 * Hadoop's locks only briefly and one at a time, and never the scheduler's own.
 */
final class ClusterCopy {
  private final RMContext context;
  private final CapacityScheduler scheduler;
  private final Tap.Notes notes;
  private final Map<ApplicationId, AppCopy> apps = new HashMap<>();

  /** They have ended, and hold their room until their nodes say so. */
  private final Map<RMContainer, Wire.Container> stopping = new IdentityHashMap<>();

  private Configuration conf;
  private List<Wire.Node> nodes;
  private List<Wire.Share> shares;

  // The update in the making.
  private final Set<ApplicationId> due = new LinkedHashSet<>();
  private final Set<ApplicationId> seen = new HashSet<>();
  private List<Wire.App> changedApps;
  private List<Wire.Container> changedContainers;

  ClusterCopy(RMContext context, CapacityScheduler scheduler, Tap.Notes notes) {
    this.context = context;
    this.scheduler = scheduler;
    this.notes = notes;
  }

  Wire.Update update(boolean sweeps, boolean isRound) {
    changedApps = new ArrayList<>();
    changedContainers = new ArrayList<>();
    copyApps(sweeps);
    // Nodes and queues come second, so that they include all that the apps have named.
    Map<String, String> newSettings = null;
    List<Wire.Node> newNodes = null;
    List<Wire.Share> newShares = null;
    if (sweeps) {
      if (conf != scheduler.getConfiguration()) {
        conf = scheduler.getConfiguration();
        newSettings = Layout.settings(scheduler);
      }
      List<FiCaSchedulerNode> all = scheduler.getAllNodes();
      if (scheduler.getConfiguration().getLazyPreemptionEnabled()) {
        all.forEach(this::copyKillable);
      }
      List<Wire.Node> nodesNow = Layout.nodes(context, all);
      List<Wire.Share> sharesNow = Layout.shares(scheduler, nodesNow);
      newNodes = nodesNow.equals(nodes) ? null : nodesNow;
      newShares = sharesNow.equals(shares) ? null : sharesNow;
      nodes = nodesNow;
      shares = sharesNow;
    }
    return new Wire.Update(
        now(),
        newSettings,
        newNodes,
        newShares,
        changedApps,
        changedContainers,
        isRound,
        Counters.ALL.byName());
  }

  RMContainer find(ContainerId id) {
    AppCopy app = apps.get(id.getApplicationAttemptId().getApplicationId());
    return app == null ? null : app.find(id);
  }

  private static long now() {
    return SystemClock.getInstance().getTime();
  }

  private void copyApps(boolean sweeps) {
    final boolean recounts = sweeps && (notes.hadGap() || !hearsOfTasks());
    stopping.entrySet().removeIf(it -> !holdsRoom(it.getKey()) && noteGone(it.getValue()));
    readNotes();
    due.addAll(Orders.takeChanges());
    if (sweeps) {
      due.addAll(apps.keySet());
      due.addAll(scheduler.getSchedulerApplications().keySet());
    }
    // Looking at one app may read more notes, which may name more apps.
    while (!due.isEmpty()) {
      List<ApplicationId> batch = List.copyOf(due);
      seen.addAll(batch);
      due.clear();
      batch.forEach(id -> copyApp(id, recounts));
    }
    seen.clear();
  }

  private boolean hearsOfTasks() {
    return context
        .getYarnConfiguration()
        .getBoolean(
            YarnConfiguration.APPLICATION_HISTORY_SAVE_NON_AM_CONTAINER_META_INFO,
            YarnConfiguration.DEFAULT_APPLICATION_HISTORY_SAVE_NON_AM_CONTAINER_META_INFO);
  }

  private void copyApp(ApplicationId id, boolean recounts) {
    SchedulerApplication<FiCaSchedulerApp> held = scheduler.getSchedulerApplications().get(id);
    AppCopy app = held == null ? apps.get(id) : copyOf(id);
    if (app == null) {
      return;
    } else if (held == null) {
      recount(app, List.of());
      app.describeReservations(List.of(), changedContainers);
      app.describeEnd(scheduler, now(), changedApps);
      apps.remove(id);
      return;
    }
    FiCaSchedulerApp attempt = held.getCurrentAppAttempt();
    if (attempt != null) {
      List<RMContainer> reservations = attempt.getReservedContainers();
      if (recounts || !app.addsUpTo(attempt.getAppAttemptResourceUsage().getAllUsed())) {
        recount(app, attempt.getLiveContainers());
      }
      app.describeReservations(reservations, changedContainers);
    }
    app.describe(held, changedApps);
  }

  /** A container's end is noted before it leaves its app, so the notes are read after the app. */
  private void recount(AppCopy app, Collection<RMContainer> live) {
    List<RMContainer> missing = app.runningExcept(live);
    readNotes();
    for (RMContainer container : missing) {
      if (app.find(container.getContainerId()) != null) {
        copyEnd(app, container);
      }
    }
    live.forEach(container -> copyStart(app, container));
  }

  private void readNotes() {
    for (Tap.Note note : notes.take()) {
      ApplicationId id = note.container().getApplicationAttemptId().getApplicationId();
      if (!seen.contains(id) || !apps.containsKey(id)) {
        due.add(id);
      }
      AppCopy app = copyOf(id);
      if (app == null) {
        continue;
      } else if (note.isEnd()) {
        copyEnd(app, note.container());
      } else {
        copyStart(app, note.container());
      }
    }
  }

  private AppCopy copyOf(ApplicationId id) {
    AppCopy app = apps.get(id);
    RMApp source = app == null ? context.getRMApps().get(id) : null;
    if (source != null) {
      app = new AppCopy(source);
      apps.put(id, app);
    }
    return app;
  }

  private void copyStart(AppCopy app, RMContainer container) {
    if (isScheduled(container) && container.getFinishTime() == 0) {
      app.describeRunning(container, Wire.State.RUNNING, changedContainers);
    }
  }

  private void copyEnd(AppCopy app, RMContainer container) {
    if (isScheduled(container)) {
      Wire.Container facts = app.describeStopped(container);
      if (holdsRoom(container)) {
        stopping.put(container, facts);
        changedContainers.add(facts);
      } else {
        noteGone(facts);
      }
    }
  }

  private void copyKillable(FiCaSchedulerNode node) {
    List<RMContainer> killable;
    synchronized (node) {
      killable = List.copyOf(node.getKillableContainers().values());
    }
    for (RMContainer container : killable) {
      if (find(container.getContainerId()) == container) {
        apps.get(container.getApplicationAttemptId().getApplicationId())
            .describeRunning(container, Wire.State.KILLABLE, changedContainers);
      }
    }
  }

  /** Opportunistic containers count against no queue. */
  private static boolean isScheduled(RMContainer container) {
    return container.getExecutionType() == ExecutionType.GUARANTEED;
  }

  private boolean holdsRoom(RMContainer container) {
    FiCaSchedulerNode node = scheduler.getNode(container.getNodeId());
    return node != null && node.isValidContainer(container.getContainerId());
  }

  private boolean noteGone(Wire.Container facts) {
    return changedContainers.add(AppCopy.changed(facts, Wire.State.GONE, facts.end()));
  }
}
