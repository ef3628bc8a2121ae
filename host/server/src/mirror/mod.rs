//! Mirror mode: the host runs no work of its own, and follows a YARN ResourceManager instead.
//!
//! The plug-in there sends what has changed. That goes into the ordinary ledger and from the ledger into the scheduler,
//! so the registry, rounds, explanations and history work as they do on any host. What a round decides goes back as
//! [`Advice`], and changes nothing here until the ResourceManager reports that it has happened.

mod advice;
mod decide;
mod follow;
mod link;
mod names;
mod observation;
mod record;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use heddle_sdk::{AppId, Millis};
use serde::{Deserialize, Serialize};

pub use advice::Advice;
pub(crate) use advice::{intercept, note_advice};
pub(crate) use decide::decide;
pub(crate) use follow::restore;
pub use link::{Action, Answer, Connection, Live, Order, Verb};
pub use observation::{Observation, Update};
pub(crate) use record::record;

use crate::Settings;
use crate::ledger::{AppName, ContainerKey, Ledger, NodeName};
use crate::policies::Cause;
use names::Names;
use observation::{Share, Stage};

/// The request under which the ledger keeps an app's master.
pub const MASTER_REQUEST: u32 = u32::MAX;

/// A setting that the plug-in's greeting decides. Unlike `observe_only`, it means nothing to a replay of the workload.
pub const OBSERVES: &str = "heddle.yarn.observes";

pub(crate) fn observes(settings: &Settings) -> bool {
    settings.iter().any(|(key, value)| key == OBSERVES && value == "true")
}

/// What the ledger holds of a ResourceManager, besides its nodes, apps and containers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mirror {
    is_on: bool,
    /// In the ResourceManager's order, which breaks ties.
    nodes: Vec<NodeName>,
    shares: Vec<Share>,
    app_names: Names<u32>,
    container_names: Names<ContainerKey>,
    /// Of the apps that have not ended.
    attempts: BTreeMap<u32, Attempt>,
    /// Each keeps its key when it starts.
    reservations: BTreeMap<ContainerKey, Reservation>,
    /// Why the ResourceManager was told to kill these.
    sentences: BTreeMap<ContainerKey, Arc<Cause>>,
    /// Under lazy preemption.
    killable: BTreeSet<ContainerKey>,
    /// Containers that a new connection did not list, and since when. A ResourceManager that has just started knows
    /// only those whose nodes have called it. No policy sees them, and they end if they are not heard of in time.
    missing: BTreeMap<ContainerKey, Millis>,
    missing_until: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Attempt {
    began: Millis,
    stage: Stage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Reservation {
    node: NodeName,
    request: u32,
    made: Millis,
}

impl Mirror {
    pub fn is_on(&self) -> bool {
        self.is_on
    }

    pub(crate) fn has_missing(&self) -> bool {
        !self.missing.is_empty()
    }

    fn gives_up_at(&self, now: Millis) -> bool {
        self.has_missing() && now >= self.missing_until
    }

    /// Our id for an app or a container that YARN knows as `typed`. Any other text comes back as it is.
    pub fn own_name(&self, typed: &str) -> String {
        let app = self.app_named(typed.trim()).map(|app| AppName(AppId(app)).to_string());
        app.or_else(|| Some(self.container_named(typed.trim())?.to_string())).unwrap_or_else(|| typed.into())
    }

    pub fn app_named(&self, name: &str) -> Option<u32> {
        self.app_names.key(name)
    }

    pub fn container_named(&self, name: &str) -> Option<ContainerKey> {
        self.container_names.key(name)
    }
}

impl Ledger {
    /// Its times count from 1970, since the cluster's apps may be older than the ledger.
    pub fn for_mirror(cluster: String) -> Self {
        let mut ledger = Self::new(cluster, 0);
        ledger.mirror.is_on = true;
        ledger
    }
}
