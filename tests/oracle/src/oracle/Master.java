package oracle;

import java.lang.reflect.UndeclaredThrowableException;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.exceptions.InvalidResourceRequestException;
import org.apache.hadoop.yarn.server.resourcemanager.ApplicationMasterService;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;

/**
 * One attempt of an application's master: it asks for its tasks, and asks again for those that it
 * loses.
 */
final class Master {
  enum State {
    RUNNING,
    FINISHED,
    FAILED
  }

  final RMAppAttempt attempt;
  private final Workload.App app;

  /** Tasks finished in each group. It outlives the attempt. */
  private final int[] finished;

  private final int[] running;
  private final boolean[] asked;
  private final Map<ContainerId, Integer> groupOf = new HashMap<>();
  private final ApplicationMasterService service;
  private final UserGroupInformation identity;
  private final long startTime = VirtualClock.now;
  private int responseId;

  Master(Workload.App app, int[] finished, RMAppAttempt attempt, ApplicationMasterService service)
      throws Exception {
    this.app = app;
    this.finished = finished;
    this.attempt = attempt;
    this.service = service;
    running = new int[finished.length];
    asked = new boolean[finished.length];
    identity = UserGroupInformation.createRemoteUser(attempt.getAppAttemptId().toString());
    identity.addTokenIdentifier(attempt.getAMRMToken().decodeIdentifier());
    call(
        () ->
            service.registerApplicationMaster(
                RegisterApplicationMasterRequest.newInstance("localhost", 0, "")));
  }

  State heartbeat() throws Exception {
    // Grants are collected before asking, or the new counts would include them again.
    AllocateResponse news = allocate(List.of());
    for (Container granted : news.getAllocatedContainers()) {
      int group = (int) granted.getAllocationRequestId();
      groupOf.put(granted.getId(), group);
      running[group]++;
    }
    for (ContainerStatus ended : news.getCompletedContainersStatuses()) {
      Integer group = groupOf.remove(ended.getContainerId());
      if (group == null) {
        continue;
      }
      running[group]--;
      if (ended.getExitStatus() == 0) {
        finished[group]++;
      } else {
        asked[group] = false;
      }
    }
    int stage = Integer.MAX_VALUE;
    for (int group = 0; group < finished.length; group++) {
      if (finished[group] < app.tasks.get(group).count) {
        stage = Math.min(stage, app.tasks.get(group).stage);
      }
    }
    if (stage == Integer.MAX_VALUE) {
      return leave(State.FINISHED);
    }
    List<ResourceRequest> requests = requests(stage);
    try {
      if (!requests.isEmpty()) {
        allocate(requests);
      }
    } catch (UndeclaredThrowableException refused) {
      if (refused.getCause() instanceof InvalidResourceRequestException) {
        return leave(State.FAILED);
      }
      throw refused;
    }
    return State.RUNNING;
  }

  private List<ResourceRequest> requests(int stage) {
    List<ResourceRequest> requests = new ArrayList<>();
    for (int group = 0; group < finished.length; group++) {
      Workload.Tasks tasks = app.tasks.get(group);
      int wanted = tasks.count - finished[group] - running[group];
      if (asked[group]
          || wanted == 0
          || tasks.stage > stage
          || VirtualClock.now < startTime + Workload.millis(tasks.delay)) {
        continue;
      }
      asked[group] = true;
      Set<String> places = new LinkedHashSet<>(tasks.hosts);
      tasks.hosts.forEach(host -> places.add(Racks.OF_HOST.get(host)));
      places.add(ResourceRequest.ANY);
      for (String place : places) {
        requests.add(
            ResourceRequest.newBuilder()
                .allocationRequestId(group)
                .priority(Priority.newInstance(tasks.priority))
                .resourceName(place)
                .capability(Workload.resource(tasks.resources))
                .numContainers(wanted)
                .nodeLabelExpression(place.equals(ResourceRequest.ANY) ? tasks.label : null)
                .build());
      }
    }
    return requests;
  }

  private AllocateResponse allocate(List<ResourceRequest> requests) throws Exception {
    AllocateResponse reply =
        call(
            () ->
                service.allocate(
                    AllocateRequest.newInstance(responseId, 0, requests, List.of(), null)));
    responseId = reply.getResponseId();
    return reply;
  }

  private State leave(State state) throws Exception {
    FinalApplicationStatus status =
        state == State.FINISHED ? FinalApplicationStatus.SUCCEEDED : FinalApplicationStatus.FAILED;
    call(
        () ->
            service.finishApplicationMaster(
                FinishApplicationMasterRequest.newInstance(status, "", "")));
    return state;
  }

  private <T> T call(PrivilegedExceptionAction<T> action) throws Exception {
    return identity.doAs(action);
  }
}
