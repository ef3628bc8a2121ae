//! What all of one tenant's instances share.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use heddle_core::Fault;
use heddle_sdk::Millis;

use crate::Limits;

/// A tenant's part of the host. Seconds are the scheduler's, so that a simulation or a replay runs out at the same call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowance {
    /// Each second, for keys. They are worked out on the scheduling thread, where everyone waits for them.
    pub ordering_fuel: u64,
    /// Each second, for plans and protections.
    pub preemption_fuel: u64,
    /// Over all instances.
    pub memory_bytes: u64,
    /// Each second.
    pub log_bytes: u64,
    /// Of processor time, for one component.
    pub compile_seconds: u64,
}

impl Default for Allowance {
    fn default() -> Self {
        Self {
            // A few milliseconds: some 20,000 keys in Rust, or 150 in Python.
            ordering_fuel: 10_000_000,
            preemption_fuel: 50_000_000,
            memory_bytes: 256 << 20,
            log_bytes: 1 << 10,
            compile_seconds: 120,
        }
    }
}

impl Allowance {
    /// One call gets a fixed part of the allowance, so that raising that raises these.
    pub fn limits(&self) -> Limits {
        let key_fuel = self.ordering_fuel / 5;
        Limits {
            // Half, so that a revision can start beside the one that it replaces.
            memory_bytes: usize::try_from(self.memory_bytes / 2).unwrap_or(usize::MAX),
            // Everyone waits while the kernel supplies its pages, which takes next to no fuel.
            ordering_memory_bytes: usize::try_from(self.memory_bytes / 8).unwrap_or(usize::MAX),
            // After a fault, an ordering starts again on the scheduling thread. An interpreter takes 100,000.
            start_up_fuel: key_fuel,
            key_fuel,
            round_fuel: self.preemption_fuel.saturating_mul(2),
            fuel_per_item: self.preemption_fuel / 1000,
            reads: key_fuel / FUEL_PER_READ,
            answer_bytes: 256 << 10,
            deadline: Duration::from_secs(10),
            ..Limits::default()
        }
    }
}

/// An item that an import returns takes the host about as long as this many instructions take a guest.
pub(crate) const FUEL_PER_READ: u64 = 100;

/// Since the quota was made, except for `memory_bytes`, which is as of now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Used {
    pub ordering_fuel: u64,
    pub preemption_fuel: u64,
    pub memory_bytes: u64,
    pub log_bytes: u64,
    pub calls_refused: u64,
    pub lines_dropped: u64,
}

/// Ordering and preemption run on different threads. With a tank each, neither's answer depends on which came first.
#[derive(Clone, Copy)]
pub(crate) enum Lane {
    Ordering,
    Preemption,
    Log,
}

/// Clones are the same quota.
#[derive(Clone)]
pub struct Quota {
    shared: Arc<Shared>,
    tanks: Arc<[Mutex<Tank>; 3]>,
}

#[derive(Default)]
struct Shared {
    allowance: Mutex<Allowance>,
    memory_bytes: AtomicU64,
    spent: [AtomicU64; 3],
    refused: [AtomicU64; 3],
    compiling: Mutex<()>,
}

/// A token bucket, kept as what is missing from it. A call that it admits runs to its own limit, and may leave a debt.
#[derive(Default)]
struct Tank {
    missing: u64,
    filled_at: Millis,
}

impl Quota {
    pub fn new(allowance: Allowance) -> Self {
        Self { shared: Arc::new(Shared { allowance: allowance.into(), ..Shared::default() }), tanks: Arc::default() }
    }

    /// The same memory and counts, with full tanks of its own: for a scheduler that is built afresh, or a shadow.
    pub fn fork(&self) -> Self {
        Self { shared: self.shared.clone(), tanks: Arc::default() }
    }

    pub fn allowance(&self) -> Allowance {
        *lock(&self.shared.allowance)
    }

    /// Rates and the total of memory change at once, and a call's limits when its policy is next loaded.
    pub fn set(&self, allowance: Allowance) {
        *lock(&self.shared.allowance) = allowance;
    }

    pub fn used(&self) -> Used {
        let [ordering_fuel, preemption_fuel, log_bytes] = self.shared.spent.each_ref().map(|sum| sum.load(Relaxed));
        let [keys, rounds, lines_dropped] = self.shared.refused.each_ref().map(|count| count.load(Relaxed));
        let memory_bytes = self.shared.memory_bytes.load(Relaxed);
        Used { ordering_fuel, preemption_fuel, memory_bytes, log_bytes, calls_refused: keys + rounds, lines_dropped }
    }

    /// Asks the time only of a tank that is half empty, since a round that has read the clock is always repeated.
    pub(crate) fn admits(&self, lane: Lane, now: impl FnOnce() -> Millis) -> bool {
        let allowance = self.allowance();
        // The seconds that may be saved up: rounds come seldom, and logs in bursts.
        let (rate, seconds) = match lane {
            Lane::Ordering => (allowance.ordering_fuel, 1),
            Lane::Preemption => (allowance.preemption_fuel, 30),
            Lane::Log => (allowance.log_bytes, 60),
        };
        let (mut tank, size) = (lock(&self.tanks[lane as usize]), rate.saturating_mul(seconds));
        if tank.missing >= size / 2 {
            let now = now().max(tank.filled_at);
            let earned = rate.saturating_mul(now - tank.filled_at) / 1000;
            if earned > 0 {
                *tank = Tank { missing: tank.missing.saturating_sub(earned), filled_at: now };
            }
        }
        if tank.missing >= size {
            self.shared.refused[lane as usize].fetch_add(1, Relaxed);
        }
        tank.missing < size
    }

    pub(crate) fn spend(&self, lane: Lane, amount: u64) {
        let mut tank = lock(&self.tanks[lane as usize]);
        tank.missing = tank.missing.saturating_add(amount);
        self.shared.spent[lane as usize].fetch_add(amount, Relaxed);
    }

    pub(crate) fn take_memory(&self, bytes: usize) -> Result<(), Fault> {
        let limit = self.allowance().memory_bytes;
        let grown = |held: u64| held.checked_add(bytes as u64).filter(|&total| total <= limit);
        self.shared.memory_bytes.fetch_update(Relaxed, Relaxed, grown).map(drop).map_err(|_| Fault::OutOfMemory)
    }

    pub(crate) fn return_memory(&self, bytes: usize) {
        self.shared.memory_bytes.fetch_sub(bytes as u64, Relaxed);
    }

    pub(crate) fn turn_to_compile(&self) -> MutexGuard<'_, ()> {
        lock(&self.shared.compiling)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quota() -> Quota {
        Quota::new(Allowance { ordering_fuel: 1000, memory_bytes: 100, ..Allowance::default() })
    }

    #[test]
    fn a_debt_is_paid_off_at_the_rate_and_binds_no_other_lane_or_fork() {
        let quota = quota();
        quota.spend(Lane::Ordering, 3500);
        assert!(!quota.admits(Lane::Ordering, || 2500));
        assert!(quota.admits(Lane::Preemption, || 2500) && quota.fork().admits(Lane::Ordering, || 2500));
        assert!(quota.admits(Lane::Ordering, || 2501));
    }

    #[test]
    fn a_long_rest_buys_less_than_two_tanks() {
        let (quota, mut calls) = (quota(), 0);
        while quota.admits(Lane::Ordering, || 1_000_000) {
            quota.spend(Lane::Ordering, 10);
            calls += 1;
        }
        assert_eq!(calls, 50 + 100);
    }

    #[test]
    fn forks_share_memory() {
        let (quota, fork) = (quota(), Quota::fork);
        assert_eq!((quota.take_memory(60), fork(&quota).take_memory(60)), (Ok(()), Err(Fault::OutOfMemory)));
        quota.return_memory(60);
        assert_eq!(fork(&quota).take_memory(100), Ok(()));
    }
}
