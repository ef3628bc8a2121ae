//! Whether one app wants the node on offer: locality, room, and the choice between starting and reserving.

use heddle_sdk::{AppId, ContainerId, PartitionId, QueueId, Resources};

use super::{Offer, Proposal};
use crate::state::{Ask, Cut, Missed, Mode, State, is_wanted};

pub(super) enum Attempt {
    Propose(Proposal),
    NextAsk,
    NextApp,
    /// Like `NextApp`, though another node might do for this ask.
    NotOnThisNode(usize),
    OutOfHeadroom,
}

/// How far the queue's and the user's limits let an app go.
pub(super) enum Leeway {
    Limited {
        headroom: Resources,
        over_user_limit: Resources,
    },
    /// The node is reserved for this ask, which is counted already.
    Reserved,
}

#[derive(Clone, Copy, PartialEq)]
enum Locality {
    Node,
    Rack,
    Anywhere,
}

impl State {
    /// An ask that is not served here holds up the app's less urgent ones.
    #[inline(always)]
    pub(super) fn attempt_app<const N: usize>(&mut self, offer: Offer<N>, app: AppId, leeway: &Leeway) -> Attempt {
        if !is_wanted(&self.apps[app].holdings.get(offer.mode.serves(offer.partition)).pending.cut::<N>()) {
            return Attempt::NextApp;
        }
        if offer.is_particular
            && let Some(attempt) = self.attempt_particular(offer, app, leeway)
        {
            return attempt;
        }
        let first = if self.growths.is_empty() { 0 } else { self.apps[app].first_plain_ask() };
        for place in first..self.apps[app].open_asks.len() {
            match self.attempt_ask(offer, app, self.apps[app].open_asks[place], leeway) {
                Attempt::NextAsk => {}
                other => return other,
            }
        }
        Attempt::NextApp
    }

    /// A restricted node turns other accounts away, and a growth comes before its app's other asks. One that must wait
    /// holds nothing up, since it may never fit. `None` leaves the app to be tried as on any node.
    #[cold]
    fn attempt_particular<const N: usize>(&mut self, offer: Offer<N>, id: AppId, leeway: &Leeway) -> Option<Attempt> {
        let app = &self.apps[id];
        if !self.may_use(id, offer.node) {
            let elsewhere = self.partitions[offer.partition.index()].admits(&app.account);
            let ask = app.open_asks.get(app.first_plain_ask()).filter(|_| elsewhere);
            return Some(ask.map_or(Attempt::NextApp, |&ask| Attempt::NotOnThisNode(ask)));
        }
        let own = self.growths_on(offer.node).filter(|(container, _)| self.containers[*container].app == id);
        let asks: Vec<_> = own.map(|(_, growth)| growth.ask).collect();
        let growth = asks.into_iter().map(|ask| self.attempt_ask(offer, id, ask, leeway));
        let proposal = { growth }.find(|attempt| matches!(attempt, Attempt::Propose(_)));
        let has_room = offer.calculator(self).fits(self.config.minimum_allocation, self.room_on_offer(offer.node));
        proposal.or((!has_room).then_some(Attempt::NextApp))
    }

    #[inline]
    pub(super) fn attempt_ask<const N: usize>(
        &mut self,
        offer: Offer<N>,
        app: AppId,
        ask: usize,
        leeway: &Leeway,
    ) -> Attempt {
        let before = self.apps[app].asks[ask].missed;
        let mut missed = before;
        let attempt = self.consider(offer, app, ask, leeway, &mut missed);
        if missed != before {
            self.apps[app].asks[ask].missed = missed;
            self.changes += 1;
        }
        attempt
    }

    #[inline(always)]
    fn consider<const N: usize>(
        &self,
        offer: Offer<N>,
        id: AppId,
        index: usize,
        leeway: &Leeway,
        missed: &mut Missed,
    ) -> Attempt {
        let (app, allocation) = (&self.apps[id], &self.config.allocation);
        let (ask, nodes) = (&app.asks[index], self.nodes.len() as u32);
        let one_more = |count: u32| (count + u32::from(offer.is_heartbeat)).min(nodes + 1);
        if let Leeway::Limited { headroom, .. } = leeway {
            if offer.mode == Mode::Borrow && app.needs_master && !self.config.labels.masters_may_borrow {
                return Attempt::NextApp;
            }
            if !allocation.continue_looking && !self.may_take_more(app.queue, ask) {
                return Attempt::NextAsk;
            }
            let tradable =
                if allocation.continue_looking { app.holdings.get(offer.partition).reserved } else { Resources::ZERO };
            if !offer.calculator(self).fits(ask.size, headroom.cut::<N>() + tradable) {
                return Attempt::OutOfHeadroom;
            }
            if ask.partition == PartitionId::DEFAULT && self.partitions.len() > 1 {
                missed.unlabelled = one_more(missed.unlabelled);
            }
            // A request borrows only after it has passed up as many offers as there are nodes.
            if offer.mode == Mode::Borrow && missed.unlabelled < nodes && ask.grows.is_none() {
                return Attempt::NextApp;
            }
            if ask.partition != offer.mode.serves(offer.partition) {
                return Attempt::NextAsk;
            }
        }
        if !ask.nodes.is_empty() {
            missed.local = one_more(missed.local);
        }
        let reserved = matches!(leeway, Leeway::Reserved);
        let Some(locality) = self.locality(offer, ask, missed.local).or(reserved.then_some(Locality::Anywhere)) else {
            return Attempt::NotOnThisNode(index);
        };
        let Some(proposal) = self.propose(offer, id, index, leeway) else { return Attempt::NotOnThisNode(index) };
        if !reserved
            && (locality == Locality::Node || (locality == Locality::Rack && allocation.rack_locality_full_reset))
        {
            missed.local = 0;
        }
        if !reserved && offer.partition == PartitionId::DEFAULT {
            missed.unlabelled = 0;
        }
        Attempt::Propose(Proposal { off_switch: locality == Locality::Anywhere, ..proposal })
    }

    /// How near the node is to those that the ask prefers, if the ask has waited long enough to settle for that.
    #[inline(always)]
    fn locality<const N: usize>(&self, offer: Offer<N>, ask: &Ask, missed: u32) -> Option<Locality> {
        if ask.nodes.is_empty() {
            return Some(Locality::Anywhere);
        }
        if ask.nodes.binary_search(&offer.node).is_ok() {
            return Some(Locality::Node);
        }
        let (for_rack, for_any) = self.settles(ask, missed);
        if for_rack && ask.racks.binary_search(&self.nodes[offer.node.index()].rack).is_ok() {
            return Some(Locality::Rack);
        }
        for_any.then_some(Locality::Anywhere)
    }

    /// Whether an ask with preferred nodes has waited long enough to settle for their racks, and for any node.
    pub fn settles(&self, ask: &Ask, missed: u32) -> (bool, bool) {
        let (allocation, nodes) = (&self.config.allocation, self.nodes.len() as i64);
        let waited = |delay: i64| i64::from(missed) > nodes.min(delay);
        let node_delay = i64::from(allocation.node_locality_delay);
        let for_any = match allocation.rack_locality_additional_delay {
            Some(rack_delay) => waited(node_delay + i64::from(rack_delay)),
            None => {
                let pickiness = ((ask.nodes.len() + ask.racks.len()) as f32 / nodes as f32).min(1.0);
                missed as f32 > (ask.count as f32 * pickiness).min(nodes as f32)
            }
        };
        (waited(node_delay), for_any)
    }

    #[inline(always)]
    fn propose<const N: usize>(&self, offer: Offer<N>, id: AppId, index: usize, leeway: &Leeway) -> Option<Proposal> {
        let (app, node, calculator) = (&self.apps[id], &self.nodes[offer.node.index()], offer.calculator(self));
        let (ask, room) = (&app.asks[index], self.open_room(offer.node).cut::<N>());
        let kill = match calculator.has_room(room, ask.size) {
            true => Some(Vec::new()),
            false if !calculator.fits(ask.size, node.total) => return None,
            // A node that is a whole container short has not finished stopping the last victims.
            false if !calculator.has_room(room + ask.size.times(2).map(|amount| amount - 1), ask.size) => None,
            false if ask.grows.is_some_and(|container| self.containers[container].condemned) => None,
            false => self.killable_for(offer, app.queue, ask.size - room),
        };
        let (reserve, kill) = (kill.is_none(), kill.unwrap_or_default());
        let mut proposal = Proposal { app: id, ask: index, reserve, off_switch: true, instead_of: None, kill };
        let Leeway::Limited { headroom, over_user_limit } = leeway else { return Some(proposal) };
        if !self.config.allocation.continue_looking {
            return Some(proposal);
        }

        // Past a limit, or with enough reservations already, the app may only trade its oldest reservation for a start.
        let excess = offer.scale(self).larger((ask.size - *headroom).cut::<N>(), over_user_limit.cut::<N>());
        let over_limit = calculator.any_positive(excess);
        if over_limit || !self.may_take_more(app.queue, ask) {
            if reserve || (over_limit && !calculator.fits(excess, ask.size)) {
                return None;
            }
            proposal.instead_of = Some(*ask.reservations.first()?);
        }
        Some(proposal)
    }

    /// Under lazy preemption, a leaf below its guarantee may have killable containers killed to find what it `lacks`.
    #[inline(never)]
    fn killable_for<const N: usize>(
        &self,
        offer: Offer<N>,
        leaf: QueueId,
        mut lacks: Resources,
    ) -> Option<Vec<ContainerId>> {
        let (node, books) = (&self.nodes[offer.node.index()], self.books(leaf, offer.partition));
        if node.killable.is_zero() {
            return None;
        }
        let below_guarantee = match books.share.guarantee.is_zero() {
            true => self.fullness(leaf, offer.partition).1 < books.share.absolute_capacity,
            false => offer.scale(self).exceeds(books.share.guarantee, books.used),
        };
        let enough = node.condemned.iter().position(|&id| {
            lacks -= self.containers.size(&self.containers[id]);
            !offer.calculator(self).any_positive(lacks)
        })?;
        below_guarantee.then(|| node.condemned[..=enough].to_vec())
    }

    #[inline]
    fn may_take_more(&self, leaf: QueueId, ask: &Ask) -> bool {
        ask.count as usize > ask.reservations.len() || self.may_take_more_after(leaf, ask, 0)
    }

    /// An ask holds no more reservations than it has containers outstanding, unless they have long failed to start.
    /// Small requests earn the extra ones sooner.
    pub fn may_take_more_after(&self, leaf: QueueId, ask: &Ask, further_renewals: u64) -> bool {
        let reserved = ask.reservations.len() as u32;
        if ask.count > reserved {
            return true;
        }
        let (calculator, largest) = (self.calculator(), self.config.queues[leaf.index()].maximum_allocation);
        let bulk = calculator
            .ratio(ask.size, largest)
            .min(calculator.ratio(largest - self.config.minimum_allocation, largest));
        let starvation = ask.renewals.saturating_add(further_renewals) as f32 / reserved as f32 * (1.0 - bulk);
        starvation as u32 > reserved - ask.count
    }

    pub(super) fn renew_reservation(&mut self, id: AppId, index: usize) {
        let (leaf, ask) = (self.apps[id].queue, &self.apps[id].asks[index]);
        self.changes += u64::from(self.may_take_more(leaf, ask) != self.may_take_more_after(leaf, ask, 1));
        self.apps[id].asks[index].renewals += 1;
    }
}
