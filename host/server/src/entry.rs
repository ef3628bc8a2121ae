//! What the journal holds: each input, with the decisions that followed from it.
//!
//! These types and the ledger's are a stored format. Fields and variants are stored by name: add one freely, with
//! `#[serde(default)]` on a field, but never rename or remove one without a migration.

use std::sync::Arc;

use heddle_sdk::{AppId, Millis};
use serde::{Deserialize, Serialize};

use crate::ledger::*;
use crate::{mirror, policies, tenants};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub time: Millis,
    /// The user who asked for it, unless it came from the host itself or from a node.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    pub input: Input,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<Decision>,
    /// The input changed nothing in the ledger. It is kept because trying it may have left a trace in the scheduler,
    /// such as a queue that was created for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refused: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    /// The host has started, and no agent has joined it yet.
    Started(Settings),
    Reloaded(Settings),
    /// The scheduler is built afresh from the ledger, so that a replay can begin here.
    Rebuilt,
    /// Place whatever can be placed.
    Offer,
    /// A heartbeat interval has passed.
    Heartbeat,

    NodeJoined {
        node: NodeName,
        facts: NodeFacts,
    },
    NodeFellSilent(NodeName),
    NodeLost(NodeName),
    NodeDrained {
        node: NodeName,
        draining: bool,
    },
    NodeRemoved(NodeName),

    Submitted(Box<Submission>),
    Asked {
        #[serde(with = "app_id")]
        app: AppId,
        request: u32,
        wish: Wish,
    },
    Finished {
        #[serde(with = "app_id")]
        app: AppId,
        outcome: Outcome,
    },
    Moved {
        #[serde(with = "app_id")]
        app: AppId,
        queue: String,
    },
    Prioritized {
        #[serde(with = "app_id")]
        app: AppId,
        priority: i32,
    },

    Launched {
        container: ContainerKey,
        command: Arc<Command>,
    },
    Released {
        container: ContainerKey,
        reason: String,
    },
    Checkpointed(ContainerKey),
    ResizeAsked(ResizeWish),
    /// The node has dealt with the resize that was due. With an `error`, it has undone it.
    ResizeReported {
        container: ContainerKey,
        error: String,
    },
    Exited {
        container: ContainerKey,
        exit: Exit,
    },

    /// Replaces a user of the same name.
    UserAdded {
        name: String,
        user: User,
    },
    UserRemoved(String),

    Policy(policies::Change),
    Tenant(tenants::Change),
    Mirror(Box<mirror::Observation>),
}

/// Keys and values, with variables expanded.
pub type Settings = Vec<(String, String)>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResizeWish {
    #[serde(with = "app_id")]
    pub app: AppId,
    /// `None` for all of the app's.
    pub container: Option<u32>,
    pub memory: Option<i64>,
    pub vcores: Option<i64>,
    /// Refuse unless this is the container's.
    pub version: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Decision {
    /// What the ledger needs to know of the config.
    Configured {
        resource_types: Vec<String>,
        retention: Retention,
    },
    /// A policy reads usage that fades with this half-life.
    UsageKept(Millis),

    /// Where an app belongs: after it is submitted or moved, or its priority is changed.
    Placed {
        #[serde(with = "app_id")]
        app: AppId,
        queue: String,
        priority: i32,
        expires: Option<Millis>,
    },
    Activated(#[serde(with = "app_id")] AppId),
    /// A request as the scheduler took it: rounded, and with its label.
    Requested {
        #[serde(with = "app_id")]
        app: AppId,
        request: u32,
        wish: Wish,
    },
    AppEnded {
        #[serde(with = "app_id")]
        app: AppId,
        outcome: Outcome,
    },

    Granted {
        container: ContainerKey,
        request: u32,
        node: NodeName,
        /// The policies whose order put it first.
        by: policies::Orderers,
    },
    /// Reservations are not in the ledger: after a restart they are made again.
    Reserved {
        #[serde(with = "app_id")]
        app: AppId,
        node: NodeName,
    },
    Warned {
        container: ContainerKey,
        wait: Millis,
        cause: Arc<policies::Cause>,
    },
    Reprieved(ContainerKey),
    /// Under `observe_only`, in place of a warning.
    Observed {
        container: ContainerKey,
        cause: Arc<policies::Cause>,
    },
    /// Its room is free once it has ended.
    Stopped {
        container: ContainerKey,
        why: Stop,
    },
    Ended {
        container: ContainerKey,
        exit: Exit,
    },

    ResizeAccepted {
        container: ContainerKey,
        size: Size,
    },
    /// There is room for it: the node may go ahead.
    ResizeDue(ContainerKey),
    ResizeSettled {
        container: ContainerKey,
        error: String,
    },

    Policy(policies::Finding),
    /// In mirror mode: what the ResourceManager is asked to do.
    Advised(mirror::Advice),
}

impl Input {
    /// To an app, a container or a token.
    pub fn puts_an_end(&self) -> bool {
        use tenants::Change::{Removed, Rotated};
        matches!(
            self,
            Self::Finished { .. }
                | Self::Released { .. }
                | Self::UserRemoved(_)
                | Self::Tenant(Removed(_) | Rotated { .. })
        )
    }

    /// The container that it changes by itself, with no decision.
    pub fn container(&self) -> Option<ContainerKey> {
        match self {
            Self::Launched { container, .. } => Some(*container),
            _ => None,
        }
    }
}

impl Decision {
    pub fn container(&self) -> Option<ContainerKey> {
        match self {
            Self::Granted { container, .. }
            | Self::Warned { container, .. }
            | Self::Reprieved(container)
            | Self::Observed { container, .. }
            | Self::Stopped { container, .. }
            | Self::Ended { container, .. }
            | Self::ResizeAccepted { container, .. }
            | Self::ResizeDue(container)
            | Self::ResizeSettled { container, .. } => Some(*container),
            _ => None,
        }
    }

    pub fn app(&self) -> Option<AppId> {
        match self {
            Self::Placed { app, .. }
            | Self::Activated(app)
            | Self::Requested { app, .. }
            | Self::AppEnded { app, .. }
            | Self::Reserved { app, .. } => Some(*app),
            _ => self.container().map(|container| container.app),
        }
    }
}
