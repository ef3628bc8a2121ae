//! Brings a ranking up to date by asking its policy for the keys that changed or expired.

use std::sync::Arc;

use heddle_sdk::{AppFacts, AppId, Key, Millis, Needs, PartitionId, QueueFacts, QueueId, UserFacts};

use super::{Fault, Identity, Policy, PolicyId, Role};
use crate::Scheduler;
use crate::state::{Mode, Rank, Ranking, SortKey, State};

/// Keys that expired sooner would let a policy make the host ask without pause.
const SHORTEST_KEY_LIFE: Millis = 1000;

pub(super) type Expiring<T> = (T, Option<Millis>);

/// A policy that gives keys, and the subtree to which it is confined.
#[derive(Clone, Copy)]
pub(super) struct Keyer<'a> {
    pub policy: &'a dyn Policy,
    pub horizon: Option<QueueId>,
}

/// One set of siblings.
pub(super) trait Siblings: Copy {
    const ROLE: Role;

    fn owner(self) -> QueueId;
    fn ranking(self, state: &mut State) -> &mut Ranking;
    fn ask(self, keyer: Keyer, state: &mut State, id: u32) -> Result<Expiring<Rank>, Fault>;

    /// Keys of two policies do not compare, so another policy starts from none.
    fn forget_keys(self, state: &mut State, needs: Needs) {
        let ranking = self.ranking(state);
        ranking.needs = needs;
        ranking.outdate_all();
        state.queues[self.owner().index()].leaf.iter_mut().for_each(|leaf| leaf.members.forget_keys());
    }

    #[inline(always)]
    fn ask_for_missing_keys(self, keyer: Option<Keyer>, state: &mut State) -> Result<(), Fault> {
        // Preemption reads the order of apps that wait for nothing, too.
        let (all, mut ranking) = (Self::ROLE == Role::AppOrder, self.ranking(state));
        while let Some((seat, id)) = ranking.next_unkeyed(all) {
            let (rank, expires) = match keyer {
                Some(keyer) => self.ask(keyer, state, id)?,
                None => (Rank { id, ..Rank::default() }, None),
            };
            ranking = self.ranking(state);
            ranking.set_key(seat, rank, expires);
        }
        Ok(())
    }

    fn key_afresh(self, keyer: Keyer, state: &mut State) -> Result<(), Fault> {
        self.forget_keys(state, keyer.policy.needs());
        self.ask_for_missing_keys(Some(keyer), state)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Children(pub QueueId, pub PartitionId, pub Mode);

#[derive(Clone, Copy)]
pub(super) struct AppsOf(pub QueueId);

impl Scheduler {
    /// The policies by whose order a container goes to a leaf now: the leaf's own, then that of each queue above it.
    pub fn orderers(&self, leaf: QueueId, partition: PartitionId) -> impl Iterator<Item = &Arc<Identity>> {
        self.state.lineage(leaf).filter_map(move |queue| {
            let queue = &self.state.queues[queue.index()];
            let standing_in = |ranking: &Ranking| self.state.now < ranking.stand_in_until;
            let standing_in = match &queue.leaf {
                Some(leaf) => standing_in(&leaf.ranking),
                None => queue.books[partition.index()].children.iter().any(standing_in),
            };
            let candidates = [queue.ordering.chosen.filter(|_| !standing_in), queue.ordering.built_in];
            let id = candidates.into_iter().flatten().find(|&id| !self.policies.is_retired(id))?;
            Some(&self.policies.get(id).identity)
        })
    }

    #[inline]
    pub(crate) fn rank_children(&mut self, parent: QueueId, partition: PartitionId, mode: Mode) {
        self.rank(Children(parent, partition, mode));
    }

    #[inline]
    pub(crate) fn rank_apps(&mut self, leaf: QueueId) {
        self.rank(AppsOf(leaf));
    }

    #[inline(never)]
    fn rank<S: Siblings>(&mut self, siblings: S) {
        let (now, ordering) = (self.state.now, self.state.queues[siblings.owner().index()].ordering);
        let standing_in = now < siblings.ranking(&mut self.state).stand_in_until;
        if standing_in || !self.try_to_rank_by(siblings, ordering.chosen) {
            self.rank_by_stand_in(siblings, ordering.built_in);
        }
    }

    /// After a fault the built-in policy keys all the siblings afresh, since keys of two policies do not compare.
    #[cold]
    fn rank_by_stand_in<S: Siblings>(&mut self, siblings: S, built_in: Option<PolicyId>) {
        if !self.try_to_rank_by(siblings, built_in) {
            let _without_a_policy = self.rank_by(siblings, None);
        }
    }

    #[inline(always)]
    fn try_to_rank_by<S: Siblings>(&mut self, siblings: S, id: Option<PolicyId>) -> bool {
        let Some(id) = id.filter(|&id| !self.policies.is_retired(id)) else { return false };
        let Err(fault) = self.rank_by(siblings, Some(id)) else { return true };
        let now = self.state.now;
        self.policies.record_fault(id, S::ROLE, fault, now);
        let ranking = siblings.ranking(&mut self.state);
        ranking.stand_in_until = now + SHORTEST_KEY_LIFE;
        ranking.outdate_all();
        false
    }

    #[inline(always)]
    fn rank_by<S: Siblings>(&mut self, siblings: S, id: Option<PolicyId>) -> Result<(), Fault> {
        let (state, loaded) = (&mut self.state, id.map(|id| self.policies.get(id)));
        let (now, keyer) = (state.now, loaded.map(|loaded| Keyer { policy: &*loaded.policy, horizon: loaded.horizon }));
        let ranking = siblings.ranking(state);
        if ranking.keyed_by != id {
            ranking.keyed_by = id;
            siblings.forget_keys(state, keyer.map_or(Needs::NOTHING, |keyer| keyer.policy.needs()));
        } else if ranking.next_expiry.is_some_and(|expiry| expiry <= now) {
            ranking.outdate_expired(now);
        }
        siblings.ask_for_missing_keys(keyer, state)?;
        let ranking = siblings.ranking(state);
        let retry = Some(ranking.stand_in_until).filter(|&until| until > now);
        ranking.next_expiry.into_iter().chain(retry).for_each(|time| self.quiet.key_expires(time));
        Ok(())
    }
}

#[inline(always)]
fn checked(key: Key, now: Millis) -> Result<Expiring<SortKey>, Fault> {
    let sort_key = SortKey::new(&key).ok_or_else(|| Fault::Refused("a key has a part that is NaN".into()))?;
    Ok((sort_key, key.expires.map(|expires| expires.max(now + SHORTEST_KEY_LIFE))))
}

impl Siblings for Children {
    const ROLE: Role = Role::QueueOrder;

    fn owner(self) -> QueueId {
        self.0
    }

    #[inline]
    fn ranking(self, state: &mut State) -> &mut Ranking {
        &mut state.queues[self.0.index()].books[self.1.index()].children[self.2 as usize]
    }

    #[inline(always)]
    fn ask(self, keyer: Keyer, state: &mut State, id: u32) -> Result<Expiring<Rank>, Fault> {
        let (queue, partition) = (QueueId(id), self.1);
        let (books, (used_of_guarantee, used_of_partition)) =
            (state.books(queue, partition), state.fullness(queue, partition));
        let facts = QueueFacts {
            id: queue,
            partition,
            priority: state.queues[queue.index()].priority,
            has_access: books.has_access,
            capacity: books.share.absolute_capacity,
            used_of_guarantee,
            used_of_partition,
            fixed_memory: books.share.configured_minimum.memory(),
            fixed_vcores: books.share.configured_minimum.vcores(),
        };
        let key = state.shown(state, keyer.horizon, |cluster| keyer.policy.queue_key(&facts, cluster))?;
        let (own, expires) = checked(key, state.now)?;
        Ok((Rank { user: None, own, id }, expires))
    }
}

impl Siblings for AppsOf {
    const ROLE: Role = Role::AppOrder;

    fn owner(self) -> QueueId {
        self.0
    }

    #[inline]
    fn ranking(self, state: &mut State) -> &mut Ranking {
        &mut state.leaf_mut(self.0).ranking
    }

    #[inline(always)]
    fn ask(self, keyer: Keyer, state: &mut State, id: u32) -> Result<Expiring<Rank>, Fault> {
        let facts = state.facts_of_app(AppId(id));
        let key = state.shown(state, keyer.horizon, |cluster| keyer.policy.app_key(&facts, cluster))?;
        let (own, expires) = checked(key, state.now)?;
        if !state.leaf(self.0).ranking.needs.by_user {
            return Ok((Rank { user: None, own, id }, expires));
        }
        let (user, user_expires) = self.user_key(keyer, state, state.apps[AppId(id)].member)?;
        Ok((Rank { user: Some(Box::new(user)), own, id }, expires.into_iter().chain(user_expires).min()))
    }
}

impl AppsOf {
    /// All of a user's apps share one answer.
    fn user_key(self, keyer: Keyer, state: &mut State, slot: usize) -> Result<Expiring<SortKey>, Fault> {
        let member = &state.leaf(self.0).members[slot];
        if let Some(key) = member.key.filter(|(_, expires)| expires.is_none_or(|expires| expires > state.now)) {
            return Ok(key);
        }
        let facts = state.facts_of_user(self.0, slot);
        let key = state.shown(state, keyer.horizon, |cluster| keyer.policy.user_key(&facts, cluster))?;
        let key = checked(key, state.now)?;
        state.leaf_mut(self.0).members[slot].key = Some(key);
        Ok(key)
    }
}

impl State {
    #[inline(always)]
    pub(super) fn facts_of_app(&self, id: AppId) -> AppFacts {
        let app = &self.apps[id];
        let used = app.holdings.total(|holdings| holdings.used);
        AppFacts {
            id,
            user: app.user,
            priority: app.priority,
            submitted: app.submitted,
            attempt_began: app.attempt_began,
            has_started: app.has_started,
            needs_master: app.needs_master,
            used_memory: used.memory(),
            pending_memory: app.holdings.total(|holdings| holdings.pending).memory(),
            dominant_share: self.dominant_share(used),
            deadline: app.deadline,
        }
    }

    pub(super) fn facts_of_user(&self, leaf: QueueId, slot: usize) -> UserFacts {
        let member = &self.leaf(leaf).members[slot];
        let used = member.books.total(|books| books.used);
        let (used_memory, dominant_share) = (used.memory(), self.dominant_share(used));
        UserFacts { id: member.user, queue: leaf, weight: member.weight, used_memory, dominant_share }
    }
}
