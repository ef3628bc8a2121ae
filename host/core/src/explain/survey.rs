//! What the nodes could do for one size of request.

use std::cell::RefCell;
use std::sync::Arc;

use heddle_sdk::{AppId, NodeId, PartitionId, Resources};
use rustc_hash::FxHashMap;

use super::Explainer;
use crate::state::Ask;

/// How near a node comes to serving a request. Each step includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Prospect {
    Unsuitable,
    LargeEnough,
    Open,
    TakesAccount,
    /// It has the room, though that may be held for another.
    Free,
    Unheld,
    Unreserved,
}

/// Thousands of apps wait for a few sizes, so the nodes are looked through once for each. The account is part of the key
/// only where some node is restricted.
pub(super) type Surveys = RefCell<FxHashMap<(PartitionId, Resources, Option<Arc<str>>), Prospect>>;

impl Explainer<'_> {
    /// The best of any node that the ask could go to.
    pub(super) fn best_prospect(&self, app: AppId, ask: &Ask) -> Prospect {
        let state = self.state;
        if let Some(container) = ask.grows {
            return self.prospect(app, ask, state.containers[container].node);
        }
        let is_restricted = !state.partitions[ask.partition.index()].restricted_to.is_empty();
        let key = (ask.partition, ask.size, is_restricted.then(|| state.apps[app].account.clone()));
        *self.surveys.borrow_mut().entry(key).or_insert_with(|| {
            let prospects = (0..state.nodes.len() as u32).map(|node| self.prospect(app, ask, NodeId(node)));
            prospects.max().unwrap_or(Prospect::Unsuitable)
        })
    }

    pub(super) fn prospect(&self, app: AppId, ask: &Ask, id: NodeId) -> Prospect {
        let (state, calculator) = (self.state, self.state.calculator());
        let node = &state.nodes[id.index()];
        if ask.grows.is_none() && (node.partition != ask.partition || !calculator.fits(ask.size, node.total)) {
            Prospect::Unsuitable
        } else if !node.is_open {
            Prospect::LargeEnough
        } else if !state.may_use(app, id) {
            Prospect::Open
        } else if !calculator.has_room(node.free, ask.size) {
            Prospect::TakesAccount
        } else if !calculator.has_room(state.open_room(id), ask.size) {
            Prospect::Free
        } else if node.reservation.is_some() {
            Prospect::Unheld
        } else {
            Prospect::Unreserved
        }
    }
}
