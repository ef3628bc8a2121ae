//! One running copy of a component.

use heddle_core::Fault;
use wasmtime::component::InstancePre;
use wasmtime::{Store, Trap};

use crate::bindings::roles::manifest;
use crate::engine::EPOCH;
use crate::imports::Guest;
use crate::limits::{Budget, HANDLES};
use crate::{Limits, Quota, Usage};

pub(crate) struct Instance {
    pub store: Store<Guest>,
    epochs: u64,
}

impl Instance {
    pub fn new(component: &InstancePre<Guest>, limits: Limits, quota: Option<Quota>) -> Self {
        let mut store = Store::new(component.engine(), Guest::new(limits, quota));
        store.set_max_component_handles(HANDLES);
        store.limiter(|guest| &mut guest.footprint);
        Self { store, epochs: limits.deadline.div_duration_f64(EPOCH).ceil() as u64 + 1 }
    }

    /// Runs the component's start-up code, and finds its manifest.
    pub fn start(
        &mut self,
        component: &InstancePre<Guest>,
    ) -> Result<(wasmtime::component::Instance, manifest::Guest), Fault> {
        self.call(self.store.data().limits.for_start_up(), |store| {
            let instance = component.instantiate(&mut *store)?;
            Ok((instance, manifest::GuestIndices::new(component)?.load(store, &instance)?))
        })
    }

    /// Of the last call, which was given `budget`.
    #[inline]
    pub fn usage(&self, budget: Budget) -> Usage {
        let (fuel, guest) = (budget.fuel - self.store.get_fuel().unwrap_or(0), self.store.data());
        let reads = budget.reads - guest.reads_left;
        Usage { fuel, fuel_limit: budget.fuel, reads, memory_bytes: guest.footprint.bytes }
    }

    /// After a fault the instance must not be used again.
    #[inline(always)]
    pub fn call<T>(
        &mut self,
        budget: Budget,
        call: impl FnOnce(&mut Store<Guest>) -> wasmtime::Result<T>,
    ) -> Result<T, Fault> {
        self.store.data_mut().reads_left = budget.reads;
        self.store.set_hostcall_fuel(budget.answer_bytes);
        self.store.set_epoch_deadline(self.epochs);
        self.store.set_fuel(budget.fuel).and_then(|()| call(&mut self.store)).map_err(|error| self.fault(&error))
    }

    #[cold]
    fn fault(&self, error: &wasmtime::Error) -> Fault {
        // The SDKs log a panic or an uncaught exception just before they trap.
        let last_words = self.store.data().log.back().filter(|line| line.starts_with("panicked"));
        match (error.downcast_ref::<Fault>(), error.downcast_ref::<Trap>()) {
            (Some(fault), _) => fault.clone(),
            (_, Some(Trap::OutOfFuel)) => Fault::OutOfFuel,
            (_, Some(Trap::Interrupt)) => Fault::Deadline,
            (_, Some(trap)) => Fault::Trap(last_words.map_or_else(|| trap.to_string(), |line| line.replace('\n', " "))),
            (None, None) => Fault::Refused(match error.root_cause().to_string() {
                cause if cause.contains("fuel allocated for hostcalls") => "it is larger than the limit".into(),
                cause => cause,
            }),
        }
    }
}
