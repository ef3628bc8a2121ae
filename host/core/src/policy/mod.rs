//! Policies as the core sees them. Whether one runs in a sandbox is not the core's concern.

mod confined;
mod lines;
mod native;
mod ordering;
mod planner;
mod posts;
mod prepared;
mod registry;
mod swap;
mod wrapper;

use std::fmt;
use std::sync::Arc;

use heddle_sdk::{AppFacts, Cluster, Container, Key, Millis, Needs, Plan, QueueFacts, Round, UserFacts};

pub(crate) use confined::hide_parent;
pub use lines::{Reordering, Seated};
pub use native::Native;
pub(crate) use planner::Instances;
pub use planner::{Loader, Planner};
pub use posts::{Assignment, Revision, SetupError, Source};
pub(crate) use posts::{Post, Posts};
pub use prepared::Prepared;
pub use registry::{BuiltIns, FAULTS_BEFORE_RETIREMENT};
pub(crate) use registry::{Ordering, Policies, PolicyId};
pub use swap::{Discarded, Swap};
pub use wrapper::Wrapper;

/// A policy that is loaded with its settings. The core calls only the roles that it fills.
pub trait Policy: Send {
    fn identity(&self) -> &Arc<Identity>;
    fn fills(&self, role: Role) -> bool;
    fn needs(&self) -> Needs;

    fn queue_key(&self, queue: &QueueFacts, cluster: &dyn Cluster) -> Result<Key, Fault>;
    fn app_key(&self, app: &AppFacts, cluster: &dyn Cluster) -> Result<Key, Fault>;
    fn user_key(&self, user: &UserFacts, cluster: &dyn Cluster) -> Result<Key, Fault>;
    fn protects(&self, containers: &[Container], cluster: &dyn Cluster) -> Result<Vec<bool>, Fault>;
    /// `size` counts the queues, apps, nodes and containers that the call could read; its budget grows with that.
    fn plan(&self, round: &Round, cluster: &dyn Cluster, size: u64) -> Result<Plan, Fault>;

    /// The lines that it has logged since this was last called.
    fn take_log(&self) -> Vec<String> {
        Vec::new()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub name: String,
    pub version: String,
    /// Of the component's bytes.
    pub digest: String,
    /// The scheduler fills this in, in causes and faults, for a policy that came by a swap.
    pub revision: Option<u64>,
}

impl Identity {
    pub fn new(name: impl Into<String>, version: impl Into<String>, digest: impl Into<String>) -> Self {
        Self { name: name.into(), version: version.into(), digest: digest.into(), revision: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    QueueOrder,
    AppOrder,
    Protection,
    Preemption,
}

impl Role {
    pub const ALL: [Self; 4] = [Self::QueueOrder, Self::AppOrder, Self::Protection, Self::Preemption];

    /// As in the WIT.
    pub fn name(self) -> &'static str {
        ["queue-order", "app-order", "protection", "preemption"][self as usize]
    }
}

impl fmt::Display for Role {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// Why a policy gave no answer that could be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("ran out of fuel")]
    OutOfFuel,
    #[error("ran out of memory")]
    OutOfMemory,
    #[error("missed its deadline")]
    Deadline,
    #[error("read or logged too much in one call")]
    TooManyReads,
    #[error("has used up its tenant's quota of fuel for now")]
    OverQuota,
    #[error("crashed: {0}")]
    Trap(String),
    #[error("gave an answer that was refused: {0}")]
    Refused(String),
}

#[derive(Clone, Debug)]
pub struct FaultRecord {
    pub time: Millis,
    pub policy: Arc<Identity>,
    pub role: Role,
    pub fault: Fault,
    /// It has now faulted so often that the built-in policy takes its place for good.
    pub retired: bool,
}
