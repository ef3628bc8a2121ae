package heddle.yarn;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import javax.management.ObjectName;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.MockAM;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerConfiguration;
import org.junit.jupiter.api.Test;

class PreemptionTest extends Site {
  @Test
  void warnsAndKillsTheContainerThatHeddleNames() throws Exception {
    startConnected();
    MockAM app = launch("a");
    ContainerId victim = run(app, 2);
    Wire.Action warning = new Wire.Action(Wire.Verb.WARN, victim.toString(), null);
    heddle.script = update -> new Wire.Answer(null, List.of(warning), List.of());
    await(() -> app.schedule().getPreemptionMessage() != null);
    assertEquals(2, tasksOf(app));

    heddle.script = update -> kill(victim);
    await(() -> heddle.heardOf(victim).stream().anyMatch(it -> it.state() == Wire.State.GONE));
    assertEquals(1, tasksOf(app));
    assertEquals(ContainerExitStatus.PREEMPTED, heddle.heardOf(victim).get(1).end().status());
  }

  @Test
  void anObserverKillsNothingAndNobodyTakesOver() throws Exception {
    conf.set(YarnConfiguration.RM_SCHEDULER_MONITOR_POLICIES, Observer.class.getName());
    startConnected();
    MockAM borrower = launch("a");
    MockAM owner = launch("b");
    ContainerId victim = run(borrower, 6);
    ask(owner, 3);
    heddle.script = update -> kill(victim);
    awaitRounds(3);
    heddle.close();
    long missed = COUNTERS.getMissedRounds();
    await(() -> COUNTERS.getMissedRounds() > missed + 20);
    assertEquals(6, tasksOf(borrower));
  }

  @Test
  void hadoopPreemptsWhileHeddleIsAbsentAndOnlyThen() throws Exception {
    start();
    MockAM borrower = launch("a");
    MockAM owner = launch("b");
    run(borrower, 6);
    ask(owner, 1);
    await(() -> tasksOf(borrower) == 5);
    heartbeat();
    assertEquals(1, tasksOf(owner));
    ObjectName bean = new ObjectName("Hadoop:service=ResourceManager,name=Heddle");
    assertTrue(
        (long) ManagementFactory.getPlatformMBeanServer().getAttribute(bean, "HadoopRounds") > 0);

    connect();
    ask(owner, 2);
    awaitRounds(20);
    assertEquals(5, tasksOf(borrower));
    assertEquals("", COUNTERS.getProblem());
  }

  @Test
  void hadoopPreemptsIfHeddleKeepsFailingBetweenGoodRounds() throws Exception {
    conf.set(CapacitySchedulerConfiguration.PREEMPTION_WAIT_TIME_BEFORE_KILL, "2500");
    conf.set(CapacitySchedulerConfiguration.PREEMPTION_MONITORING_INTERVAL, "800");
    startConnected();
    AtomicInteger rounds = new AtomicInteger();
    heddle.script =
        update ->
            update.round() && rounds.incrementAndGet() % 2 == 0 ? new byte[4] : FakeHeddle.NOTHING;
    MockAM borrower = launch("a");
    MockAM owner = launch("b");
    run(borrower, 6);
    ask(owner, 1);
    await(() -> tasksOf(borrower) == 5);
  }

  @Test
  void anAnswerThatComesLateKillsNothing() throws Exception {
    conf.set(Link.TIMEOUT, "1000");
    startConnected();
    MockAM app = launch("a");
    ContainerId victim = run(app, 1);
    CountDownLatch answered = new CountDownLatch(1);
    heddle.script =
        update -> {
          if (!update.round() || answered.getCount() == 0) {
            return FakeHeddle.NOTHING;
          }
          long missed = COUNTERS.getMissedRounds();
          await(() -> COUNTERS.getMissedRounds() > missed);
          answered.countDown();
          return kill(victim);
        };
    await(() -> answered.getCount() == 0);
    awaitRounds(3);
    manager.drainEvents();
    assertEquals(1, tasksOf(app));
  }

  @Test
  void anotherVersionIsToldNothing() throws Exception {
    heddle = new FakeHeddle(socket);
    heddle.version = Wire.VERSION + 1;
    start();
    await(() -> COUNTERS.getProblem().contains("speaks version " + heddle.version));
    assertEquals(1, tasksAfterOneHeartbeat());
    assertEquals(List.of(), heddle.updates);
    heddle.version = Wire.VERSION;
    awaitRounds(1);
  }

  @Test
  void everyKindOfBadAnswerOnlyDropsTheConnection() throws Exception {
    startConnected();
    Wire.Action nonsense = new Wire.Action(Wire.Verb.KILL, "no such container", null);
    List<Object> answers =
        List.of(
            new byte[] {0x7f, 0, 0, 0},
            new byte[] {0, 0, 0, 1, '{'},
            Map.of(),
            new Wire.Answer("its config is refused", null, null),
            new Wire.Answer(null, List.of(nonsense), List.of()));
    for (Object answer : answers) {
      int closed = heddle.closed.get();
      heddle.script = update -> update.round() ? answer : FakeHeddle.NOTHING;
      await(() -> heddle.closed.get() > closed);
      heddle.script = update -> FakeHeddle.NOTHING;
      awaitRounds(1);
    }
    assertEquals(1, tasksAfterOneHeartbeat());
  }

  private int tasksAfterOneHeartbeat() throws Exception {
    MockAM app = launch("a");
    ask(app, 2);
    heartbeat();
    return tasksOf(app);
  }
}
