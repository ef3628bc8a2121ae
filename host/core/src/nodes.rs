//! What may happen to a node after it has joined. Ids of nodes that do not exist are ignored.

use heddle_sdk::{NodeId, Resources};

use crate::state::{Holder, State};
use crate::{Decision, Scheduler};

impl Scheduler {
    /// A closed node keeps its containers, but is offered to nobody and shows policies no room.
    pub fn set_node_open(&mut self, id: NodeId, is_open: bool) {
        if let Some(node) = self.state.nodes.get_mut(id.index()).filter(|node| node.is_open != is_open) {
            node.is_open = is_open;
            self.state.review_promises(id);
        }
    }

    /// From now on the node takes only the apps of `account`, or else anybody's.
    pub fn restrict_node(&mut self, id: NodeId, account: Option<&str>) {
        let state = &mut self.state;
        let Some(node) = state.nodes.get_mut(id.index()).filter(|node| node.account.as_deref() != account) else {
            return;
        };
        let partition = &mut state.partitions[node.partition.index()];
        partition.count(Resources::ZERO - node.total, node.account.as_ref());
        node.account = account.map(Into::into);
        partition.count(node.total, node.account.as_ref());
        state.review_promises(id);
    }

    /// Zero for a node that has gone. Its containers stay, even if they no longer fit.
    pub fn set_node_size(&mut self, id: NodeId, size: Resources) {
        self.set_node_sizes([(id, size)]);
    }

    /// Set many at once: each call works out every queue's amounts afresh.
    pub fn set_node_sizes(&mut self, sizes: impl IntoIterator<Item = (NodeId, Resources)>) {
        let state = &mut self.state;
        let (before, mut bound) = (state.changes, state.largest_node);
        for (id, size) in sizes {
            if state.nodes.get(id.index()).is_some_and(|node| node.total != size) {
                state.resize_node(id, size);
                bound = bound.each_max(size);
            }
        }
        if state.changes == before {
            return;
        }
        state.largest_node = Resources::ZERO;
        for node in &state.nodes {
            state.largest_node = state.largest_node.each_max(node.total);
            if state.largest_node == bound {
                break;
            }
        }
        self.follow_new_totals();
    }
}

impl State {
    fn resize_node(&mut self, id: NodeId, size: Resources) {
        let node = &mut self.nodes[id.index()];
        let change = size - std::mem::replace(&mut node.total, size);
        node.free += change;
        self.scale.total += change;
        self.partitions[node.partition.index()].count(change, node.account.as_ref());
        self.excuse_node(id);
        self.review_promises(id);
    }

    pub fn excuse_node(&mut self, id: NodeId) {
        let node = &self.nodes[id.index()];
        self.excuse(Holder::Node(id), node.total - node.free, node.total);
    }

    /// Drops the reservation and the holds that the node can no longer honour.
    fn review_promises(&mut self, id: NodeId) {
        let node = &self.nodes[id.index()];
        let can_serve = |app, size| self.may_use(app, id) && self.calculator().fits(size, node.total);
        let reservation = node.reservation.map(|reservation| &self.containers[reservation]);
        let broken = reservation.filter(|it| !can_serve(it.app, self.containers.size(it))).map(|it| it.id);
        let stands = |hold: &heddle_sdk::Hold| {
            let app = self.apps.get(hold.app);
            let ask = app.and_then(|app| Some(&app.asks[app.ask_index(hold.request)?]));
            ask.is_some_and(|ask| can_serve(hold.app, ask.size))
        };
        if !self.holds_on(id).iter().all(stands) {
            let holds = self.holds.iter().filter(|hold| hold.node != id || stands(hold)).cloned().collect();
            self.apply(Decision::Hold(holds));
        }
        broken.into_iter().for_each(|reservation| self.apply(Decision::Unreserve(reservation)));
        self.touch(id);
        self.changes += 1;
    }
}
