//! The room that is to be had in one partition: what is free or leaving, and what borrowers could give up.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heddle_capacity::Draft;
use heddle_sdk::*;

use super::ledger::{Ledger, Reach};
use super::price::Pricing;

pub struct Market<'a> {
    pub ledger: Ledger<'a>,
    /// The lowest rate first.
    pub offers: Vec<Offer>,
    pub kinds: Kinds,
    /// In the order of their ids.
    pub sites: Vec<Site>,
    node_ids: Vec<NodeId>,
    /// Once the cap allows no more warnings, only containers that have one can be taken.
    may_warn: bool,
    /// For each leaf, the least of each type that any of its offers takes, leaving out those that take none.
    smallest: Vec<Resources>,
    /// One over the partition's total, for each type that counts.
    unit_weights: Vec<f64>,
}

/// Offers of one leaf and size are of a kind: where one of them does not help, none does.
#[derive(Default)]
pub struct Kinds {
    /// Each offer's. It lies apart from the offers, since it is read far more often.
    pub of_offer: Vec<usize>,
    /// For each kind, the last search that turned it down. Searches count from 1.
    pub refused_by: Vec<u32>,
    pub searches: u32,
}

/// A container that could be a victim.
pub struct Offer {
    pub container: Container,
    pub leaf: usize,
    kind: usize,
    site: usize,
    pub weight: f64,
    pub loss: Millis,
    /// The price of a unit of weight. It is never zero, so fewer victims are always better.
    pub rate: Millis,
    taken: bool,
}

impl Offer {
    pub fn price(&self) -> f64 {
        self.weight * self.rate as f64
    }
}

pub struct Site {
    pub node: Node,
    /// Free once the plan so far is carried out, and promised to nobody.
    pub room: Resources,
    /// The offers here that are open, the lowest rate first.
    pub listings: Vec<Listing>,
}

/// Enough of an offer to judge a site by, kept small because every site is scanned many times.
pub struct Listing {
    pub offer: usize,
    pub leaf: usize,
    pub weight: f64,
    pub rate: Millis,
}

impl<'a> Market<'a> {
    /// Every offer has the same rate until [`set_prices`](Self::set_prices).
    pub fn survey(draft: &Draft, ledger: Ledger<'a>) -> Self {
        let total = draft.overview.partitions[ledger.partition.index()].total;
        let unit_weights = (0..ledger.calculator.counted()).map(|index| 1.0 / total[index].max(1) as f64).collect();
        let site = |node: Node| Site { room: node.free, node, listings: Vec::new() };
        let mut sites: Vec<_> = draft.cluster.nodes(ledger.partition).into_iter().map(site).collect();
        sites.sort_by_key(|site| site.node.id);
        let borrowers: Vec<_> = ledger.borrowers().collect();
        let node_ids = sites.iter().map(|site| site.node.id).collect();
        let smallest = vec![Resources::ZERO; ledger.tree.queues.len()];
        let (offers, kinds) = Default::default();
        let mut market = Self { ledger, offers, kinds, sites, node_ids, may_warn: true, smallest, unit_weights };
        borrowers.into_iter().for_each(|(leaf, queue)| market.survey_leaf(draft, leaf, queue));
        market.list_by_site();
        market
    }

    fn survey_leaf(&mut self, draft: &Draft, leaf: usize, queue: &Queue) {
        let (partition, left_alone) = (self.ledger.partition, self.ledger.is_in_dead_zone(leaf, draft.rules.dead_zone));
        let mut kinds = BTreeMap::new();
        for app in draft.cluster.apps(queue.id, partition).iter().filter(|app| !app.used.is_zero()) {
            let containers = draft.cluster.containers_of(app.id);
            let running = containers.iter().filter(|container| container.state == ContainerState::Running).count();
            for container in containers.into_iter().filter(|container| container.partition == partition) {
                let site = self.site_of(container.node);
                if matches!(container.state, ContainerState::Stopping | ContainerState::Killable) {
                    self.ledger.remove(leaf, container.size);
                    self.sites[site].room += container.size;
                } else if queue.preemptable
                    && container.is_preemptable()
                    && self.ledger.calculator.fits(container.size, draft.round.cap)
                    && (!left_alone || container.warned.is_some())
                    // A master would take its tasks with it, and its queue perhaps below its guarantee.
                    && (!container.is_master() || running == 1)
                {
                    let least =
                        |one: i64, other: i64| if one == 0 || other == 0 { one + other } else { one.min(other) };
                    self.smallest[leaf] = self.smallest[leaf].zip_with(container.size, least);
                    let weight = self.weight(container.size);
                    let kind = *kinds.entry(container.size).or_insert_with(|| {
                        self.kinds.refused_by.push(0);
                        self.kinds.refused_by.len() - 1
                    });
                    self.offers.push(Offer { container, leaf, kind, site, weight, loss: 0, rate: 1, taken: false });
                }
            }
        }
    }

    /// Of equal offers, the newest goes first.
    pub fn set_prices(&mut self, pricing: &mut Pricing) {
        for offer in &mut self.offers {
            offer.loss = pricing.loss(&offer.container);
            offer.rate += offer.loss + pricing.surcharge(&offer.container);
        }
        self.offers.sort_by_cached_key(|offer| (offer.rate, Reverse(offer.container.id)));
        self.list_by_site();
    }

    pub fn stop_warning(&mut self) {
        self.may_warn = false;
        self.list_by_site();
    }

    fn list_by_site(&mut self) {
        self.sites.iter_mut().for_each(|site| site.listings.clear());
        self.kinds.of_offer = self.offers.iter().map(|offer| offer.kind).collect();
        for (index, offer) in self.offers.iter().enumerate() {
            if self.is_open(offer) {
                self.sites[offer.site].listings.push(Listing {
                    offer: index,
                    leaf: offer.leaf,
                    weight: offer.weight,
                    rate: offer.rate,
                });
            }
        }
    }

    pub fn is_open(&self, offer: &Offer) -> bool {
        !offer.taken && (self.may_warn || offer.container.warned.is_some())
    }

    /// The sum of an amount's shares of the partition, so that a scarce type weighs more.
    pub fn weight(&self, amount: Resources) -> f64 {
        self.unit_weights.iter().zip(&amount.0).map(|(unit, &amount)| unit * amount.max(0) as f64).sum()
    }

    pub fn site_of(&self, node: NodeId) -> usize {
        self.node_ids.partition_point(|&id| id < node)
    }

    /// For each queue, false if it can give nothing to `reach`.
    pub fn donors(&self, reach: &Reach) -> Vec<bool> {
        let might_give =
            |(leaf, size): (usize, &Resources)| !size.is_zero() && self.ledger.can_give(leaf, *size, reach);
        self.smallest.iter().enumerate().map(might_give).collect()
    }

    /// Whether the offer is still open to `reach`, and would make up some of `lack`.
    pub fn helps(&self, index: usize, lack: Resources, reach: &Reach) -> bool {
        let offer = &self.offers[index];
        self.is_open(offer)
            && self.ledger.calculator.any_positive(lack.each_min(offer.container.size))
            && self.ledger.can_give(offer.leaf, offer.container.size, reach)
    }

    /// Makes the offer a victim, for as long as it is not [released](Self::release).
    pub fn take(&mut self, index: usize) {
        let offer = &mut self.offers[index];
        offer.taken = true;
        self.ledger.remove(offer.leaf, offer.container.size);
    }

    pub fn release(&mut self, index: usize) {
        let offer = &mut self.offers[index];
        offer.taken = false;
        self.ledger.add(offer.leaf, offer.container.size);
    }

    /// Settles offers that were taken: their room is there for others to plan with.
    pub fn settle(&mut self, taken: &[usize]) -> Vec<Container> {
        let victims: Vec<_> = taken.iter().map(|&index| self.offers[index].container).collect();
        for (&index, victim) in taken.iter().zip(&victims) {
            let site = self.offers[index].site;
            self.sites[site].room += victim.size;
            self.sites[site].listings.retain(|listing| listing.offer != index);
        }
        victims
    }
}
