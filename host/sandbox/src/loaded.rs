use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;

use heddle_core::{Fault, Identity, Policy, Role};
use heddle_sdk::wire::Wire;
use heddle_sdk::{AppFacts, Cluster, Container, Key, Needs, Plan, QueueFacts, Round, UserFacts};
use wasmtime::Store;

use crate::bindings::roles::{app_order, preemption, protection, queue_order};
use crate::direct::Direct;
use crate::imports::{CLUSTER, Guest};
use crate::instance::Instance;
use crate::limits::Budget;
use crate::{Compiled, LoadError, packed};

/// A policy with its settings. Each role has an instance of its own, started when first needed and again after a fault.
pub struct Loaded {
    compiled: Compiled,
    settings: Vec<(String, String)>,
    needs: Needs,
    queue_order: Slot<queue_order::Guest>,
    app_order: Slot<app_order::Guest>,
    /// In place of those two, where the component allows it.
    direct: [Slot<Direct>; 2],
    is_direct: Cell<bool>,
    protection: Slot<protection::Guest>,
    preemption: Slot<preemption::Guest>,
    /// The one that checked the settings, until a role takes it.
    spare: Cell<Option<Started>>,
    log: RefCell<VecDeque<String>>,
    last_call: Cell<Usage>,
    /// Since the first.
    starts: Cell<u64>,
    start_up_fuel: u64,
}

type Slot<Exports> = RefCell<Option<(Instance, Exports)>>;
type Started = (Instance, wasmtime::component::Instance);

/// What one call used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub fuel: u64,
    pub fuel_limit: u64,
    /// Items read from the cluster.
    pub reads: u64,
    /// The instance's, after the call.
    pub memory_bytes: usize,
}

/// A role's functions in an instance.
trait Exports: Sized {
    fn start(policy: &Loaded) -> Result<(Instance, Self), Fault>;
}

impl Exports for Direct {
    fn start(policy: &Loaded) -> Result<(Instance, Self), Fault> {
        policy.count_start();
        let Compiled { component, module, limits, quota, .. } = &policy.compiled;
        let module = module.as_ref().expect("only a policy with a module is called directly");
        let mut instance = Instance::new(component, *limits, quota.clone());
        instance.store.data_mut().footprint.lower_limit(limits.ordering_memory_bytes)?;
        let direct = instance.call(limits.for_start_up(), |store| Self::start(module, store, &policy.settings));
        // Whatever is wrong, the component will say.
        Ok((instance, direct.inspect_err(|_| policy.is_direct.set(false))?))
    }
}

macro_rules! exports {
    ($($role:ident $gives_keys:literal),*) => {$(
        impl Exports for $role::Guest {
            fn start(policy: &Loaded) -> Result<(Instance, Self), Fault> {
                let ((mut instance, handle), compiled) = (policy.spare_or_new()?, &policy.compiled);
                if $gives_keys {
                    instance.store.data_mut().footprint.lower_limit(compiled.limits.ordering_memory_bytes)?;
                }
                let find = |store: &mut _| $role::GuestIndices::new(&compiled.component)?.load(store, &handle);
                let exports = instance.call(compiled.limits.for_key(), find)?;
                Ok((instance, exports))
            }
        }
    )*};
}

exports!(queue_order true, app_order true, protection false, preemption false);

impl Loaded {
    pub(crate) fn new(compiled: Compiled, settings: Vec<(String, String)>) -> Result<Self, LoadError> {
        let (started, needs, start_up_fuel) = start(&compiled, &settings)?;
        let policy = Self {
            is_direct: Cell::new(compiled.module.is_some()),
            compiled,
            settings,
            needs: Needs { half_life: needs.half_life.map(|half_life| half_life.max(1)), ..needs },
            queue_order: Slot::default(),
            app_order: Slot::default(),
            direct: Default::default(),
            protection: Slot::default(),
            preemption: Slot::default(),
            spare: Cell::new(Some(started)),
            log: RefCell::default(),
            last_call: Cell::default(),
            starts: Cell::default(),
            start_up_fuel,
        };
        if policy.is_direct() && !policy.fills(Role::Protection) && !policy.fills(Role::Preemption) {
            // The instance that is ready must be one that will be used.
            if let Ok(started) = <Direct as Exports>::start(&policy) {
                policy.direct[usize::from(!policy.fills(Role::QueueOrder))].replace(Some(started));
                policy.spare.take();
            }
            policy.starts.set(0);
        }
        Ok(policy)
    }

    pub fn last_call(&self) -> Usage {
        self.last_call.get()
    }

    pub(crate) fn starts(&self) -> u64 {
        self.starts.get()
    }

    /// Every start is given the same input, and so takes the same.
    pub fn start_up_fuel(&self) -> u64 {
        self.start_up_fuel
    }

    /// Whether keys are asked of its core module, which is several times as quick as calling the component.
    pub fn is_direct(&self) -> bool {
        self.is_direct.get()
    }

    /// `None` if the component must be asked instead.
    #[inline(always)]
    fn call_directly(
        &self,
        role: Role,
        cluster: &dyn Cluster,
        call: impl FnOnce(&Direct, &mut Store<Guest>) -> wasmtime::Result<Key>,
    ) -> Option<Result<Key, Fault>> {
        if !self.is_direct() {
            return None;
        }
        let answer = self.call(&self.direct[role as usize], cluster, self.compiled.limits.for_key(), call);
        if answer.is_err() && !self.is_direct() {
            self.direct.iter().for_each(|slot| drop(slot.take()));
            return None;
        }
        Some(answer)
    }

    #[inline(always)]
    fn call<E: Exports, T>(
        &self,
        slot: &Slot<E>,
        cluster: &dyn Cluster,
        budget: Budget,
        call: impl FnOnce(&E, &mut Store<Guest>) -> wasmtime::Result<T>,
    ) -> Result<T, Fault> {
        let mut slot = slot.borrow_mut();
        let (instance, exports) = match &mut *slot {
            Some(running) => running,
            empty => empty.insert(E::start(self)?),
        };
        let answer = CLUSTER.set(cluster, || instance.call(budget, |store| call(exports, store)));
        self.last_call.set(instance.usage(budget));
        let guest = instance.store.data_mut();
        if guest.needs_component {
            self.is_direct.set(false);
        } else if !guest.log.is_empty() {
            self.keep_log(&mut guest.log);
        }
        if answer.is_err() {
            *slot = None;
        }
        answer
    }

    fn count_start(&self) {
        self.starts.set(self.starts.get() + 1);
        self.last_call.take();
    }

    #[cold]
    fn spare_or_new(&self) -> Result<Started, Fault> {
        if let Some(spare) = self.spare.take() {
            return Ok(spare);
        }
        self.count_start();
        start(&self.compiled, &self.settings).map(|(started, ..)| started).map_err(|error| match error {
            LoadError::StartUp(fault) => fault,
            other => Fault::Trap(other.to_string()),
        })
    }

    #[cold]
    fn keep_log(&self, lines: &mut VecDeque<String>) {
        let mut log = self.log.borrow_mut();
        log.append(lines);
        let excess = log.len().saturating_sub(self.compiled.limits.log_lines);
        log.drain(..excess);
    }
}

/// The last value is the fuel that it took.
fn start(compiled: &Compiled, settings: &[(String, String)]) -> Result<(Started, Needs, u64), LoadError> {
    let mut instance = Instance::new(&compiled.component, compiled.limits, compiled.quota.clone());
    let ((handle, manifest), budget) = (instance.start(&compiled.component)?, compiled.limits.for_start_up());
    let instantiating = instance.usage(budget).fuel;
    let answer = instance.call(budget, |store| manifest.call_load(store, settings))?;
    let fuel = instantiating + instance.usage(budget).fuel;
    match answer {
        Ok(needs) => Ok(((instance, handle), Needs::from_wire(needs), fuel)),
        Err(error) => Err(LoadError::Setting { policy: compiled.identity.name.clone(), error: Wire::from_wire(error) }),
    }
}

impl Policy for Loaded {
    fn identity(&self) -> &Arc<Identity> {
        &self.compiled.identity
    }

    fn fills(&self, role: Role) -> bool {
        self.compiled.fills(role)
    }

    fn needs(&self) -> Needs {
        self.needs
    }

    fn queue_key(&self, queue: &QueueFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        if let Some(answer) = self.call_directly(Role::QueueOrder, cluster, |it, store| it.queue_key(store, queue)) {
            return answer;
        }
        let budget = self.compiled.limits.for_key();
        self.call(&self.queue_order, cluster, budget, |role, store| role.call_queue_key(store, queue.to_wire()))
            .map(Key::from_wire)
    }

    fn app_key(&self, app: &AppFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        if let Some(answer) = self.call_directly(Role::AppOrder, cluster, |it, store| it.app_key(store, app)) {
            return answer;
        }
        let budget = self.compiled.limits.for_key();
        self.call(&self.app_order, cluster, budget, |role, store| role.call_app_key(store, app.to_wire()))
            .map(Key::from_wire)
    }

    fn user_key(&self, user: &UserFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        if let Some(answer) = self.call_directly(Role::AppOrder, cluster, |it, store| it.user_key(store, user)) {
            return answer;
        }
        let budget = self.compiled.limits.for_key();
        self.call(&self.app_order, cluster, budget, |role, store| role.call_user_key(store, user.to_wire()))
            .map(Key::from_wire)
    }

    fn protects(&self, containers: &[Container], cluster: &dyn Cluster) -> Result<Vec<bool>, Fault> {
        let (budget, containers) =
            (self.compiled.limits.for_round(containers.len() as u64), containers.to_vec().to_wire());
        self.call(&self.protection, cluster, budget, |role, store| role.call_protects(store, &containers))
    }

    fn plan(&self, round: &Round, cluster: &dyn Cluster, size: u64) -> Result<Plan, Fault> {
        let ask = |role: &preemption::Guest, store: &mut Store<Guest>| match self.compiled.takes_shortcuts {
            true => packed::make_plan(role, store, round),
            false => role.call_make_plan(store, &round.clone().to_wire()),
        };
        self.call(&self.preemption, cluster, self.compiled.limits.for_round(size), ask).map(Plan::from_wire)
    }

    fn take_log(&self) -> Vec<String> {
        self.log.take().into()
    }
}
