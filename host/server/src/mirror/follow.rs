//! Brings the scheduler into line with what the ledger holds of the ResourceManager.
//!
//! What the scheduler cannot take, such as an app in a queue whose settings are still to come, is left out of it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use heddle_core::{AppSpec, Cause, Identity, LeadersShare, NodeSpec, PastApp, PastContainer, Progress, Scheduler};
use heddle_sdk::{AppId, ContainerId, ContainerState, NodeId, Resources};

use super::MASTER_REQUEST;
use super::observation::{self as seen, Stage, State};
use crate::engine::{Built, Ids, restore_request};
use crate::ledger::{App, Container, ContainerKey, Ledger, NodeName};

pub(crate) fn restore(built: &mut Built, ledger: &Ledger) {
    let mut follower = Follower { ledger, scheduler: &mut built.scheduler, ids: &mut built.ids };
    follower.follow_nodes();
    let apps: Vec<_> = ledger.mirror.attempts.keys().map(|app| AppId(*app)).collect();
    for &app in &apps {
        follower.follow_app(app);
    }
    let running = ledger.nodes.values().flat_map(|node| &node.containers);
    let running = running.filter(|key| !ledger.mirror.missing.contains_key(key));
    let containers: BTreeSet<_> = running.chain(ledger.mirror.reservations.keys()).collect();
    containers.into_iter().for_each(|key| follower.follow_container(*key, false));
    apps.into_iter().for_each(|app| follower.follow_requests(app));
    follower.follow_shares();
    built.scheduler.take_decisions(&mut Vec::new());
}

pub(super) struct Follower<'a> {
    pub ledger: &'a Ledger,
    pub scheduler: &'a mut Scheduler,
    pub ids: &'a mut Ids,
}

fn request_id(number: u32) -> Option<u32> {
    (number != MASTER_REQUEST).then_some(number)
}

impl Follower<'_> {
    /// `None` if the scheduler has to be built afresh.
    pub fn follow(&mut self, update: &seen::Update) -> Option<()> {
        let (mirror, queues) = (&self.ledger.mirror, self.scheduler.config().queues.len());
        if update.nodes.is_some() {
            self.follow_nodes();
        }
        let described: BTreeSet<_> =
            update.apps.iter().filter_map(|app| mirror.app_named(&app.id)).map(AppId).collect();
        let has_state = |it: &seen::Container| Some((mirror.container_named(&it.id)?, it.state));
        let containers: BTreeMap<_, _> = update.containers.iter().filter_map(has_state).collect();
        let touched: BTreeSet<_> = containers.keys().map(|key| key.app).chain(described.iter().copied()).collect();
        for &id in &touched {
            let was_left_out = self.scheduler.queue_of(id).is_none();
            self.follow_app(id)?;
            let is_older = |(number, _)| !containers.contains_key(&ContainerKey { app: id, number });
            if was_left_out
                && self.scheduler.queue_of(id).is_some()
                && self.ledger.app(id)?.live_containers().any(is_older)
            {
                return None;
            }
        }
        // Old reservations make way for new ones.
        let (known, new): (Vec<_>, Vec<_>) =
            containers.into_iter().partition(|(key, _)| self.ids.container(*key).is_some());
        for (key, state) in known.into_iter().chain(new) {
            self.follow_container(key, state == State::Stopping);
        }
        for id in touched {
            match mirror.attempts.contains_key(&id.0) {
                true => self.follow_requests(id),
                false => self.scheduler.end_app(id),
            }
        }
        if update.shares.is_some() || queues != self.scheduler.config().queues.len() {
            self.follow_shares();
        }
        Some(())
    }

    fn follow_nodes(&mut self) {
        let (ledger, least) = (self.ledger, self.scheduler.config().minimum_allocation);
        let facts = |name: &NodeName| ledger.nodes.get(name).map(|node| &node.facts);
        let new: Vec<_> = ledger.mirror.nodes.iter().filter(|name| self.ids.node(name).is_none()).collect();
        // The scheduler refuses to add a node below the minimum, so each gets its true size afterwards.
        let specs = new
            .iter()
            .filter_map(|name| facts(name))
            .map(|it| NodeSpec { size: it.size.0.each_max(least), ..it.spec() });
        let before = self.scheduler.node_count();
        if let Err(error) = self.scheduler.add_nodes(specs) {
            tracing::error!("some of the ResourceManager's nodes are left out: {error}");
        }
        for name in &new[..self.scheduler.node_count() - before] {
            self.ids.add_node(name);
        }
        let listed: HashSet<_> = ledger.mirror.nodes.iter().collect();
        let mut sizes = Vec::new();
        for id in (0..self.scheduler.node_count() as u32).map(NodeId) {
            let name = self.ids.node_name(id).clone();
            if self.ids.node(&name) == Some(id) {
                let size = facts(&name).filter(|_| listed.contains(&name)).map(|facts| facts.size.0);
                if size.is_none() {
                    self.ids.remove_node(&name);
                    self.scheduler.set_node_open(id, false);
                }
                sizes.push((id, size.unwrap_or(Resources::ZERO)));
            }
        }
        self.scheduler.set_node_sizes(sizes);
    }

    fn follow_shares(&mut self) {
        let share = |it: &seen::Share| {
            let (guarantee, maximum) = (it.guarantee.0, it.maximum.0);
            let share =
                LeadersShare { guarantee, maximum, capacity: it.capacity, maximum_capacity: it.maximum_capacity };
            ((it.queue.clone(), it.label.clone()), share)
        };
        self.scheduler.follow(self.ledger.mirror.shares.iter().map(share).collect());
    }

    /// `None` if it has moved to another queue.
    fn follow_app(&mut self, id: AppId) -> Option<()> {
        let Some((attempt, app)) = self.ledger.mirror.attempts.get(&id.0).zip(self.ledger.app(id)) else {
            return Some(());
        };
        match self.scheduler.queue_of(id) {
            Some(queue) if self.scheduler.config().queues[queue.index()].path != app.queue => return None,
            Some(_) => {}
            None => self.add_app(id, app),
        }
        let progress = match attempt.stage {
            Stage::Parked => Progress::Parked,
            Stage::Pending => Progress::Pending,
            Stage::Active => Progress::Active,
        };
        self.scheduler.follow_app(id, app.priority, attempt.began, progress);
        self.follow_requests(id);
        Some(())
    }

    /// No node may have its master's label for now.
    fn add_app(&mut self, id: AppId, app: &App) {
        let master = app.requests.get(&MASTER_REQUEST).map(|request| &request.wish);
        let label = master.and_then(|wish| wish.label.as_deref()).or(app.submission.label.as_deref());
        let (queue, priority, master) = (&app.queue, Some(app.priority), master.map(|wish| wish.size.0));
        let spec = AppSpec { queue, priority, label, master, ..app.submission.spec() };
        let past = PastApp { submitted: app.submitted, ..PastApp::default() };
        if self.scheduler.restore_app(id, &spec, past).is_err() {
            self.scheduler.restore_app(id, &AppSpec { label: Some(""), ..spec }, past).ok();
        }
    }

    /// One for a label that no node has is left out: no kill could serve it.
    fn follow_requests(&mut self, id: AppId) {
        for (&number, request) in self.ledger.app(id).into_iter().flat_map(|app| &app.requests) {
            match number {
                MASTER_REQUEST => self.scheduler.follow_master(id, request.wish.count > 0),
                _ => drop(restore_request(self.scheduler, self.ids, id, number, request)),
            }
        }
    }

    /// One that has ended may be `lingering` on its node.
    fn follow_container(&mut self, key: ContainerKey, lingering: bool) {
        let (ledger, container) = (self.ledger, self.ledger.container(key));
        let reservation = ledger.mirror.reservations.get(&key);
        let node = container.map(|it| &it.node).or(reservation.map(|it| &it.node)).and_then(|name| self.ids.node(name));
        match self.ids.container(key).map(|id| self.scheduler.cluster().container(id)) {
            Some(None) => drop(self.ids.remove_container(key)),
            Some(Some(held)) if held.state == ContainerState::Reserved => match (container, node) {
                (Some(it), Some(node)) if node == held.node => {
                    self.scheduler.follow_start(held.id, it.started, it.task.times_preempted)
                }
                (None, Some(node)) => self.scheduler.follow_move(held.id, node),
                _ => {
                    self.scheduler.follow_drop(held.id);
                    self.ids.remove_container(key);
                }
            },
            _ => {}
        }
        if let (None, Some(node)) = (self.ids.container(key), node) {
            let added = match (container, reservation) {
                (Some(it), _) if it.end.is_none() || lingering => Some(self.add_container(key, it, node)),
                (_, Some(it)) => self.scheduler.follow_reservation(key.app, request_id(it.request), node, it.made),
                _ => None,
            };
            added.into_iter().for_each(|id| self.ids.add_container(key, id));
        }
        let Some(id) = self.ids.container(key).filter(|_| reservation.is_none()) else { return };
        match container.filter(|it| it.end.is_none()) {
            Some(running) => {
                self.scheduler.follow_resize(id, running.size.0);
                if ledger.mirror.killable.contains(&key) {
                    self.scheduler.follow_condemnation(id, self.cause_of(key));
                }
            }
            None if lingering => self.scheduler.follow_stop(id),
            None => {
                self.scheduler.container_abandoned(id);
                self.ids.remove_container(key);
            }
        }
    }

    fn add_container(&mut self, key: ContainerKey, it: &Container, node: NodeId) -> ContainerId {
        self.scheduler.restore_container(PastContainer { request: request_id(it.request), ..it.past(key.app, node) })
    }

    fn cause_of(&self, key: ContainerKey) -> Arc<Cause> {
        let hadoops = || {
            let policy = Identity::new("hadoop", "", "").into();
            Arc::new(Cause { policy, reason: "the ResourceManager's own policy chose it".into(), beneficiary: None })
        };
        self.ledger.mirror.sentences.get(&key).map_or_else(hadoops, |cause| cause.for_scheduler())
    }
}
