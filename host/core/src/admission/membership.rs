//! An app's entries in its leaf, its user's account and the queues above.

use std::cmp::Reverse;

use heddle_sdk::{AppId, PartitionId, Resources};

use super::Admitted;
use crate::AppSpec;
use crate::state::{App, Ask, Stage, State};

impl State {
    /// The app has yet to begin an attempt.
    pub(crate) fn add_app(&mut self, id: AppId, spec: &AppSpec, admitted: Admitted, master: Option<Ask>) {
        let Admitted { queue, user, priority, submitted, expires, .. } = admitted;
        let outside = (PartitionId::DEFAULT, self.config.minimum_allocation);
        let app = App {
            queue,
            user,
            account: spec.account.into(),
            member: 0,
            stage: Stage::Withdrawn,
            seat: None,
            priority,
            submitted,
            attempt_began: submitted,
            deadline: spec.deadline.map(|deadline| submitted.saturating_add(deadline)),
            expires,
            label: spec.label.map(String::from),
            tags: spec.tags.into(),
            master: master.as_ref().map_or(outside, |ask| (ask.partition, ask.size)),
            needs_master: false,
            has_started: false,
            counts_as_asking: false,
            holdings: Default::default(),
            ask_indexes: master.iter().map(|_| (None, 0)).collect(),
            asks: master.into_iter().collect(),
            open_asks: Vec::new(),
            spare_asks: Vec::new(),
            containers: Default::default(),
        };
        self.apps.insert(id, app);
        self.lifetimes.extend(expires.map(|expires| (expires, id)));
        self.enrol(id);
    }

    /// Counts the app in its leaf.
    pub(super) fn enrol(&mut self, id: AppId) {
        let (queue, user, now) = (self.apps[id].queue, self.apps[id].user, self.now);
        let weight = self.config.queues[queue.index()].user_weight(self.name_of(user));
        self.apps[id].member = self.leaf_mut(queue).members.enrol(user, weight);
        self.up_the_tree(queue, |queue| (queue.apps, queue.last_submission) = (queue.apps + 1, now));
    }

    pub(super) fn discharge(&mut self, id: AppId) {
        let App { queue, member, .. } = self.apps[id];
        self.leaf_mut(queue).members.discharge(member);
        self.up_the_tree(queue, |queue| queue.apps -= 1);
    }

    pub fn park(&mut self, id: AppId) {
        let App { queue, user, attempt_began, .. } = self.apps[id];
        self.apps[id].stage = Stage::Parked;
        self.accounts[user.index()].parked.insert((attempt_began, id));
        self.leaf_mut(queue).parked.insert((attempt_began, id));
    }

    /// Withdraws the app's requests and its place at any stage, and returns that stage.
    pub fn leave_line(&mut self, id: AppId) -> Stage {
        let stage = std::mem::replace(&mut self.apps[id].stage, Stage::Withdrawn);
        while let Some(&ask) = self.apps[id].open_asks.last() {
            self.set_outstanding(id, ask, 0);
        }

        let App { queue, user, member, priority, attempt_began, master: (partition, master), .. } = self.apps[id];
        let (seat, leaf) = (self.apps[id].seat.take(), self.leaf_mut(queue));
        if let Some(seat) = seat {
            leaf.ranking.leave(seat);
            leaf.members[member].seats.swap_remove(&seat);
        }
        match stage {
            Stage::Active => {
                leaf.members.charge_master(member, partition, Resources::ZERO - master);
                leaf.members.change_apps(member, |member| member.active_apps -= 1);
            }
            Stage::Pending => {
                leaf.pending.remove(&(Reverse(priority), id));
                leaf.members.change_apps(member, |member| member.pending_apps -= 1);
            }
            Stage::Parked | Stage::Withdrawn => {
                leaf.parked.remove(&(attempt_began, id));
                leaf.members.change_apps(member, |_| {});
                self.accounts[user.index()].parked.remove(&(attempt_began, id));
            }
        }
        if stage != Stage::Parked {
            self.accounts[user.index()].parallel_apps -= 1;
            self.up_the_tree(queue, |queue| queue.parallel_apps -= 1);
        }
        self.changes += 1;
        stage
    }
}
