package heddle.yarn;

import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import javax.management.StandardMBean;
import org.apache.hadoop.metrics2.util.MBeans;

/**
 * How the plug-in fares, for as long as the process lives. The ResourceManager shows it under /jmx,
 * since these figures matter most when Heddle is not there to show them.
 */
final class Counters implements CountersView {
  static final String NOT_RUNNING = "the plug-in is not running";
  static final Counters ALL = new Counters();

  static {
    MBeans.register(
        "ResourceManager", "Heddle", Map.of(), new StandardMBean(ALL, CountersView.class, false));
  }

  final LongAdder connections = new LongAdder();
  final LongAdder rounds = new LongAdder();
  final LongAdder missedRounds = new LongAdder();
  final LongAdder hadoopRounds = new LongAdder();
  final LongAdder fallbackOrders = new LongAdder();
  final LongAdder droppedEvents = new LongAdder();
  volatile String problem = NOT_RUNNING;

  private Counters() {}

  @Override
  public String getProblem() {
    return problem;
  }

  @Override
  public long getConnections() {
    return connections.sum();
  }

  @Override
  public long getRounds() {
    return rounds.sum();
  }

  @Override
  public long getMissedRounds() {
    return missedRounds.sum();
  }

  @Override
  public long getHadoopRounds() {
    return hadoopRounds.sum();
  }

  @Override
  public long getFallbackOrders() {
    return fallbackOrders.sum();
  }

  @Override
  public long getDroppedEvents() {
    return droppedEvents.sum();
  }

  Map<String, Long> byName() {
    return Map.of(
        "connections", getConnections(),
        "rounds", getRounds(),
        "missed_rounds", getMissedRounds(),
        "hadoop_rounds", getHadoopRounds(),
        "fallback_orders", getFallbackOrders(),
        "dropped_events", getDroppedEvents());
  }
}
