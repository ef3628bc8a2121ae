//! What a policy's calls have cost since the host started, and what they logged.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use heddle_core::{Fault, Identity, Policy, Role};
use heddle_sdk::{AppFacts, Cluster, Container, Key, Needs, Plan, QueueFacts, Round, UserFacts};

use crate::host::wall_clock;
use crate::lock::lock;

const LOG_LINES: usize = 200;

/// Shared by all of a policy's instances, on whichever thread.
#[derive(Default)]
pub struct Meter {
    roles: [Counts; 4],
    /// Oldest first, each with its time in milliseconds since 1970.
    log: Mutex<VecDeque<(u64, String)>>,
}

#[derive(Default)]
struct Counts {
    calls: AtomicU64,
    nanoseconds: AtomicU64,
    fuel: AtomicU64,
}

#[derive(Clone, Debug)]
pub struct Reading {
    pub name: String,
    pub revision: Option<u64>,
    pub role: Role,
    pub calls: u64,
    pub seconds: f64,
    pub fuel: u64,
}

impl Meter {
    /// One for each role in which it has been called.
    pub fn readings(&self, name: &str, revision: Option<u64>) -> Vec<Reading> {
        let reading = |(role, Counts { calls, nanoseconds, fuel }): (Role, &Counts)| {
            let (calls, seconds, fuel) =
                (calls.load(Relaxed), nanoseconds.load(Relaxed) as f64 / 1e9, fuel.load(Relaxed));
            (calls > 0).then(|| Reading { name: name.into(), revision, role, calls, seconds, fuel })
        };
        Role::ALL.into_iter().zip(&self.roles).filter_map(reading).collect()
    }

    pub fn log(&self) -> Vec<(u64, String)> {
        lock(&self.log).iter().cloned().collect()
    }
}

pub struct Measured<P> {
    pub policy: P,
    /// Of the policy's last call.
    pub fuel: fn(&P) -> u64,
    pub meter: Arc<Meter>,
}

impl<P: Policy> Measured<P> {
    fn measure<T>(&self, role: Role, call: impl FnOnce(&P) -> Result<T, Fault>) -> Result<T, Fault> {
        let began = Instant::now();
        let answer = call(&self.policy);
        if matches!(answer, Err(Fault::OverQuota)) {
            return answer;
        }
        let counts = &self.meter.roles[role as usize];
        counts.calls.fetch_add(1, Relaxed);
        counts.nanoseconds.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
        counts.fuel.fetch_add((self.fuel)(&self.policy), Relaxed);
        let lines = self.policy.take_log();
        if !lines.is_empty() {
            let (mut log, now) = (lock(&self.meter.log), wall_clock());
            log.extend(lines.into_iter().map(|line| (now, line)));
            let excess = log.len().saturating_sub(LOG_LINES);
            log.drain(..excess);
        }
        answer
    }
}

impl<P: Policy> Policy for Measured<P> {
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
        self.measure(Role::QueueOrder, |policy| policy.queue_key(queue, cluster))
    }

    fn app_key(&self, app: &AppFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        self.measure(Role::AppOrder, |policy| policy.app_key(app, cluster))
    }

    fn user_key(&self, user: &UserFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        self.measure(Role::AppOrder, |policy| policy.user_key(user, cluster))
    }

    fn protects(&self, containers: &[Container], cluster: &dyn Cluster) -> Result<Vec<bool>, Fault> {
        self.measure(Role::Protection, |policy| policy.protects(containers, cluster))
    }

    fn plan(&self, round: &Round, cluster: &dyn Cluster, size: u64) -> Result<Plan, Fault> {
        self.measure(Role::Preemption, |policy| policy.plan(round, cluster, size))
    }
}
