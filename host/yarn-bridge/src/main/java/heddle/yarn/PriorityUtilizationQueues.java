package heddle.yarn;

/** A parent's children in Heddle's order, or else in that of {@code priority-utilization}. */
public final class PriorityUtilizationQueues extends UtilizationQueues {
  /** Hadoop calls this by reflection. */
  public PriorityUtilizationQueues() {
    super(true);
  }
}
