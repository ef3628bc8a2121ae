//! A container dies only if it is still chosen when its wait is over. So a tenant that keeps changing its mind, about
//! its victims or about the order of its apps, would never pay. One that has owed for two waits loses its say in both
//! until it has paid.

use std::collections::BTreeMap;

use heddle_sdk::{ContainerState, Millis, QueueId, Resources};

use super::check::Victim;
use super::tenants::{by_tenant, frees_room};
use crate::Scheduler;

/// One for the warning, and one for an honest change of mind or of policy.
const WAITS_OF_GRACE: u64 = 2;

/// By the top of the subtree.
#[derive(Default)]
pub(super) struct Arrears(BTreeMap<QueueId, Owing>);

#[derive(Clone, Copy, Default)]
struct Owing {
    amount: Resources,
    due: Millis,
}

impl Arrears {
    pub fn overdue(&self, now: Millis) -> Vec<QueueId> {
        self.0.iter().filter(|(_, owing)| owing.due < now).map(|(top, _)| *top).collect()
    }
}

impl Scheduler {
    /// `owed` are the cluster's victims in a round, and `chosen` those that it has just warned or killed.
    pub(super) fn settle_accounts(&mut self, owed: &[Victim], chosen: &[Victim]) {
        let (state, before) = (&self.state, std::mem::take(&mut self.rounds.arrears.0));
        let tenants = by_tenant(&self.policies.posts, state);
        if (tenants.is_empty() && before.is_empty()) || state.config.preemption.observe_only {
            return;
        }
        // A debt outlasts the policies under which it was run up.
        let debtors = |queue| state.lineage(queue).filter(|top| tenants.contains_key(top) || before.contains_key(top));
        let mut accounts = BTreeMap::<QueueId, (Owing, Resources)>::new();
        for victim in owed.iter().filter(|victim| frees_room(victim)) {
            let grace = victim.wait.max(state.config.preemption.interval_ms).saturating_mul(WAITS_OF_GRACE);
            for top in debtors(victim.container.queue) {
                let (fresh, _) = accounts.entry(top).or_default();
                fresh.amount += victim.container.size;
                fresh.due = fresh.due.max(state.now.saturating_add(grace));
            }
        }
        let runs_on = |id| state.containers.get(id).is_some_and(|it| it.state == ContainerState::Running);
        for Victim { container, .. } in chosen.iter().filter(|it| frees_room(it) && !runs_on(it.container.id)) {
            for top in debtors(container.queue) {
                accounts.entry(top).or_default().1 += container.size;
            }
        }
        let still_owing = |(top, (fresh, paid)): (QueueId, (Owing, Resources))| {
            let old = before.get(&top).map(|old| Owing { amount: old.amount.each_min(fresh.amount), ..*old });
            let less_paid = |owing: Owing| Owing { amount: owing.amount - paid, ..owing };
            let unpaid = |owing: &Owing| state.calculator().any_positive(owing.amount);
            Some((top, old.into_iter().chain([fresh]).map(less_paid).find(unpaid)?))
        };
        self.rounds.arrears.0 = accounts.into_iter().filter_map(still_owing).collect();
    }

    /// The config's own ordering stands in, as after a fault, until the round after this.
    pub(super) fn suspend_orders_in_arrears(&mut self) {
        let until = self.state.now.saturating_add(self.state.config.preemption.interval_ms.max(1));
        for top in self.rounds.arrears.overdue(self.state.now) {
            for queue in self.state.subtree(top) {
                let queue = &mut self.state.queues[queue.index()];
                let is_tenants = queue.ordering.chosen.is_some_and(|id| self.policies.get(id).horizon.is_some());
                if let Some(leaf) = queue.leaf.as_mut().filter(|_| is_tenants) {
                    leaf.ranking.stand_in_until = until;
                }
            }
        }
    }
}
