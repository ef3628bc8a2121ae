package heddle.yarn;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;

/**
 * The latest orders from Heddle. They are static because Hadoop builds its ordering policies anew
 * at every refresh, and tells them nothing of their surroundings.
 */
final class Orders {
  private record Siblings(String queue, String label) {}

  private static final Map<Siblings, Map<String, Integer>> PLACES = new ConcurrentHashMap<>();
  private static final Set<ApplicationId> CHANGED = ConcurrentHashMap.newKeySet();
  private static volatile long freshUntil = System.nanoTime();

  /** After a refresh or a failover, the link that is ending must not undo its successor's work. */
  private static Link source;

  private Orders() {}

  static synchronized void listenTo(Link link) {
    source = link;
    forget(link);
  }

  static synchronized void update(Link from, List<Wire.Order> orders, long until) {
    if (from != source) {
      return;
    }
    for (Wire.Order order : orders) {
      Siblings siblings = new Siblings(order.queue(), order.label());
      if (order.line() == null) {
        PLACES.remove(siblings);
      } else {
        Map<String, Integer> places = new HashMap<>();
        order.line().forEach(name -> places.putIfAbsent(name, places.size()));
        PLACES.put(siblings, places);
      }
    }
    freshUntil = until;
  }

  static synchronized void forget(Link from) {
    if (from == source) {
      freshUntil = System.nanoTime();
      PLACES.clear();
      CHANGED.clear();
    }
  }

  static boolean any() {
    return !PLACES.isEmpty();
  }

  /** Each sibling's place by name, or null if Hadoop's order applies. */
  static Map<String, Integer> under(CSQueue queue, String label) {
    if (System.nanoTime() - freshUntil >= 0) {
      Counters.ALL.fallbackOrders.increment();
      return null;
    }
    return any() ? PLACES.get(new Siblings(queue.getQueuePath(), label)) : null;
  }

  /** Every member once: those with a place in that order, and then the newcomers. */
  static <T> List<T> arrange(
      Collection<T> members, Function<T, String> name, Map<String, Integer> places) {
    List<T> line = new ArrayList<>(Collections.nCopies(places.size(), null));
    for (T member : members) {
      Integer place = places.get(name.apply(member));
      if (place != null && line.get(place) == null) {
        line.set(place, member);
      } else {
        line.add(member);
      }
    }
    line.removeIf(Objects::isNull);
    return Collections.unmodifiableList(line);
  }

  /** An app's place may have changed, for a reason that no container's start or end shows. */
  static void noteChange(ApplicationId app) {
    if (any()) {
      CHANGED.add(app);
    }
  }

  static boolean hasChanges() {
    return !CHANGED.isEmpty();
  }

  static List<ApplicationId> takeChanges() {
    List<ApplicationId> taken = List.copyOf(CHANGED);
    taken.forEach(CHANGED::remove);
    return taken;
  }
}
