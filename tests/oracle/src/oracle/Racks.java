package oracle;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.net.CachedDNSToSwitchMapping;

/**
 * The topology of the workload being run. Extending the cached mapping keeps Hadoop from caching
 * across workloads.
 */
public final class Racks extends CachedDNSToSwitchMapping {
  static final Map<String, String> OF_HOST = new HashMap<>();

  /** Hadoop calls this by reflection. */
  public Racks() {
    super(null);
  }

  @Override
  public List<String> resolve(List<String> hosts) {
    return hosts.stream().map(host -> OF_HOST.getOrDefault(host, "/default-rack")).toList();
  }
}
