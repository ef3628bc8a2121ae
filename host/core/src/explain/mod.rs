//! Why an app waits, why a queue gets no more, and why a container was killed: as data, which also prints as sentences.

mod app;
mod blocker;
mod eviction;
mod queue;
mod survey;

use heddle_sdk::{AppId, NodeId, QueueId, Resources};

pub use app::{AppExplanation, Obstacle, Outlook, Place};
pub use blocker::Blocker;
pub use eviction::{Beneficiary, EvictionExplanation, Fate};
pub use queue::{Loss, QueueExplanation, QueueStanding};

use crate::state::State;
use crate::{Identity, Scheduler};

/// Who asks for an explanation, and what things are called.
#[derive(Clone, Copy)]
pub struct Viewer<'a> {
    /// No queue, app or user outside this subtree is named, or measured except in totals.
    pub within: Option<QueueId>,
    /// Whether the viewer may read this policy's reasons. They are free text, which may name anybody.
    pub may_read: &'a dyn Fn(&Identity) -> bool,
    pub app_name: &'a dyn Fn(AppId) -> String,
    pub node_name: &'a dyn Fn(NodeId) -> String,
}

impl Default for Viewer<'_> {
    /// Sees everything. Nodes have a workload's names.
    fn default() -> Self {
        Self {
            within: None,
            may_read: &|_| true,
            app_name: &|app| format!("app {}", app.0),
            node_name: &|node| format!("n{}", node.0 + 1),
        }
    }
}

/// The state, as one viewer may see it.
struct Explainer<'a> {
    state: &'a State,
    viewer: &'a Viewer<'a>,
    preempts: bool,
    surveys: survey::Surveys,
}

impl Scheduler {
    /// Asks for the keys of all who wait. Otherwise a place in line goes by the keys of the last offer or round.
    pub fn refresh_order(&mut self) {
        for queue in self.state.subtree_where(QueueId::ROOT, |queue| queue.books.iter().any(|books| books.is_waiting)) {
            if self.state.queues[queue.index()].leaf.is_some() {
                self.rank_apps(queue);
                continue;
            }
            for partition in self.state.partition_ids() {
                if self.state.books(queue, partition).is_waiting {
                    self.rank_children(queue, partition, crate::state::Mode::Own);
                }
            }
        }
    }

    fn explainer<'a>(&'a self, viewer: &'a Viewer) -> Explainer<'a> {
        let preempts = self.round_interval().is_some() && !self.state.config.preemption.observe_only;
        Explainer { state: &self.state, viewer, preempts, surveys: Default::default() }
    }
}

impl Explainer<'_> {
    fn sees(&self, queue: QueueId) -> bool {
        self.viewer.within.is_none_or(|top| self.state.is_within(queue, top))
    }

    fn path(&self, queue: QueueId) -> String {
        self.state.config.queues[queue.index()].path.clone()
    }

    /// Only the types that the calculator counts.
    fn show(&self, amount: Resources) -> String {
        let shown = self.state.config.resource_types.show(amount);
        if self.state.calculator().is_dominant() { shown } else { shown.split(',').next().unwrap_or_default().into() }
    }
}

/// `1 container`, `2 containers`.
fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// When a kill may come, `wait` milliseconds from now.
fn when(wait: u64) -> String {
    if wait == 0 { "at the next round".into() } else { format!("in {} s", wait.div_ceil(1000)) }
}
