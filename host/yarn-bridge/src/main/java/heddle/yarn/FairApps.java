package heddle.yarn;

import java.util.Collection;
import java.util.Iterator;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.FairOrderingPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.IteratorSelector;

/**
 * A leaf's apps in Heddle's order, or else in that of {@code fair}. It is a subclass because
 * Hadoop's own preemption goes by the class of a leaf's policy.
 */
public final class FairApps extends FairOrderingPolicy<FiCaSchedulerApp> {
  private final AppLine line = new AppLine();

  @Override
  public Iterator<FiCaSchedulerApp> getAssignmentIterator(IteratorSelector selector) {
    Iterator<FiCaSchedulerApp> ours = line.iterator();
    return ours != null ? ours : super.getAssignmentIterator(selector);
  }

  @Override
  public void addSchedulableEntity(FiCaSchedulerApp app) {
    super.addSchedulableEntity(app);
    line.add(app);
  }

  @Override
  public void addAllSchedulableEntities(Collection<FiCaSchedulerApp> apps) {
    apps.forEach(this::addSchedulableEntity);
  }

  @Override
  public boolean removeSchedulableEntity(FiCaSchedulerApp app) {
    line.remove(app);
    return super.removeSchedulableEntity(app);
  }

  @Override
  public void demandUpdated(FiCaSchedulerApp app) {
    super.demandUpdated(app);
    Orders.noteChange(app.getApplicationId());
  }
}
