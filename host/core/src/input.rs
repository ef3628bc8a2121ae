//! What a driver tells the scheduler, and why it may be refused.

use heddle_sdk::{Millis, NodeId, Resources};

#[derive(Clone, Copy, Debug)]
pub struct NodeSpec<'a> {
    pub size: Resources,
    pub rack: &'a str,
    pub label: Option<&'a str>,
    /// Whether only requests with the label may use its nodes.
    pub exclusive: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct AppSpec<'a> {
    pub name: &'a str,
    pub queue: &'a str,
    pub user: &'a str,
    pub groups: &'a [String],
    /// Whom its tasks run as. Only a restricted node asks.
    pub account: &'a str,
    pub priority: Option<i32>,
    pub label: Option<&'a str>,
    /// `None` for an app whose master runs outside the cluster.
    pub master: Option<Resources>,
    pub tags: &'a [String],
    /// After submission.
    pub deadline: Option<Millis>,
    pub lifetime: Option<Millis>,
}

/// Replaces what the app asked for earlier under the same `id`.
#[derive(Clone, Copy, Debug, Default)]
pub struct RequestSpec<'a> {
    pub id: u32,
    /// Smaller is more urgent.
    pub priority: i32,
    pub size: Resources,
    pub count: u32,
    pub label: Option<&'a str>,
    pub preferred_nodes: &'a [NodeId],
    pub time_limit: Option<Millis>,
    pub checkpoint_interval: Option<Millis>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum NodeError {
    #[error("a cluster has at most {} nodes", crate::MAX_NODES)]
    TooMany,
    #[error("a cluster has at most {} node labels", crate::MAX_PARTITIONS - 1)]
    TooManyLabels,
    #[error("a node has the label {0:?}, but labels are off: set yarn.node-labels.enabled=true")]
    LabelsDisabled(String),
    #[error("the label {0:?} is exclusive on some nodes and shared on others")]
    MixedExclusivity(String),
    #[error("a node of {size} is smaller than the minimum allocation, {minimum}")]
    TooSmall { size: String, minimum: String },
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Rejection {
    #[error(transparent)]
    Placement(#[from] heddle_config::Rejection),
    #[error("its master {0}")]
    Master(#[from] InvalidRequest),
    #[error("it has already ended")]
    AppEnded,
    #[error("another app has its id")]
    IdTaken,
    #[error("it uses the label {label:?}, which {queue} cannot access")]
    LabelOutOfReach { label: String, queue: String },
    #[error("its lifetime must be above zero")]
    NoLifetime,
    #[error("the cluster already has its maximum of {0} apps")]
    ClusterFull(u32),
    #[error("{queue} already has its maximum of {limit} apps")]
    QueueFull { queue: String, limit: u32 },
    #[error("its user already has the maximum of {limit} apps in {queue}")]
    UserFull { queue: String, limit: u32 },
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum InvalidRequest {
    #[error("asks for {size}, but the largest allocation here is {maximum}")]
    TooLarge { size: String, maximum: String },
    #[error("asks for more in all than the scheduler can count")]
    TooMuch,
    #[error("asks for the label {0:?}, but yarn.node-labels.enabled is off")]
    LabelsDisabled(String),
    #[error("asks for the label {label:?}, which {queue} cannot access")]
    NoAccess { label: String, queue: String },
    #[error("asks for the label {0:?}, which no node has")]
    UnknownLabel(String),
    #[error("asks for {size}, but its node has only {node}")]
    LargerThanNode { size: String, node: String },
    #[error("has an id of {} or more", crate::FIRST_GROWTH_ID)]
    IdTooLarge,
    #[error("is not running")]
    NotRunning,
    #[error("prefers a node that does not exist")]
    UnknownNode,
    #[error("has already ended")]
    AppEnded,
}
