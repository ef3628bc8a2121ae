//! What an observation does to the ledger.

use std::collections::HashSet;

use heddle_sdk::{AppId, Millis};

use super::observation::{self as seen, State};
use super::{Attempt, MASTER_REQUEST, Observation, Reservation};
use crate::Input;
use crate::ledger::*;

const LARGEST_ID: i64 = 1000;
/// As long as YARN waits for a silent node, by default.
const PATIENCE: Millis = 600_000;
const AWAY: &str = "it ended while the ResourceManager was not connected";

pub(crate) fn record(ledger: &mut Ledger, observation: &Observation) -> Misfit {
    let update = &observation.update;
    forget_the_past(ledger);
    if observation.is_whole {
        ledger.mirror.killable.clear();
    }
    if let Some(shares) = &update.shares {
        ledger.mirror.shares.clone_from(shares);
    }
    if let Some(nodes) = &update.nodes {
        set_nodes(ledger, nodes)?;
    }
    // Policies break ties by our numbers, so those follow the order of YARN's.
    let mut apps: Vec<_> = update.apps.iter().collect();
    apps.sort_by_key(|app| (app.id.len(), &app.id));
    apps.into_iter().try_for_each(|app| set_app(ledger, app, observation))?;
    let mut containers: Vec<_> = update.containers.iter().collect();
    containers.sort_by_key(|container| (container.id.len(), &container.id));
    for container in containers {
        set_container(ledger, container, observation);
    }
    for (app, end) in update.apps.iter().filter_map(|app| Some((app, app.end?))) {
        let id = AppId(ledger.mirror.app_named(&app.id)?);
        end_app(ledger, id, outcome(end.status), observation.time(end.time, ledger.now))?;
    }
    if observation.is_whole {
        settle_the_rest(ledger, update)?;
    } else if ledger.mirror.gives_up_at(ledger.now) {
        for (key, since) in std::mem::take(&mut ledger.mirror.missing) {
            end_container(ledger, key, &killed(AWAY), since)?;
        }
    }
    Some(())
}

fn forget_the_past(ledger: &mut Ledger) {
    let mut mirror = std::mem::take(&mut ledger.mirror);
    mirror.sentences.retain(|key, _| ledger.container(*key).is_some_and(|container| container.end.is_none()));
    mirror.app_names.prune(ledger.apps.len(), |app| ledger.apps.contains_key(&app));
    let live: usize = ledger.nodes.values().map(|node| node.containers.len()).sum();
    let needed = live + ledger.history.containers.len() + mirror.reservations.len();
    mirror
        .container_names
        .prune(needed, |key| ledger.container(key).is_some() || mirror.reservations.contains_key(&key));
    ledger.mirror = mirror;
}

fn set_nodes(ledger: &mut Ledger, nodes: &[seen::Node]) -> Misfit {
    let listed: HashSet<_> = nodes.iter().map(|node| &node.name).collect();
    let left = ledger.nodes.iter().filter(|(name, _)| !listed.contains(name));
    let leaving = |(name, node): (&NodeName, &Node)| match node.containers.is_empty() {
        true => Input::NodeRemoved(name.clone()),
        false => Input::NodeLost(name.clone()),
    };
    let joining = |seen::Node { name, rack, label, exclusive, size }| Input::NodeJoined {
        node: name,
        facts: NodeFacts { size, rack, label, exclusive, ..NodeFacts::default() },
    };
    let changes: Vec<_> = left.map(leaving).chain(nodes.iter().cloned().map(joining)).collect();
    ledger.mirror.nodes = nodes.iter().map(|node| node.name.clone()).collect();
    changes.iter().try_for_each(|change| ledger.take(change, None))
}

fn set_app(ledger: &mut Ledger, seen: &seen::App, observation: &Observation) -> Misfit {
    let now = ledger.now;
    let known = ledger.mirror.app_named(&seen.id).map(AppId).filter(|id| ledger.app(*id).is_some());
    let id = known.unwrap_or_else(|| add_app(ledger, seen, observation.time(seen.submission.time, now)));
    let app = ledger.app(id)?;
    if app.end.is_some() {
        return Some(());
    }
    if (&app.queue, app.priority) != (&seen.queue, seen.priority) {
        let (queue, priority) = (seen.queue.clone(), seen.priority);
        ledger.apply(&crate::Decision::Placed { app: id, queue, priority, expires: None })?;
    }
    let began = observation.time(seen.attempt_began, now);
    ledger.mirror.attempts.insert(id.0, Attempt { began, stage: seen.stage });

    let app = ledger.apps.get_mut(&id.0)?;
    app.active = seen.stage == seen::Stage::Active;
    let asks: Vec<_> =
        seen.asks.iter().map(|seen::Ask(request, count)| (number_of(app, request, now), count)).collect();
    for request in app.requests.values_mut() {
        request.wait_from(now);
        request.wish.count = 0;
    }
    for (number, count) in asks {
        let wish = &mut app.requests.get_mut(&number)?.wish;
        wish.count = wish.count.saturating_add(*count);
    }
    Some(())
}

fn add_app(ledger: &mut Ledger, seen: &seen::App, submitted: Millis) -> AppId {
    let seen::Submission { name, user, tags, label, master, .. } = seen.submission.clone();
    let (queue, label) = (seen.queue.clone(), Some(label).filter(|label| !label.is_empty()));
    let submission = Submission { name, user, queue, priority: Some(seen.priority), tags, label, ..Default::default() };
    let id = ledger.add_app(submission, submitted);
    ledger.mirror.app_names.add(id.0, &seen.id);
    if let (Some(app), Some(master)) = (ledger.apps.get_mut(&id.0), master) {
        number_of(app, &master, submitted);
    }
    id
}

/// Numbers follow the order of YARN's ids, as Hadoop's choice of victims does. Large ids all count as one, since some
/// frameworks give each container its own. Asks under one id are told apart by what they are for.
fn number_of(app: &mut App, seen: &seen::Request, now: Millis) -> u32 {
    let is_other = |Request { wish, .. }: &Request| {
        (wish.priority, wish.size, wish.label.as_deref()) != (seen.priority, seen.size, Some(seen.label.as_str()))
    };
    let first = ((seen.id.clamp(-1, LARGEST_ID) + 1) as u32) << 20;
    let others = app.requests.range(first..).zip(first..).take_while(|((at, it), next)| *at == next && is_other(it));
    let number = if seen.master { MASTER_REQUEST } else { first + others.count() as u32 };
    app.requests.entry(number).or_insert_with(|| {
        let wish =
            Wish { size: seen.size, priority: seen.priority, label: Some(seen.label.clone()), ..Wish::default() };
        Request { wish, since: now, ..Request::default() }
    });
    number
}

/// `None` if there is nothing to record: it has ended already, or its app has.
fn set_container(ledger: &mut Ledger, seen: &seen::Container, observation: &Observation) -> Option<()> {
    let (now, id) = (ledger.now, AppId(ledger.mirror.app_named(&seen.app)?));
    let started = observation.time(seen.started, now);
    let app = ledger.apps.get_mut(&id.0).filter(|app| app.end.is_none() || seen.end.is_some())?;
    let key = ledger.mirror.container_named(&seen.id).filter(|key| key.app == id).unwrap_or_else(|| {
        app.granted += 1;
        let key = ContainerKey { app: id, number: app.granted };
        ledger.mirror.container_names.add(key, &seen.id);
        key
    });
    ledger.mirror.reservations.remove(&key);
    ledger.mirror.missing.remove(&key);
    if !app.containers.contains_key(&key.number) {
        let request = number_of(app, &seen.request, started);
        match seen.state {
            State::Reserved => {
                ledger.mirror.reservations.insert(key, Reservation { node: seen.node.clone(), request, made: started });
                return None;
            }
            State::Gone if seen.end.is_none() => return None,
            _ => start(ledger, key, request, seen, started)?,
        }
    }
    ledger.container(key).filter(|container| container.end.is_none())?;
    ledger.change_container(key, |container| container.size = seen.request.size)?;
    if seen.state == State::Killable {
        ledger.mirror.killable.insert(key);
    }
    let end = seen.end?;
    end_container(ledger, key, &exit(end.status), observation.time(end.time, now))
}

fn start(ledger: &mut Ledger, key: ContainerKey, request: u32, seen: &seen::Container, started: Millis) -> Misfit {
    // It may be heard of before its node is, or after that has gone.
    let absent = || Node { presence: Presence::Lost, ..Node::default() };
    ledger.nodes.entry(seen.node.clone()).or_insert_with(absent);
    let node = ledger.nodes.get_key_value(&seen.node)?.0.clone();
    // What is outstanding is reported by itself.
    let asked = ledger.apps.get_mut(&key.app.0)?.requests.get_mut(&request)?;
    let (outstanding, task) = (asked.wish.count, asked.take_task());
    asked.wish.count = outstanding;
    let container = Container {
        request,
        task,
        node,
        size: seen.request.size,
        asked: asked.since.min(started),
        started,
        ordered_by: Default::default(),
        launched: true,
        command: None,
        checkpoint: None,
        resizes: None,
        warning: None,
        stop: None,
        end: None,
    };
    ledger.add_container(key, container)
}

fn end_container(ledger: &mut Ledger, key: ContainerKey, exit: &Exit, time: Millis) -> Misfit {
    ledger.mirror.killable.remove(&key);
    // A warning of ours does not make a kill ours: Hadoop's own policy may have taken over since.
    let stop = (exit.ending == Ending::Killed).then(|| Stop::Killed(exit.reason.clone()).into());
    ledger.change_container(key, |container| (container.stop, container.warning) = (stop, None))?;
    ledger.end_container(key, exit, time.max(ledger.container(key)?.started))
}

fn end_app(ledger: &mut Ledger, id: AppId, outcome: Outcome, time: Millis) -> Misfit {
    let app = ledger.app(id)?;
    if app.end.is_some() {
        return Some(());
    }
    let (left, time) = (app.live_containers().map(|(number, _)| number).collect::<Vec<_>>(), time.max(app.submitted));
    for number in left {
        let key = ContainerKey { app: id, number };
        let (reason, time) = ledger.mirror.missing.remove(&key).map_or(("its app has ended", time), |at| (AWAY, at));
        end_container(ledger, key, &killed(reason), time)?;
    }
    ledger.mirror.attempts.remove(&id.0);
    ledger.mirror.reservations.retain(|key, _| key.app != id);
    ledger.end_app(id, &outcome, time)
}

/// All warnings go: the ResourceManager may never have heard of them, and nothing may die of one that it has not.
fn settle_the_rest(ledger: &mut Ledger, whole: &seen::Update) -> Misfit {
    let (now, mirror) = (ledger.now, &mut ledger.mirror);
    let containers: HashSet<_> = whole.containers.iter().filter_map(|it| mirror.container_named(&it.id)).collect();
    let apps: HashSet<_> = whole.apps.iter().filter_map(|app| mirror.app_named(&app.id)).collect();
    mirror.reservations.retain(|key, _| containers.contains(key));
    for key in ledger.nodes.values().flat_map(|node| node.containers.iter().copied()).collect::<Vec<_>>() {
        if !containers.contains(&key) {
            ledger.mirror.missing.entry(key).or_insert(now);
        }
        if !ledger.mirror.killable.contains(&key) {
            ledger.mirror.sentences.remove(&key);
            ledger.change_container(key, |container| container.warning = None)?;
        }
    }
    ledger.mirror.missing_until = now.saturating_add(PATIENCE);
    let gone: Vec<_> = ledger.mirror.attempts.keys().copied().filter(|app| !apps.contains(app)).collect();
    gone.into_iter().try_for_each(|app| end_app(ledger, AppId(app), Outcome::ended(0, AWAY), now))
}

fn killed(reason: &str) -> Exit {
    Exit { ending: Ending::Killed, code: None, reason: reason.into() }
}

fn exit(status: i32) -> Exit {
    let (ending, code, reason) = match status {
        0.. => (Ending::Exited, Some(status), ""),
        // This is how MapReduce, Spark and Tez end a container whose work is done.
        -105 => (Ending::Exited, Some(0), "its master stopped it"),
        -100 => return killed("it was released, or its node was lost"),
        -101 => (Ending::Lost, None, "its node's disks failed"),
        -102 => (Ending::Preempted, None, "the ResourceManager preempted it"),
        -103 | -104 => (Ending::OutOfMemory, None, ""),
        _ => return killed("YARN stopped it"),
    };
    Exit { ending, code, reason: reason.into() }
}

fn outcome(status: i32) -> Outcome {
    if status < 0 { Outcome::killed("it was killed in YARN") } else { Outcome::ended(status, "") }
}
