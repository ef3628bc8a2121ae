package heddle.yarn;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.server.resourcemanager.MockAM;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.IteratorSelector;
import org.junit.jupiter.api.Test;
import org.mockito.Mockito;

class OrderingTest extends Site {
  private void serve(String queue, String... line) throws Exception {
    Wire.Order order = new Wire.Order(queue, "", List.of(line));
    heddle.script = update -> new Wire.Answer(null, List.of(), List.of(order));
    awaitRounds(2);
    heddle.script = update -> FakeHeddle.NOTHING;
  }

  private static String id(MockAM app) {
    return app.getApplicationAttemptId().getApplicationId().toString();
  }

  private List<Integer> afterHeartbeat(MockAM... apps) throws Exception {
    heartbeat();
    return Stream.of(apps).map(this::tasksOf).toList();
  }

  @Test
  void appsGoInHeddlesOrderThroughRefreshAndInHadoopsOnceItIsKilled() throws Exception {
    startConnected();
    MockAM older = launch("a");
    MockAM newer = launch("a");
    ask(older, 5);
    ask(newer, 5);
    serve("root.a", id(newer), id(older));
    assertEquals(List.of(0, 1), afterHeartbeat(older, newer));
    refresh();
    // As an earlier link would, if it were slow to end.
    Orders.forget(null);
    assertEquals(List.of(0, 2), afterHeartbeat(older, newer));

    heddle.close();
    await(() -> !COUNTERS.getProblem().isEmpty());
    long fallbacks = COUNTERS.getFallbackOrders();
    assertEquals(List.of(1, 2), afterHeartbeat(older, newer));
    assertTrue(COUNTERS.getFallbackOrders() > fallbacks);
  }

  @Test
  void queuesGoInHeddlesOrderAndInHadoopsWhileItHangs() throws Exception {
    conf.set(Link.TIMEOUT, "5000");
    startConnected();
    MockAM inA = launch("a");
    MockAM inB = launch("b");
    ask(inA, 5);
    ask(inB, 5);
    serve("root", "root.b", "root.a");
    heartbeat();
    assertEquals(List.of(0, 2), afterHeartbeat(inA, inB));

    CountDownLatch hanging = new CountDownLatch(1);
    heddle.script =
        update -> {
          hanging.countDown();
          Thread.sleep(Long.MAX_VALUE);
          return FakeHeddle.NOTHING;
        };
    hanging.await();
    // This is placed while the exchange is still open.
    assertEquals(List.of(0, 3), afterHeartbeat(inA, inB));
    await(() -> COUNTERS.getProblem().contains("in time"));
    assertEquals(List.of(1, 3), afterHeartbeat(inA, inB));
  }

  @Test
  void anOrderThatOmitsRepeatsOrInventsAppsStarvesNone() throws Exception {
    startConnected();
    MockAM omitted = launch("b");
    MockAM named = launch("b");
    serve("root.b", "application_0_0009", id(named), id(named));
    ask(omitted, 1);
    ask(named, 1);
    assertEquals(List.of(0, 1), afterHeartbeat(omitted, named));
    assertEquals(List.of(1, 1), afterHeartbeat(omitted, named));
    assertEquals(1, tasksAfterJoining());
  }

  private int tasksAfterJoining() throws Exception {
    MockAM newcomer = launch("b");
    run(newcomer, 1);
    return tasksOf(newcomer);
  }

  @Test
  void anExceptionOfOursBecomesHadoopsOrder() throws Exception {
    startConnected();
    CSQueue child = Mockito.spy(scheduler().getQueue("root.a"));
    Mockito.doThrow(new IllegalStateException()).when(child).getParent();
    UtilizationQueues policy = new UtilizationQueues();
    policy.setQueues(List.of(child));
    assertSame(child, policy.getAssignmentIterator("").next());

    FiCaSchedulerApp app =
        Mockito.spy(scheduler().getApplicationAttempt(launch("a").getApplicationAttemptId()));
    Mockito.doThrow(new IllegalStateException()).when(app).getCSLeafQueue();
    FifoApps apps = new FifoApps();
    apps.addSchedulableEntity(app);
    assertSame(app, apps.getAssignmentIterator(IteratorSelector.EMPTY_ITERATOR_SELECTOR).next());
  }
}
