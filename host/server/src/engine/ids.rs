//! The scheduler numbers nodes and containers afresh whenever it is built. Apps keep their numbers.

use heddle_sdk::{ContainerId, NodeId};
use rustc_hash::FxHashMap;

use crate::ledger::{ContainerKey, NodeName};

#[derive(Default)]
pub struct Ids {
    nodes: FxHashMap<NodeName, NodeId>,
    node_names: Vec<NodeName>,
    containers: FxHashMap<ContainerKey, ContainerId>,
    keys: FxHashMap<ContainerId, ContainerKey>,
}

impl Ids {
    pub fn node(&self, name: &str) -> Option<NodeId> {
        self.nodes.get(name).copied()
    }

    pub fn node_name(&self, id: NodeId) -> &NodeName {
        &self.node_names[id.index()]
    }

    /// `None` once it has ended.
    pub fn container(&self, key: ContainerKey) -> Option<ContainerId> {
        self.containers.get(&key).copied()
    }

    /// `None` for a reservation too.
    pub fn key(&self, id: ContainerId) -> Option<ContainerKey> {
        self.keys.get(&id).copied()
    }

    /// For the node that the scheduler was last given.
    pub(crate) fn add_node(&mut self, name: &NodeName) -> NodeId {
        let id = NodeId(self.node_names.len() as u32);
        self.node_names.push(name.clone());
        self.nodes.insert(name.clone(), id);
        id
    }

    pub(crate) fn remove_node(&mut self, name: &str) -> Option<NodeId> {
        self.nodes.remove(name)
    }

    pub(crate) fn add_container(&mut self, key: ContainerKey, id: ContainerId) {
        self.containers.insert(key, id);
        self.keys.insert(id, key);
    }

    pub(crate) fn remove_container(&mut self, key: ContainerKey) -> Option<ContainerId> {
        self.containers.remove(&key).inspect(|id| {
            self.keys.remove(id);
        })
    }
}
