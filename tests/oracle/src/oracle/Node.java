package oracle;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerResponse;
import org.apache.hadoop.yarn.server.api.records.MasterKey;
import org.apache.hadoop.yarn.server.api.records.NodeAction;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceTrackerService;

/** A NodeManager that runs nothing, and reports each container as ended when its time is up. */
final class Node {
  private final NodeId id;
  private final ResourceTrackerService tracker;
  private final MasterKey containerKey;
  private final MasterKey nodeKey;
  private final Map<ContainerId, Long> endTimes = new LinkedHashMap<>();
  private int responseId;

  Node(NodeId id, Resource size, ResourceTrackerService tracker) throws Exception {
    this.id = id;
    this.tracker = tracker;
    RegisterNodeManagerRequest request =
        RegisterNodeManagerRequest.newInstance(id, 2, size, "3.5.0", List.of(), List.of());
    request.setNodeStatus(status(List.of()));
    RegisterNodeManagerResponse reply = tracker.registerNodeManager(request);
    if (reply.getNodeAction() == NodeAction.SHUTDOWN) {
      throw new IllegalArgumentException(reply.getDiagnosticsMessage());
    }
    containerKey = reply.getContainerTokenMasterKey();
    nodeKey = reply.getNMTokenMasterKey();
  }

  void start(ContainerId container, long endTime) {
    endTimes.put(container, endTime);
  }

  void stopNow(ContainerId container) {
    endTimes.replace(container, VirtualClock.now);
  }

  void heartbeat() throws Exception {
    List<ContainerStatus> news = new ArrayList<>();
    endTimes.forEach(
        (container, end) ->
            news.add(
                ContainerStatus.newInstance(
                    container,
                    end > VirtualClock.now ? ContainerState.RUNNING : ContainerState.COMPLETE,
                    "",
                    0)));
    endTimes.values().removeIf(end -> end <= VirtualClock.now);
    NodeHeartbeatResponse reply =
        tracker.nodeHeartbeat(
            NodeHeartbeatRequest.newInstance(status(news), containerKey, nodeKey, null));
    responseId = reply.getResponseId();
    reply.getContainersToCleanup().forEach(endTimes::remove);
  }

  private NodeStatus status(List<ContainerStatus> containers) {
    return NodeStatus.newInstance(
        id,
        responseId,
        containers,
        List.of(),
        NodeHealthStatus.newInstance(true, "", 0),
        null,
        null,
        null);
  }
}
