//! Admitting apps, changing them and ending them.

use heddle_core::{AppSpec, RequestSpec};
use heddle_sdk::{AppId, NodeId};

use super::{Engine, Ids};
use crate::ledger::*;
use crate::{Decision, Refusal};

/// A framework needs a request for each size, priority and place that it wants.
const MAX_REQUESTS: usize = 10_000;

impl Submission {
    /// Whoever runs an app's tasks, the host or a framework, needs no container to do it from.
    pub(crate) fn spec(&self) -> AppSpec<'_> {
        AppSpec {
            name: &self.name,
            queue: &self.queue,
            user: &self.user,
            groups: &self.groups,
            account: self.run_as.account(),
            priority: self.priority,
            label: self.label.as_deref(),
            master: None,
            tags: &self.tags,
            deadline: self.deadline,
            lifetime: None,
        }
    }
}

impl Wish {
    pub(crate) fn spec<'a>(&'a self, id: u32, preferred_nodes: &'a [NodeId]) -> RequestSpec<'a> {
        let Self { size: Size(size), count, priority, time_limit, .. } = *self;
        let label = self.label.as_deref();
        RequestSpec { id, priority, size, count, label, preferred_nodes, time_limit, checkpoint_interval: None }
    }

    /// Those that have been removed are left out.
    pub(crate) fn preferred(&self, ids: &Ids) -> Vec<NodeId> {
        self.preferred_nodes.iter().filter_map(|name| ids.node(name)).collect()
    }
}

impl Engine {
    pub fn live_app(&self, id: AppId) -> Result<&App, Refusal> {
        let app = self.ledger.app(id).ok_or_else(|| Refusal::no_such("app", AppName(id)))?;
        app.end.as_ref().map_or(Ok(app), |_| Err(Refusal::Conflict(format!("{} has ended", AppName(id)))))
    }

    pub(super) fn submit(&mut self, submission: &Submission, accept: impl FnOnce(&mut Self)) -> Result<(), Refusal> {
        let id = self.scheduler.submit(&submission.spec())?;
        let wish = self.check_admitted(id, submission).inspect_err(|_| {
            self.scheduler.withdraw_last_app(id);
            let mut decided = Vec::new();
            self.scheduler.take_decisions(&mut decided);
            let others = |decision: &_| !matches!(decision, heddle_core::Decision::Activate(app) if *app == id);
            decided.into_iter().filter(others).for_each(|decision| self.follow(decision));
        })?;
        accept(self);
        self.note_placement(id);
        wish.into_iter().for_each(|wish| self.request(id, TASKS_REQUEST, wish));
        Ok(())
    }

    /// What can be checked only once the app has a queue.
    fn check_admitted(&self, id: AppId, submission: &Submission) -> Result<Option<Wish>, Refusal> {
        if let Some(top) = submission.confined_to.as_ref().filter(|top| !is_within(self.queue_path(id), top)) {
            return Err(Refusal::Denied(format!("the app is refused: the mapping rules place it outside {top}")));
        }
        submission.tasks.as_ref().map(|tasks| self.rounded(id, TASKS_REQUEST, &tasks.wish)).transpose()
    }

    fn queue_path(&self, id: AppId) -> &str {
        self.scheduler.queue_of(id).map_or("", |queue| &self.scheduler.config().queues[queue.index()].path)
    }

    pub(crate) fn note_placement(&mut self, app: AppId) {
        let Some(facts) = self.scheduler.app_facts(app) else { return };
        let queue = self.queue_path(app).into();
        self.decide(Decision::Placed { app, queue, priority: facts.priority, expires: facts.expires });
    }

    pub(super) fn ask(&mut self, app: AppId, request: u32, wish: &Wish) -> Result<(), Refusal> {
        let requests = &self.live_app(app)?.requests;
        if requests.len() >= MAX_REQUESTS && !requests.contains_key(&request) {
            return Err(Refusal::Exhausted(format!("an app has at most {MAX_REQUESTS} request ids: use one again")));
        }
        wish.preferred_nodes.iter().try_for_each(|name| self.node(name).map(drop))?;
        let wish = self.rounded(app, request, wish)?;
        self.request(app, request, wish);
        Ok(())
    }

    /// As the scheduler would take it.
    pub(super) fn rounded(&self, app: AppId, request: u32, wish: &Wish) -> Result<Wish, Refusal> {
        let (partition, size) = self.scheduler.check_request(app, &wish.spec(request, &[]))?;
        let label = self.scheduler.cluster().overview().partitions.swap_remove(partition.index()).name;
        Ok(Wish { size: Size(size), label: Some(label), ..wish.clone() })
    }

    pub(super) fn request(&mut self, app: AppId, request: u32, wish: Wish) {
        self.decide(Decision::Requested { app, request, wish });
        self.renew_request(app, request);
    }

    /// Tells the scheduler what the ledger says is outstanding. That was checked once, and stays asked for even if, say,
    /// the only node that is large enough has since been lost.
    pub(crate) fn renew_request(&mut self, app: AppId, id: u32) {
        let Some(request) = self.ledger.app(app).and_then(|app| app.requests.get(&id)) else { return };
        if let Err(fault) = super::rebuild::restore_request(&mut self.scheduler, &self.ids, app, id, request) {
            self.end_app(app, Outcome::ended(1, format!("it {fault}")));
        }
    }

    pub(crate) fn end_app(&mut self, app: AppId, outcome: Outcome) {
        self.decide(Decision::AppEnded { app, outcome });
        self.scheduler.end_app(app);
    }

    pub(super) fn move_app(&mut self, id: AppId, queue: &str, accept: impl FnOnce(&mut Self)) -> Result<(), Refusal> {
        let groups = self.live_app(id)?.submission.groups.clone();
        self.scheduler.move_app(id, queue, &groups)?;
        accept(self);
        self.note_placement(id);
        Ok(())
    }

    pub(super) fn prioritize(&mut self, id: AppId, to: i32, accept: impl FnOnce(&mut Self)) -> Result<(), Refusal> {
        let groups = self.live_app(id)?.submission.groups.clone();
        self.scheduler.set_priority(id, to, &groups)?;
        accept(self);
        self.note_placement(id);
        Ok(())
    }
}
