use std::sync::Arc;

use heddle_sdk::{AppId, ContainerId, Hold, Millis, NodeId, PartitionId, Resources};

use crate::Identity;

/// A choice that the scheduler has made and applied.
#[derive(Clone, Debug)]
pub enum Decision {
    /// The limit on parallel apps now lets it wait for activation.
    Unpark(AppId),
    /// The limit on masters now lets it be scheduled.
    Activate(AppId),
    /// Starts a container, which may have been a reservation until now.
    Allocate(Grant),
    /// A running container now holds `size`.
    Grow {
        container: ContainerId,
        size: Resources,
    },
    Reserve(Grant),
    Unreserve(ContainerId),
    MoveReservation {
        reservation: ContainerId,
        to: NodeId,
    },
    /// Replaces all holds.
    Hold(Vec<Hold>),
    /// `first` is false when an earlier warning lapsed, and for a reservation.
    Warn {
        container: ContainerId,
        app: AppId,
        cause: Arc<Cause>,
        wait: Millis,
        first: bool,
    },
    /// The warning has lapsed.
    Reprieve(ContainerId),
    /// Under `observe_only`, in place of the first warning.
    Observe {
        container: ContainerId,
        app: AppId,
        cause: Arc<Cause>,
    },
    /// Under lazy preemption: it dies when its room is wanted.
    Condemn(ContainerId),
    /// It is no longer condemned.
    Pardon(ContainerId),
    /// Preempts it. Its node's room is free once the driver reports that it has ended.
    Kill {
        container: ContainerId,
        app: AppId,
        cause: Arc<Cause>,
    },
    /// Ends it along with its app's attempt. Its room is freed as after a kill.
    Stop(ContainerId),
    /// Its master was preempted: it begins a new attempt.
    Restart(AppId),
    /// Its lifetime is over.
    Expire(AppId),
}

#[derive(Clone, Copy, Debug)]
pub struct Grant {
    pub container: ContainerId,
    pub app: AppId,
    /// `None` for the master.
    pub request: Option<u32>,
    /// Where the app keeps that request.
    pub(crate) ask: u32,
    pub node: NodeId,
    pub partition: PartitionId,
    pub size: Resources,
}

/// Why a container is preempted.
#[derive(Clone, Debug)]
pub struct Cause {
    pub policy: Arc<Identity>,
    /// The policy's own words.
    pub reason: String,
    pub beneficiary: Option<AppId>,
}
