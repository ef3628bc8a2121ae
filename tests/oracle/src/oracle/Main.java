package oracle;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.log4j.BasicConfigurator;
import org.apache.log4j.ConsoleAppender;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;
import org.apache.log4j.SimpleLayout;

/** The command line. See README.md. */
public final class Main {
  private static final Gson JSON = new GsonBuilder().disableHtmlEscaping().create();

  /** Exits with 1 if Hadoop refused a workload, and with 2 on a wrong command line. */
  public static void main(String[] args) throws Exception {
    BasicConfigurator.configure(new ConsoleAppender(new SimpleLayout(), "System.err"));
    Logger.getRootLogger().setLevel(Level.toLevel(System.getenv("ORACLE_LOG"), Level.OFF));
    List<Path> confFiles = new ArrayList<>();
    List<Path> workloads = new ArrayList<>();
    String suffix = ".hadoop";
    for (int i = 1; i < args.length; i++) {
      switch (args[i]) {
        case "--conf" -> confFiles.add(Path.of(args[++i]));
        case "--suffix" -> suffix = args[++i];
        default -> workloads.add(Path.of(args[i]));
      }
    }
    if (workloads.isEmpty() || !Set.of("queues", "events", "bench").contains(args[0])) {
      System.err.println(
          "usage: oracle queues|events|bench [--conf FILE]... [--suffix S] WORKLOAD.json...");
      System.exit(2);
    }
    int failures = 0;
    Set<String> resourceTypes = new HashSet<>();
    List<String> later = new ArrayList<>();
    for (Path file : workloads) {
      Workload workload = JSON.fromJson(Files.readString(file), Workload.class);
      // Hadoop keeps the resource types in static fields, so each set of them needs a JVM of its
      // own.
      String types = workload.settings.getOrDefault("yarn.resource-types", "");
      if (resourceTypes.isEmpty()) {
        resourceTypes.add(types);
      }
      if (!resourceTypes.contains(types)) {
        later.add(file.toString());
        continue;
      }
      Path log = Path.of(file.toString().replaceFirst("\\.json$", "") + suffix + ".jsonl");
      try {
        switch (args[0]) {
          case "queues" -> queues(confFiles, workload, file);
          case "events" -> events(confFiles, workload, log);
          default -> bench(confFiles, workload, file);
        }
      } catch (Exception failure) {
        failures++;
        Throwable cause = failure;
        while (cause.getCause() != null) {
          cause = cause.getCause();
        }
        System.err.println(file + ": " + cause);
        Logger.getRootLogger().error("failed", failure);
        if (args[0].equals("events")) {
          Files.deleteIfExists(log);
        }
      }
    }
    if (!later.isEmpty()) {
      failures += inNewJvm(args[0], confFiles, suffix, later);
    }
    System.exit(failures == 0 ? 0 : 1);
  }

  private static int inNewJvm(
      String mode, List<Path> confFiles, String suffix, List<String> workloads) throws Exception {
    List<String> command =
        new ArrayList<>(List.of(ProcessHandle.current().info().command().orElseThrow()));
    command.addAll(java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(
        List.of(
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName(),
            mode,
            "--suffix",
            suffix));
    confFiles.forEach(file -> command.addAll(List.of("--conf", file.toString())));
    command.addAll(workloads);
    return new ProcessBuilder(command).inheritIO().start().waitFor();
  }

  private static void queues(List<Path> confFiles, Workload workload, Path file) throws Exception {
    try (Cluster cluster = new Cluster(confFiles, workload, event -> {})) {
      System.out.println(
          JSON.toJson(
              Map.of("workload", file.getFileName().toString(), "queues", cluster.queues())));
    }
  }

  private static void events(List<Path> confFiles, Workload workload, Path log) throws Exception {
    try (PrintWriter out = new PrintWriter(Files.newBufferedWriter(log));
        Simulation simulation =
            new Simulation(confFiles, workload, line -> out.println(JSON.toJson(line)))) {
      simulation.run();
    }
  }

  private static void bench(List<Path> confFiles, Workload workload, Path file) throws Exception {
    try (Simulation simulation = new Simulation(confFiles, workload, line -> {})) {
      long start = System.nanoTime();
      simulation.run();
      Map<String, Object> figures = new LinkedHashMap<>();
      figures.put("workload", file.getFileName().toString());
      figures.put("wall_seconds", (System.nanoTime() - start) / 1e9);
      figures.put("scheduler_seconds", simulation.cluster.scheduler.heartbeatNanos / 1e9);
      figures.put("allocations", simulation.allocations);
      figures.put("rounds", simulation.roundMillis.size());
      figures.put(
          "preemption_seconds", simulation.roundMillis.stream().mapToDouble(ms -> ms / 1000).sum());
      figures.put(
          "slowest_round_ms",
          simulation.roundMillis.stream().mapToDouble(ms -> ms).max().orElse(0));
      figures.put(
          "copy_seconds", simulation.bridge == null ? 0 : simulation.bridge.copyNanos / 1e9);
      figures.put(
          "live_containers",
          simulation.cluster.scheduler.getRootQueueMetrics().getAllocatedContainers());
      System.gc();
      figures.put(
          "heap_mb",
          (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) >> 20);
      System.out.println(JSON.toJson(figures));
    }
  }
}
