package oracle;

import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.apache.hadoop.service.CompositeService;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.server.resourcemanager.AdminService;
import org.apache.hadoop.yarn.server.resourcemanager.ApplicationMasterService;
import org.apache.hadoop.yarn.server.resourcemanager.ClientRMService;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceTrackerService;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEvent;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.ApplicationMasterLauncher;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.NullRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.monitor.RMAppLifetimeMonitor;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;

/**
 * The real ResourceManager, with no sockets, and with every event handled on the caller's thread.
 */
@SuppressWarnings({"rawtypes", "unchecked"})
final class Manager extends ResourceManager {
  private final Queue<Event> events = new ArrayDeque<>();
  private final Map<Class<?>, List<EventHandler>> handlers = new HashMap<>();
  private final Scheduler observed;
  private final EventHandler<AMLauncherEvent> launcher;

  Manager(Scheduler observed, EventHandler<AMLauncherEvent> launcher) {
    this.observed = observed;
    this.launcher = launcher;
  }

  /** Handles events until none is left. */
  void settle() {
    for (Event event; (event = events.poll()) != null; ) {
      for (EventHandler handler :
          handlers.getOrDefault(event.getType().getDeclaringClass(), List.of())) {
        handler.handle(event);
      }
    }
  }

  @Override
  protected Dispatcher createDispatcher() {
    return new Dispatcher() {
      @Override
      public EventHandler<Event> getEventHandler() {
        return events::add;
      }

      @Override
      public void register(Class<? extends Enum> type, EventHandler handler) {
        handlers.computeIfAbsent(type, t -> new ArrayList<>()).add(handler);
      }
    };
  }

  @Override
  protected void createAndInitActiveServices(boolean fromActive) {
    super.createAndInitActiveServices(fromActive);
    NullRMStateStore store =
        new NullRMStateStore() {
          @Override
          protected EventHandler getRMStateStoreEventHandler() {
            return rmStateStoreEventHandler;
          }
        };
    store.init(getConfig());
    setRMStateStore(store);
    // Making RSA keys for the web proxy would take nine tenths of a small run.
    drop(rmContext.getProxyCAManager());
  }

  private void drop(Service service) {
    try {
      Method remove = CompositeService.class.getDeclaredMethod("removeService", Service.class);
      remove.setAccessible(true);
      remove.invoke(activeServices, service);
    } catch (ReflectiveOperationException changed) {
      throw new IllegalStateException(changed);
    }
  }

  @Override
  protected ResourceScheduler createScheduler() {
    observed.setConf(getConfig());
    return observed;
  }

  @Override
  protected EventHandler<SchedulerEvent> createSchedulerEventDispatcher() {
    return observed::handle;
  }

  @Override
  protected void startWepApp() {}

  @Override
  protected void doSecureLogin() {}

  @Override
  protected ApplicationMasterLauncher createAMLauncher() {
    return new ApplicationMasterLauncher(rmContext) {
      @Override
      public void handle(AMLauncherEvent event) {
        launcher.handle(event);
      }

      @Override
      protected void serviceStart() {}

      @Override
      protected void serviceStop() {}
    };
  }

  @Override
  protected ClientRMService createClientRMService() {
    return new ClientRMService(
        rmContext,
        scheduler,
        rmAppManager,
        applicationACLsManager,
        queueACLsManager,
        rmContext.getRMDelegationTokenSecretManager()) {
      @Override
      protected void serviceStart() {}
    };
  }

  @Override
  protected ResourceTrackerService createResourceTrackerService() {
    return new ResourceTrackerService(
        rmContext,
        nodesListManager,
        nmLivelinessMonitor,
        rmContext.getContainerTokenSecretManager(),
        rmContext.getNMTokenSecretManager()) {
      @Override
      protected void serviceStart() {}
    };
  }

  @Override
  protected ApplicationMasterService createApplicationMasterService() {
    return new ApplicationMasterService(rmContext, scheduler) {
      @Override
      protected void serviceStart() {}
    };
  }

  /** Its thread would race the virtual clock, so Simulation expires the apps instead. */
  @Override
  protected RMAppLifetimeMonitor createRMAppLifetimeMonitor() {
    return new RMAppLifetimeMonitor(rmContext) {
      @Override
      protected void serviceStart() {}
    };
  }

  @Override
  protected AdminService createAdminService() {
    return new AdminService(this) {
      @Override
      protected void startServer() {}
    };
  }
}
