package oracle;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.security.Groups;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.security.YarnAuthorizationProvider;
import org.apache.hadoop.yarn.server.resourcemanager.ClusterMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/** A started ResourceManager with the workload's nodes registered. */
final class Cluster implements AutoCloseable {
  private static final String NEVER = "2000000000";

  final Scheduler scheduler;
  final Map<String, Node> nodes = new LinkedHashMap<>();
  final YarnConfiguration conf = new YarnConfiguration();
  final Manager manager;
  private final Path scratch = Files.createTempDirectory("oracle");

  Cluster(List<Path> confFiles, Workload workload, EventHandler<AMLauncherEvent> launcher)
      throws Exception {
    confFiles.forEach(file -> conf.addResource(new org.apache.hadoop.fs.Path(file.toUri())));
    workload.settings.forEach(conf::set);
    isolate(workload);
    forgetEarlierRuns();
    VirtualClock.now = -1;
    scheduler = new Scheduler();
    manager = new Manager(scheduler, launcher);
    try {
      manager.init(conf);
      manager.start();
      for (Workload.Nodes group : workload.nodes) {
        for (int i = 0; i < group.count; i++) {
          addNode(group);
        }
      }
    } catch (Exception refused) {
      close();
      throw refused;
    }
  }

  /**
   * Drops every setting that would reach outside this process, then fixes the few that make a run
   * repeatable.
   */
  private void isolate(Workload workload) {
    List<String> keys = new ArrayList<>();
    conf.forEach(entry -> keys.add(entry.getKey()));
    Map<String, String> kept = new HashMap<>();
    String scheduling =
        "yarn\\.(scheduler\\.(capacity|m..imum-alloc|queue-placement)|resource-types"
            + "|acl\\.|admin\\.acl|cluster\\.max-app|workflow-id|node-labels\\.(enabled|exclusive)"
            + "|resourcemanager\\.(monitor\\.|scheduler\\.monitor\\.enable|node-labels\\.am"
            + "|am\\.max|nodemanagers\\.heartbeat-interval-ms)).*";
    keys.stream()
        .filter(key -> key.matches(scheduling))
        .forEach(key -> kept.put(key, conf.get(key)));
    conf.clear();
    new YarnConfiguration().forEach(entry -> conf.set(entry.getKey(), entry.getValue()));
    kept.forEach(conf::set);

    conf.set("yarn.scheduler.capacity.schedule-asynchronously.enable", "false");
    // Simulation runs the rounds itself.
    conf.set(YarnConfiguration.RM_SCHEDULER_MONITOR_POLICIES, "");
    conf.set(YarnConfiguration.RM_WORK_PRESERVING_RECOVERY_SCHEDULING_WAIT_MS, "0");
    conf.set(YarnConfiguration.RM_AM_EXPIRY_INTERVAL_MS, NEVER);
    conf.set(YarnConfiguration.RM_NM_EXPIRY_INTERVAL_MS, NEVER);
    conf.set(YarnConfiguration.RM_CONTAINER_ALLOC_EXPIRY_INTERVAL_MS, NEVER);
    conf.set(YarnConfiguration.RM_AMRM_TOKEN_MASTER_KEY_ROLLING_INTERVAL_SECS, NEVER);
    conf.set(YarnConfiguration.RM_CONTAINER_TOKEN_MASTER_KEY_ROLLING_INTERVAL_SECS, NEVER);
    conf.set(YarnConfiguration.RM_NMTOKEN_MASTER_KEY_ROLLING_INTERVAL_SECS, NEVER);
    conf.set(YarnConfiguration.RM_HOSTNAME, "localhost");
    conf.set(
        YarnConfiguration.FS_NODE_LABELS_STORE_ROOT_DIR,
        scratch.resolve("labels").toUri().toString());
    conf.set(
        YarnConfiguration.FS_NODE_ATTRIBUTE_STORE_ROOT_DIR,
        scratch.resolve("attributes").toUri().toString());
    conf.set("net.topology.node.switch.mapping.impl", Racks.class.getName());
    conf.set("hadoop.security.group.mapping", "org.apache.hadoop.security.NullGroupsMapping");
    StringBuilder groups = new StringBuilder();
    for (Workload.App app : workload.apps) {
      if (!app.groups.isEmpty()) {
        groups.append(app.user).append('=').append(String.join(",", app.groups)).append(';');
      }
    }
    conf.set("hadoop.user.group.static.mapping.overrides", groups.toString());
  }

  private void forgetEarlierRuns() {
    ResourceUtils.resetResourceTypes(conf);
    DefaultMetricsSystem.setMiniClusterMode(true);
    QueueMetrics.clearQueueMetrics();
    ClusterMetrics.destroy();
    Racks.OF_HOST.clear();
    Groups.getUserToGroupsMappingServiceWithLoadedConfiguration(conf);
    UserGroupInformation.reset();
    YarnAuthorizationProvider.destroy();
  }

  private void addNode(Workload.Nodes group) throws Exception {
    String host = "n" + (nodes.size() + 1);
    NetUtils.addStaticResolution(host, "127.0.0.1");
    Racks.OF_HOST.put(host, group.rack);
    if (group.label != null) {
      var labels = manager.getRMContext().getNodeLabelManager();
      labels.addToCluserNodeLabels(List.of(NodeLabel.newInstance(group.label, group.exclusive)));
      labels.addLabelsToNode(Map.of(NodeId.newInstance(host, 0), Set.of(group.label)));
    }
    nodes.put(
        host,
        new Node(
            NodeId.newInstance(host, 1),
            Workload.resource(group.resources),
            manager.getResourceTrackerService()));
    manager.settle();
  }

  /** Each queue's effective guarantee and maximum in each partition that has nodes. */
  List<Map<String, Object>> queues() {
    Set<String> partitions = new TreeSet<>();
    scheduler.getAllNodes().forEach(node -> partitions.add(node.getPartition()));
    List<Map<String, Object>> rows = new ArrayList<>();
    for (String partition : partitions) {
      describe(scheduler.getRootQueue(), partition, rows);
    }
    return rows;
  }

  private static void describe(CSQueue queue, String partition, List<Map<String, Object>> rows) {
    Map<String, Object> row = new LinkedHashMap<>();
    row.put("queue", queue.getQueuePath());
    row.put("partition", partition);
    row.put("guarantee", Workload.amounts(queue.getEffectiveCapacity(partition)));
    row.put("maximum", Workload.amounts(queue.getEffectiveMaxCapacity(partition)));
    rows.add(row);
    if (queue.getChildQueues() != null) {
      queue.getChildQueues().forEach(child -> describe(child, partition, rows));
    }
  }

  @Override
  public void close() {
    manager.stop();
    FileUtil.fullyDelete(scratch.toFile());
  }
}
