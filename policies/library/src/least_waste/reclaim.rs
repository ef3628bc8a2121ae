//! Finds a place in one partition for each container that a queue is owed.

use std::collections::BTreeMap;

use heddle_capacity::{Draft, Tree};
use heddle_sdk::*;

use super::claims::{self, Claims};
use super::clearing::Clearing;
use super::ledger::Reach;
use super::market::Market;
use super::price::delay_for;
use super::shortlist::{Choice, Shortlists};

pub struct Reclaim<'r, 'a> {
    draft: &'r mut Draft<'a>,
    market: Market<'a>,
    patience: Period,
    now: Millis,
    /// What is left of the cap for new warnings.
    allowance: Resources,
    shortlists: Shortlists,
    /// For each queue, how far through the offers the search for room under its maximum has come.
    cursors: Vec<usize>,
    holds: BTreeMap<(NodeId, AppId, Option<u32>), u32>,
    clearings: Vec<Clearing>,
}

impl<'r, 'a> Reclaim<'r, 'a> {
    pub fn new(draft: &'r mut Draft<'a>, market: Market<'a>, patience: Period) -> Self {
        let (allowance, cursors) = (draft.budget, vec![0; draft.tree.queues.len()]);
        let (now, (shortlists, holds, clearings)) = (draft.cluster.now(), Default::default());
        Self { draft, market, patience, now, allowance, shortlists, cursors, holds, clearings }
    }

    pub fn run(mut self, claims: Vec<Claims>, debts: &[&Debt]) -> Vec<Clearing> {
        for (node, amount) in debts.iter().filter_map(|debt| Some((debt.node?, debt.amount))) {
            self.pay_on_node(node, amount);
        }
        let paid_on_nodes = self.killed();
        for mut claims in claims {
            let (leaf, cluster, scale) = (claims.leaf, self.draft.cluster, self.draft.scale);
            claims.walk(cluster, scale, |app, request, user| self.serve(leaf, app, request, user) > 0);
        }
        // Victims chosen for the scope's own queues count toward its debts too.
        let owed: Resources = debts.iter().filter(|debt| debt.node.is_none()).map(|debt| debt.amount).sum();
        self.pay_anywhere(owed - (self.killed() - paid_on_nodes));
        self.drop_crowding_reservations();
        let hold = |((node, app, request), count)| Hold { node, app, request, count };
        self.draft.plan.holds.extend(self.holds.into_iter().map(hold));
        self.clearings
    }

    /// Places the request's containers as far as its queue's guarantee and its user's limit go. Returns how many.
    fn serve(&mut self, leaf: usize, app: AppId, request: &Request, user: &mut User) -> u32 {
        let (size, mut deferred) = (request.size, false);
        for placed in 0..request.count {
            let traded = claims::traded(request, placed);
            if !self.market.ledger.is_owed(leaf, size) || self.draft.scale.exceeds(user.used - traded, user.limit) {
                return placed;
            }
            if !deferred {
                let Some((choice, victims)) = self.make_room(leaf, size, request.count - placed) else { return placed };
                let loss = self.fresh_loss(&victims, size.times(choice.serves));
                deferred = self.now < request.since + delay_for(loss, self.patience);
                if deferred {
                    victims.into_iter().for_each(|victim| self.market.release(victim));
                } else {
                    self.place(leaf, app, request, choice.site, &victims);
                }
            }
            // What is deferred keeps its part of the guarantee, so that later requests do not overtake it.
            self.market.ledger.add(leaf, size);
            self.market.ledger.unreserve(leaf, traded);
            user.used += size - traded;
        }
        request.count
    }

    /// A site for one of `wanted` containers, and the victims that were taken for it.
    fn make_room(&mut self, leaf: usize, size: Resources, wanted: u32) -> Option<(Choice, Vec<usize>)> {
        self.market.ledger.reaches(leaf, size).find_map(|reach| {
            let choice = self.shortlists.cheapest(&mut self.market, size, wanted, &reach)?;
            let victims = self.take_within_maxima(leaf, size, choice.cover.offers.clone(), &reach)?;
            Some((choice, victims))
        })
    }

    /// Takes the victims, and further ones under any queue that the container would put over its maximum.
    fn take_within_maxima(
        &mut self,
        leaf: usize,
        size: Resources,
        mut victims: Vec<usize>,
        reach: &Reach,
    ) -> Option<Vec<usize>> {
        let market = &mut self.market;
        victims.iter().for_each(|&victim| market.take(victim));
        for queue in market.ledger.lineage(leaf) {
            let (overflow, mut next) = (market.ledger.overflow(queue, size), self.cursors[queue]);
            if queue != leaf {
                victims.extend(market.take_anywhere(queue, overflow, reach, &mut next));
            }
            if market.ledger.calculator.any_positive(market.ledger.overflow(queue, size)) {
                victims.into_iter().for_each(|victim| market.release(victim));
                return None;
            }
            self.cursors[queue] = next;
        }
        Some(victims)
    }

    /// What the victims that have no warning yet would lose, for each unit of the containers that they make room for.
    fn fresh_loss(&self, victims: &[usize], size: Resources) -> f64 {
        let fresh =
            victims.iter().map(|&victim| &self.market.offers[victim]).filter(|it| it.container.warned.is_none());
        fresh.map(|offer| offer.weight * offer.loss as f64).sum::<f64>() / self.market.weight(size)
    }

    fn place(&mut self, leaf: usize, app: AppId, request: &Request, site: usize, victims: &[usize]) {
        let path = &self.market.ledger.tree.queues[leaf].path;
        self.evict(victims, Some(app), || {
            format!("{path} waits for its guarantee, and this is the borrowed room that loses the least work")
        });
        let site = &mut self.market.sites[site];
        site.room -= request.size;
        // Room that is simply free is left to the scheduler, which minds locality, unless the request has not got it.
        let overdue = request.since + self.draft.rules.wait_before_kill <= self.now;
        // Lazy preemption kills for an ordinary allocation, which a hold would keep out.
        if (overdue || !victims.is_empty()) && site.node.killable.is_zero() {
            *self.holds.entry((site.node.id, app, request.id)).or_default() += 1;
        }
    }

    fn pay_on_node(&mut self, node: NodeId, amount: Resources) {
        let site = self.market.site_of(node);
        if let Some(cover) = self.market.cheapest_cover(site, amount, &Reach::OUTSIDE) {
            cover.offers.iter().for_each(|&victim| self.market.take(victim));
            self.pay(&cover.offers);
        }
    }

    fn pay_anywhere(&mut self, amount: Resources) {
        let victims = self.market.take_anywhere(Tree::TOP, amount, &Reach::OUTSIDE, &mut 0);
        self.pay(&victims);
    }

    fn pay(&mut self, victims: &[usize]) {
        let path = &self.market.ledger.tree.queues[Tree::TOP].path;
        self.evict(victims, None, || format!("{path} must give room back, and this loses the least work"));
    }

    fn evict(&mut self, victims: &[usize], beneficiary: Option<AppId>, reason: impl FnOnce() -> String) {
        let victims = self.market.settle(victims);
        if !victims.is_empty() {
            let calculator = self.draft.scale.calculator;
            let could_warn = calculator.fits(Resources::ZERO, self.allowance);
            self.allowance -= victims.iter().filter(|it| it.warned.is_none()).map(|victim| victim.size).sum();
            if could_warn && !calculator.fits(Resources::ZERO, self.allowance) {
                self.market.stop_warning();
                self.shortlists = Shortlists::default();
            }
            self.clearings.push(Clearing { victims, reason: reason(), beneficiary });
        }
    }

    fn killed(&self) -> Resources {
        self.clearings.iter().flat_map(|clearing| &clearing.victims).map(|victim| victim.size).sum()
    }

    fn drop_crowding_reservations(&mut self) {
        let Market { ledger, sites, .. } = &mut self.market;
        for reservation in sites.iter().filter_map(|site| site.node.reservation).filter(|_| !self.holds.is_empty()) {
            let Some(leaf) = ledger.tree.place(reservation.queue) else { continue };
            if !ledger.is_owed(leaf, reservation.size) && ledger.is_crowded_by_reservations(leaf) {
                ledger.unreserve(leaf, reservation.size);
                self.draft.drop_reservation(&reservation);
            }
        }
    }
}
