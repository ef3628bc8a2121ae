package oracle;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingEditPolicy;

/**
 * Heddle's plug-in in place of Hadoop's own preemption, with a {@code heddle yarn serve} of its
 * own. The plug-in's jar is not needed to compile this.
 */
final class Bridge implements AutoCloseable {
  /** The program to run. Without it there is no bridge. */
  static final String HEDDLE = System.getenv("ORACLE_HEDDLE");

  /** Policies to promote on root, with spaces between them. */
  private static final String POLICIES = System.getenv().getOrDefault("ORACLE_POLICIES", "");

  private static final long PATIENCE = TimeUnit.MINUTES.toNanos(2);

  final SchedulingEditPolicy policy;

  /** Spent between rounds, on what the plug-in's own thread does in a real cluster. */
  long copyNanos;

  private final Path home = Files.createTempDirectory("heddle");
  private final Path log = home.resolve("log");
  private final Process server;

  Bridge(Cluster cluster, Workload workload) throws Exception {
    Configuration conf = cluster.scheduler.getConfiguration();
    workload.settings.entrySet().stream()
        .filter(setting -> setting.getKey().startsWith("heddle."))
        .forEach(setting -> conf.set(setting.getKey(), setting.getValue()));
    Path socket = home.resolve("host/yarn.sock");
    conf.set("heddle.yarn.socket", socket.toString());
    conf.setLong("heddle.yarn.timeout-ms", TimeUnit.NANOSECONDS.toMillis(PATIENCE));
    policy =
        Class.forName("heddle.yarn.Preemption")
            .asSubclass(SchedulingEditPolicy.class)
            .getConstructor()
            .newInstance();
    policy.init(conf, cluster.manager.getRMContext(), cluster.scheduler);
    server = heddle("yarn", "serve").start();
    try {
      long deadline = System.nanoTime() + PATIENCE;
      while (!Files.exists(socket) || !synchronize()) {
        require(server.isAlive() && System.nanoTime() < deadline, "it did not connect");
        require(!Files.readString(log).contains("hung up"), "it refused the cluster");
        Thread.sleep(10);
      }
      for (String name : POLICIES.isBlank() ? new String[0] : POLICIES.split(" ")) {
        run("policy", "promote", "--unguarded", run("policy", "push", name));
      }
    } catch (Exception failure) {
      close();
      throw failure;
    }
  }

  /** Stands in for the plug-in's look at the cluster each second, which virtual time outruns. */
  void copy() throws Exception {
    long start = System.nanoTime();
    require(synchronize(), "the connection broke");
    copyNanos += System.nanoTime() - start;
  }

  /** Otherwise Hadoop's own policy would have stood in, unnoticed. */
  void requireEveryRound() throws IOException {
    require(!Files.readString(log).contains("hung up"), "the connection broke");
    require(server.isAlive(), "it ended");
  }

  private boolean synchronize() throws ReflectiveOperationException {
    return (boolean) policy.getClass().getMethod("synchronize").invoke(policy);
  }

  private ProcessBuilder heddle(String... arguments) {
    List<String> command = new ArrayList<>(List.of(HEDDLE));
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().put("HEDDLE_HOME", home.toString());
    return builder.redirectError(ProcessBuilder.Redirect.appendTo(log.toFile()));
  }

  private String run(String... arguments) throws Exception {
    Process process = heddle(arguments).start();
    String output = new String(process.getInputStream().readAllBytes()).trim();
    require(process.waitFor() == 0, "a command failed");
    return output;
  }

  private void require(boolean holds, String otherwise) throws IOException {
    if (!holds) {
      throw new IOException("heddle: " + otherwise + "\n" + Files.readString(log));
    }
  }

  @Override
  public void close() {
    server.destroyForcibly().onExit().join();
    FileUtil.fullyDelete(home.toFile());
  }
}
