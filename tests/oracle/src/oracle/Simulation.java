package oracle;

import java.io.IOException;
import java.lang.reflect.UndeclaredThrowableException;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ApplicationTimeoutType;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEvent;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEventType;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingEditPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptState;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.util.SystemClock;

/** Plays a workload tick by tick, in the order that docs/simulation.md gives. */
final class Simulation implements AutoCloseable {
  private static final class Job {
    Workload.App spec;
    RMApp app;
    int[] finished;
    Master master;
  }

  final Cluster cluster;
  final List<Double> roundMillis = new ArrayList<>();
  int allocations;
  Bridge bridge;
  private final Workload workload;
  private final Consumer<Map<String, Object>> log;
  private final RMContext context;
  private final Map<ApplicationId, Job> jobs = new LinkedHashMap<>();
  private final Map<ContainerId, Integer> numbers = new HashMap<>();
  private final Set<ContainerId> warned = new HashSet<>();
  private int submitted;

  Simulation(List<Path> confFiles, Workload workload, Consumer<Map<String, Object>> log)
      throws Exception {
    this.workload = workload;
    this.log = log;
    cluster = new Cluster(confFiles, workload, this::launch);
    context = cluster.manager.getRMContext();
  }

  void run() throws Exception {
    Deque<Workload.App> due =
        new ArrayDeque<>(
            workload.apps.stream().sorted(Comparator.comparingDouble(app -> app.submit)).toList());
    SchedulingEditPolicy policy = preemption();
    long tick = cluster.conf.getLong(YarnConfiguration.RM_NM_HEARTBEAT_INTERVAL_MS, 1000);
    long nextRound = 0;
    for (long now = 0;
        now <= Workload.millis(workload.until) && !(due.isEmpty() && jobs.isEmpty());
        now += tick) {
      while (!due.isEmpty() && Workload.millis(due.peek().submit) <= now) {
        submit(due.poll());
      }
      VirtualClock.now = now;
      for (Job job : List.copyOf(jobs.values())) {
        expireIfDue(job);
      }
      for (Job job : List.copyOf(jobs.values())) {
        heartbeat(job);
      }
      for (Node node : cluster.nodes.values()) {
        node.heartbeat();
        settle();
      }
      if (policy != null && now >= nextRound) {
        long start = System.nanoTime();
        policy.editSchedule();
        roundMillis.add((System.nanoTime() - start) / 1e6);
        nextRound = now + policy.getMonitoringInterval();
        settle();
      } else if (bridge != null) {
        bridge.copy();
      }
    }
    if (bridge != null) {
      bridge.requireEveryRound();
    }
  }

  /** Null if preemption is off. */
  private SchedulingEditPolicy preemption() throws Exception {
    if (!cluster.conf.getBoolean(YarnConfiguration.RM_SCHEDULER_ENABLE_MONITORS, false)) {
      return null;
    } else if (Bridge.HEDDLE != null) {
      bridge = new Bridge(cluster, workload);
      return bridge.policy;
    }
    return new ProportionalCapacityPreemptionPolicy(
        context, cluster.scheduler, SystemClock.getInstance());
  }

  private void submit(Workload.App spec) throws Exception {
    VirtualClock.now = Workload.millis(spec.submit);
    ApplicationId id = ApplicationId.newInstance(1, ++submitted);
    var submission =
        ApplicationSubmissionContext.newInstance(
            id,
            spec.name,
            spec.queue,
            spec.priority == null ? null : Priority.newInstance(spec.priority),
            ContainerLaunchContext.newInstance(null, null, null, null, null, null),
            spec.master == null,
            true,
            0,
            spec.master == null ? null : Workload.resource(spec.master),
            "YARN");
    submission.setNodeLabelExpression(spec.label);
    submission.setApplicationTags(spec.tags);
    if (spec.lifetime != null) {
      submission.setApplicationTimeouts(Map.of(ApplicationTimeoutType.LIFETIME, spec.lifetime));
    }
    try {
      UserGroupInformation.createRemoteUser(spec.user)
          .doAs(
              (PrivilegedExceptionAction<?>)
                  () ->
                      cluster
                          .manager
                          .getClientRMService()
                          .submitApplication(SubmitApplicationRequest.newInstance(submission)));
    } catch (UndeclaredThrowableException | IOException refused) {
      emit(
          "reject",
          spec,
          "reason",
          String.valueOf(refused.getCause()).lines().findFirst().orElse(""));
      return;
    }
    Job job = new Job();
    job.spec = spec;
    job.app = context.getRMApps().get(id);
    job.finished = new int[spec.tasks.size()];
    jobs.put(id, job);
    settle();
    if (job.app.getState() == RMAppState.FAILED) {
      jobs.remove(id);
      emit(
          "reject",
          spec,
          "reason",
          job.app.getDiagnostics().toString().lines().findFirst().orElse(""));
    } else {
      var attempt =
          cluster.scheduler.getApplicationAttempt(job.app.getCurrentAppAttempt().getAppAttemptId());
      emit("accept", spec, "queue", attempt.getCSLeafQueue().getQueuePath());
    }
  }

  private void launch(AMLauncherEvent event) {
    if (event.getType() != AMLauncherEventType.LAUNCH) {
      return;
    }
    ApplicationAttemptId id = event.getAppAttempt().getAppAttemptId();
    ((RMAppAttemptImpl) event.getAppAttempt())
        .setAMRMToken(context.getAMRMTokenSecretManager().createAndGetAMRMToken(id));
    context
        .getDispatcher()
        .getEventHandler()
        .handle(new RMAppAttemptEvent(id, RMAppAttemptEventType.LAUNCHED));
  }

  /** Sends the event that RMAppLifetimeMonitor would, at the time that Hadoop worked out. */
  private void expireIfDue(Job job) {
    Long timeout = job.app.getApplicationTimeouts().get(ApplicationTimeoutType.LIFETIME);
    if (timeout == null || timeout > VirtualClock.currentTimeMillis()) {
      return;
    }
    ApplicationId id = job.app.getApplicationId();
    context
        .getDispatcher()
        .getEventHandler()
        .handle(new RMAppEvent(id, RMAppEventType.KILL, "Its lifetime is over."));
    settle();
    if (job.app.getState() != RMAppState.KILLED) {
      throw new IllegalStateException(job.spec.name + " outlived its kill: " + job.app.getState());
    }
    emit("expire", job.spec);
    jobs.remove(id);
  }

  private void heartbeat(Job job) throws Exception {
    RMAppAttempt attempt = job.app.getCurrentAppAttempt();
    if (attempt.getAppAttemptState() == RMAppAttemptState.LAUNCHED) {
      job.master =
          new Master(
              job.spec, job.finished, attempt, cluster.manager.getApplicationMasterService());
      settle();
    }
    if (attempt.getAppAttemptState() != RMAppAttemptState.RUNNING) {
      return;
    }
    Master.State state = job.master.heartbeat();
    settle();
    if (state == Master.State.RUNNING) {
      return;
    }
    emit(state == Master.State.FINISHED ? "finish" : "fail", job.spec);
    jobs.remove(job.app.getApplicationId());
    Container own = attempt.getMasterContainer();
    if (own != null) {
      cluster.nodes.get(own.getNodeId().getHost()).stopNow(own.getId());
    }
  }

  private void settle() {
    cluster.manager.settle();
    for (Scheduler.Decision decision; (decision = cluster.scheduler.decisions.poll()) != null; ) {
      RMContainer container = decision.container();
      Job job = jobs.get(container.getApplicationAttemptId().getApplicationId());
      if (job == null) {
        continue;
      }
      ContainerId id = container.getContainerId();
      switch (decision.kind()) {
        case "allocate" -> start(job, container);
        case "reserve" -> emit("reserve", job.spec, "node", container.getNodeId().getHost());
        case "warn" -> {
          if (numbers.containsKey(id) && warned.add(id)) {
            emit("warn", job.spec, "container", numbers.get(id));
          }
        }
        default -> emit(decision.kind(), job.spec, "container", numbers.get(id));
      }
    }
  }

  private void start(Job job, RMContainer container) {
    Container own =
        job.app.getRMAppAttempt(container.getApplicationAttemptId()).getMasterContainer();
    boolean isMaster = own != null && own.getId().equals(container.getContainerId());
    int group = (int) container.getContainer().getAllocationRequestId();
    String host = container.getAllocatedNode().getHost();
    long end =
        isMaster
            ? Long.MAX_VALUE
            : VirtualClock.now + Workload.millis(job.spec.tasks.get(group).duration);
    cluster.nodes.get(host).start(container.getContainerId(), end);
    numbers.put(container.getContainerId(), ++allocations);
    emit(
        "allocate",
        job.spec,
        "container",
        allocations,
        "group",
        isMaster ? "master" : group,
        "node",
        host,
        "resources",
        Workload.amounts(container.getAllocatedResource()));
  }

  private void emit(String event, Workload.App app, Object... fields) {
    Map<String, Object> line = new LinkedHashMap<>();
    line.put("t", VirtualClock.now / 1000.0);
    line.put("event", event);
    line.put("app", app.name);
    for (int i = 0; i < fields.length; i += 2) {
      line.put((String) fields[i], fields[i + 1]);
    }
    log.accept(line);
  }

  @Override
  public void close() {
    cluster.close();
    if (bridge != null) {
      bridge.close();
    }
  }
}
