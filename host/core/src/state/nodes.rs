use std::collections::BTreeMap;
use std::sync::Arc;

use heddle_sdk::{AppId, ContainerId, Hold, NodeId, PartitionId, Resources, Scale};

use super::{Roster, State};
use crate::{MAX_NODES, MAX_PARTITIONS, NodeError, NodeSpec};

#[derive(Clone, Default)]
pub struct Partition {
    pub name: String,
    pub total: Resources,
    pub shared: bool,
    /// The part of `total` that is on restricted nodes: in all, and by account.
    pub restricted: Resources,
    pub restricted_to: BTreeMap<Arc<str>, Resources>,
}

impl Partition {
    /// False if every node is restricted to another account.
    #[inline]
    pub fn admits(&self, account: &str) -> bool {
        self.restricted_to.is_empty() || self.restricted != self.total || self.restricted_to.contains_key(account)
    }

    /// Adds a node's size, or takes it away.
    pub fn count(&mut self, size: Resources, account: Option<&Arc<str>>) {
        self.total += size;
        let Some(account) = account else { return };
        self.restricted += size;
        *self.restricted_to.entry(account.clone()).or_default() += size;
        if self.restricted_to[account].is_zero() {
            self.restricted_to.remove(account);
        }
    }
}

#[derive(Clone)]
pub struct Node {
    /// Stopping containers still take room. Lazy preemption starts their successor at once, so this can be negative.
    pub free: Resources,
    pub killable: Resources,
    pub reservation: Option<ContainerId>,
    pub partition: PartitionId,
    pub is_open: bool,
    /// Whether it is listed among the touched.
    pub is_touched: bool,
    /// It takes only this account's apps.
    pub account: Option<Arc<str>>,
    pub rack: usize,
    pub total: Resources,
    pub containers: Roster,
    /// Those that make up `killable`, in the order in which they were condemned.
    pub condemned: Vec<ContainerId>,
}

impl State {
    pub fn add_node(&mut self, spec: NodeSpec) -> Result<(), NodeError> {
        let (types, minimum) = (&self.config.resource_types, self.config.minimum_allocation);
        if self.nodes.len() == MAX_NODES {
            return Err(NodeError::TooMany);
        }
        if spec.size.memory() < minimum.memory() || spec.size.vcores() < minimum.vcores() {
            return Err(NodeError::TooSmall { size: types.show(spec.size), minimum: types.show(minimum) });
        }
        let partition = match spec.label {
            None | Some("") => PartitionId::DEFAULT,
            Some(label) => self.labelled_partition(label, !spec.exclusive)?,
        };
        let rack = self
            .racks
            .get_index_of(spec.rack)
            .unwrap_or_else(|| Arc::make_mut(&mut self.racks).insert_full(spec.rack.into()).0);
        self.partitions[partition.index()].count(spec.size, None);
        self.scale.total += spec.size;
        self.largest_node = self.largest_node.each_max(spec.size);
        let (free, total, killable) = (spec.size, spec.size, Resources::ZERO);
        self.nodes.push(Node {
            free,
            killable,
            reservation: None,
            partition,
            is_open: true,
            is_touched: false,
            account: None,
            rack,
            total,
            containers: Roster::default(),
            condemned: Vec::new(),
        });
        self.touch(NodeId(self.nodes.len() as u32 - 1));
        Ok(())
    }

    /// Notes that the node may now answer an offer differently.
    #[inline]
    pub fn touch(&mut self, node: NodeId) {
        if !self.nodes[node.index()].is_touched {
            self.nodes[node.index()].is_touched = true;
            self.touched.push(node);
        }
    }

    /// Whether the app's new containers may go there.
    pub fn may_use(&self, app: AppId, node: NodeId) -> bool {
        let node = &self.nodes[node.index()];
        node.is_open && node.account.as_ref().is_none_or(|account| *account == self.apps[app].account)
    }

    /// Whether one of the app's asks may be served or reserved there.
    pub fn may_serve(&self, app: AppId, ask: usize, node: NodeId) -> bool {
        let grows = self.apps[app].asks[ask].grows;
        self.may_use(app, node) && grows.is_none_or(|container| self.containers[container].node == node)
    }

    fn labelled_partition(&mut self, label: &str, shared: bool) -> Result<PartitionId, NodeError> {
        match self.find_partition(label) {
            _ if !self.config.labels.enabled => Err(NodeError::LabelsDisabled(label.into())),
            Some(known) if self.partitions[known.index()].shared == shared => Ok(known),
            Some(_) => Err(NodeError::MixedExclusivity(label.into())),
            None if self.partitions.len() == MAX_PARTITIONS => Err(NodeError::TooManyLabels),
            None => {
                self.partitions.push(Partition { name: label.into(), shared, ..Partition::default() });
                Ok(PartitionId(self.partitions.len() as u32 - 1))
            }
        }
    }

    pub fn find_partition(&self, label: &str) -> Option<PartitionId> {
        self.partition_ids().find(|id| self.partitions[id.index()].name == label)
    }

    pub fn partition_ids(&self) -> impl Iterator<Item = PartitionId> + use<> {
        (0..self.partitions.len() as u32).map(PartitionId)
    }

    #[inline(always)]
    pub fn partition_scale(&self, partition: PartitionId) -> Scale {
        self.calculator().against(self.partitions[partition.index()].total)
    }

    pub fn holds_on(&self, node: NodeId) -> &[Hold] {
        let from = self.holds.partition_point(|hold| hold.node < node);
        &self.holds[from..self.holds.partition_point(|hold| hold.node <= node)]
    }

    /// What is open on a node, or could be had by killing condemned containers.
    #[inline(always)]
    pub fn room_on_offer(&self, node: NodeId) -> Resources {
        self.open_room(node) + self.nodes[node.index()].killable
    }

    /// What is free on a node and held for nobody.
    #[inline(always)]
    pub fn open_room(&self, node: NodeId) -> Resources {
        if self.holds.is_empty() { self.nodes[node.index()].free } else { self.unheld_room(node) }
    }

    #[inline(never)]
    fn unheld_room(&self, node: NodeId) -> Resources {
        let free = self.nodes[node.index()].free;
        let held = |hold: &Hold| {
            let app = self.apps.get(hold.app)?;
            let ask = &app.asks[app.ask_index(hold.request)?];
            Some(ask.size.times(hold.count.min(ask.count).into()))
        };
        self.holds_on(node)
            .iter()
            .filter_map(held)
            .fold(free, |room, held| (room - held).each_max(free.each_min(Resources::ZERO)))
    }
}

/// Names and totals, as the config wants them.
pub fn named_totals(partitions: &[Partition]) -> Vec<(&str, Resources)> {
    partitions.iter().map(|partition| (partition.name.as_str(), partition.total)).collect()
}
