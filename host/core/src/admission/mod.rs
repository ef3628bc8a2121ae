//! An app's life: submitted, parked or pending, active, and ended or restarted.

mod activation;
mod requests;

use std::cmp::Reverse;
use std::sync::Arc;

use heddle_config::Submission;
use heddle_sdk::{AppId, ContainerState, PartitionId, QueueId, Resources, Subject, UserId};

use crate::state::{Account, App, Missed, Mode, Stage, named_totals};
use crate::{AppSpec, Decision, Rejection, Scheduler};

impl Scheduler {
    pub fn submit(&mut self, spec: &AppSpec) -> Result<AppId, Rejection> {
        if spec.lifetime == Some(0) {
            return Err(Rejection::NoLifetime);
        }
        let placement = self.place_in_queue(spec)?;
        let queue = QueueId(placement.queue as u32);
        let master = spec.master.map(|size| self.state.master_ask(queue, size, spec.label)).transpose()?;
        let user = self.user_id(spec.user);
        self.check_app_limits(queue, user)?;

        let state = &mut self.state;
        let weight = state.config.queues[queue.index()].user_weight(spec.user);
        let member = state.leaf_mut(queue).members.enrol(user, weight);
        let expires = placement.lifetime_ms.map(|lifetime| state.now.saturating_add(lifetime));
        let id = state.apps.insert(App {
            queue,
            user,
            member,
            stage: Stage::Withdrawn,
            seat: None,
            priority: placement.priority,
            submitted: state.now,
            attempt_began: state.now,
            deadline: spec.deadline.map(|deadline| state.now.saturating_add(deadline)),
            expires,
            label: spec.label.map(String::from),
            tags: spec.tags.into(),
            master: master
                .as_ref()
                .map_or((PartitionId::DEFAULT, state.config.minimum_allocation), |ask| (ask.partition, ask.size)),
            needs_master: false,
            has_started: false,
            counts_as_asking: false,
            holdings: Default::default(),
            ask_indexes: master.iter().map(|_| (None, 0)).collect(),
            asks: master.into_iter().collect(),
            open_asks: Vec::new(),
            containers: Default::default(),
        });
        let now = state.now;
        state.lifetimes.extend(expires.map(|expires| (expires, id)));
        state.up_the_tree(queue, |queue| (queue.apps, queue.last_submission) = (queue.apps + 1, now));
        self.begin_attempt(id);
        Ok(id)
    }

    /// Ends an app, whether it finished, failed or was cancelled. Its remaining containers are stopped.
    pub fn end_app(&mut self, id: AppId) {
        if self.state.apps.get(id).is_none() {
            return;
        }
        self.end_attempt(id);
        let (state, app) = (&mut self.state, id);
        let App { queue, member, expires, .. } = state.apps[app];
        state.leaf_mut(queue).members.discharge(member);
        state.up_the_tree(queue, |queue| queue.apps -= 1);
        state.lifetimes.remove(&(expires.unwrap_or(0), app));
        state.history.forget(Subject::App(app));
        state.apps.remove(app);
    }

    /// An app's master has been heard from. In Hadoop this is one of the moments at which user limits are worked out,
    /// which the limit on masters later depends on.
    pub fn heard_from(&mut self, id: AppId) {
        if let Some(app) = self.state.apps.get(id).filter(|app| app.has_started) {
            self.state.remember_user_limit(app.queue, app.master.0, Mode::Own);
        }
    }

    /// Apps whose masters were killed lose their other containers and start again.
    pub(crate) fn restart(&mut self, mut apps: Vec<AppId>) {
        apps.sort_unstable();
        for &app in &apps {
            self.end_attempt(app);
        }
        for app in apps {
            self.state.apply(Decision::Restart(app));
            self.begin_attempt(app);
        }
    }

    fn place_in_queue(&mut self, spec: &AppSpec) -> Result<heddle_config::Placement, Rejection> {
        let AppSpec { name, queue, user, groups, priority, tags, lifetime, .. } = *spec;
        let submission = Submission { name, queue, user, groups, priority, tags, lifetime_ms: lifetime };
        let placement = Arc::make_mut(&mut self.state.config).place(&submission, &named_totals(&self.state.partitions));
        if let Some(created) = self.state.config.queues.get(self.state.queues.len()) {
            let parent = QueueId(created.parent.unwrap_or(0) as u32);
            self.adopt_new_queues();
            self.refresh_entitlements(parent);
        }
        Ok(placement?)
    }

    fn user_id(&mut self, name: &str) -> UserId {
        let (accounts, config) = (&mut self.state.accounts, &self.state.config);
        let open = || Account { max_parallel_apps: config.max_parallel_apps_of(name), ..Account::default() };
        UserId(accounts.get_index_of(name).unwrap_or_else(|| accounts.insert_full(name.into(), open()).0) as u32)
    }

    fn check_app_limits(&self, queue: QueueId, user: UserId) -> Result<(), Rejection> {
        let (state, leaf) = (&self.state, self.state.leaf(queue));
        let path = || state.config.queues[queue.index()].path.clone();
        let users_apps = leaf.members.find(user).map_or(0, |member| member.pending_apps + member.active_apps);
        if state.apps.count() >= state.config.maximum_applications {
            Err(Rejection::ClusterFull(state.config.maximum_applications))
        } else if state.queues[queue.index()].apps + leaf.counted_twice >= leaf.max_apps {
            Err(Rejection::QueueFull { queue: path(), limit: leaf.max_apps })
        } else if users_apps >= leaf.max_apps_per_user {
            Err(Rejection::UserFull { queue: path(), limit: leaf.max_apps_per_user })
        } else {
            Ok(())
        }
    }

    fn begin_attempt(&mut self, id: AppId) {
        let state = &mut self.state;
        let app = &mut state.apps[id];
        let master = app.ask_index(None);
        (app.attempt_began, app.has_started, app.needs_master) = (state.now, false, master.is_some());
        app.asks.iter_mut().for_each(|ask| ask.missed = Missed::default());
        let (queue, user, entry) = (app.queue, app.user, (state.now, id));
        if state.may_run_in_parallel(id) {
            state.make_pending(id);
            self.activate_apps(queue);
        } else {
            state.apps[id].stage = Stage::Parked;
            state.accounts[user.index()].parked.insert(entry);
            state.leaf_mut(queue).parked.insert(entry);
        }
        if let Some(master) = master {
            self.state.set_outstanding(id, master, 1);
        }
        self.state.changes += 1;
    }

    fn end_attempt(&mut self, id: AppId) {
        let state = &mut self.state;
        for container in state.apps[id].containers.oldest_first() {
            let reserved = state.containers[container].state == ContainerState::Reserved;
            state.apply(if reserved { Decision::Unreserve(container) } else { Decision::Stop(container) });
        }
        let stage = std::mem::replace(&mut state.apps[id].stage, Stage::Withdrawn);
        while let Some(&ask) = state.apps[id].open_asks.last() {
            state.set_outstanding(id, ask, 0);
        }

        let App { queue, user, member, priority, attempt_began, master: (partition, master), .. } = state.apps[id];
        let (seat, leaf) = (state.apps[id].seat.take(), state.leaf_mut(queue));
        if let Some(seat) = seat {
            leaf.ranking.leave(seat);
            leaf.members[member].seats.remove(&seat);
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
                state.accounts[user.index()].parked.remove(&(attempt_began, id));
            }
        }
        state.changes += 1;
        self.activate_apps(queue);
        if stage != Stage::Parked {
            self.state.accounts[user.index()].parallel_apps -= 1;
            self.state.up_the_tree(queue, |queue| queue.parallel_apps -= 1);
            self.unpark_apps(queue, user);
        }
        self.state.set_asking(id, false);
    }
}
