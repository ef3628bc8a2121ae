//! Everything that the scheduler knows. Nothing here calls a policy.

mod apps;
mod by_partition;
mod containers;
mod history;
mod ledger;
mod nodes;
mod queues;
mod ranking;
mod roster;
mod users;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use heddle_config::{Config, Diagnostic};
use heddle_sdk::{AppId, Calculator, ContainerId, Hold, Millis, NodeId, Resources, Scale};
use indexmap::{IndexMap, IndexSet};

pub use apps::{App, Apps, Ask, Holdings, Missed, Stage};
pub use by_partition::ByPartition;
pub use containers::{Container, Containers, slot};
pub use history::History;
pub use nodes::{Node, Partition, named_totals};
pub use queues::{Mode, Queue};
pub use ranking::{Rank, Ranking, SortKey};
pub use roster::Roster;
pub use users::{Account, Members};

use crate::{Cause, Decision};

#[derive(Clone)]
pub struct State {
    /// Shared with copies until a queue is created or removed.
    pub config: Arc<Config>,
    pub now: Millis,
    /// Against the whole cluster.
    pub scale: Scale,
    pub partitions: Vec<Partition>,
    pub nodes: Vec<Node>,
    pub racks: Arc<IndexSet<String>>,
    pub largest_node: Resources,
    pub reserved_nodes: BTreeSet<NodeId>,
    pub queues: Vec<Queue>,
    pub capacity_warnings: Arc<[Diagnostic]>,
    /// Indexed by user id.
    pub accounts: IndexMap<Arc<str>, Account>,
    pub apps: Apps,
    pub containers: Containers,
    pub marks: BTreeMap<ContainerId, Mark>,
    /// Killable containers, oldest app first.
    pub condemned: BTreeMap<(AppId, ContainerId), Arc<Cause>>,
    /// Sorted by node.
    pub holds: Vec<Hold>,
    pub lifetimes: BTreeSet<(Millis, AppId)>,
    pub history: History,
    pub decisions: Vec<Decision>,
    /// Grows with every change that could alter a later decision.
    pub changes: u64,
}

/// A warning that is running.
#[derive(Clone)]
pub struct Mark {
    pub given: Millis,
    pub wait: Millis,
    pub cause: Arc<Cause>,
}

impl State {
    pub fn new(config: Config) -> Self {
        Self {
            now: 0,
            scale: config.calculator.against(Resources::ZERO),
            partitions: vec![Partition::default()],
            nodes: Vec::new(),
            racks: Arc::default(),
            largest_node: Resources::ZERO,
            reserved_nodes: BTreeSet::new(),
            queues: Vec::new(),
            capacity_warnings: Arc::default(),
            accounts: IndexMap::new(),
            apps: Apps::default(),
            containers: Containers::default(),
            marks: BTreeMap::new(),
            condemned: BTreeMap::new(),
            holds: Vec::new(),
            lifetimes: BTreeSet::new(),
            history: History::default(),
            decisions: Vec::new(),
            changes: 0,
            config: Arc::new(config),
        }
    }

    #[inline]
    pub fn calculator(&self) -> Calculator {
        self.scale.calculator
    }

    /// The largest fraction of the cluster that `amount` is, whatever the calculator counts.
    #[inline]
    pub fn dominant_share(&self, amount: Resources) -> f64 {
        Calculator::dominant(self.config.resource_types.count()).against(self.scale.total).share(amount)
    }
}
