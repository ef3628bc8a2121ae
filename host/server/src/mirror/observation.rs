//! What the plug-in reports. `Wire.java` is the other half, and the journal stores these too.
//!
//! Times are in milliseconds since 1970, and amounts are in the order of the ResourceManager's resource types.

use std::collections::BTreeMap;
use std::sync::Arc;

use heddle_sdk::Millis;
use serde::{Deserialize, Serialize};

use crate::Refusal;
use crate::ledger::{NodeName, Size};

/// No sum of the amounts in one update can then overflow.
const MAX_AMOUNT: i64 = 1 << 40;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// The first of a connection: an app that it leaves out has ended, and a container may have.
    pub is_whole: bool,
    /// How far the ResourceManager's clock is behind the ledger's.
    pub lag: Millis,
    pub update: Update,
}

/// What has changed since the last one. Settings, nodes and shares come whole or not at all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Update {
    pub now: Millis,
    pub settings: Option<BTreeMap<String, String>>,
    pub nodes: Option<Vec<Node>>,
    pub shares: Option<Vec<Share>>,
    pub apps: Vec<App>,
    /// One may come several times, as it starts and ends.
    pub containers: Vec<Container>,
    /// Whether it asks for a preemption round.
    pub round: bool,
    pub counters: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub name: NodeName,
    pub rack: String,
    pub label: String,
    pub exclusive: bool,
    pub size: Size,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Share {
    pub queue: String,
    pub label: String,
    pub guarantee: Size,
    pub maximum: Size,
    pub capacity: f32,
    pub maximum_capacity: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct App {
    pub id: Arc<str>,
    pub submission: Submission,
    pub queue: String,
    pub priority: i32,
    pub attempt_began: Millis,
    pub stage: Stage,
    /// All that it has outstanding.
    pub asks: Vec<Ask>,
    pub end: Option<End>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub name: String,
    pub user: String,
    pub time: Millis,
    pub tags: Vec<String>,
    pub label: String,
    pub master: Option<Request>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Stage {
    Parked,
    Pending,
    Active,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub master: bool,
    pub priority: i32,
    /// The master's own choice, which need not be unique.
    pub id: i64,
    pub label: String,
    pub size: Size,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ask(pub Request, pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Container {
    pub id: Arc<str>,
    pub app: Arc<str>,
    pub node: NodeName,
    pub request: Request,
    pub started: Millis,
    pub state: State,
    pub end: Option<End>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum State {
    Reserved,
    Running,
    Killable,
    /// It has ended, and holds its room until its node says so.
    Stopping,
    /// Without an end, a reservation that was dropped.
    Gone,
}

/// The status is one of Hadoop's `ContainerExitStatus`, or a process's own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub time: Millis,
    pub status: i32,
}

impl Update {
    pub(super) fn is_empty(&self) -> bool {
        self.nodes.is_none() && self.shares.is_none() && self.apps.is_empty() && self.containers.is_empty()
    }

    pub(super) fn check(&self) -> Result<(), Refusal> {
        let of_apps = self.apps.iter().flat_map(|app| app.asks.iter().map(|ask| &ask.0).chain(&app.submission.master));
        let requests = of_apps.chain(self.containers.iter().map(|container| &container.request));
        let mut sizes = requests.map(|request| request.size).chain(self.nodes.iter().flatten().map(|node| node.size));
        match sizes.all(|Size(size)| size.0.iter().all(|amount| (0..=MAX_AMOUNT).contains(amount))) {
            true => Ok(()),
            false => Err(Refusal::Invalid(format!("an amount of a resource is not between 0 and {MAX_AMOUNT}"))),
        }
    }
}

impl Observation {
    /// On the ledger's clock. Hadoop gives zero for a time that it has still to set.
    pub(super) fn time(&self, reported: Millis, now: Millis) -> Millis {
        if reported == 0 { now } else { reported.saturating_add(self.lag).min(now) }
    }
}
