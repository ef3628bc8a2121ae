package heddle.yarn;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a connection to Heddle, and sends it what has changed. Any failure drops the connection,
 * and the next one starts from nothing, so the two sides cannot stay out of step.
 */
final class Link {
  static final String SOCKET = "heddle.yarn.socket";
  static final String TIMEOUT = "heddle.yarn.timeout-ms";
  static final String REFRESH = "heddle.yarn.refresh-ms";
  static final String THREAD = "Heddle link";

  private static final Logger LOG = LoggerFactory.getLogger(Link.class);
  private static final long DEFAULT_TIMEOUT_MS = 3000;
  private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

  /** The first update holds the whole cluster, and nothing is killed on its answer. */
  private static final long FIRST_UPDATE = 60 * SECOND;

  private static final long LONGEST_RETRY = 30 * SECOND;

  private final RMContext context;
  private final CapacityScheduler scheduler;
  private final boolean observes;
  private final Tap.Notes notes = new Tap.Notes();

  /** Hadoop never tells a policy to stop, but it does end the thread that calls the policy. */
  private final Thread monitor = Thread.currentThread();

  /** Held for a whole exchange. No thread that allocates ever takes it. */
  private final ReentrantLock lock = new ReentrantLock();

  /** A round waits for this, so that a start is not taken for an absence. */
  private final CountDownLatch firstAttempt = new CountDownLatch(1);

  private volatile boolean isConnected;
  private volatile long timeout = TimeUnit.MILLISECONDS.toNanos(DEFAULT_TIMEOUT_MS);
  private long refresh = SECOND;
  private Channel channel;
  private ClusterCopy copy;
  private long nextSweep;
  private long nextRenewal;
  private long nextAttempt = System.nanoTime();
  private long retry = SECOND;

  private Link(RMContext context, CapacityScheduler scheduler, boolean observes) {
    this.context = context;
    this.scheduler = scheduler;
    this.observes = observes;
  }

  static Link start(RMContext context, CapacityScheduler scheduler, boolean observes) {
    Link link = new Link(context, scheduler, observes);
    Tap.open(context, link.notes);
    Thread thread = new Thread(link::run, THREAD);
    thread.setDaemon(true);
    thread.start();
    return link;
  }

  /** False on a standby, and while nodes report what they run after a restart or a failover. */
  boolean isSchedulerReady() {
    // Hadoop remembers a yes, so to ask before it has started would cancel its wait for the nodes.
    return scheduler.isInState(Service.STATE.STARTED)
        && context.isSchedulerReadyForAllocatingContainers();
  }

  /** Sends every change, and for a round carries out the answer. False if that was not done. */
  boolean exchange(boolean isRound) {
    try {
      firstAttempt.await(timeout, TimeUnit.NANOSECONDS);
      if (!isConnected || !lock.tryLock(timeout, TimeUnit.NANOSECONDS)) {
        return false;
      }
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
      return false;
    }
    try {
      if (isConnected) {
        send(true, isRound, timeout);
        retry = isRound ? SECOND : retry;
      }
      return isConnected;
    } catch (Throwable failure) {
      drop(failure);
      return false;
    } finally {
      lock.unlock();
    }
  }

  private void run() {
    for (boolean isWanted = true; isWanted; ) {
      isWanted = monitor.isAlive() && !scheduler.isInState(Service.STATE.STOPPED);
      lock.lock();
      try {
        if (isWanted) {
          step();
        } else {
          Tap.close(context, notes);
          disconnect();
          Counters.ALL.problem = Counters.NOT_RUNNING;
        }
      } catch (Throwable failure) {
        // An error that left this thread would halt the ResourceManager.
        drop(failure);
      } finally {
        lock.unlock();
      }
      LockSupport.parkNanos(Math.min(refresh, SECOND / 10));
    }
  }

  private void step() throws IOException {
    long now = System.nanoTime();
    if (!isConnected) {
      if (now - nextAttempt >= 0 && isSchedulerReady()) {
        connect();
      }
    } else if (now - nextSweep >= 0) {
      send(true, false, timeout);
    } else if (notes.size() > Tap.CAPACITY / 10
        || now - nextRenewal >= 0 && Orders.any() && (notes.size() > 0 || Orders.hasChanges())) {
      send(false, false, timeout);
    }
  }

  private void connect() throws IOException {
    readSettings();
    String socket = scheduler.getConfiguration().getTrimmed(SOCKET);
    if (socket == null) {
      throw new IOException(SOCKET + " is not set");
    }
    channel = new Channel(Path.of(socket));
    Wire.Hello hello = new Wire.Hello(Wire.VERSION, observes);
    int version = channel.call(hello, Wire.Welcome.class, System.nanoTime() + timeout).version();
    if (version != Wire.VERSION) {
      throw new IOException("it speaks version " + version + ", and this jar " + Wire.VERSION);
    }
    copy = new ClusterCopy(context, scheduler, notes);
    Orders.listenTo(this);
    send(true, false, FIRST_UPDATE);
    isConnected = true;
    firstAttempt.countDown();
    Counters.ALL.connections.increment();
    LOG.info("Connected to Heddle at {}", socket);
  }

  private void readSettings() {
    Configuration conf = scheduler.getConfiguration();
    timeout = TimeUnit.MILLISECONDS.toNanos(Math.max(1, conf.getLong(TIMEOUT, DEFAULT_TIMEOUT_MS)));
    refresh = TimeUnit.MILLISECONDS.toNanos(Math.max(1, conf.getLong(REFRESH, 20)));
  }

  /** A sweep looks at everything, and not only at the apps that are known to have changed. */
  private void send(boolean sweeps, boolean isRound, long limit) throws IOException {
    long began = System.nanoTime();
    if (sweeps) {
      readSettings();
      nextSweep = began + Math.max(refresh, SECOND);
    }
    nextRenewal = began + refresh;
    Wire.Answer answer =
        channel.call(copy.update(sweeps, isRound), Wire.Answer.class, began + limit);
    if (answer.refusal() != null) {
      throw new IOException(answer.refusal());
    }
    notes.settle(false);
    Counters.ALL.problem = "";
    Orders.update(this, answer.orders(), nextSweep + timeout);
    if (isRound && !observes) {
      for (Wire.Action action : answer.actions()) {
        if (System.nanoTime() - began > limit) {
          throw new IOException("its answer is too old to act on");
        }
        Actions.carryOut(action, copy, context, scheduler);
      }
    }
  }

  private void drop(Throwable failure) {
    // Copying the whole cluster is work for the ResourceManager, so it is not repeated quickly.
    nextAttempt = System.nanoTime() + (copy == null ? SECOND : retry);
    retry = copy == null ? retry : Math.min(2 * retry, LONGEST_RETRY);
    disconnect();
    // A note that we could not even describe would break every later connection too.
    notes.settle(failure instanceof IOException);
    firstAttempt.countDown();
    String problem = failure instanceof IOException ? failure.getMessage() : null;
    problem = problem != null ? problem : failure.toString();
    if (!problem.equals(Counters.ALL.problem)) {
      Counters.ALL.problem = problem;
      LOG.warn(
          "Going on without Heddle: {}", problem, failure instanceof IOException ? null : failure);
    }
  }

  private void disconnect() {
    isConnected = false;
    Orders.forget(this);
    IOUtils.closeStream(channel);
    channel = null;
    copy = null;
  }
}
