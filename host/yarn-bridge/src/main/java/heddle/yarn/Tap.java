package heddle.yarn;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.metrics.CombinedSystemMetricsPublisher;
import org.apache.hadoop.yarn.server.resourcemanager.metrics.SystemMetricsPublisher;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;

/**
 * Hears of every container's start and end, however short its life. It is called with the
 * scheduler's locks held, so it only takes a note.
 */
final class Tap extends CombinedSystemMetricsPublisher {
  /** A note keeps a container that has ended in memory. */
  static final int CAPACITY = 50_000;

  record Note(RMContainer container, boolean isEnd) {}

  /** Null while no plug-in is running. */
  private volatile Notes notes;

  /** What one plug-in has still to read. */
  static final class Notes {
    private final BlockingQueue<Note> queue = new LinkedBlockingQueue<>(CAPACITY);
    private final AtomicBoolean overflowed = new AtomicBoolean();

    /** Ends that Heddle has still to answer for. A new connection finds starts by itself. */
    private final List<Note> unanswered = new ArrayList<>();

    int size() {
      return queue.size();
    }

    List<Note> take() {
      List<Note> taken = new ArrayList<>();
      queue.drainTo(taken);
      taken.stream().filter(Note::isEnd).forEach(unanswered::add);
      return taken;
    }

    /** Puts back the ends that were taken since the last call, if they did not reach Heddle. */
    void settle(boolean wereLost) {
      if (wereLost) {
        unanswered.forEach(this::add);
      }
      unanswered.clear();
    }

    private void add(Note note) {
      if (!queue.offer(note)) {
        overflowed.set(true);
        Counters.ALL.droppedEvents.increment();
      }
    }

    /** Whether any was dropped since the last call. */
    boolean hadGap() {
      return overflowed.getAndSet(false);
    }
  }

  private Tap(SystemMetricsPublisher hadoops) {
    super(List.of(hadoops));
  }

  /** The publisher outlives a failover, so it is wrapped only once. */
  static synchronized void open(RMContext context, Notes notes) {
    SystemMetricsPublisher publisher = context.getSystemMetricsPublisher();
    Tap tap = publisher instanceof Tap ours ? ours : new Tap(publisher);
    Notes earlier = tap.notes;
    tap.notes = notes;
    if (earlier != null) {
      // A refresh has put one of our monitors in place of the other.
      earlier.queue.forEach(notes::add);
    }
    context.setSystemMetricsPublisher(tap);
  }

  static synchronized void close(RMContext context, Notes notes) {
    if (context.getSystemMetricsPublisher() instanceof Tap tap && tap.notes == notes) {
      tap.notes = null;
    }
  }

  @Override
  public void containerCreated(RMContainer container, long time) {
    super.containerCreated(container, time);
    note(container, false);
  }

  @Override
  public void containerFinished(RMContainer container, long time) {
    super.containerFinished(container, time);
    note(container, true);
  }

  private void note(RMContainer container, boolean isEnd) {
    Notes open = notes;
    if (open != null) {
      open.add(new Note(container, isEnd));
    }
  }
}
