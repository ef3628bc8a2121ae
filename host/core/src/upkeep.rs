//! What happens by the clock: apps outlive their lifetimes, and auto-created queues are looked after.

use std::collections::BTreeSet;
use std::sync::Arc;

use heddle_config::Config;
use heddle_sdk::{AppId, Millis, QueueId};

use crate::state::{State, named_totals};
use crate::{Decision, Scheduler};

pub(crate) struct Upkeep {
    reassigning: Option<Chore>,
    expiring: Option<Chore>,
    /// The queues that were idle at the last look. One that is idle twice running is removed.
    idle: BTreeSet<usize>,
}

/// Runs at multiples of its interval, but sleeps while it would find nothing new.
struct Chore {
    interval: Millis,
    next: Millis,
    settled_at: Option<u64>,
}

impl Chore {
    fn due(&self, state: &State) -> Option<Millis> {
        (self.settled_at != Some(state.changes)).then_some(self.next)
    }

    /// Whether a new multiple of the interval has passed, by less than `lateness`.
    fn begin(&mut self, state: &State, lateness: Millis) -> bool {
        let latest = state.now / self.interval * self.interval;
        let due = self.next <= latest && state.now - latest < lateness;
        self.next = latest + self.interval;
        due
    }
}

impl Upkeep {
    pub fn new(config: &Config) -> Self {
        let chore = |interval: Millis| Chore { interval: interval.max(1), next: 0, settled_at: None };
        let upkeep = config.upkeep();
        Self {
            reassigning: upkeep.reassign_every_ms.map(chore),
            expiring: upkeep.expire_every_ms.map(chore),
            idle: BTreeSet::new(),
        }
    }
}

impl Scheduler {
    /// Call once a heartbeat interval, before masters and nodes are heard.
    pub fn run_upkeep(&mut self) {
        self.run_upkeep_within(self.state.config.heartbeat_ms);
    }

    pub(crate) fn run_upkeep_within(&mut self, lateness: Millis) {
        let overdue = self.state.lifetimes.iter().take_while(|(time, _)| *time <= self.state.now);
        for app in overdue.map(|(_, app)| *app).collect::<BTreeSet<AppId>>() {
            self.state.apply(Decision::Expire(app));
            self.end_app(app);
        }
        if self.upkeep.reassigning.as_mut().is_some_and(|chore| chore.begin(&self.state, lateness)) {
            self.reassign_guarantees();
        }
        if self.upkeep.expiring.as_mut().is_some_and(|chore| chore.begin(&self.state, lateness)) {
            self.remove_idle_queues();
        }
    }

    pub(crate) fn next_upkeep(&self) -> Option<Millis> {
        let chores = [&self.upkeep.reassigning, &self.upkeep.expiring]
            .into_iter()
            .flatten()
            .filter_map(|chore| chore.due(&self.state));
        chores.chain(self.state.lifetimes.first().map(|(time, _)| *time)).min()
    }

    fn reassign_guarantees(&mut self) {
        let State { config, queues, partitions, changes, .. } = &mut self.state;
        let oldest_app = |queue: usize| {
            let leaf = queues[queue].leaf.as_ref()?;
            let waiting = leaf.pending.iter().map(|(_, app)| app.0).chain(leaf.parked.iter().map(|(_, app)| app.0));
            leaf.ranking.ranks().map(|rank| rank.id).chain(waiting).min()
        };
        if Arc::make_mut(config).reassign_guarantees(&oldest_app, &named_totals(partitions)) {
            self.refresh_entitlements(QueueId::ROOT);
        } else if let Some(chore) = &mut self.upkeep.reassigning {
            chore.settled_at = Some(*changes);
        }
    }

    fn remove_idle_queues(&mut self) {
        let (state, Some(chore)) = (&mut self.state, &mut self.upkeep.expiring) else { return };
        let mut unused: Vec<_> = state.subtree(QueueId::ROOT).into_iter().map(QueueId::index).collect();
        unused.retain(|&queue| state.config.may_expire(queue) && state.queues[queue].apps == 0);
        chore.settled_at = unused.is_empty().then_some(state.changes);
        unused.retain(|&queue| state.now - state.queues[queue].last_submission > chore.interval);

        let (doomed, idle): (Vec<_>, Vec<_>) = unused.into_iter().partition(|queue| self.upkeep.idle.contains(queue));
        self.upkeep.idle = idle.into_iter().collect();
        for &queue in &doomed {
            Arc::make_mut(&mut state.config).remove_queue(queue);
            let (parent, seat) = (state.queues[queue].parent.unwrap_or(QueueId::ROOT), state.queues[queue].seat);
            state.queues[parent.index()]
                .books
                .iter_mut()
                .flat_map(|books| &mut books.children)
                .for_each(|ranking| ranking.leave(seat));
        }
        if !doomed.is_empty() {
            self.refresh_entitlements(QueueId::ROOT);
        }
    }
}
