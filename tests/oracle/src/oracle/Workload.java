package oracle;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;

/** The workload file, as docs/workloads.md describes it. */
final class Workload {
  Map<String, String> settings = Map.of();
  List<Nodes> nodes = List.of();
  List<App> apps = List.of();
  double until = 3600;

  static final class Nodes {
    int count = 1;
    Map<String, Long> resources;
    String rack = "/default-rack";
    String label;
    boolean exclusive = true;
  }

  static final class App {
    String name;
    String queue = "default";
    String user = "user";
    String label;
    List<String> groups = List.of();
    Set<String> tags = Set.of();
    Integer priority;
    Long lifetime;
    double submit;
    Map<String, Long> master;
    List<Tasks> tasks = List.of();
  }

  static final class Tasks {
    int count = 1;
    int priority = 1;
    int stage;
    Map<String, Long> resources;
    double duration;
    double delay;
    String label;
    List<String> hosts = List.of();
  }

  static long millis(double seconds) {
    return Math.round(seconds * 1000);
  }

  static Resource resource(Map<String, Long> amounts) {
    Resource resource = Resource.newInstance(0, 0);
    amounts.forEach(resource::setResourceValue);
    return resource;
  }

  static Map<String, Long> amounts(Resource resource) {
    Map<String, Long> amounts = new LinkedHashMap<>();
    for (ResourceInformation part : resource.getResources()) {
      amounts.put(part.getName(), part.getValue());
    }
    return amounts;
  }
}
