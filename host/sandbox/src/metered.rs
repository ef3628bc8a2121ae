//! A policy that pays for its calls out of a tenant's quota.

use std::cell::{Cell, RefCell};

use heddle_core::{Fault, Policy, Role, Wrapper};
use heddle_sdk::Cluster;

use crate::quota::{FUEL_PER_READ, Lane};
use crate::{Compiled, LoadError, Loaded, Quota, Usage};

/// What the host does for a call, and for a new instance, outside the fuel meter.
const FUEL_PER_CALL: u64 = 200;
const FUEL_PER_START: u64 = 500_000;
/// An ordering pays once for its memory. At this rate an interpreter's takes half of a second's fuel.
const BYTES_PER_FUEL: usize = 4;
/// What a line takes up beside its text, so that empty ones are not free.
const BYTES_PER_LINE: u64 = 32;

pub struct Metered {
    policy: Loaded,
    quota: Quota,
    log: RefCell<Vec<String>>,
    /// Of the instances that order queues, and apps.
    memory_paid_for: [Cell<usize>; 2],
}

impl Compiled {
    /// As [`load`](Self::load), under a tenant's limits.
    pub fn load_within(&self, quota: &Quota, settings: &[(String, String)]) -> Result<Metered, LoadError> {
        let mut compiled = self.clone();
        (compiled.limits, compiled.quota) = (quota.allowance().limits(), Some(quota.clone()));
        let policy = compiled.load(settings)?;
        Ok(Metered { policy, quota: quota.clone(), log: RefCell::default(), memory_paid_for: Default::default() })
    }
}

impl Metered {
    pub fn last_call(&self) -> Usage {
        self.policy.last_call()
    }

    fn pay<T>(&self, lane: Lane, cluster: &dyn Cluster, call: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        if !self.quota.admits(lane, || cluster.now()) {
            return Err(Fault::OverQuota);
        }
        let starts = self.policy.starts();
        let answer = call();
        let Usage { fuel, reads, .. } = self.policy.last_call();
        let starting = (self.policy.starts() - starts) * (FUEL_PER_START + self.policy.start_up_fuel());
        self.quota.spend(lane, fuel.saturating_add(FUEL_PER_CALL + reads * FUEL_PER_READ + starting));
        self.keep_log(cluster);
        answer
    }

    fn pay_for_key<T>(
        &self,
        role: Role,
        cluster: &dyn Cluster,
        call: impl FnOnce() -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.pay(Lane::Ordering, cluster, || {
            let (key, held) = (call(), self.policy.last_call().memory_bytes);
            // A fault ends the instance.
            let paid_for = self.memory_paid_for[role as usize].replace(if key.is_ok() { held } else { 0 });
            if held > paid_for {
                self.quota.spend(Lane::Ordering, ((held - paid_for) / BYTES_PER_FUEL) as u64);
            }
            key
        })
    }

    fn keep_log(&self, cluster: &dyn Cluster) {
        let (lines, mut log) = (self.policy.take_log(), self.log.borrow_mut());
        if lines.is_empty() {
            return;
        }
        // Read whatever the tank holds: the other thread draws on it too, and must not decide if a round is repeated.
        let now = cluster.now();
        for line in lines {
            if self.quota.admits(Lane::Log, || now) {
                self.quota.spend(Lane::Log, BYTES_PER_LINE + line.len() as u64);
                log.push(line);
            }
        }
        let excess = log.len().saturating_sub(crate::Limits::default().log_lines);
        log.drain(..excess);
    }
}

impl Wrapper for Metered {
    fn inner(&self) -> &impl Policy {
        &self.policy
    }

    fn around<T>(
        &self,
        role: Role,
        cluster: &dyn Cluster,
        call: impl FnOnce() -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        match role {
            Role::QueueOrder | Role::AppOrder => self.pay_for_key(role, cluster, call),
            Role::Protection | Role::Preemption => self.pay(Lane::Preemption, cluster, call),
        }
    }

    fn take_kept_log(&self) -> Vec<String> {
        self.log.take()
    }
}
