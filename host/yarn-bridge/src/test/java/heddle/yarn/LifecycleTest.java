package heddle.yarn;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.MockAM;
import org.apache.hadoop.yarn.server.resourcemanager.MockRM;
import org.apache.hadoop.yarn.server.resourcemanager.RMContextImpl;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.junit.jupiter.api.Test;

class LifecycleTest extends Site {
  private List<Wire.State> states(ContainerId id) {
    return heddle.heardOf(id).stream()
        .map(Wire.Container::state)
        .filter(it -> it != Wire.State.STOPPING)
        .toList();
  }

  private void finish(MockAM app, ContainerId task) throws Exception {
    node.nodeHeartbeat(
        app.getApplicationAttemptId(), task.getContainerId(), ContainerState.COMPLETE);
    manager.drainEvents();
  }

  @Test
  void eachConnectionBeginsWithTheWholeStateAndWhatEndedMeanwhile() throws Exception {
    conf.set("ssl.server.keystore.password", "not for Heddle");
    startConnected();
    MockAM app = launch("a");
    final ContainerId lasting = run(app, 1);
    heddle.close();
    await(() -> !COUNTERS.getProblem().isEmpty());
    ContainerId brief = run(app, 1);
    finish(app, brief);

    connect();
    awaitRounds(3);
    Wire.Update first = heddle.updates.get(0);
    assertEquals("a,b", first.settings().get(CS + "root.queues"));
    assertFalse(first.settings().containsValue("not for Heddle"));
    assertEquals(List.of(8192L, 8L), first.nodes().get(0).size());
    assertEquals("root.a", first.apps().get(0).queue());
    assertEquals(1, first.containers().stream().filter(it -> it.request().master()).count());
    assertEquals(List.of(Wire.State.RUNNING), states(lasting));
    assertEquals(List.of(Wire.State.GONE), states(brief));
    Wire.Update last = heddle.updates.get(heddle.updates.size() - 1);
    assertEquals(List.of(), last.apps());
    assertNull(last.nodes());
  }

  @Test
  void anEndThatHeddleDidNotAnswerForIsToldAgain() throws Exception {
    startConnected();
    MockAM app = launch("a");
    ContainerId task = run(app, 1);
    awaitRounds(2);
    heddle.script =
        update ->
            heddle.opened.get() == 1 && states(task).contains(Wire.State.GONE)
                ? new byte[4]
                : FakeHeddle.NOTHING;
    finish(app, task);
    await(() -> heddle.opened.get() == 2);
    awaitRounds(2);
    assertEquals(List.of(Wire.State.RUNNING, Wire.State.GONE, Wire.State.GONE), states(task));
  }

  @Test
  void tasksAreFoundEvenIfHadoopDoesNotAnnounceThem() throws Exception {
    conf.set(YarnConfiguration.APPLICATION_HISTORY_SAVE_NON_AM_CONTAINER_META_INFO, "false");
    startConnected();
    MockAM app = launch("a");
    ContainerId task = run(app, 1);
    awaitRounds(2);
    finish(app, task);
    awaitRounds(3);
    assertEquals(List.of(Wire.State.RUNNING, Wire.State.GONE), states(task));
  }

  @Test
  void refreshesKeepOneConnectionAndRemovingThePluginEndsIt() throws Exception {
    startConnected();
    final ContainerId task = run(launch("a"), 1);
    for (int capacity = 51; capacity <= 55; capacity++) {
      conf.setInt(CS + "root.a.capacity", capacity);
      conf.setInt(CS + "root.b.capacity", 100 - capacity);
      refresh();
      awaitRounds(2);
    }
    assertEquals(1, links());
    assertEquals(1, heddle.opened.get());
    assertEquals(List.of(Wire.State.RUNNING), states(task));
    assertTrue(
        heddle.updates.stream()
            .anyMatch(it -> it.settings() != null && it.settings().containsValue("55")));

    conf.set(YarnConfiguration.RM_SCHEDULER_ENABLE_MONITORS, "false");
    refresh();
    await(() -> links() == 0 && heddle.closed.get() == 1);
  }

  @Test
  void theNextMonitorInheritsTheEndsThatWereNotTold() throws Exception {
    start();
    await(() -> links() == 1);
    MockAM app = launch("a");
    ContainerId task = run(app, 1);
    finish(app, task);
    Tap.Notes next = new Tap.Notes();
    Tap.open(manager.getRMContext(), next);
    assertTrue(
        next.take().stream()
            .anyMatch(it -> it.isEnd() && it.container().getContainerId().equals(task)));
  }

  private void startOnStandby() throws Exception {
    conf.set(YarnConfiguration.RM_HA_ENABLED, "true");
    conf.set(YarnConfiguration.AUTO_FAILOVER_ENABLED, "false");
    conf.set(YarnConfiguration.RM_HA_IDS, "rm1,rm2");
    conf.set(YarnConfiguration.RM_HA_ID, "rm1");
    conf.set(YarnConfiguration.RM_HOSTNAME + ".rm1", "127.0.0.1");
    conf.set(YarnConfiguration.RM_HOSTNAME + ".rm2", "127.0.0.1");
    manager = new MockRM(conf);
    manager.start();
    heddle = new FakeHeddle(socket);
  }

  private static Method hidden(String name, Class<?>... parameters) throws Exception {
    Method method = ResourceManager.class.getDeclaredMethod(name, parameters);
    method.setAccessible(true);
    return method;
  }

  /** A standby refreshes before it recovers, which starts any monitor that is new to it. */
  @Test
  void nothingHappensUntilTheSchedulerHasRecovered() throws Exception {
    conf.set(YarnConfiguration.RM_SCHEDULER_MONITOR_POLICIES, Observer.class.getName());
    startOnStandby();
    final long missed = COUNTERS.getMissedRounds();
    conf.set(YarnConfiguration.RM_SCHEDULER_MONITOR_POLICIES, Preemption.class.getName());
    refresh();
    await(() -> links() == 1);
    Thread.sleep(500);
    RMContextImpl context = (RMContextImpl) manager.getRMContext();
    context.setSchedulerRecoveryStartAndWaitTime(Long.MAX_VALUE);
    hidden("transitionToActive").invoke(manager);
    Thread.sleep(500);
    assertFalse(context.isSchedulerReadyForAllocatingContainers());
    assertEquals(0, heddle.opened.get());
    assertEquals(missed, COUNTERS.getMissedRounds());
    context.setSchedulerRecoveryStartAndWaitTime(0);
    awaitRounds(1);
  }

  @Test
  void failoversLeaveOneThreadOneSocketAndOneTap() throws Exception {
    startOnStandby();
    Set<Object> publishers = new HashSet<>();
    for (int turn = 1; turn <= 3; turn++) {
      hidden("transitionToActive").invoke(manager);
      awaitRounds(1);
      assertEquals(1, links());
      assertEquals(turn, heddle.opened.get());
      publishers.add(manager.getRMContext().getSystemMetricsPublisher());
      hidden("transitionToStandby", boolean.class).invoke(manager, true);
      await(() -> links() == 0 && heddle.closed.get() == heddle.opened.get());
    }
    assertEquals(1, publishers.size());
  }
}
