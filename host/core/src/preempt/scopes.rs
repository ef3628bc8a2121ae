//! An outer plan decides how much a subtree gives up. The subtree's own policy may decide who.

use std::collections::BTreeMap;

use heddle_sdk::{Container, Debt, NodeId, PartitionId, QueueId, Resources, Round};
use rustc_hash::FxHashSet;

use super::check::{Verdict, Victim};
use crate::state::State;

/// A debt's partition, and its node if it can be paid nowhere else.
pub(super) type Place = (PartitionId, Option<NodeId>);

pub(super) fn place_of(container: &Container, pinned: &FxHashSet<NodeId>) -> Place {
    (container.partition, Some(container.node).filter(|node| pinned.contains(node)))
}

pub(super) fn total<'a>(victims: impl IntoIterator<Item = &'a Victim>) -> Resources {
    victims.into_iter().map(|victim| victim.container.size).sum()
}

/// The input of the policy for `scope`, given the victims of the plans outside it.
pub(super) fn round_for<'a>(
    scope: QueueId,
    victims: impl IntoIterator<Item = &'a Victim>,
    pinned: &FxHashSet<NodeId>,
    cap: Resources,
    state: &State,
) -> Round {
    let (mut owed, mut elsewhere) = (BTreeMap::<Place, Resources>::new(), Resources::ZERO);
    for container in victims.into_iter().map(|victim| &victim.container) {
        if state.is_within(container.queue, scope) {
            *owed.entry(place_of(container, pinned)).or_default() += container.size;
        } else {
            elsewhere += container.size;
        }
    }
    let owed = owed.into_iter().map(|((partition, node), amount)| Debt { partition, node, amount }).collect();
    Round { queues: state.busy_queues(scope), cap: (cap - elsewhere).at_least_zero(), owed }
}

impl Verdict {
    pub fn held_nodes(&self) -> FxHashSet<NodeId> {
        self.holds.iter().map(|hold| hold.node).collect()
    }

    /// Puts `inner`'s victims in place of those chosen so far in its scope, and keeps enough of those to cover any
    /// shortfall. Debts are paid first; the inner plan's other victims get what is left of the cap.
    pub fn refine(&mut self, inner: Verdict, round: &Round, state: &State) {
        self.drops.extend(inner.drops);
        self.moves.extend(inner.moves);
        self.holds.extend(inner.holds);
        if self.victims.is_empty() {
            return self.victims = inner.victims;
        }
        let (scale, scope, mut debts) = (state.scale, round.queues[0].id, round.owed.clone());
        let mut pays = |container: &Container| {
            let owing = |debt: &&mut Debt| {
                let here = debt.partition == container.partition && debt.node.is_none_or(|node| node == container.node);
                here && scale.calculator.any_positive(debt.amount.each_min(container.size))
            };
            // A debt on the container's own node sorts after the partition's, and is the harder one to pay.
            debts.iter_mut().rev().find(owing).map(|debt| debt.amount -= container.size).is_some()
        };
        let (outer, elsewhere) = std::mem::take(&mut self.victims)
            .into_iter()
            .partition(|victim| state.is_within(victim.container.queue, scope));
        let (outer, mut named): (Vec<_>, FxHashSet<_>) = (outer, FxHashSet::default());
        let (mut paying, others): (Vec<_>, Vec<_>) =
            inner.victims.into_iter().partition(|victim| pays(&victim.container));
        let paid_with: FxHashSet<_> = paying.iter().map(|victim| victim.container.id).collect();
        paying.extend(
            outer.into_iter().filter(|victim| !paid_with.contains(&victim.container.id) && pays(&victim.container)),
        );

        self.victims = elsewhere;
        let mut cap = round.cap;
        for victim in paying.into_iter().chain(others) {
            if !scale.exceeds(victim.container.size, cap) && named.insert(victim.container.id) {
                cap -= victim.container.size;
                self.victims.push(victim);
            }
        }
    }
}
