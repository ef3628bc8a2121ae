//! The nodes that join in a ResourceManager's log.

use indexmap::IndexMap;

use crate::NodeGroup;
use crate::limits::MAX_NODES;
use crate::size::Size;
use crate::traces::collector::append;

#[derive(Default)]
pub struct Cluster {
    nodes: IndexMap<String, Size>,
    total: Option<Size>,
    /// Work before any node means that the log starts in mid-life, with a total that is not zero.
    busy: bool,
    most_memory: u64,
}

impl Cluster {
    pub fn see_work(&mut self) {
        self.busy = true;
    }

    pub fn register(&mut self, node: &str, size: Size) {
        self.nodes.insert(node.into(), size);
    }

    /// The scheduler logs only the new total, so an unregistered node's size is the difference.
    pub fn resize(&mut self, added: Option<&str>, total: Size) {
        let before = self.total.replace(total).or((!self.busy).then_some(Size::default()));
        if let (Some(node), Some(before)) = (added, before) {
            self.nodes.entry(node.into()).or_insert(total.each(before, u64::saturating_sub));
        }
        self.most_memory = self.most_memory.max(total.memory_mib);
    }

    /// None, unless the nodes seen make up the whole cluster.
    pub fn nodes(&self) -> Vec<NodeGroup> {
        let memory = self.nodes.values().map(|size| size.memory_mib).fold(0, u64::saturating_add);
        let mut groups = Vec::new();
        if memory == self.most_memory
            && self.nodes.len() as u64 <= MAX_NODES
            && self.nodes.values().all(|size| size.is_possible())
        {
            self.nodes.values().for_each(|size| append(&mut groups, NodeGroup::new(1, size.amounts())));
        }
        groups
    }
}
