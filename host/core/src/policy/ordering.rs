//! Brings a ranking up to date by asking its policy for the keys that changed or expired.

use heddle_sdk::{AppFacts, AppId, Key, Millis, Needs, PartitionId, QueueFacts, QueueId, UserFacts};

use super::{Fault, Policy, PolicyId, Role};
use crate::Scheduler;
use crate::state::{Mode, Rank, Ranking, SortKey, State};

/// Keys that expired sooner would let a policy make the host ask without pause.
const SHORTEST_KEY_LIFE: Millis = 1000;

type Expiring<T> = (T, Option<Millis>);

/// One set of siblings.
trait Siblings: Copy {
    const ROLE: Role;

    fn owner(self) -> QueueId;
    fn ranking(self, state: &mut State) -> &mut Ranking;
    fn ask(self, policy: &dyn Policy, state: &mut State, id: u32) -> Result<Expiring<Rank>, Fault>;
}

#[derive(Clone, Copy)]
struct Children(QueueId, PartitionId, Mode);

#[derive(Clone, Copy)]
struct AppsOf(QueueId);

impl Scheduler {
    #[inline]
    pub(crate) fn rank_children(&mut self, parent: QueueId, partition: PartitionId, mode: Mode) {
        self.rank(Children(parent, partition, mode));
    }

    #[inline]
    pub(crate) fn rank_apps(&mut self, leaf: QueueId) {
        self.rank(AppsOf(leaf));
    }

    /// After a fault the built-in policy keys all the siblings afresh, since keys of two policies do not compare.
    #[inline]
    fn rank<S: Siblings>(&mut self, siblings: S) {
        let (now, ordering) = (self.state.now, self.state.queues[siblings.owner().index()].ordering);
        let standing_in = now < siblings.ranking(&mut self.state).stand_in_until;
        for id in [ordering.chosen.filter(|_| !standing_in), ordering.built_in].into_iter().flatten() {
            if self.policies.is_retired(id) {
                continue;
            }
            match self.rank_by(siblings, Some(id)) {
                Ok(()) => return,
                Err(fault) => self.policies.record_fault(id, S::ROLE, fault, now),
            }
            let ranking = siblings.ranking(&mut self.state);
            ranking.stand_in_until = now + SHORTEST_KEY_LIFE;
            ranking.outdate_all();
        }
        let _without_a_policy = self.rank_by(siblings, None);
    }

    #[inline]
    fn rank_by<S: Siblings>(&mut self, siblings: S, id: Option<PolicyId>) -> Result<(), Fault> {
        let (state, policy) = (&mut self.state, id.map(|id| self.policies.get(id)));
        let now = state.now;
        let ranking = siblings.ranking(state);
        if ranking.keyed_by != id {
            (ranking.keyed_by, ranking.needs) = (id, policy.map_or(Needs::NOTHING, Policy::needs));
            ranking.outdate_all();
            state.queues[siblings.owner().index()].leaf.iter_mut().for_each(|leaf| leaf.members.forget_keys());
        } else if ranking.next_expiry.is_some_and(|expiry| expiry <= now) {
            ranking.outdate_expired(now);
        }
        // Preemption reads the order of apps that wait for nothing, too.
        while let Some((seat, id)) = siblings.ranking(state).next_unkeyed(S::ROLE == Role::AppOrder) {
            let (rank, expires) = match policy {
                Some(policy) => siblings.ask(policy, state, id)?,
                None => (Rank { id, ..Rank::default() }, None),
            };
            siblings.ranking(state).set_key(seat, rank, expires);
        }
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
    fn ask(self, policy: &dyn Policy, state: &mut State, id: u32) -> Result<Expiring<Rank>, Fault> {
        let (queue, partition) = (QueueId(id), self.1);
        let (books, (used_of_guarantee, used_of_partition)) =
            (state.books(queue, partition), state.fullness(queue, partition));
        let facts = QueueFacts {
            id: queue,
            partition,
            priority: state.config.queues[queue.index()].priority,
            has_access: books.has_access,
            capacity: books.share.absolute_capacity,
            used_of_guarantee,
            used_of_partition,
            fixed_memory: books.share.configured_minimum.memory(),
            fixed_vcores: books.share.configured_minimum.vcores(),
        };
        let (own, expires) = checked(policy.queue_key(&facts, state)?, state.now)?;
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
    fn ask(self, policy: &dyn Policy, state: &mut State, id: u32) -> Result<Expiring<Rank>, Fault> {
        let app = &state.apps[AppId(id)];
        let used = app.holdings.total(|holdings| holdings.used);
        let facts = AppFacts {
            id: AppId(id),
            user: app.user,
            priority: app.priority,
            submitted: app.submitted,
            attempt_began: app.attempt_began,
            has_started: app.has_started,
            needs_master: app.needs_master,
            used_memory: used.memory(),
            pending_memory: app.holdings.total(|holdings| holdings.pending).memory(),
            dominant_share: state.dominant_share(used),
            deadline: app.deadline,
        };
        let (own, expires) = checked(policy.app_key(&facts, state)?, state.now)?;
        if !state.leaf(self.0).ranking.needs.by_user {
            return Ok((Rank { user: None, own, id }, expires));
        }
        let (user, user_expires) = self.user_key(policy, state, app.member)?;
        Ok((Rank { user: Some(Box::new(user)), own, id }, expires.into_iter().chain(user_expires).min()))
    }
}

impl AppsOf {
    /// All of a user's apps share one answer.
    fn user_key(self, policy: &dyn Policy, state: &mut State, slot: usize) -> Result<Expiring<SortKey>, Fault> {
        let member = &state.leaf(self.0).members[slot];
        if let Some(key) = member.key.filter(|(_, expires)| expires.is_none_or(|expires| expires > state.now)) {
            return Ok(key);
        }
        let used = member.books.total(|books| books.used);
        let (used_memory, dominant_share) = (used.memory(), state.dominant_share(used));
        let facts = UserFacts { id: member.user, queue: self.0, weight: member.weight, used_memory, dominant_share };
        let key = checked(policy.user_key(&facts, state)?, state.now)?;
        state.leaf_mut(self.0).members[slot].key = Some(key);
        Ok(key)
    }
}
