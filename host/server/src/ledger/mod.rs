//! All that the host must not lose. A snapshot is this, and the journal is what has changed it since.
//!
//! It is a plain record, in users' terms, and knows nothing of how the scheduler keeps its books. No policy and no
//! limit is consulted in changing it, so a journal opens whatever has since happened to either.

mod apply;
mod apps;
mod containers;
mod history;
mod names;
mod nodes;
mod size;
mod usage;
mod users;

use std::collections::{BTreeMap, HashMap};

use heddle_sdk::{AppId, Millis, Resources};
use serde::{Deserialize, Serialize};

pub use apps::{App, Command, Outcome, Request, RunAs, Submission, TASKS_REQUEST, Task, Tasks, Wish};
pub use containers::{Container, Ending, Exit, Resizes, Stop, Warning};
pub use history::{History, Retention};
pub use names::{AppName, ContainerKey, NodeName, app_id, is_within, lineage};
pub use nodes::{Node, NodeFacts, Presence};
pub use size::Size;
pub use usage::{Holder, Usage};
pub use users::{FIRST_ANONYMOUS_ID, Role, User};

use crate::{Settings, mirror, policies, tenants};

/// `None` if a change names something that the ledger does not hold, which only a damaged journal can do.
pub type Misfit = Option<()>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    /// Random: it tells this cluster from any other.
    pub cluster: String,
    /// In milliseconds since 1970. Every other time counts from here.
    pub founded: u64,
    pub now: Millis,
    pub settings: Settings,
    pub resource_types: Vec<String>,
    pub retention: Retention,
    pub nodes: BTreeMap<NodeName, Node>,
    /// By the number in their ids.
    pub apps: BTreeMap<u32, App>,
    pub apps_submitted: u32,
    pub users: BTreeMap<String, User>,
    /// Anonymous ids are never given twice, since files may outlive their owners.
    pub users_added: u32,
    pub usage: Usage,
    pub policies: policies::Registry,
    pub tenants: tenants::Tenants,
    pub mirror: mirror::Mirror,

    #[serde(skip)]
    pub history: History,
    /// By user and key.
    #[serde(skip)]
    retry_keys: HashMap<(String, String), AppId>,
    /// The size of the nodes that are not lost.
    #[serde(skip)]
    total: Resources,
}

impl Ledger {
    pub fn new(cluster: String, founded: u64) -> Self {
        Self { cluster, founded, ..Self::default() }
    }

    pub fn app(&self, id: AppId) -> Option<&App> {
        self.apps.get(&id.0)
    }

    pub fn container(&self, key: ContainerKey) -> Option<&Container> {
        self.app(key.app)?.containers.get(&key.number)
    }

    /// Oldest first.
    pub fn all_apps(&self) -> impl DoubleEndedIterator<Item = (AppId, &App)> {
        self.apps.iter().map(|(number, app)| (AppId(*number), app))
    }

    pub fn live_apps(&self) -> impl Iterator<Item = (AppId, &App)> {
        self.all_apps().filter(|(_, app)| app.end.is_none())
    }

    pub fn next_app(&self) -> AppId {
        AppId(self.apps_submitted + 1)
    }

    pub fn next_anonymous(&self) -> RunAs {
        RunAs::Anonymous(FIRST_ANONYMOUS_ID + self.users_added)
    }

    /// The app that an earlier try of the same submission made.
    pub fn retried(&self, user: &str, retry_key: &str) -> Option<AppId> {
        self.retry_keys.get(&(user.into(), retry_key.into())).copied()
    }

    /// In milliseconds since 1970.
    pub fn on_the_clock(&self, time: Millis) -> u64 {
        self.founded.saturating_add(time)
    }

    /// Works out all that a snapshot leaves out.
    pub(crate) fn reindex(&mut self) -> Misfit {
        self.nodes.values_mut().for_each(|node| (node.containers, node.used) = Default::default());
        for id in self.apps.keys().map(|number| AppId(*number)).collect::<Vec<_>>() {
            self.index_app(id);
            self.note_if_over(id);
            for (number, container) in &self.apps[&id.0].containers {
                let key = ContainerKey { app: id, number: *number };
                if let Some((ended, _)) = container.end {
                    self.history.containers.insert((ended, key));
                } else {
                    let node = self.nodes.get_mut(&container.node)?;
                    node.containers.insert(key);
                    node.used += container.booked();
                }
            }
        }
        self.total = self.nodes.values().map(counted_size).sum();
        Some(())
    }

    fn index_app(&mut self, id: AppId) {
        let Submission { user, retry_key, .. } = &self.apps[&id.0].submission;
        if !retry_key.is_empty() {
            self.retry_keys.insert((user.clone(), retry_key.clone()), id);
        }
    }
}

fn counted_size(node: &Node) -> Resources {
    if node.presence == Presence::Lost { Resources::ZERO } else { node.facts.size.0 }
}
