//! From an entry of the journal to events. This runs on the scheduling thread, so it only copies.

use heddle_sdk::{AppId, Millis};

use super::event::{Event, OfApp, OfContainer, What};
use crate::insight::lot::Lot;
use crate::insight::sight::{Grounds, Owner};
use crate::ledger::{Container, ContainerKey, Ledger, NodeName};
use crate::policies::{Change, FaultNote, Finding, RevisionName};
use crate::{Decision, Entry, Host, Input};

pub fn note(host: &mut Host, entry: &Entry) {
    let (ledger, mut events) = (&host.engine.ledger, Vec::new());
    if !entry.refused {
        of_input(ledger, entry, &mut events);
        if let Input::Mirror(observation) = &entry.input {
            host.followed.compare(ledger, observation, &mut events);
        }
    }
    events.extend(entry.decisions.iter().filter_map(|decision| of_decision(ledger, &entry.input, decision)));
    if !events.is_empty() {
        let shared = host.shared.clone();
        host.once_durable(move || shared.insight.chronicle.post(events));
    }
}

fn at(ledger: &Ledger, time: Millis, queue: &str, what: What) -> Event {
    Event { time: ledger.on_the_clock(time), queue: queue.into(), what }
}

fn of_input(ledger: &Ledger, entry: &Entry, events: &mut Vec<Event>) {
    let by = entry.by.as_deref().unwrap_or("the host");
    let (kind, node, text): (_, Option<&NodeName>, String) = match &entry.input {
        Input::Started(_) => ("host-started", None, format!("Heddle {} has started.", env!("CARGO_PKG_VERSION"))),
        Input::Reloaded(_) => ("config-reloaded", None, format!("{by} reloaded the config.")),
        Input::NodeJoined { node, .. } => ("node-joined", Some(node), "The node has joined.".into()),
        Input::NodeFellSilent(node) => {
            ("node-silent", Some(node), "The node is silent, and is presumed to run its tasks still.".into())
        }
        Input::NodeLost(node) => {
            ("node-lost", Some(node), "The node is lost: it did not come back within its lease.".into())
        }
        Input::NodeDrained { node, draining: true } => ("node-drained", Some(node), format!("{by} drained the node.")),
        Input::NodeDrained { node, .. } => ("node-opened", Some(node), format!("{by} opened the node again.")),
        Input::NodeRemoved(node) => ("node-removed", Some(node), format!("{by} removed the node.")),
        Input::Policy(Change::Compared { faults, .. }) => {
            return events.extend(faults.iter().map(|it| fault(ledger, it, true)));
        }
        Input::Policy(change) => return events.extend(of_policy(ledger, change, entry.by.as_deref())),
        _ => return,
    };
    events.push(at(ledger, ledger.now, "", What::Cluster { kind, node: node.cloned().unwrap_or_default(), text }));
}

fn of_policy(ledger: &Ledger, change: &Change, by: Option<&str>) -> Option<Event> {
    let (queue, words) = change.describe(ledger)?;
    let owner = match change {
        Change::Pushed(revision) => Owner::of(ledger, revision.author.revision),
        Change::Swapped(step) => Owner::of(ledger, Some(step.revision())),
        Change::Approved(number) | Change::ShadowBegan(number) | Change::ShadowEnded(number) => {
            Owner::of(ledger, Some(*number))
        }
        _ => by.and_then(|user| Owner::named(ledger, user)),
    };
    let text = format!("{} {words}.", by.unwrap_or("The host"));
    Some(at(ledger, ledger.now, &queue, What::Policy { owner, text, by_the_host: by.is_none() }))
}

fn queue_of(ledger: &Ledger, revision: Option<u64>) -> &str {
    revision.and_then(|number| ledger.policies.get(number)).map_or("", |revision| &revision.queue)
}

fn fault(ledger: &Ledger, fault: &FaultNote, in_a_shadow: bool) -> Event {
    let (revision, fault) = (fault.policy.revision, Box::new(fault.clone()));
    let what = What::Fault { owner: Owner::of(ledger, revision), fault, in_a_shadow };
    at(ledger, ledger.now, queue_of(ledger, revision), what)
}

fn of_decision(ledger: &Ledger, input: &Input, decision: &Decision) -> Option<Event> {
    let grounds = |cause| Box::new(Grounds::of(ledger, cause));
    let now = |key: &ContainerKey, what: OfContainer| of_container(ledger, *key, |_| Some((ledger.now, what)));
    match decision {
        Decision::Placed { app, .. } if matches!(input, Input::Submitted(_)) => submitted(ledger, *app),
        Decision::Placed { app, queue, priority, .. } => {
            Some(at(ledger, ledger.now, queue, What::App(*app, OfApp::Changed { priority: *priority })))
        }
        Decision::AppEnded { app, .. } => app_ended(ledger, *app),
        Decision::Granted { container, .. } => started(ledger, *container),
        Decision::Warned { container, wait, cause } => now(container, OfContainer::Warned(*wait, grounds(cause))),
        Decision::Observed { container, cause } => now(container, OfContainer::Observed(grounds(cause))),
        Decision::Reprieved(container) => now(container, OfContainer::Reprieved),
        Decision::ResizeSettled { container, error } => {
            now(container, OfContainer::Resized { size: ledger.container(*container)?.size.0, error: error.clone() })
        }
        Decision::Ended { container, .. } => ended(ledger, *container),
        Decision::Policy(Finding::Faulted(note)) => Some(fault(ledger, note, false)),
        Decision::Policy(Finding::Withdrawn { revision, reason }) => {
            let text = format!("The host rolled back {}: {reason}.", RevisionName(*revision));
            let what = What::Policy { owner: Owner::of(ledger, Some(*revision)), text, by_the_host: true };
            Some(at(ledger, ledger.now, queue_of(ledger, Some(*revision)), what))
        }
        _ => None,
    }
}

pub fn submitted(ledger: &Ledger, id: AppId) -> Option<Event> {
    let app = ledger.app(id)?;
    let (name, user) = (app.submission.name.clone(), app.submission.user.clone());
    Some(at(ledger, app.submitted, &app.queue, What::App(id, OfApp::Submitted { name, user })))
}

pub fn app_ended(ledger: &Ledger, id: AppId) -> Option<Event> {
    let app = ledger.app(id)?;
    let (time, outcome) = app.end.clone()?;
    Some(at(ledger, time, &app.queue, What::App(id, OfApp::Ended(outcome))))
}

fn of_container(
    ledger: &Ledger,
    key: ContainerKey,
    what: impl FnOnce(&Container) -> Option<(Millis, OfContainer)>,
) -> Option<Event> {
    let app = ledger.app(key.app)?;
    let container = app.containers.get(&key.number)?;
    let (time, what) = what(container)?;
    Some(at(ledger, time, &app.queue, What::Container(key, container.node.clone(), what)))
}

pub fn started(ledger: &Ledger, key: ContainerKey) -> Option<Event> {
    of_container(ledger, key, |&Container { started, asked, size, .. }| {
        Some((started, OfContainer::Started { size: size.0, waited: started.saturating_sub(asked) }))
    })
}

pub fn ended(ledger: &Ledger, key: ContainerKey) -> Option<Event> {
    of_container(ledger, key, |container| {
        let (time, exit) = container.end.as_ref()?;
        let unsaved = time.saturating_sub(container.checkpoint.unwrap_or(container.started));
        let lot = Box::new(Lot::of_ended(ledger, container, exit));
        Some((*time, OfContainer::Ended { ending: exit.ending, size: container.size.0, unsaved, lot }))
    })
}
