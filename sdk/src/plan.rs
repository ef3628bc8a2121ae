//! What a preemption policy is given, and what it answers.

use crate::{AppId, ContainerId, Millis, NodeId, PartitionId, Queue, Resources};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Round {
    /// The subtree that this policy governs: its top first, every parent before its children, siblings in the config's
    /// order. Queues below the top that have no apps in or under them may be left out.
    pub queues: Vec<Queue>,
    /// The most that this plan's victims may add up to. The host spares those past it.
    pub cap: Resources,
    /// Victims named here pay these debts. The enclosing plan's victims stand for any shortfall.
    pub owed: Vec<Debt>,
}

/// What an enclosing scope's plan takes from this one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Debt {
    pub partition: PartitionId,
    /// Set where the room is held on that node.
    pub node: Option<NodeId>,
    pub amount: Resources,
}

/// A plan that names an unknown, repeated, protected or foreign container is refused whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub evictions: Vec<Eviction>,
    /// Reservations to drop at once.
    pub drops: Vec<ContainerId>,
    pub moves: Vec<ReservationMove>,
    pub holds: Vec<Hold>,
}

/// The host warns each container, and kills it if a plan still names it once the wait is over.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Eviction {
    pub containers: Vec<ContainerId>,
    /// Shown to the container's owner.
    pub reason: String,
    pub beneficiary: Option<AppId>,
    /// In place of the usual wait. It cannot be shorter than a wait that the operator configured.
    pub wait: Option<Millis>,
}

impl Eviction {
    pub fn new(containers: impl IntoIterator<Item = ContainerId>, reason: impl Into<String>) -> Self {
        Self { containers: containers.into_iter().collect(), reason: reason.into(), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReservationMove {
    pub reservation: ContainerId,
    pub to: NodeId,
}

/// Room on a node that only one request may take, until the next round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hold {
    pub node: NodeId,
    pub app: AppId,
    pub request: Option<u32>,
    pub count: u32,
}
