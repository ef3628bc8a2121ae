//! An app's life: submitted, parked or pending, active, and ended or restarted.

mod activation;
mod amend;
mod membership;
mod requests;

use std::sync::Arc;

use heddle_config::Submission;
use heddle_sdk::{AppId, ContainerState, Millis, QueueId, Subject, UserId};

pub(crate) use requests::Standing;

use crate::state::{Account, App, Missed, Mode, Stage, named_totals};
use crate::{AppSpec, Decision, Rejection, Scheduler};

/// What admission has decided about an app.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Admitted {
    pub queue: QueueId,
    pub user: UserId,
    pub priority: i32,
    pub submitted: Millis,
    pub expires: Option<Millis>,
    /// It has passed the limits on parallel apps and on masters.
    pub active: bool,
}

impl Scheduler {
    pub fn submit(&mut self, spec: &AppSpec) -> Result<AppId, Rejection> {
        if spec.lifetime == Some(0) {
            return Err(Rejection::NoLifetime);
        }
        let placement = self.place_in_queue(spec)?;
        let queue = QueueId(placement.queue as u32);
        let master =
            spec.master.map(|size| self.state.master_ask(queue, size, spec.label, Standing::New)).transpose()?;
        let user = self.user_id(spec.user);
        if self.state.apps.count() >= self.state.config.maximum_applications {
            return Err(Rejection::ClusterFull(self.state.config.maximum_applications));
        }
        self.check_app_limits(queue, user)?;

        let (id, now) = (self.state.apps.next_id, self.state.now);
        let expires = placement.lifetime_ms.map(|lifetime| now.saturating_add(lifetime));
        let admitted = Admitted { queue, user, priority: placement.priority, submitted: now, expires, active: false };
        self.state.add_app(id, spec, admitted, master);
        self.begin_attempt(id);
        Ok(id)
    }

    /// `None` once the app has ended.
    pub fn app_facts(&self, id: AppId) -> Option<Admitted> {
        let app @ &App { queue, user, priority, submitted, expires, .. } = self.state.apps.get(id)?;
        Some(Admitted { queue, user, priority, submitted, expires, active: app.is_active() })
    }

    /// Ends the app that was just submitted, and gives its id to the next. Its decisions are taken back too.
    pub fn withdraw_last_app(&mut self, id: AppId) {
        let is_unused = self.state.apps.get(id).is_some_and(|app| !app.has_started);
        self.end_app(id);
        if is_unused && self.state.apps.next_id.0 == id.0 + 1 {
            self.state.apps.next_id = id;
            self.state.decisions.retain(|made| !matches!(made, Decision::Activate(app) if *app == id));
        }
    }

    /// Ends an app, whether it finished, failed or was cancelled. Its remaining containers are stopped.
    pub fn end_app(&mut self, id: AppId) {
        if self.state.apps.get(id).is_none() {
            return;
        }
        self.end_attempt(id);
        let (state, app) = (&mut self.state, id);
        state.discharge(app);
        state.lifetimes.remove(&(state.apps[app].expires.unwrap_or(0), app));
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
        if let Some(placement) = self.state.config.place_in_existing(&submission)? {
            return Ok(placement);
        }
        let placement = Arc::make_mut(&mut self.state.config).place(&submission, &named_totals(&self.state.partitions));
        if let Some(created) = self.state.config.queues.get(self.state.queues.len()) {
            let parent = QueueId(created.parent.unwrap_or(0) as u32);
            self.adopt_new_queues();
            self.refresh_entitlements(parent);
        }
        Ok(placement?)
    }

    /// Users are numbered as they are first met.
    pub fn user_id(&mut self, name: &str) -> UserId {
        let (accounts, config) = (&mut self.state.accounts, &self.state.config);
        let open = || Account { max_parallel_apps: config.max_parallel_apps_of(name), ..Account::default() };
        UserId(accounts.get_index_of(name).unwrap_or_else(|| accounts.insert_full(name.into(), open()).0) as u32)
    }

    fn check_app_limits(&self, queue: QueueId, user: UserId) -> Result<(), Rejection> {
        let (state, leaf) = (&self.state, self.state.leaf(queue));
        let path = || state.config.queues[queue.index()].path.clone();
        let users_apps = leaf.members.find(user).map_or(0, |member| member.pending_apps + member.active_apps);
        if state.queues[queue.index()].apps + leaf.counted_twice >= leaf.max_apps {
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
        self.approach_gates(id);
        if let Some(master) = master {
            self.state.set_outstanding(id, master, 1);
        }
        self.state.changes += 1;
    }

    fn approach_gates(&mut self, id: AppId) {
        if self.state.may_run_in_parallel(id) {
            self.state.make_pending(id);
            self.activate_apps(self.state.apps[id].queue);
        } else {
            self.state.park(id);
        }
    }

    fn end_attempt(&mut self, id: AppId) {
        let state = &mut self.state;
        for container in state.apps[id].containers.oldest_first() {
            // A growth's reservation goes with its container.
            let Some(held) = state.containers.get(container) else { continue };
            let reserved = held.state == ContainerState::Reserved;
            state.apply(if reserved { Decision::Unreserve(container) } else { Decision::Stop(container) });
        }
        let App { queue, user, .. } = state.apps[id];
        let stage = state.leave_line(id);
        self.let_others_in(queue, user, stage);
        self.state.set_asking(id, false);
    }

    /// An app of `user` has left `queue`, where it was at `stage`.
    fn let_others_in(&mut self, queue: QueueId, user: UserId, stage: Stage) {
        self.activate_apps(queue);
        if stage != Stage::Parked {
            self.unpark_apps(queue, user);
        }
    }
}
