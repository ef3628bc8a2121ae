package heddle.yarn;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.MockAM;
import org.apache.hadoop.yarn.server.resourcemanager.MockNM;
import org.apache.hadoop.yarn.server.resourcemanager.MockRM;
import org.apache.hadoop.yarn.server.resourcemanager.MockRMAppSubmissionData;
import org.apache.hadoop.yarn.server.resourcemanager.MockRMAppSubmitter;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerConfiguration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Hadoop's own ResourceManager with the plug-in, one node of 8 GiB, and equal queues a and b. */
abstract class Site {
  static final String CS = "yarn.scheduler.capacity.";
  static final Counters COUNTERS = Counters.ALL;

  final YarnConfiguration conf = new YarnConfiguration();
  Path socket;
  MockRM manager;
  MockNM node;
  FakeHeddle heddle;

  @BeforeEach
  void configure(@TempDir Path folder) {
    socket = folder.resolve("yarn.sock");
    conf.set(Link.SOCKET, socket.toString());
    conf.set(YarnConfiguration.RM_HOSTNAME, "127.0.0.1");
    conf.set(YarnConfiguration.RM_SCHEDULER_ENABLE_MONITORS, "true");
    conf.set(YarnConfiguration.RM_SCHEDULER_MONITOR_POLICIES, Preemption.class.getName());
    conf.set(CapacitySchedulerConfiguration.PREEMPTION_MONITORING_INTERVAL, "100");
    conf.set(CapacitySchedulerConfiguration.PREEMPTION_WAIT_TIME_BEFORE_KILL, "500");
    conf.set(CapacitySchedulerConfiguration.TOTAL_PREEMPTION_PER_ROUND, "1");
    conf.set(CapacitySchedulerConfiguration.PREEMPTION_NATURAL_TERMINATION_FACTOR, "1");
    // A loaded machine must not look like a slow Heddle.
    conf.set(Link.TIMEOUT, "60000");
    conf.set(CS + "schedule-asynchronously.enable", "false");
    conf.set(CS + "maximum-am-resource-percent", "1");
    conf.set(CS + "root.queues", "a,b");
    conf.set(CS + "root.ordering-policy", UtilizationQueues.class.getName());
    for (String leaf : List.of("a", "b")) {
      conf.set(CS + "root." + leaf + ".capacity", "50");
      conf.set(CS + "root." + leaf + ".user-limit-factor", "2");
    }
    conf.set(CS + "root.a.ordering-policy", FifoApps.class.getName());
    conf.set(CS + "root.b.ordering-policy", FairApps.class.getName());
  }

  @AfterEach
  void leavesNoThread() throws Exception {
    manager.stop();
    await(() -> links() == 0);
    if (heddle != null) {
      heddle.close();
    }
  }

  void start() throws Exception {
    manager = new MockRM(conf);
    manager.start();
    node = manager.registerNode("127.0.0.1:1", 8192, 8);
  }

  void startConnected() throws Exception {
    start();
    connect();
  }

  /** Starts the other side, and waits for a round through it. */
  void connect() throws Exception {
    heddle = new FakeHeddle(socket);
    awaitRounds(1);
  }

  CapacityScheduler scheduler() {
    return (CapacityScheduler) manager.getResourceScheduler();
  }

  void refresh() throws IOException {
    scheduler().reinitialize(conf, manager.getRMContext());
  }

  /** An app whose master, of 1 GiB, is running. */
  MockAM launch(String queue) throws Exception {
    RMApp app =
        MockRMAppSubmitter.submit(
            manager,
            MockRMAppSubmissionData.Builder.createWithMemory(1024, manager)
                .withQueue(queue)
                .build());
    return MockRM.launchAndRegisterAM(app, manager, node);
  }

  void ask(MockAM app, int tasks) throws Exception {
    app.allocate(ResourceRequest.ANY, 1024, tasks, List.of());
  }

  /** Starts that many tasks of 1 GiB, and returns the last. */
  ContainerId run(MockAM app, int tasks) throws Exception {
    ask(app, tasks);
    for (int task = 0; task < tasks; task++) {
      heartbeat();
    }
    List<Container> granted = app.schedule().getAllocatedContainers();
    assertEquals(tasks, granted.size());
    return granted.get(tasks - 1).getId();
  }

  /** Places one container, if any is wanted. */
  void heartbeat() throws Exception {
    node.nodeHeartbeat(true);
    manager.drainEvents();
  }

  int tasksOf(MockAM app) {
    return scheduler()
            .getApplicationAttempt(app.getApplicationAttemptId())
            .getLiveContainers()
            .size()
        - 1;
  }

  static long links() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(it -> it.getName().equals(Link.THREAD))
        .count();
  }

  static void awaitRounds(int more) throws Exception {
    long enough = COUNTERS.getRounds() + more;
    await(() -> COUNTERS.getRounds() >= enough);
  }

  static void await(Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(90);
    while (!condition.call()) {
      assertTrue(
          System.nanoTime() < deadline, () -> "gave up; the problem is: " + COUNTERS.getProblem());
      Thread.sleep(20);
    }
  }

  static Wire.Answer kill(ContainerId container) {
    return new Wire.Answer(
        null, List.of(new Wire.Action(Wire.Verb.KILL, container.toString(), null)), List.of());
  }
}
