//! Everything that the scheduler knows. Nothing here calls a policy.

mod apps;
mod bars;
mod by_partition;
mod containers;
mod history;
mod ledger;
mod nodes;
mod prefetch;
mod queues;
mod rank;
mod ranking;
mod roster;
mod users;
mod width;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use heddle_config::{Config, Diagnostic};
use heddle_sdk::{AppId, Calculator, ContainerId, Hold, Millis, NodeId, PartitionId, QueueId, Resources, Scale};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

pub use apps::{App, Apps, Ask, Finished, Holdings, Missed, Stage};
pub use by_partition::ByPartition;
pub use containers::{Container, Containers, slot};
pub use history::{Fading, History};
pub use ledger::is_wanted;
pub use nodes::{Node, Partition, named_totals};
pub use queues::{Mode, Queue};
pub use rank::{Rank, SortKey};
pub use ranking::Ranking;
pub use roster::Roster;
pub use users::{Account, Members};
pub(crate) use width::at_width;
pub use width::{Cut, MEMORY, PAIR, WIDE, add, set};

use crate::{Cause, Decision};

#[derive(Clone)]
pub struct State {
    /// Shared with copies until a queue is created or removed.
    pub config: Arc<Config>,
    pub now: Millis,
    /// Against the whole cluster.
    pub scale: Scale,
    /// See [`at_width`].
    pub width: usize,
    pub partitions: Vec<Partition>,
    pub nodes: Vec<Node>,
    pub racks: Arc<IndexSet<String>>,
    pub largest_node: Resources,
    pub reserved_nodes: BTreeSet<NodeId>,
    /// The nodes whose room or reservation has changed since waiting work was last placed.
    pub touched: Vec<NodeId>,
    pub queues: Vec<Queue>,
    pub capacity_warnings: Arc<[Diagnostic]>,
    /// Indexed by user id.
    pub accounts: IndexMap<Arc<str>, Account>,
    pub apps: Apps,
    pub containers: Containers,
    pub marks: FxHashMap<ContainerId, Mark>,
    /// Killable containers, oldest app first.
    pub condemned: BTreeMap<(AppId, ContainerId), Arc<Cause>>,
    /// Sorted by node.
    pub holds: Vec<Hold>,
    pub growths: BTreeMap<(NodeId, ContainerId), Growth>,
    /// The last that each container has reported.
    pub checkpoints: FxHashMap<ContainerId, Millis>,
    /// What a node or a queue held when its limit fell below that, through no decision of the scheduler's.
    pub excused: FxHashMap<Holder, Resources>,
    pub lifetimes: BTreeSet<(Millis, AppId)>,
    pub history: History,
    /// Set while another scheduler is followed.
    pub leader: Option<Arc<crate::LeadersShares>>,
    pub decisions: Vec<Decision>,
    /// Grows with every change that could alter a later decision.
    pub changes: u64,
}

/// A container's wish to be larger.
#[derive(Clone, Copy)]
pub struct Growth {
    /// Where its app keeps the request for the difference.
    pub ask: usize,
    pub target: Resources,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holder {
    Node(NodeId),
    Queue(QueueId, PartitionId),
}

/// A warning that is running.
#[derive(Clone)]
pub struct Mark {
    pub given: Millis,
    pub wait: Millis,
    pub cause: Arc<Cause>,
}

impl Mark {
    /// What is left of its wait.
    pub fn left(&self, now: Millis) -> Millis {
        self.given.saturating_add(self.wait).saturating_sub(now)
    }
}

impl State {
    pub fn new(config: Config) -> Self {
        Self {
            now: 0,
            scale: config.calculator.against(Resources::ZERO),
            width: width::width_of(&config),
            partitions: vec![Partition::default()],
            nodes: Vec::new(),
            racks: Arc::default(),
            largest_node: Resources::ZERO,
            reserved_nodes: BTreeSet::new(),
            touched: Vec::new(),
            queues: Vec::new(),
            capacity_warnings: Arc::default(),
            accounts: IndexMap::new(),
            apps: Apps::default(),
            containers: Containers::default(),
            marks: FxHashMap::default(),
            condemned: BTreeMap::new(),
            holds: Vec::new(),
            growths: BTreeMap::new(),
            checkpoints: FxHashMap::default(),
            excused: FxHashMap::default(),
            lifetimes: BTreeSet::new(),
            history: History::default(),
            leader: None,
            decisions: Vec::new(),
            changes: 0,
            config: Arc::new(config),
        }
    }

    #[inline]
    pub fn calculator(&self) -> Calculator {
        self.scale.calculator
    }

    /// The running warnings that pass `keep`, of the oldest container first.
    pub fn marked(&self, keep: impl Fn(&Mark) -> bool) -> Vec<ContainerId> {
        let mut ids: Vec<_> = self.marks.iter().filter(|(_, mark)| keep(mark)).map(|(id, _)| *id).collect();
        ids.sort_unstable();
        ids
    }

    /// The largest fraction of the cluster that `amount` is, whatever the calculator counts.
    #[inline]
    pub fn dominant_share(&self, amount: Resources) -> f64 {
        Calculator::dominant(self.config.resource_types.count()).against(self.scale.total).share(amount)
    }
}
