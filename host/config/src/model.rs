//! INTERFACE SKETCH: the core is written against these names.
#![allow(unused_variables)]

use std::path::Path;

use heddle_resource::{Calculator, ResourceTypes, Resources};

/// Keys and values in layers, each value with the place it came from.
#[derive(Clone, Debug, Default)]
pub struct Properties {}

impl Properties {
    /// Adds a file, or a whole conf folder, on top of what is there.
    pub fn load(&mut self, path: &Path) -> Result<(), Refusal> {
        todo!()
    }
    /// Overrides even a `final` value. `origin` is shown in messages: `--set`, or a workload's path.
    pub fn set(&mut self, key: &str, value: &str, origin: &str) {
        todo!()
    }
    /// Every key that starts with `prefix`, without it, and its expanded value. Used for `POLICY.SETTING`.
    pub fn with_prefix(&self, prefix: &str) -> Vec<(String, String)> {
        todo!()
    }
}

/// One fault or warning: file, line, key, cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("")]
pub struct Diagnostic {}

/// All of a config's faults at once.
#[derive(Clone, Debug, thiserror::Error)]
#[error("")]
pub struct Refusal(pub Vec<Diagnostic>);

#[derive(Clone, Debug)]
pub struct Config {
    pub resource_types: ResourceTypes,
    pub calculator: Calculator,
    pub emulate_hadoop: bool,
    pub heartbeat_ms: u64,
    pub minimum_allocation: Resources,
    pub maximum_allocation: Resources,
    /// For the whole cluster.
    pub maximum_applications: u32,
    pub allocation: Allocation,
    pub labels: Labels,
    pub preemption: Preemption,
    /// Root is 0. A queue's index never changes; `place` appends the queues that it creates.
    pub queues: Vec<Queue>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    pub continue_looking: bool,
    /// Already 1 when multiple assignments are off; `None` is unlimited.
    pub containers_per_heartbeat: Option<u32>,
    pub off_switch_per_heartbeat: u32,
    pub node_locality_delay: i32,
    /// `None` for -1.
    pub rack_locality_additional_delay: Option<u32>,
    pub rack_locality_full_reset: bool,
}

#[derive(Clone, Debug)]
pub struct Labels {
    pub enabled: bool,
    pub masters_may_borrow: bool,
    /// `yarn.resourcemanager.node-labels.am.default-node-label-expression`
    pub master_default: Option<String>,
    /// `yarn.node-labels.exclusive-enforced-partitions`
    pub enforced: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Preemption {
    pub enabled: bool,
    pub interval_ms: u64,
    pub wait_before_kill_ms: u64,
    pub cluster_share_per_round: f32,
    pub observe_only: bool,
    pub lazy: bool,
    pub dead_zone: f64,
    pub termination_factor: f64,
    pub conservative_drf: bool,
    pub for_reservations: bool,
    /// `additional_res_balance_based_on_reserved_containers`
    pub count_reserved_demand: bool,
    /// The wait before a kill, when preemption to balance is on.
    pub balance_wait_ms: Option<u64>,
    /// How old a reservation must be, when preemption by queue priority is on.
    pub priority_delay_ms: Option<u64>,
    pub move_reservations: bool,
    pub within_queue_threshold: f32,
    pub within_queue_limit: f32,
    pub within_queue_priority_first: bool,
    pub within_queue_conservative_drf: bool,
}

#[derive(Clone, Debug)]
pub struct Queue {
    pub path: String,
    pub parent: Option<usize>,
    /// In the config's order, then in order of creation.
    pub children: Vec<usize>,
    pub is_leaf: bool,
    pub priority: i32,
    /// Of apps in a leaf, of children in a parent; after inheritance.
    pub ordering: Ordering,
    /// From `disable_preemption` after inheritance, whether or not the monitor is on.
    pub preemptable: bool,
    /// Preemption within the queue is on globally, and neither disable flag applies here.
    pub preempt_within: bool,
    /// `heddle.fair-share-preemption` applies: it is set, the leaf is `fair`, and `preempt_within` holds.
    pub fair_share_preemption: bool,
    pub maximum_allocation: Resources,
    pub max_parallel_apps: u32,
    pub minimum_user_limit_percent: f32,
    /// `None` for -1.
    pub user_limit_factor: Option<f32>,
    /// The queue's own `maximum-am-resource-percent`, without regard to label.
    pub master_share: f32,
    pub default_label: Option<String>,
    /// Partitions for which `fifo-with-partitions` keeps a separate list of apps.
    pub enforced_partitions: Vec<String>,
}

/// A built-in policy by name (`fifo`, `fair`, `utilization`, `priority-utilization`) and its settings.
/// `fair` has one: `size-based-weight`, given only when true.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ordering {
    pub policy: &'static str,
    pub settings: Vec<(String, String)>,
}

impl Queue {
    /// The default partition is "".
    pub fn can_access(&self, partition: &str) -> bool {
        todo!()
    }
    pub fn user_weight(&self, user: &str) -> f32 {
        todo!()
    }
}

/// What one queue is entitled to in one partition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Share {
    pub guarantee: Resources,
    pub maximum: Resources,
    pub absolute_capacity: f32,
    pub absolute_maximum: f32,
    /// Hadoop's "configured min resource": zero unless the capacity is absolute. It breaks ties between siblings.
    pub configured_minimum: Resources,
    /// What "used capacity" is measured against, before the floor of one minimum allocation. It is the guarantee,
    /// except in a legacy auto-created leaf that got none, where it is the template's.
    pub nominal: Resources,
    /// `maximum-am-resource-percent` for this partition.
    pub master_share: f32,
}

#[derive(Clone, Debug, Default)]
pub struct Entitlement {
    /// In the order of the partitions given.
    pub shares: Vec<Share>,
    /// `u32::MAX` where Hadoop does not check.
    pub max_apps: u32,
    pub max_apps_per_user: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Entitlements {
    /// By queue index.
    pub queues: Vec<Entitlement>,
    /// Including the six that Hadoop computes and never prints.
    pub warnings: Vec<Diagnostic>,
}

pub struct Submission<'a> {
    pub name: &'a str,
    pub queue: &'a str,
    pub user: &'a str,
    pub groups: &'a [String],
    pub priority: Option<i32>,
    pub tags: &'a [String],
    /// The lifetime that the app asks for.
    pub lifetime_ms: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// A running leaf to which the user may submit.
    pub queue: usize,
    pub priority: i32,
    pub lifetime_ms: Option<u64>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Rejection {}

/// When auto-created queues need attention, in milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Upkeep {
    /// How often `Config::reassign_guarantees` is due, if Hadoop would run it.
    pub reassign_every_ms: Option<u64>,
    /// How often idle queues are looked for, and how long one must have been idle, if Hadoop would remove them.
    pub expire_every_ms: Option<u64>,
}

impl Config {
    pub fn new(properties: &Properties) -> Result<Self, Refusal> {
        todo!()
    }
    /// `partitions` are names and totals; the first is always the default one, "".
    pub fn entitlements(&self, partitions: &[(&str, Resources)]) -> Entitlements {
        todo!()
    }
    /// Mapping rules, queue creation, access lists, state, priority and lifetime. Counting apps is the core's.
    /// Queues may have been appended even when it fails, where Hadoop would have created them.
    pub fn place(&mut self, submission: &Submission, partitions: &[(&str, Resources)]) -> Result<Placement, Rejection> {
        todo!()
    }
    pub fn max_parallel_apps_of(&self, user: &str) -> u32 {
        todo!()
    }
    /// A full path, or a short name that is not ambiguous.
    pub fn find_queue(&self, name: &str) -> Option<usize> {
        todo!()
    }
    pub fn upkeep(&self) -> Upkeep {
        todo!()
    }
    /// Moves legacy auto-created leaves' guarantees from idle leaves to waiting ones. `oldest_app` gives a leaf's
    /// oldest app's number, if it has any. Returns whether entitlements changed.
    pub fn reassign_guarantees(
        &mut self,
        oldest_app: &dyn Fn(usize) -> Option<u32>,
        partitions: &[(&str, Resources)],
    ) -> bool {
        todo!()
    }
    /// Whether the queue was auto-created, is childless, and may be removed once idle.
    pub fn may_expire(&self, queue: usize) -> bool {
        todo!()
    }
    /// Unlinks the queue from its parent's `children`. Its index stays, with zero shares, and is not used again.
    pub fn remove_queue(&mut self, queue: usize) {
        todo!()
    }
}
