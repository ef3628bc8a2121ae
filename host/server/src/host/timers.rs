//! What the passing of time brings about.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use heddle_sdk::Millis;

use super::Host;
use crate::ledger::{ContainerKey, Ledger, Outcome};
use crate::{Decision, Entry, Input, policies};

/// How often the host looks for masters that have gone and for history that is too old.
const HOUSEKEEPING: Millis = 1000;

pub struct Timers {
    last_heartbeat: Millis,
    last_housekeeping: Millis,
    /// Grants in which nothing has been launched, by the time from which they are counted.
    unused: BTreeSet<(Millis, ContainerKey)>,
}

impl Timers {
    pub fn after_start(ledger: &Ledger) -> Self {
        let live = ledger.nodes.values().flat_map(|node| node.containers.iter().copied());
        let unused = live.filter(|&key| is_unused(ledger, key)).map(|key| (ledger.now, key)).collect();
        Self { last_heartbeat: ledger.now, last_housekeeping: ledger.now, unused }
    }

    pub fn note(&mut self, entry: &Entry, ledger: &Ledger) {
        let started = |key| Some((ledger.container(key)?.started, key));
        for decision in &entry.decisions {
            match *decision {
                Decision::Granted { container, .. } if is_unused(ledger, container) => {
                    self.unused.insert((entry.time, container));
                }
                Decision::Ended { container, .. } if !self.unused.is_empty() => {
                    started(container).map(|ended| self.unused.remove(&ended));
                }
                _ => {}
            }
        }
    }
}

fn is_unused(ledger: &Ledger, key: ContainerKey) -> bool {
    ledger.container(key).is_some_and(|container| !container.launched && container.is_running())
}

impl Host {
    /// Does what is due, and says how long nothing else will be.
    pub(super) fn attend_timers(&mut self) -> Duration {
        let mut patience = vec![Some(Duration::from_millis(HOUSEKEEPING))];
        if !self.mirror.is_on() {
            patience.push(self.expire_leases().map(|expiry| expiry.saturating_duration_since(Instant::now())));
            self.beat();
            self.keep_house();
        }
        patience.push(policies::on_timer(self));
        patience.into_iter().flatten().min().unwrap_or_default()
    }

    pub(super) fn until_heartbeat(&mut self) -> Duration {
        let due = self.timers.last_heartbeat + self.engine.scheduler.config().heartbeat_ms;
        if self.mirror.is_on() { Duration::MAX } else { Duration::from_millis(due.saturating_sub(self.clock.now())) }
    }

    /// An idle cluster writes nothing.
    fn beat(&mut self) {
        if self.until_heartbeat().is_zero() {
            let (now, scheduler) = (self.clock.now(), &self.engine.scheduler);
            self.timers.last_heartbeat = now;
            let due = [scheduler.next_due(), self.engine.ledger.next_forgetting()];
            if scheduler.wants_offers() || due.into_iter().flatten().any(|due| due <= now) {
                self.take(Input::Heartbeat).ok();
            }
        }
    }

    /// A framework's master, like a node, is given up on after a lease.
    fn keep_house(&mut self) {
        let (now, lease) = (self.clock.now(), self.engine.settings.lease);
        if now < self.timers.last_housekeeping + HOUSEKEEPING {
            return;
        }
        self.timers.last_housekeeping = now;
        self.watchers.take_roll(now);
        let gone = self.watchers.masters.iter().filter(|(_, seen)| *seen + lease < now).map(|(app, _)| *app);
        for app in gone.collect::<Vec<_>>() {
            let outcome = Outcome::ended(1, "its master did not watch it for a whole lease");
            self.take(Input::Finished { app, outcome }).ok();
        }
        while let Some(&(_, container)) = self.timers.unused.first().filter(|(granted, _)| granted + lease < now) {
            self.timers.unused.pop_first();
            if is_unused(&self.engine.ledger, container) {
                let reason = "nothing was launched in it for a whole lease".into();
                self.take(Input::Released { container, reason }).ok();
            }
        }
    }
}
