//! What an ordering policy is given, and what it answers.

use crate::{AppId, Millis, PartitionId, QueueId, UserId};

pub const KEY_PARTS: usize = 8;

/// A place in line: the smallest goes first. Equal keys go in the config's order for queues, and in order of submission
/// for apps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Key {
    /// Compared from the left. NaN is a fault.
    pub parts: [f64; KEY_PARTS],
    /// When to ask again although nothing changed. A key lasts at least a second.
    pub expires: Option<Millis>,
}

impl Key {
    /// Negate a part to put larger values first. `f64::from(flag)` puts `false` first.
    pub fn new<const N: usize>(parts: [f64; N]) -> Self {
        const { assert!(N <= KEY_PARTS, "a key has at most eight parts") };
        let mut key = Self::default();
        key.parts[..N].copy_from_slice(&parts);
        key
    }

    /// For a key that depends on the time.
    pub fn until(self, expires: Millis) -> Self {
        Self { expires: Some(expires), ..self }
    }
}

/// What a policy's keys depend on. The host keeps a key until one of these changes or the key expires.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// What the queue, user or app holds.
    pub usage: bool,
    /// What it waits for.
    pub demand: bool,
    /// That one of an app's reservations has started, which counts as neither of the two above.
    pub started_reservations: bool,
    /// Guarantees and the size of the cluster.
    pub totals: bool,
    /// Order a leaf's apps by their user's key first.
    pub by_user: bool,
    /// Keep decayed usage with this half-life, for [`Cluster::past_usage`](crate::Cluster::past_usage).
    pub half_life: Option<Millis>,
}

impl Needs {
    /// A key that is asked for once.
    pub const NOTHING: Self = Self {
        usage: false,
        demand: false,
        started_reservations: false,
        totals: false,
        by_user: false,
        half_life: None,
    };
    /// A key that is asked for again after any change: always right, and a little slower.
    pub const EVERYTHING: Self =
        Self { usage: true, demand: true, started_reservations: true, totals: true, ..Self::NOTHING };

    pub fn and(self, other: Self) -> Self {
        Self {
            usage: self.usage || other.usage,
            demand: self.demand || other.demand,
            started_reservations: self.started_reservations || other.started_reservations,
            totals: self.totals || other.totals,
            by_user: self.by_user || other.by_user,
            half_life: self.half_life.or(other.half_life),
        }
    }
}

/// A queue, as it stands in the partition of the node on offer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct QueueFacts {
    pub id: QueueId,
    pub partition: PartitionId,
    pub priority: i32,
    /// False when the queue may only borrow from this partition.
    pub has_access: bool,
    /// Its guarantee, as a fraction of the partition.
    pub capacity: f32,
    pub used_of_guarantee: f32,
    pub used_of_partition: f32,
    /// What the config gives it as absolute amounts, or zero.
    pub fixed_memory: i64,
    pub fixed_vcores: i64,
}

/// An app, over all partitions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AppFacts {
    pub id: AppId,
    pub user: UserId,
    /// Larger is more urgent.
    pub priority: i32,
    pub submitted: Millis,
    /// At submission, or when it last lost its master.
    pub attempt_began: Millis,
    /// Whether this attempt has ever been given or promised a container.
    pub has_started: bool,
    pub needs_master: bool,
    pub used_memory: i64,
    pub pending_memory: i64,
    /// The largest fraction of the cluster that it holds, over all resource types.
    pub dominant_share: f64,
    pub deadline: Option<Millis>,
}

/// A user within one leaf queue, over all partitions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct UserFacts {
    pub id: UserId,
    pub queue: QueueId,
    pub weight: f32,
    pub used_memory: i64,
    pub dominant_share: f64,
}

/// Whose past usage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Queue(QueueId),
    /// Over the whole cluster.
    User(UserId),
    App(AppId),
}
