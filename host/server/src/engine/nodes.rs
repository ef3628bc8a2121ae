//! Nodes joining, falling silent, draining and leaving.

use heddle_core::{NodeError, NodeSpec, Scheduler};
use heddle_sdk::{NodeId, Resources};

use super::Engine;
use crate::Refusal;
use crate::ledger::{Ending, Exit, Node, NodeFacts, NodeName, Presence};

impl NodeFacts {
    pub(crate) fn spec(&self) -> NodeSpec<'_> {
        NodeSpec { size: self.size.0, rack: &self.rack, label: Some(&self.label), exclusive: self.exclusive }
    }
}

impl From<NodeError> for Refusal {
    fn from(error: NodeError) -> Self {
        Self::invalid(error)
    }
}

impl Engine {
    pub fn node(&self, name: &str) -> Result<&Node, Refusal> {
        self.ledger.nodes.get(name).ok_or_else(|| Refusal::no_such("node", format!("{name:?}")))
    }

    pub(crate) fn join(
        &mut self,
        name: &NodeName,
        facts: &NodeFacts,
        accept: impl FnOnce(&mut Self),
    ) -> Result<(), Refusal> {
        let known = self.ledger.nodes.get(name);
        let holds_work = known.is_some_and(|node| !node.containers.is_empty());
        let is_same_machine = known.is_some_and(|node| node.facts.identity == facts.identity);
        if !is_same_machine && known.is_some_and(|node| node.presence == Presence::Connected) {
            return Err(Refusal::Exists(format!("another agent has joined as {name}: give this one another --name")));
        }
        if !is_same_machine && holds_work {
            let cause = format!("an earlier agent named {name} may still be running tasks, until its lease ends");
            return Err(Refusal::Unavailable(cause));
        }
        let place = |facts: &NodeFacts| (facts.rack.clone(), facts.label.clone());
        if known.is_none_or(|node| place(&node.facts) != place(facts)) {
            if holds_work {
                return Err(Refusal::Conflict(format!("{name} cannot change its rack or label while it runs tasks")));
            }
            self.scheduler.add_nodes([facts.spec()])?;
            self.retire_node(name);
            self.ids.add_node(name);
        }
        accept(self);
        self.update_node(name);
        Ok(())
    }

    /// Brings the scheduler into line with what the ledger says of a node.
    pub(crate) fn update_node(&mut self, name: &NodeName) {
        let (Some(id), Some(node)) = (self.ids.node(name), self.ledger.nodes.get(name)) else { return };
        if node.presence == Presence::Lost {
            let reason = format!("{name} was silent for longer than its lease");
            let exit = Exit { ending: Ending::Lost, code: None, reason };
            while let Some(&container) = self.ledger.nodes[name].containers.first() {
                self.exited(container, &exit);
            }
        }
        describe_access(&mut self.scheduler, id, &self.ledger.nodes[name]);
        self.scheduler.set_node_size(id, self.ledger.nodes[name].capacity());
    }

    pub(crate) fn remove_node(&mut self, name: &NodeName, accept: impl FnOnce(&mut Self)) -> Result<(), Refusal> {
        let node = self.node(name)?;
        if node.takes_work() || !node.containers.is_empty() {
            return Err(Refusal::Conflict(format!("{name} is in use: drain it first, and let its tasks end")));
        }
        accept(self);
        self.retire_node(name);
        Ok(())
    }

    /// The scheduler keeps it, closed and without size, until it is next built.
    fn retire_node(&mut self, name: &str) {
        if let Some(id) = self.ids.remove_node(name) {
            self.scheduler.set_node_open(id, false);
            self.scheduler.set_node_size(id, Resources::ZERO);
        }
    }
}

pub(super) fn describe_access(scheduler: &mut Scheduler, id: NodeId, node: &Node) {
    scheduler.restrict_node(id, node.facts.only_account.as_deref());
    scheduler.set_node_open(id, node.takes_work());
}
