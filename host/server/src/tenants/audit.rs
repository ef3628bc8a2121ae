//! Who changed what. The log is part of the ledger, so it is written with the change and outlives the journal's segments.

use std::collections::{BTreeMap, VecDeque};

use heddle_sdk::{AppId, Millis};
use serde::{Deserialize, Serialize};

use super::{Change, Limits, Mode, Tenant};
use crate::Input;
use crate::ledger::{AppName, Ledger, Role, is_within};

/// For each person, so that nobody can push another's records out.
const RECORDS_KEPT: usize = 10_000;
const RECORDS_KEPT_OF_A_TENANT: usize = 1000;
const MAX_CHARS: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AuditLog {
    by_person: BTreeMap<String, VecDeque<Record>>,
    written: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub number: u64,
    pub time: Millis,
    /// Those that `what` tells of. With none, it is for administrators alone.
    pub queues: Vec<String>,
    pub what: String,
}

impl Record {
    pub fn is_visible_to(&self, tenant: &Tenant) -> bool {
        let is_own = !self.queues.is_empty() && self.queues.iter().all(|queue| is_within(queue, &tenant.queue));
        is_own && self.time >= tenant.added
    }
}

impl AuditLog {
    /// Each with who did it, oldest first.
    pub fn records(&self, wanted: impl Fn(&str, &Record) -> bool) -> Vec<(&str, &Record)> {
        let each = self.by_person.iter().flat_map(|(by, records)| records.iter().map(move |it| (by.as_str(), it)));
        let mut records: Vec<_> = each.filter(|(by, record)| wanted(by, record)).collect();
        records.sort_by_key(|(_, record)| record.number);
        records
    }
}

/// Called once the ledger has taken `input`, and before the decisions that follow from it.
pub fn audit(ledger: &mut Ledger, input: &Input, by: Option<&str>) {
    let Some((by, (queues, what))) = by.and_then(|by| Some((by, describe(ledger, input, by)?))) else { return };
    let kept = if ledger.tenants.get(by).is_some() { RECORDS_KEPT_OF_A_TENANT } else { RECORDS_KEPT };
    let log = &mut ledger.tenants.audit;
    log.written += 1;
    let records = log.by_person.entry(by.into()).or_default();
    records.push_back(Record { number: log.written, time: ledger.now, queues, what: format!("{what:.MAX_CHARS$}") });
    records.drain(..records.len().saturating_sub(kept));
}

/// What people do with their own apps is their work, and not a change to the cluster.
fn describe(ledger: &Ledger, input: &Input, by: &str) -> Option<(Vec<String>, String)> {
    let queue_of_anothers = |id: AppId| Some(ledger.app(id).filter(|app| app.submission.user != by)?.queue.clone());
    let of_app = |id: AppId, what: String| Some((vec![queue_of_anothers(id)?], what));
    let of_cluster = |what: String| Some((Vec::new(), what));
    match input {
        Input::Reloaded(_) => of_cluster("reloaded the config".into()),
        Input::NodeDrained { node, draining: true } => of_cluster(format!("drained the node {node}")),
        Input::NodeDrained { node, .. } => of_cluster(format!("opened the node {node} again")),
        Input::NodeRemoved(node) => of_cluster(format!("removed the node {node}")),
        Input::UserAdded { name, user } => of_cluster(match user.role {
            Role::Administrator => format!("added the administrator {name}"),
            Role::Agent => format!("added the agent {name}"),
            _ => format!("added the user {name}"),
        }),
        Input::UserRemoved(name) => of_cluster(format!("removed the user {name}")),

        Input::Finished { app, .. } => of_app(*app, format!("ended {}", AppName(*app))),
        Input::Released { container, .. } => of_app(container.app, format!("stopped {container}")),
        Input::ResizeAsked(wish) => of_app(wish.app, format!("resized {}", AppName(wish.app))),
        Input::Prioritized { app, priority } => of_app(*app, format!("gave {} priority {priority}", AppName(*app))),
        Input::Moved { app, queue } => {
            let from = queue_of_anothers(*app)?;
            Some((vec![from.clone(), queue.clone()], format!("moved {} from {from} to {queue}", AppName(*app))))
        }

        Input::Policy(change) => change.describe(ledger).map(|(queue, what)| (vec![queue], what)),
        Input::Tenant(change) => Some(describe_tenancy(ledger, change)),
        _ => None,
    }
}

fn describe_tenancy(ledger: &Ledger, change: &Change) -> (Vec<String>, String) {
    let (name, what) = match change {
        Change::Added { name, queue, mode, limits, .. } => {
            (name, format!("added the tenant {name} on {queue}, with {}", terms(*mode, limits)))
        }
        Change::Limited { name, mode, limits } => (name, format!("gave the tenant {name} {}", terms(*mode, limits))),
        Change::Rotated { name, .. } => (name, format!("replaced the token of the tenant {name}")),
        Change::Removed(name) => (name, format!("removed the tenant {name}")),
    };
    (ledger.tenants.get(name).map(|tenant| tenant.queue.clone()).into_iter().collect(), what)
}

fn terms(mode: Mode, limits: &Limits) -> String {
    let usual = Limits::default();
    let unusual = limits.named().zip(usual.named()).filter(|(given, usual)| given != usual);
    unusual.fold(format!("mode {mode}"), |words, ((name, value), _)| format!("{words}, {name} {value}"))
}
