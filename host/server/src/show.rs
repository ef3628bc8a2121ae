//! The ledger and the scheduler as the API shows them.

use std::collections::BTreeMap;

use heddle_api::v1;
use heddle_sdk::{AppId, QueueId, Resources};

use crate::engine::Engine;
use crate::ledger::*;

pub fn amounts(ledger: &Ledger, resources: Resources) -> BTreeMap<String, i64> {
    ledger.resource_types.iter().cloned().zip(resources.0).collect()
}

pub fn state_of(app: &App) -> v1::app::State {
    use v1::app::State;
    match app.end.as_ref().map(|(_, outcome)| outcome) {
        Some(Outcome { killed: true, .. }) => State::Killed,
        Some(Outcome { exit_code: 0, .. }) => State::Succeeded,
        Some(_) => State::Failed,
        None if app.live > 0 => State::Running,
        None => State::Waiting,
    }
}

/// Without its containers, or its reason for waiting.
pub fn app(engine: &Engine, id: AppId) -> Option<v1::App> {
    let (ledger, app) = (&engine.ledger, engine.ledger.app(id)?);
    let outcome = app.end.as_ref().map(|(_, outcome)| outcome);
    Some(v1::App {
        id: AppName(id).to_string(),
        name: app.submission.name.clone(),
        user: app.submission.user.clone(),
        queue: app.queue.clone(),
        state: state_of(app).into(),
        priority: app.priority,
        tags: app.submission.tags.clone(),
        submitted: ledger.on_the_clock(app.submitted),
        started: app.started.map(|time| ledger.on_the_clock(time)),
        ended: app.end.as_ref().map(|(time, _)| ledger.on_the_clock(*time)),
        exit_code: outcome.map(|outcome| outcome.exit_code),
        reason: outcome.map_or(String::new(), |outcome| outcome.reason.clone()),
        waiting: app.waiting(),
        running: app.live,
        succeeded: app.succeeded,
        failed: app.failed,
        preempted: app.preempted,
        used: amounts(ledger, app.used.0),
        containers: Vec::new(),
    })
}

pub fn container(engine: &Engine, key: ContainerKey) -> Option<v1::Container> {
    use v1::container::State;
    let (ledger, container) = (&engine.ledger, engine.ledger.container(key)?);
    let (exit, stop) = (container.end.as_ref().map(|(_, exit)| exit), container.stop.as_deref());
    let state = match (exit, stop) {
        (Some(_), _) => State::Ended,
        (None, Some(_)) => State::Stopping,
        (None, None) if container.launched => State::Running,
        (None, None) => State::Granted,
    };
    let stopped_as = |stop: &Stop| if matches!(stop, Stop::Preempted(_)) { Ending::Preempted } else { Ending::Killed };
    let ending = exit.map(|exit| exit.ending).or(stop.map(stopped_as));
    let reason = match (ending, stop, container.cause()) {
        (None | Some(Ending::Preempted), _, Some(cause)) => cause.in_words(ledger, key.app),
        (Some(Ending::Killed), Some(Stop::Killed(reason)), _) => reason.clone(),
        _ => exit.map_or(String::new(), |exit| exit.reason.clone()),
    };
    let warning = container.warning.as_ref().filter(|_| exit.is_none());
    Some(v1::Container {
        id: key.to_string(),
        app: AppName(key.app).to_string(),
        request: container.request,
        task: container.task.number,
        node: container.node.to_string(),
        state: state.into(),
        resources: amounts(ledger, container.size.0),
        version: container.version(),
        resizing_to: container.resizing_to().map(|size| amounts(ledger, size)).unwrap_or_default(),
        resize_error: container.resizes.as_ref().map_or(String::new(), |resizes| resizes.error.clone()),
        started: ledger.on_the_clock(container.started),
        ended: container.end.as_ref().map(|(time, _)| ledger.on_the_clock(*time)),
        kill_after: warning.map(|warning| ledger.on_the_clock(warning.given.saturating_add(warning.wait))),
        ending: ending.map_or(v1::container::Ending::None, Into::into).into(),
        exit_code: exit.and_then(|exit| exit.code),
        reason,
    })
}

impl From<Ending> for v1::container::Ending {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Exited => Self::Exited,
            Ending::OutOfMemory => Self::OutOfMemory,
            Ending::Preempted => Self::Preempted,
            Ending::Killed => Self::Killed,
            Ending::TimeLimit => Self::TimeLimit,
            Ending::Lost => Self::Lost,
            Ending::NotStarted => Self::NotStarted,
        }
    }
}

pub fn node_state(node: &Node) -> v1::node::State {
    use v1::node::State;
    match node.presence {
        _ if node.draining && node.containers.is_empty() => State::Drained,
        Presence::Lost => State::Lost,
        Presence::Silent => State::Silent,
        Presence::Connected if node.draining => State::Draining,
        Presence::Connected => State::Ready,
    }
}

pub fn node(ledger: &Ledger, name: &str, node: &Node) -> v1::Node {
    v1::Node {
        name: name.into(),
        state: node_state(node).into(),
        rack: node.facts.rack.clone(),
        label: node.facts.label.clone(),
        total: amounts(ledger, node.facts.size.0),
        used: amounts(ledger, node.used),
        containers: node.containers.len() as u32,
        enforcement: node.facts.enforcement.clone(),
        only_account: node.facts.only_account.clone().unwrap_or_default(),
    }
}

/// The subtree at `top`, each parent before its children.
pub fn queues(engine: &Engine, top: &str) -> Vec<v1::Queue> {
    let (ledger, scheduler) = (&engine.ledger, &engine.scheduler);
    let mut apps = vec![0; scheduler.config().queues.len()];
    for leaf in ledger.live_apps().filter_map(|(id, _)| scheduler.queue_of(id)).map(QueueId::index) {
        std::iter::successors(Some(leaf), |&queue| scheduler.config().queues[queue].parent)
            .for_each(|it| apps[it] += 1);
    }
    let (partitions, mut rows) = (scheduler.cluster().overview().partitions, Vec::new());
    for queue in scheduler.round().queues.iter().filter(|queue| is_within(&queue.path, top)) {
        for ((id, partition), share) in (0..).map(heddle_sdk::PartitionId).zip(&partitions).zip(&queue.shares) {
            rows.push(v1::Queue {
                queue: queue.path.clone(),
                partition: partition.name.clone(),
                guarantee: amounts(ledger, share.guarantee),
                maximum: amounts(ledger, share.maximum),
                used: amounts(ledger, share.used),
                pending: amounts(ledger, scheduler.pending(queue.id, id)),
                apps: apps[queue.id.index()],
                ordering: queue.ordering.clone(),
            });
        }
    }
    rows
}
