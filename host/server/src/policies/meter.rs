//! What a policy's calls have cost since the host started, and what they logged.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use heddle_core::{Fault, Policy, Role, Wrapper};
use heddle_sdk::Cluster;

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

impl<P: Policy> Wrapper for Measured<P> {
    fn inner(&self) -> &impl Policy {
        &self.policy
    }

    fn around<T>(&self, role: Role, _: &dyn Cluster, call: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        let began = Instant::now();
        let answer = call();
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
