//! A policy that pays for its calls out of a tenant's quota.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use heddle_core::{Fault, Identity, Policy, Role};
use heddle_sdk::{AppFacts, Cluster, Container, Key, Needs, Plan, QueueFacts, Round, UserFacts};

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

    fn pay_for_key(
        &self,
        role: Role,
        cluster: &dyn Cluster,
        call: impl FnOnce() -> Result<Key, Fault>,
    ) -> Result<Key, Fault> {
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

impl Policy for Metered {
    fn identity(&self) -> &Arc<Identity> {
        self.policy.identity()
    }

    fn fills(&self, role: Role) -> bool {
        self.policy.fills(role)
    }

    fn needs(&self) -> Needs {
        self.policy.needs()
    }

    fn queue_key(&self, queue: &QueueFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        self.pay_for_key(Role::QueueOrder, cluster, || self.policy.queue_key(queue, cluster))
    }

    fn app_key(&self, app: &AppFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        self.pay_for_key(Role::AppOrder, cluster, || self.policy.app_key(app, cluster))
    }

    fn user_key(&self, user: &UserFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        self.pay_for_key(Role::AppOrder, cluster, || self.policy.user_key(user, cluster))
    }

    fn protects(&self, containers: &[Container], cluster: &dyn Cluster) -> Result<Vec<bool>, Fault> {
        self.pay(Lane::Preemption, cluster, || self.policy.protects(containers, cluster))
    }

    fn plan(&self, round: &Round, cluster: &dyn Cluster, size: u64) -> Result<Plan, Fault> {
        self.pay(Lane::Preemption, cluster, || self.policy.plan(round, cluster, size))
    }

    fn take_log(&self) -> Vec<String> {
        self.log.take()
    }
}
