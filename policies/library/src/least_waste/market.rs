//! The room that is to be had in one partition: what is free or leaving, and what borrowers could give up.

use std::cmp::Reverse;

use heddle_capacity::Draft;
use heddle_sdk::*;

use super::ledger::{Ledger, Reach};
use super::price::Pricing;

pub struct Market<'a> {
    pub ledger: Ledger<'a>,
    /// The lowest rate first.
    pub offers: Vec<Offer>,
    /// In the order of their ids.
    pub sites: Vec<Site>,
    /// Once the cap allows no more warnings, only containers that have one can be taken.
    pub may_warn: bool,
    /// One over the partition's total, for each type that counts.
    unit_weights: Vec<f64>,
}

/// A container that could be a victim.
pub struct Offer {
    pub container: Container,
    pub leaf: usize,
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
    /// Indices into [`Market::offers`], in order.
    pub offers: Vec<usize>,
}

impl<'a> Market<'a> {
    /// Every offer has the same rate until [`set_prices`](Self::set_prices).
    pub fn survey(draft: &Draft, ledger: Ledger<'a>) -> Self {
        let total = draft.overview.partitions[ledger.partition.index()].total;
        let unit_weights = (0..ledger.calculator.counted()).map(|index| 1.0 / total[index].max(1) as f64).collect();
        let site = |node: Node| Site { room: node.free, node, offers: Vec::new() };
        let mut sites: Vec<_> = draft.cluster.nodes(ledger.partition).into_iter().map(site).collect();
        sites.sort_by_key(|site| site.node.id);
        let borrowers: Vec<_> = ledger.borrowers().collect();
        let mut market = Self { ledger, offers: Vec::new(), sites, may_warn: true, unit_weights };
        borrowers.into_iter().for_each(|(leaf, queue)| market.survey_leaf(draft, leaf, queue));
        market.list_by_site();
        market
    }

    fn survey_leaf(&mut self, draft: &Draft, leaf: usize, queue: &Queue) {
        let (partition, left_alone) = (self.ledger.partition, self.ledger.is_in_dead_zone(leaf, draft.rules.dead_zone));
        for app in draft.cluster.apps(queue.id, partition).iter().filter(|app| !app.used.is_zero()) {
            let containers = draft.cluster.containers_of(app.id);
            let running = containers.iter().filter(|container| container.state == ContainerState::Running).count();
            for container in containers.into_iter().filter(|container| container.partition == partition) {
                if matches!(container.state, ContainerState::Stopping | ContainerState::Killable) {
                    self.ledger.remove(leaf, container.size);
                    self.add_room(&container);
                } else if queue.preemptable
                    && container.is_preemptable()
                    && self.ledger.calculator.fits(container.size, draft.round.cap)
                    && (!left_alone || container.warned.is_some())
                    // A master would take its tasks with it, and its queue perhaps below its guarantee.
                    && (!container.is_master() || running == 1)
                {
                    let weight = self.weight(container.size);
                    self.offers.push(Offer { container, leaf, weight, loss: 0, rate: 1, taken: false });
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

    fn list_by_site(&mut self) {
        self.sites.iter_mut().for_each(|site| site.offers.clear());
        for index in 0..self.offers.len() {
            let site = self.site_of(self.offers[index].container.node);
            self.sites[site].offers.push(index);
        }
    }

    /// The sum of an amount's shares of the partition, so that a scarce type weighs more.
    pub fn weight(&self, amount: Resources) -> f64 {
        self.unit_weights.iter().zip(&amount.0).map(|(unit, &amount)| unit * amount.max(0) as f64).sum()
    }

    pub fn site_of(&self, node: NodeId) -> usize {
        self.sites.partition_point(|site| site.node.id < node)
    }

    /// Whether the offer is still open to `reach`, and would make up some of `lack`.
    pub fn helps(&self, index: usize, lack: Resources, reach: &Reach) -> bool {
        let Offer { container, leaf, taken, .. } = &self.offers[index];
        !taken
            && (self.may_warn || container.warned.is_some())
            && self.ledger.calculator.any_positive(lack.each_min(container.size))
            && self.ledger.can_give(*leaf, container.size, reach)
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
        victims.iter().for_each(|victim| self.add_room(victim));
        victims
    }

    fn add_room(&mut self, container: &Container) {
        let site = self.site_of(container.node);
        self.sites[site].room += container.size;
    }
}
