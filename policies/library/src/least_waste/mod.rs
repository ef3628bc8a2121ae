//! Gives queues their guarantees back while destroying as little work as it can.
//!
//! Each round, for every container that a queue is owed:
//!
//! 1. find the node where making room for it costs least ([`shortlist`], [`cover`]), out of what borrowers hold
//!    ([`market`]);
//! 2. if that would destroy much and the request is young, do nothing yet, since room may come free by itself;
//! 3. otherwise hold the room and name the victims ([`clearing`]).
//!
//! Nothing is remembered between rounds. A victim that is not chosen again is spared, and a warning lowers a
//! container's price, so that the same ones are chosen again while they are needed.

mod claims;
mod clearing;
mod cover;
mod ledger;
mod market;
mod price;
mod reclaim;
mod shortlist;

use heddle_capacity::{Aim, Draft, Ideal, Tree, steps};
use heddle_sdk::*;

use ledger::Ledger;
use market::Market;
use price::Pricing;
use reclaim::Reclaim;

declare! {
    /// Kills only where the room fits a waiting request, and takes the victims that lose the least work.
    "least-waste" => pub struct LeastWaste: Preemption {
        /// The longest that a request waits for cheaper room. Cheap victims are warned sooner.
        patience: Period = Period::minutes(5) => ..=Period::days(1),
    }
}

impl Preemption for LeastWaste {
    fn plan(&self, round: &Round, cluster: &dyn Cluster) -> Plan {
        let least_work = |container: &Container| Key::new([container.unsaved_work(cluster.now()) as f64]);
        let mut draft = Draft::new(round, cluster).with_victim_key(&least_work);
        let (tree, mut clearings) = (Tree::new(round), Vec::new());
        for partition in draft.overview.partition_ids() {
            let ledger = Ledger::new(&tree, partition, draft.scale.calculator);
            let debts: Vec<_> = round.owed.iter().filter(|debt| debt.partition == partition).collect();
            if debts.is_empty() && (ledger.starved_leaves().next().is_none() || ledger.borrowers().next().is_none()) {
                continue;
            }
            let mut market = Market::survey(&draft, ledger);
            let mut claims = claims::gather(&market.ledger, cluster);
            // Prices need the time, and a round that reads it is repeated. So first see whether anything can be done.
            if !debts.is_empty() || claims::any_could_be_met(&mut claims, &mut market, &draft) {
                market.set_prices(&mut Pricing::new(cluster));
                clearings.extend(Reclaim::new(&mut draft, market, self.patience).run(claims, &debts));
            }
        }
        clearing::name_victims(&mut draft, &clearings);
        steps::make_room_to_grow(&mut draft);
        take_optional_steps(&mut draft);
        draft.finish()
    }
}

/// The kinds of preemption that an operator turns on with Hadoop's keys stay as Hadoop has them, with what is left of
/// the cap, except that the cheapest containers go first.
fn take_optional_steps(draft: &mut Draft) {
    if let Some(delay) = draft.rules.priority_delay {
        steps::favour_priority(draft, delay);
    }
    if let Some(wait) = draft.rules.balance_wait {
        steps::balance_borrowers(draft, wait);
    }
    if draft.tree.leaves().any(|(_, leaf)| leaf.preempt_within) {
        steps::honour_users_and_priorities(draft, &Ideal::new(draft, Aim::default()));
    }
    steps::share_fairly(draft);
}
