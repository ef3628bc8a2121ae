package heddle.yarn;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueResourceQuotas;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractParentQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/** The parts of a cluster that seldom change: its settings, its nodes and the queues' shares. */
final class Layout {
  /** Nothing else leaves the ResourceManager, whose config may hold secrets. */
  private static final List<String> PREFIXES =
      List.of(
          "yarn.scheduler.capacity.",
          "yarn.resourcemanager.monitor.capacity.preemption.",
          "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms",
          "yarn.cluster.max-application-priority",
          "yarn.node-labels.enabled",
          "yarn.node-labels.exclusive-enforced-partitions",
          "heddle.");

  private Layout() {}

  static Map<String, String> settings(CapacityScheduler scheduler) {
    Configuration conf = scheduler.getConfiguration();
    Map<String, String> settings = new TreeMap<>();
    for (String prefix : PREFIXES) {
      conf.getPropsWithPrefix(prefix).forEach((key, value) -> settings.put(prefix + key, value));
    }
    // These may come from a file that the scheduler's config does not include.
    ResourceInformation[] least = scheduler.getMinimumResourceCapability().getResources();
    ResourceInformation[] most =
        ResourceUtils.fetchMaximumAllocationFromConfig(conf).getResources();
    List<String> added = new ArrayList<>();
    for (int type = 0; type < least.length; type++) {
      String prefix = "yarn.resource-types." + least[type].getName();
      settings.put(prefix + ".minimum-allocation", Long.toString(least[type].getValue()));
      if (type < 2) {
        settings.put(prefix + ".maximum-allocation", Long.toString(most[type].getValue()));
      } else {
        settings.put(prefix + ".units", least[type].getUnits());
        added.add(least[type].getName());
      }
    }
    settings.put("yarn.resource-types", String.join(",", added));
    settings.values().removeIf(value -> value == null || value.isEmpty());
    return settings;
  }

  static List<Wire.Node> nodes(RMContext context, List<FiCaSchedulerNode> nodes) {
    Set<String> shared = new HashSet<>();
    for (NodeLabel label : context.getNodeLabelManager().getClusterNodeLabels()) {
      if (!label.isExclusive()) {
        shared.add(label.getName());
      }
    }
    List<Wire.Node> described = new ArrayList<>(nodes.size());
    for (FiCaSchedulerNode node : nodes) {
      String label = node.getPartition();
      List<Long> size = Wire.amounts(node.getTotalResource());
      described.add(
          new Wire.Node(
              node.getNodeID().toString(),
              node.getRackName(),
              label,
              !shared.contains(label),
              size));
    }
    return described;
  }

  /** For each queue, parents first, and each label that a node has. */
  static List<Wire.Share> shares(CapacityScheduler scheduler, List<Wire.Node> nodes) {
    Set<String> labels = new TreeSet<>(Set.of(""));
    nodes.forEach(node -> labels.add(node.label()));
    List<Wire.Share> shares = new ArrayList<>();
    describe(scheduler.getRootQueue(), labels, shares);
    return shares;
  }

  private static void describe(CSQueue queue, Set<String> labels, List<Wire.Share> shares) {
    QueueResourceQuotas quotas = queue.getQueueResourceQuotas();
    for (String label : labels) {
      shares.add(
          new Wire.Share(
              queue.getQueuePath(),
              label,
              Wire.amounts(quotas.getEffectiveMinResource(label)),
              Wire.amounts(quotas.getEffectiveMaxResource(label)),
              finite(queue.getQueueCapacities().getAbsoluteCapacity(label)),
              finite(queue.getQueueCapacities().getAbsoluteMaximumCapacity(label))));
    }
    if (queue instanceof AbstractParentQueue) {
      queue.getChildQueues().forEach(child -> describe(child, labels, shares));
    }
  }

  /** A share of an empty partition can be NaN. */
  private static float finite(float share) {
    return Float.isFinite(share) ? share : 0;
  }
}
