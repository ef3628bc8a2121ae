//! The queue tree: what each queue's keys say, and Hadoop's rules for which trees are valid.

mod capacity;
mod leaf;
mod names;
mod read;
mod siblings;
mod size;
mod template;
mod tree;
mod vector;

use std::collections::BTreeMap;
use std::sync::Arc;

use heddle_resource::Resources;

pub(crate) use capacity::{Capacities, Capacity};
pub(crate) use names::Names;
pub(crate) use read::{Defaults, Draft};
pub(crate) use siblings::Mode;
pub(crate) use template::{Creation, MANAGED_TEMPLATE, Template, flexible_template};
pub(crate) use vector::{Term, Vector};

use crate::placement::{AccessList, PriorityGrant};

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
    /// It accepts no new apps.
    pub is_stopped: bool,
    pub(crate) birth: Birth,
    pub(crate) creation: Creation,
    pub(crate) capacities: Capacities,
    pub(crate) max_apps: Option<u32>,
    /// Who may submit, and who may administer. Either is enough to submit.
    pub(crate) access: [AccessList; 2],
    pub(crate) default_app_priority: i32,
    pub(crate) priority_grants: Vec<PriorityGrant>,
    pub(crate) lifetimes: Lifetimes,
    /// `None` is every label.
    labels: Option<Arc<[String]>>,
    user_weights: Arc<BTreeMap<String, f32>>,
    /// The two flags as children inherit them, before other settings are taken into account.
    allows_preemption_within: bool,
    asks_for_fair_share: bool,
}

impl Queue {
    /// The default partition is "".
    pub fn can_access(&self, partition: &str) -> bool {
        partition.is_empty() || self.labels.as_ref().is_none_or(|labels| labels.iter().any(|label| label == partition))
    }

    pub fn user_weight(&self, user: &str) -> f32 {
        self.user_weights.get(user).copied().unwrap_or(1.0)
    }

    /// It was made for an app, and the config does not list it.
    pub fn is_created(&self) -> bool {
        matches!(self.birth, Birth::Managed | Birth::Flexible { .. })
    }

    /// The last part of its path.
    pub fn name(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }
}

/// A built-in policy by name (`fifo`, `fair`, `utilization`, `priority-utilization`) and its settings.
/// `fair` has one: `size-based-weight`, given only when true.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ordering {
    pub policy: &'static str,
    pub settings: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Birth {
    Configured,
    /// The one leaf under a `reservable` queue.
    Unreserved,
    /// Made by `auto-create-child-queue`.
    Managed,
    /// Made by `auto-queue-creation-v2`.
    Flexible {
        may_expire: bool,
    },
}

/// In seconds. Zero or less is no limit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lifetimes {
    pub maximum: i64,
    pub default: i64,
    default_was_set: bool,
}
