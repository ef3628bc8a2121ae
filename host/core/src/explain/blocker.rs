//! The first thing in an app's way.

use heddle_sdk::{AppId, NodeId, PartitionId, Resources};

use super::Explainer;
use super::survey::Prospect;
use crate::state::{App, Ask, Mode, WIDE};

/// So many of a request's preferred nodes are named.
const MOST_NAMED: usize = 3;

/// Amounts and names are ready to show.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Blocker {
    #[error("its user already runs the limit of {limit} parallel apps")]
    UserParallelApps { limit: u32 },
    #[error("{queue} already runs its limit of {limit} parallel apps")]
    QueueParallelApps { queue: String, limit: u32 },
    #[error("masters in {queue} hold {held} of the {limit} allowed them, and its own needs {needs}")]
    QueueMasters { queue: String, held: String, limit: String, needs: String },
    #[error("its user's masters in {queue} hold {held} of the {limit} allowed them, and its own needs {needs}")]
    UserMasters { queue: String, held: String, limit: String, needs: String },
    #[error("the cluster has no nodes")]
    NoNodes,
    #[error("no node {} is large enough for {size}", if label.is_empty() { "without a label".into() } else { format!("with the label {label}") })]
    NoNodeFits { size: String, label: String },
    #[error("every node that could hold {size} is draining or out of reach")]
    NodesClosed { size: String },
    #[error("no open node that could hold {size} takes work of {}", if account.is_empty() { "a user without an account".into() } else { format!("the account {account}") })]
    NodesRestricted { size: String, account: String },
    #[error("{queue} holds {used}, and {size} more would pass its maximum of {maximum}")]
    Maximum { queue: String, used: String, size: String, maximum: String },
    #[error("its user holds {used} in {queue}, which is over the user limit of {limit}")]
    UserLimit { queue: String, used: String, limit: String },
    /// A maximum or a limit on parallel apps, on a queue that the viewer may not see.
    #[error("a queue above yours is at one of its limits")]
    Outside,
    #[error("it has reserved {node} for {size}, where {free} is free")]
    Reserved { node: String, size: String, free: String },
    #[error("it needs {size} more on {node}, where {free} is free")]
    NodeFull { node: String, size: String, free: String },
    #[error("it prefers {nodes}, with no room for {size}, and has passed up {missed} offers of other nodes")]
    Locality { nodes: String, size: String, missed: u32 },
    #[error("no node has {size} free")]
    NoRoom { size: String },
    #[error("the room for {size} is reserved, or kept for a request that is ahead in line")]
    BehindOthers { size: String },
    #[error("a node has room for {size}, and has yet to be offered to it")]
    NextOffer { size: String },
}

impl Blocker {
    /// What would let the app run, as the end of a sentence that begins "It can run".
    pub fn remedy(&self) -> String {
        match self {
            Self::UserParallelApps { .. } => {
                "when one of its user's apps ends, or with a higher max-parallel-apps".into()
            }
            Self::QueueParallelApps { queue, .. } => {
                format!("when an app in {queue} ends, or with a higher max-parallel-apps there")
            }
            Self::QueueMasters { queue, .. } => {
                format!("when an app in {queue} ends, or with a higher maximum-am-resource-percent there")
            }
            Self::UserMasters { queue, .. } => format!(
                "when one of its user's apps in {queue} ends, or with a higher user-limit-factor or \
                 maximum-am-resource-percent there"
            ),
            Self::NoNodes => "when a node joins".into(),
            Self::NoNodeFits { .. } => "with smaller containers, or when a larger node joins".into(),
            Self::NodesClosed { .. } => "when one of those nodes is back, or another joins".into(),
            Self::NodesRestricted { .. } => "when a node joins that takes its account's work".into(),
            Self::Maximum { queue, .. } => {
                format!("when containers in {queue} end, with a higher maximum-capacity there, or in another queue")
            }
            Self::UserLimit { queue, .. } => format!(
                "when its user's containers in {queue} end, or with a higher user-limit-factor or \
                 minimum-user-limit-percent there"
            ),
            Self::Outside => "when work under that queue ends, or the operator raises the limit".into(),
            Self::Reserved { node, .. } | Self::NodeFull { node, .. } => format!("when containers on {node} end"),
            Self::Locality { .. } => "when a preferred node has room, or on another after the locality delay".into(),
            Self::NoRoom { .. } => "when containers end, or a node joins".into(),
            Self::BehindOthers { .. } => "once those ahead of it are served".into(),
            Self::NextOffer { .. } => "at that node's next heartbeat".into(),
        }
    }

    /// Whether room that preemption frees could help.
    pub(super) fn is_for_room(&self) -> bool {
        matches!(self, Self::Reserved { .. } | Self::NodeFull { .. } | Self::NoRoom { .. } | Self::BehindOthers { .. })
    }
}

impl Explainer<'_> {
    pub(super) fn parallel_blocker(&self, app: &App) -> Blocker {
        let state = self.state;
        match state.lineage(app.queue).find(|&queue| state.parallel_room(queue) == 0) {
            Some(queue) if !self.sees(queue) => Blocker::Outside,
            Some(queue) => {
                let limit = state.config.queues[queue.index()].max_parallel_apps;
                Blocker::QueueParallelApps { queue: self.path(queue), limit }
            }
            None => Blocker::UserParallelApps { limit: state.accounts[app.user.index()].max_parallel_apps },
        }
    }

    pub(super) fn master_blocker(&self, app: &App) -> Blocker {
        let state = self.state;
        if state.largest_node.is_zero() {
            return Blocker::NoNodes;
        }
        let ((partition, master), members) = (app.master, &state.leaf(app.queue).members);
        let (queue, needs) = (self.path(app.queue), self.show(master));
        let (held, limit) = (members.pools[partition.index()].masters, state.master_limit(app.queue, partition));
        if !state.calculator().fits(held + master, limit) {
            return Blocker::QueueMasters { queue, held: self.show(held), limit: self.show(limit), needs };
        }
        let held = members[app.member].books.get(partition).masters;
        let limit = state.user_master_limit(app.queue, app.member, partition);
        Blocker::UserMasters { queue, held: self.show(held), limit: self.show(limit), needs }
    }

    /// `is_first` says that nobody is ahead of the app in line.
    pub(super) fn request_blocker(&self, id: AppId, ask: &Ask, is_first: bool) -> Blocker {
        let (state, size) = (self.state, self.show(ask.size));
        let best = self.best_prospect(id, ask);
        let free_on = |node: NodeId| self.show(state.open_room(node).at_least_zero());
        match best {
            _ if state.largest_node.is_zero() => return Blocker::NoNodes,
            Prospect::Unsuitable => {
                return Blocker::NoNodeFits { size, label: state.partitions[ask.partition.index()].name.clone() };
            }
            Prospect::LargeEnough => return Blocker::NodesClosed { size },
            Prospect::Open => return Blocker::NodesRestricted { size, account: state.apps[id].account.to_string() },
            _ => {}
        }
        // A reservation is counted against the limits already.
        let limit = self.limit_in_the_way(&state.apps[id], ask);
        if let Some(&reservation) = ask.reservations.first().filter(|_| limit.is_some() || best < Prospect::Unheld) {
            let node = state.containers[reservation].node;
            return Blocker::Reserved { node: (self.viewer.node_name)(node), size, free: free_on(node) };
        }
        let insists = !ask.nodes.is_empty() && !state.settles(ask, ask.missed.local).1;
        match (limit, ask.grows.map(|container| state.containers[container].node)) {
            (Some(limit), _) => limit,
            (_, Some(node)) if best < Prospect::Unheld => {
                Blocker::NodeFull { node: (self.viewer.node_name)(node), size, free: free_on(node) }
            }
            _ if best < Prospect::Free => Blocker::NoRoom { size },
            _ if insists && ask.nodes.iter().all(|&node| self.prospect(id, ask, node) < Prospect::Unheld) => {
                Blocker::Locality { nodes: self.name_some(&ask.nodes), size, missed: ask.missed.local }
            }
            _ if is_first && best == Prospect::Unreserved => Blocker::NextOffer { size },
            _ => Blocker::BehindOthers { size },
        }
    }

    fn limit_in_the_way(&self, app: &App, ask: &Ask) -> Option<Blocker> {
        let (state, partition) = (self.state, ask.partition);
        let at_maximum = state.lineage(app.queue).find(|&queue| self.is_at_maximum(queue, partition, ask.size));
        if let Some(queue) = at_maximum {
            let books = state.books(queue, partition);
            let [used, size, maximum] = [books.used, ask.size, books.share.maximum].map(|amount| self.show(amount));
            let maximum = Blocker::Maximum { queue: self.path(queue), used, size, maximum };
            return Some(if self.sees(queue) { maximum } else { Blocker::Outside });
        }
        let used = state.leaf(app.queue).members[app.member].books.get(partition).used;
        let limit = state.user_limit::<WIDE>(app.queue, app.member, partition, Mode::Own);
        let over =
            || Blocker::UserLimit { queue: self.path(app.queue), used: self.show(used), limit: self.show(limit) };
        state.scale.exceeds(used, limit).then(over)
    }

    /// A maximum that is the whole partition is no limit of its own.
    fn is_at_maximum(&self, queue: heddle_sdk::QueueId, partition: PartitionId, more: Resources) -> bool {
        let (state, books) = (self.state, self.state.books(queue, partition));
        let (maximum, calculator) = (books.share.maximum, state.calculator());
        !calculator.fits(state.partitions[partition.index()].total, maximum)
            && !calculator.fits(books.used + more, maximum)
    }

    fn name_some(&self, nodes: &[NodeId]) -> String {
        let named: Vec<_> = nodes.iter().take(MOST_NAMED).map(|&node| (self.viewer.node_name)(node)).collect();
        match nodes.len() - named.len() {
            0 => named.join(", "),
            more => format!("{} and {more} more", named.join(", ")),
        }
    }
}
