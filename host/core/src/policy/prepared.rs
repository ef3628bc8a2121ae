//! Keys for a swap, asked for beforehand on a frozen copy, so that scheduling pauses only for the apps that changed since.

use heddle_sdk::{AppFacts, AppId, QueueId, Resources, UserFacts};
use rustc_hash::FxHashMap;

use super::lines::reordered_queues;
use super::ordering::{AppsOf, Expiring};
use super::{Planner, Revision, SetupError, Source};
use crate::state::{Ranking, SortKey, State};
use crate::{Frozen, Scheduler};

#[derive(Default)]
pub struct Prepared(pub(super) Vec<KeyedLeaf>);

pub(super) struct KeyedLeaf {
    leaf: QueueId,
    source: Source,
    ranking: Ranking,
    /// What the keys were made from: by seat, by member, and the size of the cluster.
    apps: Vec<AppFacts>,
    users: FxHashMap<usize, (UserFacts, Expiring<SortKey>)>,
    total: Resources,
}

impl Planner {
    /// Fails where the swap would. A policy that faults here is left to fault again once it is in force.
    pub fn prepare(&mut self, frozen: &Frozen, remove: &[u64], add: &[Revision]) -> Result<Prepared, SetupError> {
        let mut leaves = reordered_queues(frozen, &self.posts_after(frozen, remove, add)?);
        leaves.retain(|(queue, _)| frozen.state.queues[queue.index()].leaf.is_some());
        if leaves.is_empty() {
            return Ok(Prepared::default());
        }
        let state = &mut frozen.state.clone();
        let keyed = leaves.into_iter().map_while(|(leaf, [_, orderer])| {
            self.key_afresh(AppsOf(leaf), &orderer, state).ok()?;
            Some(KeyedLeaf::take(state, leaf, orderer.source))
        });
        Ok(Prepared(keyed.collect()))
    }
}

impl KeyedLeaf {
    fn take(state: &State, leaf: QueueId, source: Source) -> Self {
        let (mut ranking, mut apps) = (state.leaf(leaf).ranking.clone(), Vec::new());
        ranking.stand_in_until = 0;
        for (seat, id) in ranking.seated() {
            apps.resize(seat as usize, AppFacts::default());
            apps.push(state.facts_of_app(AppId(id)));
        }
        let members = state.leaf(leaf).members.iter();
        let users = members.filter_map(|(slot, member)| Some((slot, (state.facts_of_user(leaf, slot), member.key?))));
        Self { leaf, source, ranking, apps, users: users.collect(), total: state.scale.total }
    }
}

impl Scheduler {
    /// Leaves the leaf's old keys in `keyed`, to be dropped elsewhere.
    pub(super) fn adopt_keys(&mut self, keyed: &mut KeyedLeaf) {
        let (state, leaf, id) = (&mut self.state, keyed.leaf, self.policies.id_of(&keyed.source));
        if state.queues[leaf.index()].ordering.chosen != id || state.scale.total != keyed.total {
            return;
        }
        keyed.users.retain(|&slot, (facts, _)| state.facts_of_user(leaf, slot) == *facts);
        let members = &mut state.leaf_mut(leaf).members;
        members.forget_keys();
        keyed.users.iter().for_each(|(&slot, (_, key))| members[slot].key = Some(*key));

        let (mut ranking, needs) = (std::mem::take(&mut state.leaf_mut(leaf).ranking), keyed.ranking.needs);
        let still_right = |seat: u32, id: u32| {
            let has_user_key = || state.leaf(leaf).members[state.apps[AppId(id)].member].key.is_some();
            state.facts_of_app(AppId(id)) == keyed.apps[seat as usize] && (!needs.by_user || has_user_key())
        };
        keyed.ranking = ranking.adopt(std::mem::take(&mut keyed.ranking), still_right);
        ranking.keyed_by = id;
        state.leaf_mut(leaf).ranking = ranking;
    }
}
