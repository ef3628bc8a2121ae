package heddle.yarn;

/** The attributes of the bean {@code Hadoop:service=ResourceManager,name=Heddle}. */
public interface CountersView {
  /** Why there is no connection, or nothing if there is one. */
  String getProblem();

  /** Connections over which the whole state was sent. */
  long getConnections();

  /** Preemption rounds that Heddle answered in time. */
  long getRounds();

  /** Rounds that it did not. */
  long getMissedRounds();

  /** Missed rounds in which Hadoop's own preemption ran instead. */
  long getHadoopRounds();

  /** Times that Hadoop's order was used for want of a fresh word from Heddle. */
  long getFallbackOrders();

  /** Starts and ends of containers for which there was no room while Heddle was away. */
  long getDroppedEvents();
}
