package heddle.yarn;

import com.fasterxml.jackson.annotation.JsonFormat;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;

/** The messages on the socket. host/server/src/mirror describes them, and is the other half. */
final class Wire {
  static final int VERSION = 1;
  static final int MAX_UPDATE_BYTES = 256 << 20;
  static final int MAX_ANSWER_BYTES = 64 << 20;

  private Wire() {}

  record Hello(int version, boolean observes) {}

  record Welcome(int version) {}

  record Update(
      long now,
      Map<String, String> settings,
      List<Node> nodes,
      List<Share> shares,
      List<App> apps,
      List<Container> containers,
      boolean round,
      Map<String, Long> counters) {}

  record Node(String name, String rack, String label, boolean exclusive, List<Long> size) {}

  record Share(
      String queue,
      String label,
      List<Long> guarantee,
      List<Long> maximum,
      float capacity,
      float maximumCapacity) {}

  /** What never changes about an app. */
  record Submission(
      String name, String user, long time, List<String> tags, String label, Request master) {}

  record App(
      String id,
      Submission submission,
      String queue,
      int priority,
      long attemptBegan,
      Stage stage,
      List<Ask> asks,
      End end) {}

  enum Stage {
    PARKED,
    PENDING,
    ACTIVE
  }

  @JsonFormat(shape = JsonFormat.Shape.ARRAY)
  record Request(boolean master, int priority, long id, String label, List<Long> size) {}

  @JsonFormat(shape = JsonFormat.Shape.ARRAY)
  record Ask(Request request, int count) {}

  @JsonFormat(shape = JsonFormat.Shape.ARRAY)
  record Container(
      String id, String app, String node, Request request, long started, State state, End end) {}

  enum State {
    RESERVED,
    RUNNING,
    KILLABLE,
    STOPPING,
    GONE
  }

  @JsonFormat(shape = JsonFormat.Shape.ARRAY)
  record End(long time, int status) {}

  record Answer(String refusal, List<Action> actions, List<Order> orders) {}

  record Action(Verb verb, String container, String node) {}

  enum Verb {
    WARN,
    KILL,
    UNRESERVE,
    MOVE
  }

  record Order(String queue, String label, List<String> line) {}

  static List<Long> amounts(Resource resource) {
    ResourceInformation[] types = resource.getResources();
    Long[] amounts = new Long[types.length];
    Arrays.setAll(amounts, type -> types[type].getValue());
    return List.of(amounts);
  }
}
