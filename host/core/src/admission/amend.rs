//! Changing an admitted app's queue or priority.

use std::cmp::Reverse;

use heddle_sdk::{AppId, QueueId, Resources};

use crate::state::{App, Stage, State};
use crate::{Rejection, Scheduler};

impl Scheduler {
    /// Moves an app with its containers, even past the leaf's maximum. An active app stays active; its reservations are
    /// dropped. `groups` are its user's.
    pub fn move_app(&mut self, id: AppId, queue: &str, groups: &[String]) -> Result<(), Rejection> {
        let &App { queue: source, user, .. } = self.state.apps.get(id).ok_or(Rejection::AppEnded)?;
        let target = QueueId(self.state.config.move_target(queue, self.state.name_of(user), groups)? as u32);
        if target == source {
            return Ok(());
        }
        self.state.check_labels(id, target)?;
        self.check_app_limits(target, user)?;

        let state = &mut self.state;
        let app = &state.apps[id];
        let waiting: Vec<_> =
            app.open_asks.iter().map(|&ask| (ask, app.asks[ask].count, app.asks[ask].since)).collect();
        let was_active = app.is_active();
        (0..app.asks.len()).rev().for_each(|ask| state.withdraw_ask(id, ask));
        state.charge_containers(id, |size| Resources::ZERO - size);
        let stage = state.leave_line(id);
        state.set_asking(id, false);
        state.discharge(id);

        state.apps[id].queue = target;
        state.enrol(id);
        if was_active {
            state.make_pending(id);
            state.activate(id);
        } else {
            self.approach_gates(id);
        }
        let state = &mut self.state;
        state.charge_containers(id, |size| size);
        state.partition_ids().for_each(|partition| state.excuse_lineage(target, partition));
        for (ask, count, since) in waiting {
            state.set_outstanding(id, ask, count);
            state.apps[id].asks[ask].since = since;
        }
        self.let_others_in(source, user, stage);
        Ok(())
    }

    /// Returns the priority after the cluster's ceiling. `groups` are the app's user's.
    pub fn set_priority(&mut self, id: AppId, priority: i32, groups: &[String]) -> Result<i32, Rejection> {
        let state = &mut self.state;
        let &App { queue, user, stage, .. } = state.apps.get(id).ok_or(Rejection::AppEnded)?;
        let priority = state.config.grant_priority(queue.index(), priority, state.name_of(user), groups)?;
        state.reprioritize(id, priority);
        if stage == Stage::Pending {
            self.activate_apps(queue);
        }
        Ok(priority)
    }
}

impl State {
    pub(crate) fn reprioritize(&mut self, id: AppId, priority: i32) {
        let App { queue, stage, priority: before, .. } = self.apps[id];
        self.apps[id].priority = priority;
        self.outdate_app(id, |_| true);
        self.changes += 1;
        if stage == Stage::Pending {
            self.leaf_mut(queue).pending.remove(&(Reverse(before), id));
            self.leaf_mut(queue).pending.insert((Reverse(priority), id));
        }
    }

    fn check_labels(&self, id: AppId, target: QueueId) -> Result<(), Rejection> {
        let queue = &self.config.queues[target.index()];
        let mut labels = self.apps[id].asks.iter().map(|ask| &self.partitions[ask.partition.index()].name);
        match labels.find(|label| !queue.can_access(label)) {
            Some(label) => Err(Rejection::LabelOutOfReach { label: label.clone(), queue: queue.path.clone() }),
            None => Ok(()),
        }
    }

    /// Charges `amount` of each container's size to the app's present queue.
    fn charge_containers(&mut self, id: AppId, amount: impl Fn(Resources) -> Resources) {
        for container in self.apps[id].containers.oldest_first() {
            self.containers[container].queue = self.apps[id].queue;
            let held = self.containers[container];
            let amount = amount(self.containers.size(&held));
            self.charge(id, self.nodes[held.node.index()].partition, amount);
            if held.condemned {
                self.charge_killable(container, amount);
            }
        }
    }
}
