package heddle.yarn;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;

/** The active apps of one leaf, in Heddle's order. Nothing here throws or waits for the socket. */
final class AppLine {
  /** With their ids as text, in order of arrival. */
  private final Map<FiCaSchedulerApp, String> members = new LinkedHashMap<>();

  private Map<String, Integer> arrangedBy;
  private List<FiCaSchedulerApp> line;

  synchronized void add(FiCaSchedulerApp app) {
    if (app != null) {
      members.put(app, app.getId());
      arrangedBy = null;
      Orders.noteChange(app.getApplicationId());
    }
  }

  synchronized void remove(FiCaSchedulerApp app) {
    members.remove(app);
    arrangedBy = null;
    line = null;
  }

  /** Null if Hadoop's order applies. */
  synchronized Iterator<FiCaSchedulerApp> iterator() {
    try {
      if (members.isEmpty()) {
        return null;
      }
      Map<String, Integer> places =
          Orders.under(members.keySet().iterator().next().getCSLeafQueue(), "");
      if (places == null) {
        return null;
      } else if (places != arrangedBy) {
        line = Orders.arrange(members.keySet(), members::get, places);
        arrangedBy = places;
      }
      return line.iterator();
    } catch (RuntimeException | LinkageError fault) {
      // One exception on this path would shut the ResourceManager down.
      Counters.ALL.fallbackOrders.increment();
      return null;
    }
  }
}
