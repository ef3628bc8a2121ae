//! Walks the queue tree in the policies' order, carrying down how much each queue may hold.

use heddle_sdk::{AppId, PartitionId, QueueId, Resources, Scale};

use super::fit::{Attempt, Leeway};
use super::{Offer, Proposal};
use crate::Scheduler;
use crate::state::{Cut, Mode, Rank, State};

enum Outcome {
    Found(Proposal),
    Nothing,
    /// The request at the head of a leaf needs more than this much headroom. Later siblings must leave it alone, or
    /// their small requests would starve the large one.
    Blocked(Resources),
}

impl Scheduler {
    pub(super) fn search<const N: usize>(&mut self, offer: Offer<N>) -> Option<Proposal> {
        let served = offer.mode.serves(offer.partition);
        if !self.state.books(QueueId::ROOT, served).is_waiting {
            return None;
        }
        match self.search_queue(QueueId::ROOT, offer, &self.state.partitions[served.index()].total.cut::<N>()) {
            Outcome::Found(proposal) => Some(proposal),
            Outcome::Nothing | Outcome::Blocked(_) => None,
        }
    }

    fn search_queue<const N: usize>(&mut self, queue: QueueId, offer: Offer<N>, limit: &Resources) -> Outcome {
        let (books, limit) = (self.state.books(queue, offer.partition), limit.cut::<N>());
        let ceiling = match offer.mode {
            Mode::Own if !books.has_access => return Outcome::Nothing,
            Mode::Own => offer.scale(&self.state).smaller(books.share.maximum.cut::<N>(), limit),
            Mode::Borrow => self.state.partitions[offer.partition.index()].total.cut::<N>(),
        };
        if self.state.queues[queue.index()].leaf.is_some() {
            self.search_leaf(queue, offer, limit, ceiling)
        } else {
            self.search_parent(queue, offer, limit, ceiling)
        }
    }

    #[inline(always)]
    fn search_parent<const N: usize>(
        &mut self,
        parent: QueueId,
        offer: Offer<N>,
        limit: Resources,
        ceiling: Resources,
    ) -> Outcome {
        let state = &self.state;
        let books = state.books(parent, offer.partition);
        let used = (books.used - books.killable).cut::<N>();
        if !offer.scale(state).exceeds(ceiling, used) {
            let reserved = state.books(parent, PartitionId::DEFAULT).reserved;
            let reserved = Resources::new(reserved.memory(), reserved.vcores());
            if !state.could_unreserve_below(offer.scale(state), ceiling, used, reserved) {
                return Outcome::Nothing;
            }
        }
        let spare = state.spare_under::<N>(parent, offer.partition, limit);
        state.expect_next_child(parent, offer.partition, offer.mode);
        self.rank_children(parent, offer.partition, offer.mode);

        let (mut withheld, mut is_blocked) = (Resources::ZERO, false);
        for place in 0.. {
            let line = &self.state.books(parent, offer.partition).children[offer.mode as usize];
            let Some(child) = line.in_line(place).map(|rank| QueueId(rank.id)) else { break };
            match self.search_queue(
                child,
                offer,
                &self.state.child_limit::<N>(child, offer.partition, spare - withheld),
            ) {
                Outcome::Nothing => {}
                Outcome::Blocked(headroom) => {
                    withheld += offer.scale(&self.state).larger(headroom.cut::<N>(), Resources::ZERO);
                    is_blocked = true;
                }
                found => return found,
            }
        }
        if is_blocked { Outcome::Blocked(withheld) } else { Outcome::Nothing }
    }

    #[inline(always)]
    fn search_leaf<const N: usize>(
        &mut self,
        leaf: QueueId,
        offer: Offer<N>,
        limit: Resources,
        ceiling: Resources,
    ) -> Outcome {
        self.state.expect_next_app(leaf, offer.partition);
        self.rank_apps(leaf);
        let state = &mut self.state;
        let used = state.books(leaf, offer.partition).used.cut::<N>();
        let barrier =
            if offer.scale(state).exceeds(ceiling, used) { None } else { state.barrier(leaf, offer, ceiling, used) };
        if barrier == Some(Rank::FIRST) {
            return Outcome::Nothing;
        }
        let passes = |rank: &Rank| barrier.as_ref().is_none_or(|barrier| rank.precedes(barrier));
        let (ranking, has_lists) = (&state.leaf(leaf).ranking, state.leaf(leaf).has_lists);
        let is_seen =
            |rank: &Rank| passes(rank) && (!has_lists || state.is_listed_for(AppId(rank.id), offer.partition));
        if !ranking.in_line(0).is_some_and(is_seen) && !ranking.ranks().any(is_seen) {
            return Outcome::Nothing;
        }
        state.expect_attempt(leaf);
        state.set_reach::<N>(leaf, limit);
        state.remember_user_limit(leaf, offer.partition, offer.mode);
        let user_limit = state.usual_limit::<N>(leaf, offer.partition, offer.mode);
        state.leaf_mut(leaf).review_bars(offer.partition, offer.mode, user_limit);

        let (headroom, mut next) = (ceiling - used, 0);
        while let Some((place, rank)) = state.leaf(leaf).ranking.unbarred_from(next).filter(|(_, rank)| passes(rank)) {
            let app = AppId(rank.id);
            next = place + 1;
            if has_lists && !state.is_listed_for(app, offer.partition) {
                continue;
            }
            let Some(over_user_limit) = state.over_user_limit(app, offer, user_limit) else {
                let member = state.apps[app].member;
                state.leaf_mut(leaf).bar(place, member, (offer.partition, offer.mode, user_limit));
                continue;
            };
            match state.attempt_app(offer, app, &Leeway::Limited { headroom, over_user_limit }) {
                Attempt::Propose(proposal) => return Outcome::Found(proposal),
                Attempt::OutOfHeadroom => return Outcome::Blocked(headroom),
                Attempt::NotOnThisNode(ask) => self.quiet.passed_over.push((app, ask)),
                Attempt::NextApp | Attempt::NextAsk => {}
            }
        }
        Outcome::Nothing
    }
}

impl State {
    /// A queue at its ceiling may go on looking if giving up `reserved` would bring it below.
    #[inline(always)]
    fn could_unreserve_below(&self, scale: Scale, ceiling: Resources, used: Resources, reserved: Resources) -> bool {
        self.config.allocation.continue_looking
            && scale.exceeds(reserved, Resources::ZERO)
            && scale.exceeds(ceiling, used - reserved)
    }

    /// In a leaf at its ceiling, the first app without enough reservations to trade ends the search.
    #[inline(never)]
    fn barrier<const N: usize>(
        &self,
        leaf: QueueId,
        offer: Offer<N>,
        ceiling: Resources,
        used: Resources,
    ) -> Option<Rank> {
        let (ceiling, used, scale) = (ceiling.cut::<N>(), used.cut::<N>(), offer.scale(self));
        let is_stuck = |reserved: &Resources| !self.could_unreserve_below(scale, ceiling, used, reserved.cut::<N>());
        if is_stuck(&self.books(leaf, PartitionId::DEFAULT).reserved) {
            return Some(Rank::FIRST);
        }
        let stops = |rank: &&Rank| {
            (!self.leaf(leaf).has_lists || self.is_listed_for(AppId(rank.id), offer.partition))
                && is_stuck(&self.apps[AppId(rank.id)].holdings.get(PartitionId::DEFAULT).reserved)
        };
        let ranks = || self.leaf(leaf).ranking.ranks();
        if stops(&ranks().reduce(Rank::earlier)?) {
            return Some(Rank::FIRST);
        }
        ranks().filter(stops).reduce(Rank::earlier).cloned()
    }

    /// Under `fifo-with-partitions`, an enforced partition's nodes see only the apps that were submitted to it.
    #[inline]
    fn is_listed_for(&self, app: AppId, partition: PartitionId) -> bool {
        let app = &self.apps[app];
        let enforced = &self.config.queues[app.queue.index()].enforced_partitions;
        let list = |label: &str| enforced.iter().position(|name| name == label);
        enforced.is_empty()
            || list(app.label.as_deref().unwrap_or("")) == list(&self.partitions[partition.index()].name)
    }

    /// How much the app must unreserve for its user to be within the limit, or `None` if that would not be enough.
    #[inline(always)]
    fn over_user_limit<const N: usize>(&self, id: AppId, offer: Offer<N>, usual_limit: Resources) -> Option<Resources> {
        let app = &self.apps[id];
        let books = &self.leaf(app.queue).members[app.member].books;
        let (used, limit) =
            (books.get(offer.partition).used.cut::<N>(), self.weighted::<N>(app.queue, app.member, usual_limit));
        if !offer.scale(self).exceeds(used, limit) {
            return Some(Resources::ZERO);
        }
        let unreserved = books.get(PartitionId::DEFAULT).used - app.holdings.get(PartitionId::DEFAULT).reserved;
        (self.config.allocation.continue_looking && !offer.scale(self).exceeds(unreserved, limit)).then(|| used - limit)
    }
}
