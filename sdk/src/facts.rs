//! What [`Cluster`](crate::Cluster) answers with.

use crate::{AppId, Calculator, ContainerId, Millis, NodeId, PartitionId, QueueId, Resources, Scale, UserId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overview {
    pub resource_types: Vec<String>,
    /// How many leading types the resource calculator counts: 1 for memory alone.
    pub counted_types: u32,
    pub total: Resources,
    pub minimum_allocation: Resources,
    pub partitions: Vec<Partition>,
}

impl Overview {
    pub fn calculator(&self) -> Calculator {
        Calculator::counting(self.counted_types as usize)
    }

    /// Compares amounts by their shares of the whole cluster.
    pub fn scale(&self) -> Scale {
        self.calculator().against(self.total)
    }

    pub fn partition_ids(&self) -> impl Iterator<Item = PartitionId> + use<> {
        (0..self.partitions.len() as u32).map(PartitionId)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Partition {
    pub name: String,
    pub total: Resources,
    /// Unlabelled requests may borrow it while it is idle.
    pub shared: bool,
}

/// The operator's preemption settings: Hadoop's keys under `yarn.resourcemanager.monitor.capacity.preemption.`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rules {
    /// Between rounds.
    pub interval: Millis,
    pub wait_before_kill: Millis,
    /// A queue within this fraction above its guarantee is left alone.
    pub dead_zone: f64,
    /// The fraction of a queue's excess to take in one round.
    pub termination_factor: f64,
    /// Between queues, stop once any one resource type is settled.
    pub conservative_drf: bool,
    /// Clear nodes for the reservations on them.
    pub for_reservations: bool,
    /// Count demand that already holds a reservation.
    pub count_reserved_demand: bool,
    /// Even out borrowed room too, with this wait before a kill.
    pub balance_wait: Option<Millis>,
    /// Let a reservation this old displace queues of lower priority.
    pub priority_delay: Option<Millis>,
    pub move_reservations: bool,
    /// Preempt within a queue only once it uses this fraction of its guarantee.
    pub within_queue_threshold: f32,
    /// The fraction of a queue's guarantee that one round may move between its apps.
    pub within_queue_limit: f32,
    /// Within a queue, app priority outranks user limits.
    pub within_queue_priority_first: bool,
    pub within_queue_conservative_drf: bool,
    /// Decide as Hadoop does even where Hadoop is wrong.
    pub emulate_hadoop: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Queue {
    pub id: QueueId,
    pub path: String,
    pub parent: Option<QueueId>,
    pub is_leaf: bool,
    pub priority: i32,
    /// The name of the policy that orders its children or apps.
    pub ordering: String,
    /// False under `disable_preemption`.
    pub preemptable: bool,
    /// Its apps may displace each other.
    pub preempt_within: bool,
    /// Its apps are due equal shares of what their user is due.
    pub fair_share_within: bool,
    /// The fraction of its guarantee that masters may hold.
    pub master_share: f32,
    /// By partition.
    pub shares: Vec<Share>,
}

/// A queue's standing in one partition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Share {
    pub guarantee: Resources,
    pub maximum: Resources,
    /// Reservations included.
    pub used: Resources,
    pub reserved: Resources,
    /// Containers that lazy preemption will kill once their room is wanted.
    pub killable: Resources,
    /// What its apps wait for, as far as their users' limits allow.
    pub demand: Resources,
    /// The same, without requests that hold a reservation.
    pub unreserved_demand: Resources,
    /// The guarantee as a fraction of the partition.
    pub capacity: f32,
    pub maximum_capacity: f32,
    pub used_of_guarantee: f32,
}

/// A user of one leaf queue, in one partition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct User {
    pub id: UserId,
    /// Reservations included.
    pub used: Resources,
    /// The most that the user may hold now.
    pub limit: Resources,
    /// The limit if every user of the queue were asking.
    pub contended_limit: Resources,
}

/// An app, in one partition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct App {
    pub id: AppId,
    pub queue: QueueId,
    pub user: UserId,
    /// Larger is more urgent.
    pub priority: i32,
    pub submitted: Millis,
    pub deadline: Option<Millis>,
    /// False while the limit on masters keeps it from being scheduled.
    pub active: bool,
    pub needs_master: bool,
    /// What it counts against the limit on masters.
    pub master: Resources,
    /// Without reservations.
    pub used: Resources,
    pub reserved: Resources,
    pub pending: Resources,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ContainerState {
    /// A promise of room on a node that has none yet.
    Reserved,
    #[default]
    Running,
    /// Running, until lazy preemption needs its room.
    Killable,
    /// Killed. Its room is free once the node confirms.
    Stopping,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Container {
    pub id: ContainerId,
    pub app: AppId,
    pub queue: QueueId,
    pub node: NodeId,
    /// Its node's.
    pub partition: PartitionId,
    pub size: Resources,
    pub state: ContainerState,
    /// The app's request that it answers; `None` for the master.
    pub request: Option<u32>,
    /// Smaller is more urgent.
    pub request_priority: i32,
    /// It asked for no label, and runs on a shared partition.
    pub borrowed: bool,
    /// No plan may name it.
    pub protected: bool,
    /// When it was reserved, while it is; then when it started.
    pub started: Millis,
    /// When the warning that it is under was given.
    pub warned: Option<Millis>,
    /// The app's own claim, kept between `started` and now.
    pub last_checkpoint: Option<Millis>,
    /// The app's own claim of the longest that it will run.
    pub time_limit: Option<Millis>,
    /// How often this task has been preempted before.
    pub times_preempted: u32,
}

impl Container {
    /// Killing a master ends all of its app's containers.
    pub fn is_master(&self) -> bool {
        self.request.is_none() && self.state != ContainerState::Reserved
    }

    /// A reservation for a [growth](FIRST_GROWTH_ID).
    pub fn is_growth(&self) -> bool {
        self.request >= Some(FIRST_GROWTH_ID)
    }

    /// Running, and open to preemption.
    pub fn is_preemptable(&self) -> bool {
        self.state == ContainerState::Running && !self.protected
    }

    /// How much running time a kill at `now` would destroy.
    pub fn unsaved_work(&self, now: Millis) -> Millis {
        now.saturating_sub(self.last_checkpoint.unwrap_or(self.started))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Node {
    pub id: NodeId,
    pub partition: PartitionId,
    pub total: Resources,
    /// A reservation takes nothing from it.
    pub free: Resources,
    pub killable: Resources,
    pub reservation: Option<Container>,
}

/// A request with this id or a larger one is a *growth*: what a running container lacks of the size that it wants. Only
/// that container's node, which it names as preferred, can serve it.
pub const FIRST_GROWTH_ID: u32 = 1 << 31;

/// Containers of one size that an app is waiting for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// `None` for the master.
    pub id: Option<u32>,
    /// Smaller is more urgent.
    pub priority: i32,
    pub partition: PartitionId,
    pub size: Resources,
    pub count: u32,
    /// How many reservations it holds.
    pub reserved: u32,
    /// Since when it has been waiting without a break.
    pub since: Millis,
    pub preferred_nodes: Vec<NodeId>,
}

impl Request {
    /// See [`FIRST_GROWTH_ID`].
    pub fn is_growth(&self) -> bool {
        self.id >= Some(FIRST_GROWTH_ID)
    }
}

/// How long the finished tasks of one request ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RunTimes {
    pub count: u32,
    pub mean: Millis,
    pub longest: Millis,
}
