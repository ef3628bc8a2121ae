//! A tenant's nominees take the place of the cluster's victims only as far as they free as much, where it is wanted, and
//! as soon.

use std::collections::BTreeMap;

use heddle_sdk::{ContainerId, Millis, NodeId, Resources, Round};
use rustc_hash::{FxHashMap, FxHashSet};

use super::check::Victim;
use super::scopes::{Place, place_of, total};
use super::tenants::frees_room;
use crate::state::State;

/// The victims once the policy that was given `round` has had its say.
pub(super) fn substitute(
    standing: Vec<Victim>,
    nominees: Vec<Victim>,
    round: &Round,
    pinned: &FxHashSet<NodeId>,
    state: &State,
) -> Vec<Victim> {
    let (inside, mut victims): (Vec<_>, Vec<_>) = standing
        .into_iter()
        .partition(|victim| frees_room(victim) && state.is_within(victim.container.queue, round.queues[0].id));
    let Trade { spared, paying } = Trade::between(&inside, &nominees, pinned, state);
    let kept = || inside.iter().filter(|victim| !spared.contains(&victim.container.id));
    let (payers, others): (Vec<_>, Vec<_>) = nominees.into_iter().partition(|it| paying.contains_key(&it.container.id));
    let traded = total(kept()) + total(&payers);
    if state.scale.exceeds(traded, round.cap) {
        victims.extend(inside);
        return victims;
    }
    victims.extend(kept().cloned());
    victims
        .extend(payers.into_iter().map(|payer| Victim { wait: payer.wait.min(paying[&payer.container.id]), ..payer }));

    let (mut cap, named): (_, FxHashSet<_>) = (round.cap - traded, victims.iter().map(|it| it.container.id).collect());
    for other in others.into_iter().filter(|other| !named.contains(&other.container.id)) {
        if !state.scale.exceeds(other.container.size, cap) {
            cap -= other.container.size;
            victims.push(other);
        }
    }
    victims
}

#[derive(Default)]
struct Trade {
    spared: FxHashSet<ContainerId>,
    /// The nominees that stand in, each with the longest that it may wait.
    paying: FxHashMap<ContainerId, Millis>,
}

impl Trade {
    fn between(owed: &[Victim], nominees: &[Victim], pinned: &FxHashSet<NodeId>, state: &State) -> Self {
        let (mut trade, mut debts) = (Self::default(), BTreeMap::<Place, Vec<&Victim>>::new());
        let nominated: FxHashSet<_> = nominees.iter().map(|nominee| nominee.container.id).collect();
        for victim in owed {
            if nominated.contains(&victim.container.id) {
                trade.spared.insert(victim.container.id);
                trade.paying.insert(victim.container.id, victim.wait);
            } else {
                debts.entry(place_of(&victim.container, pinned)).or_default().push(victim);
            }
        }
        // A debt on a node sorts after its partition's, and is the harder one to pay.
        for ((partition, node), victims) in debts.into_iter().rev() {
            let can_pay = |nominee: &&Victim| {
                let container = &nominee.container;
                let is_there = container.partition == partition && node.is_none_or(|node| node == container.node);
                is_there && frees_room(nominee) && !trade.paying.contains_key(&container.id)
            };
            let offered: Vec<_> = nominees.iter().filter(can_pay).collect();
            trade.settle(&victims, &offered, state);
        }
        trade
    }

    /// Spares the victims that `offered` cover in full, the last chosen first, and takes as many of those as that needs.
    fn settle(&mut self, victims: &[&Victim], offered: &[&Victim], state: &State) {
        let (calculator, available) = (state.calculator(), total(offered.iter().copied()));
        let (mut covered, mut wait) = (Resources::ZERO, Millis::MAX);
        for victim in victims.iter().rev() {
            if calculator.fits(covered + victim.container.size, available) {
                covered += victim.container.size;
                wait = wait.min(victim.wait);
                self.spared.insert(victim.container.id);
            }
        }
        let mut paid = Resources::ZERO;
        for nominee in offered {
            if calculator.fits(covered, paid) {
                break;
            }
            paid += nominee.container.size;
            self.paying.insert(nominee.container.id, wait);
        }
    }
}
