//! The two gates before an app is scheduled: the limits on parallel apps, then the limits on masters.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};

use heddle_sdk::{AppId, Millis, PartitionId, QueueId, Resources, UserId};

use crate::state::{App, State};
use crate::{Decision, Scheduler};

impl Scheduler {
    /// Activates each pending app whose master fits. One that does not fit does not hold up those behind it.
    pub(crate) fn activate_apps(&mut self, leaf: QueueId) {
        let state = &mut self.state;
        if state.leaf(leaf).pending.is_empty() || state.largest_node.is_zero() || state.leader.is_some() {
            return;
        }
        let limits: Vec<_> = state.partition_ids().map(|partition| state.master_limit(leaf, partition)).collect();
        // As in Hadoop, the first user's limit serves for the whole pass, whatever the later users' weights.
        let mut user_limits = vec![None; limits.len()];
        let mut after = Unbounded;
        while let Some(&entry @ (_, id)) = state.leaf(leaf).pending.range((after, Unbounded)).next() {
            after = Excluded(entry);
            let App { member, master: (partition, master), .. } = state.apps[id];
            let (members, limit) = (&state.leaf(leaf).members, limits[partition.index()]);
            let masters = members.pools[partition.index()].masters;
            let fits = |held, limit| masters.is_zero() || state.calculator().fits(held + master, limit);
            if fits(masters, limit) {
                let user_limit = *user_limits[partition.index()]
                    .get_or_insert_with(|| state.user_master_limit(leaf, member, partition));
                if fits(members[member].books.get(partition).masters, user_limit) {
                    state.apply(Decision::Activate(id));
                }
            } else if limits.len() == 1 && !state.calculator().fits(masters + state.config.minimum_allocation, limit) {
                break;
            }
        }
    }

    /// An app of `user` has left `leaf`: the apps that it held back may go on, oldest first.
    pub(super) fn unpark_apps(&mut self, leaf: QueueId, user: UserId) {
        let state = &self.state;
        if state.leader.is_some() {
            return;
        }
        let just_freed = |queue: &QueueId| state.parallel_room(*queue) == 1;
        let mut leaves = state.lineage(leaf).filter(just_freed).last().map_or(Vec::new(), |top| state.subtree(top));
        leaves.retain(|&queue| state.queues[queue.index()].leaf.is_some() && state.has_parallel_room(queue));
        let account = &state.accounts[user.index()];
        let user_freed = account.parallel_apps + 1 == account.max_parallel_apps;

        for _ in 0..leaves.len() + usize::from(user_freed) {
            let state = &self.state;
            let first_able = |parked: &BTreeSet<(Millis, AppId)>| {
                parked.iter().copied().find(|(_, app)| state.may_run_in_parallel(*app))
            };
            let open = leaves.iter().filter(|&&leaf| state.has_parallel_room(leaf));
            let lists = open
                .map(|&leaf| &state.leaf(leaf).parked)
                .chain(user_freed.then(|| &state.accounts[user.index()].parked));
            let Some((_, app)) = lists.filter_map(first_able).min() else { break };
            self.state.apply(Decision::Unpark(app));
            self.activate_apps(self.state.apps[app].queue);
        }
    }
}

impl State {
    pub fn may_run_in_parallel(&self, id: AppId) -> bool {
        let (app, account) = (&self.apps[id], &self.accounts[self.apps[id].user.index()]);
        account.parallel_apps < account.max_parallel_apps && self.has_parallel_room(app.queue)
    }

    fn has_parallel_room(&self, leaf: QueueId) -> bool {
        self.lineage(leaf).all(|queue| self.parallel_room(queue) > 0)
    }

    pub fn parallel_room(&self, queue: QueueId) -> u32 {
        self.config.queues[queue.index()].max_parallel_apps.saturating_sub(self.queues[queue.index()].parallel_apps)
    }

    /// A fraction of what the leaf could reach, or of its guarantee if that is more.
    pub fn master_limit(&self, leaf: QueueId, partition: PartitionId) -> Resources {
        let share = &self.books(leaf, partition).share;
        let reach = if partition == PartitionId::DEFAULT { self.leaf(leaf).reach } else { Resources::ZERO };
        let base = if self.calculator().fits(share.guarantee, reach) { reach } else { share.guarantee };
        self.calculator().scale_up(base, share.master_share.into(), self.config.minimum_allocation)
    }

    pub fn user_master_limit(&self, leaf: QueueId, member: usize, partition: PartitionId) -> Resources {
        let (config, share, members) =
            (&self.config.queues[leaf.index()], &self.books(leaf, partition).share, &self.leaf(leaf).members);
        let part = (config.minimum_user_limit_percent / 100.0).max(1.0 / members.contenders() as f32);
        let fraction = match config.user_limit_factor {
            Some(factor) => share.master_share * (part * members[member].weight).min(1.0) * factor,
            None => share.master_share,
        };
        let limit = self.calculator().scale_up(share.guarantee, fraction.into(), self.config.minimum_allocation);
        self.scale.smaller(limit, self.master_limit(leaf, partition))
    }
}
