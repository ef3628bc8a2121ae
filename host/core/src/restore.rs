//! Rebuilding a cluster from a host's records. No policy runs, and nothing that was once accepted is refused for a limit.
//!
//! Set the time and add the nodes; restore apps in order of id, then requests, then containers from the oldest; and finish.

use std::sync::Arc;

use heddle_sdk::{AppId, ContainerId, ContainerState, Millis, NodeId, QueueId, Resources, RunTimes, Subject, UserId};

use crate::admission::Standing;
use crate::state::{Container, Finished, Mark, Stage, State, named_totals};
use crate::{Admitted, AppSpec, Cause, Grant, InvalidRequest, Rejection, RequestSpec, Scheduler};

#[derive(Clone, Copy, Debug, Default)]
pub struct PastApp {
    pub submitted: Millis,
    pub active: bool,
    pub expires: Option<Millis>,
}

#[derive(Clone, Debug, Default)]
pub struct PastRequest {
    /// Since when it has been waiting without a break.
    pub since: Millis,
    /// For each task that was preempted and has not started again, how often. The last starts first.
    pub retries: Vec<u32>,
    pub finished: RunTimes,
}

#[derive(Clone, Debug, Default)]
pub struct PastContainer {
    pub app: AppId,
    /// `None` for the master.
    pub request: Option<u32>,
    pub node: NodeId,
    pub size: Resources,
    pub started: Millis,
    pub times_preempted: u32,
    /// It only takes room on its node. So does any container whose app has gone.
    pub stopping: bool,
    pub last_checkpoint: Option<Millis>,
    pub warning: Option<PastWarning>,
}

#[derive(Clone, Debug)]
pub struct PastWarning {
    pub given: Millis,
    pub wait: Millis,
    pub cause: Arc<Cause>,
}

impl Scheduler {
    /// The next app that is submitted gets at least this id.
    pub fn number_apps_from(&mut self, next: AppId) {
        self.state.apps.next_id = self.state.apps.next_id.max(next);
    }

    /// `spec.queue` is a leaf's full path, `spec.priority` is final, and `spec.deadline` counts from the submission.
    pub fn restore_app(&mut self, id: AppId, spec: &AppSpec, past: PastApp) -> Result<(), Rejection> {
        if self.state.apps.get(id).is_some() {
            return Err(Rejection::IdTaken);
        }
        let queue = self.restore_leaf(spec.queue)?;
        let master =
            spec.master.map(|size| self.state.master_ask(queue, size, spec.label, Standing::Restored)).transpose()?;
        let (PastApp { submitted, active, expires }, user) = (past, self.user_id(spec.user));
        let admitted = Admitted { queue, user, priority: spec.priority.unwrap_or(0), submitted, expires, active };
        self.advance_to(submitted);
        let state = &mut self.state;
        state.add_app(id, spec, admitted, master);
        state.park(id);
        if active {
            state.force_active(id);
        } else {
            self.restored.push(id);
        }
        if let Some(master) = state.apps[id].ask_index(None) {
            state.apps[id].needs_master = true;
            state.set_outstanding(id, master, 1);
            state.apps[id].asks[master].since = submitted;
        }
        state.changes += 1;
        Ok(())
    }

    /// As [`ask`](Self::ask), but never refused for its size, nor for its queue's access to its label.
    pub fn restore_request(&mut self, app: AppId, spec: &RequestSpec, past: PastRequest) -> Result<(), InvalidRequest> {
        let index = self.ask_as(app, spec, Standing::Restored)?;
        let (RunTimes { count, mean, longest }, now) = (past.finished, self.state.now);
        let ask = &mut self.state.apps[app].asks[index];
        (ask.since, ask.retries) = (past.since.min(now), past.retries);
        ask.finished = Finished { count, total: mean.saturating_mul(count.into()), longest };
        Ok(())
    }

    /// Its node must exist, but need not have room. What its request has outstanding stays, unless it is the master.
    pub fn restore_container(&mut self, past: PastContainer) -> ContainerId {
        self.advance_to(past.started);
        let state = &mut self.state;
        let id = state.containers.next_id();
        if past.stopping || state.apps.get(past.app).is_none() {
            state.restore_stopping(id, &past);
        } else {
            state.restore_running(id, &past);
            if let Some(PastWarning { given, wait, cause }) = past.warning {
                (state.containers[id].ever_warned, state.containers[id].maybe_marked) = (true, true);
                state.marks.insert(id, Mark { given, wait, cause });
            }
        }
        state.checkpoints.extend(past.last_checkpoint.map(|time| (id, time.clamp(past.started, state.now))));
        state.excuse_node(past.node);
        state.changes += 1;
        id
    }

    /// Gives recreated queues their amounts, and activates the restored apps that may be.
    pub fn finish_restoring(&mut self) {
        for id in std::mem::take(&mut self.restored) {
            if self.state.apps.get(id).is_some_and(|app| app.is_parked()) && self.state.may_run_in_parallel(id) {
                self.state.unpark(id);
            }
        }
        self.refresh_entitlements(QueueId::ROOT);
    }

    /// Keeps decayed usage with this half-life from now on.
    pub fn keep_usage(&mut self, half_life: Millis) {
        if self.state.history.keep(half_life) {
            self.state.recount_history();
        }
    }

    /// Sets what a subject's decayed usage is now.
    pub fn recall_usage(&mut self, subject: Subject, half_life: Millis, mean: f64) {
        self.keep_usage(half_life);
        self.state.history.recall((subject, None), half_life, self.state.now, mean);
    }

    /// The same for a user within one leaf, which is all that a tenant's policy sees of a user.
    pub fn recall_member_usage(&mut self, leaf: QueueId, user: UserId, half_life: Millis, mean: f64) {
        self.keep_usage(half_life);
        self.state.history.recall((Subject::User(user), Some(leaf)), half_life, self.state.now, mean);
    }

    fn restore_leaf(&mut self, path: &str) -> Result<QueueId, Rejection> {
        let State { config, partitions, .. } = &mut self.state;
        let leaf = match config.find_queue(path) {
            Some(queue) => config.leaf_at(queue),
            None => Arc::make_mut(config).recreate_leaf(path, &named_totals(partitions)),
        };
        self.adopt_new_queues();
        Ok(QueueId(leaf? as u32))
    }
}

impl State {
    fn force_active(&mut self, id: AppId) {
        if self.apps[id].is_parked() {
            self.unpark(id);
        }
        if self.apps[id].stage == Stage::Pending {
            self.activate(id);
        }
    }

    /// A container may outlive the record of its request.
    fn ask_behind(&mut self, past: &PastContainer) -> usize {
        let app = &mut self.apps[past.app];
        app.ask_index(past.request).unwrap_or_else(|| {
            let index = app.ensure_ask(past.request);
            let ask = &mut app.asks[index];
            (ask.size, ask.size_index) = (past.size, self.containers.intern(past.size));
            ask.partition = self.nodes[past.node.index()].partition;
            index
        })
    }

    fn restore_running(&mut self, container: ContainerId, past: &PastContainer) {
        let &PastContainer { app, request, node, size, .. } = past;
        self.force_active(app);
        let (ask, partition) = (self.ask_behind(past), self.nodes[node.index()].partition);
        let grant = Grant { container, app, request, ask: ask as u32, node, partition, size };
        let size_index = self.containers.intern(size);
        self.create_sized(&grant, size_index);
        self.start(&grant, past.started, past.times_preempted);
        if request.is_none() {
            self.withdraw_ask(app, ask);
        }
        self.outdate_app(app, |_| true);
        self.excuse_lineage(self.apps[app].queue, partition);
    }

    fn restore_stopping(&mut self, id: ContainerId, past: &PastContainer) {
        let &PastContainer { app, node, started, times_preempted, .. } = past;
        let queue = self.apps.get(app).map(|app| app.queue);
        let ask = queue.map_or(0, |_| self.ask_behind(past) as u32);
        let (size, state) = (self.containers.intern(past.size), ContainerState::Stopping);
        let queue = queue.unwrap_or(QueueId::ROOT);
        let stopping =
            Container { id, started, app, queue, node, ask, size, times_preempted, state, ..Container::default() };
        self.containers.insert(stopping);
        self.occupy(id, node, past.size);
    }
}
