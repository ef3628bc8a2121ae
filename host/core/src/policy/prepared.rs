//! Keys for a swap, asked for beforehand on a frozen copy, so that scheduling pauses only for the apps that changed since.

use heddle_sdk::{AppFacts, AppId, QueueId, Resources, UserFacts};
use rustc_hash::FxHashMap;

use super::lines::reordered_queues;
use super::ordering::{AppsOf, Expiring};
use super::{Planner, Revision, SetupError, Source};
use crate::state::{Apps, Ranking, SortKey, State};
use crate::{Frozen, Scheduler};

#[derive(Default)]
pub struct Prepared {
    leaves: Vec<KeyedLeaf>,
    /// As they were. One that is still shared with the scheduler has not changed, and need not be looked at.
    apps: Apps,
}

struct KeyedLeaf {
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
        Ok(Prepared { leaves: keyed.collect(), apps: frozen.state.apps.clone() })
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
    /// Leaves the old keys in `prepared`, to be dropped elsewhere.
    pub(super) fn adopt_keys(&mut self, prepared: &mut Prepared) {
        prepared.leaves.iter_mut().for_each(|keyed| self.adopt_leafs_keys(keyed, &prepared.apps));
    }

    fn adopt_leafs_keys(&mut self, keyed: &mut KeyedLeaf, then: &Apps) {
        let (state, leaf, id) = (&mut self.state, keyed.leaf, self.policies.id_of(&keyed.source));
        if state.queues[leaf.index()].ordering.chosen != id || state.scale.total != keyed.total {
            return;
        }
        let keyed_users = keyed.users.len();
        keyed.users.retain(|&slot, (facts, _)| state.facts_of_user(leaf, slot) == *facts);
        let has_every_user = keyed.users.len() == keyed_users;
        let members = &mut state.leaf_mut(leaf).members;
        members.forget_keys();
        keyed.users.iter().for_each(|(&slot, (_, key))| members[slot].key = Some(*key));

        let (mut ranking, needs) = (std::mem::take(&mut state.leaf_mut(leaf).ranking), keyed.ranking.needs);
        let still_right = |seat: u32, id: u32| {
            let (id, app) = (AppId(id), &state.apps[AppId(id)]);
            let is_untouched = then.get(id).is_some_and(|earlier| std::ptr::eq(app, earlier));
            let has_user_key =
                || (is_untouched && has_every_user) || state.leaf(leaf).members[app.member].key.is_some();
            (is_untouched || state.facts_of_app(id) == keyed.apps[seat as usize]) && (!needs.by_user || has_user_key())
        };
        keyed.ranking = ranking.adopt(std::mem::take(&mut keyed.ranking), still_right);
        ranking.keyed_by = id;
        state.leaf_mut(leaf).ranking = ranking;
    }
}
