//! The keys that every queue has, most of which it inherits from its parent.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Birth, Creation, Lifetimes, Ordering, Queue};
use crate::placement::AccessList;
use crate::reader::{Keys, Value, count, split};
use crate::{Config, Diagnostic, PREEMPTION, SCHEDULER};

/// Keys for the whole scheduler that stand in for a queue's own.
#[derive(Clone, Debug)]
pub(crate) struct Defaults {
    pub minimum_user_limit_percent: f32,
    pub user_limit_factor: f32,
    pub master_share: f32,
    pub max_parallel_apps: u32,
    pub apps_per_queue: Option<u32>,
    pub creation_depth: i32,
    preempt_within: bool,
    fair_share: bool,
}

impl Defaults {
    pub fn read(all: &Keys) -> Self {
        let scheduler = all.under(SCHEDULER);
        Self {
            minimum_user_limit_percent: scheduler.decimal("minimum-user-limit-percent").unwrap_or(100.0),
            user_limit_factor: scheduler.decimal("user-limit-factor").unwrap_or(1.0),
            master_share: scheduler.decimal("maximum-am-resource-percent").unwrap_or(0.1),
            max_parallel_apps: scheduler.integer("max-parallel-apps").map_or(u32::MAX, count),
            apps_per_queue: scheduler.integer("global-queue-max-application").map(count).filter(|&most| most > 0),
            creation_depth: scheduler.integer("auto-queue-creation-v2.maximum-queue-depth").unwrap_or(2),
            preempt_within: all.under(PREEMPTION).is_on("intra-queue-preemption.enabled"),
            fair_share: fair_share(all.get("heddle.fair-share-preemption"), all).unwrap_or(false),
        }
    }
}

/// A queue about to be read.
#[derive(Clone, Copy)]
pub(crate) struct Draft<'a> {
    pub all: &'a Keys<'a>,
    /// Its own keys and its templates'.
    pub keys: &'a Keys<'a>,
    pub own: &'a Keys<'a>,
    pub parent: Option<usize>,
    pub name: &'a str,
    pub is_leaf: bool,
    pub birth: Birth,
    /// The key that names it, which is blamed for what the queue lacks.
    pub listed: Option<Value<'a>>,
}

impl Config {
    pub(crate) fn read_queue(&self, draft: &Draft) -> Queue {
        let (keys, parent) = (draft.keys, draft.parent.map(|parent| &self.queues[parent]));
        let path = parent.map_or_else(|| draft.name.into(), |parent| [&parent.path, ".", draft.name].concat());
        let allowed =
            |key, inherited: fn(&Queue) -> bool| keys.flag(key).map_or(parent.is_none_or(inherited), |off| !off);
        let preemptable = allowed("disable_preemption", |parent| parent.preemptable);
        let within = allowed("intra-queue-preemption.disable_preemption", |parent| parent.allows_preemption_within);
        let fair_share_key = || draft.all.of("heddle").of(&path).get("fair-share-preemption");
        let asks_for_fair_share = fair_share(keys.get("heddle.fair-share-preemption").or_else(fair_share_key), keys)
            .unwrap_or(parent.map_or(self.defaults.fair_share, |parent| parent.asks_for_fair_share));
        let labels = accessible_labels(keys, parent);
        let master_share = self.master_share(draft);
        let parallel = keys.get("max-parallel-apps").filter(|value| value.bare().is_some()).and_then(Value::integer);
        let mut queue = Queue {
            parent: draft.parent,
            children: Vec::new(),
            is_leaf: draft.is_leaf,
            priority: keys.integer("priority").unwrap_or(0),
            ordering: Ordering { policy: "fifo", settings: Vec::new() },
            preemptable,
            preempt_within: self.defaults.preempt_within && preemptable && within,
            fair_share_preemption: false,
            maximum_allocation: self.largest_container(keys, parent),
            max_parallel_apps: parallel.map_or(self.defaults.max_parallel_apps, count),
            minimum_user_limit_percent: 100.0,
            user_limit_factor: None,
            master_share,
            default_label: default_label(keys, labels.as_deref(), parent),
            enforced_partitions: Vec::new(),
            is_stopped: is_stopped(keys, parent),
            birth: draft.birth,
            creation: Creation::Off,
            capacities: self.read_capacities(draft, master_share),
            max_apps: None,
            access: AccessList::of_queue(keys, parent.is_none()),
            default_app_priority: 0,
            priority_grants: Vec::new(),
            lifetimes: lifetimes(keys, parent),
            labels,
            user_weights: user_weights(draft.own, parent),
            allows_preemption_within: within,
            asks_for_fair_share,
            path,
        };
        if draft.is_leaf {
            self.read_leaf(draft, &mut queue);
        } else {
            let inherited = parent.map_or("utilization", |parent| parent.ordering.policy);
            let is_reservable = draft.reservable().is_some();
            queue.ordering.policy =
                if is_reservable { inherited } else { order_of_children(keys).unwrap_or(inherited) };
            queue.creation = self.read_creation(draft, &queue);
        }
        queue
    }

    fn master_share(&self, draft: &Draft) -> f32 {
        const KEY: &str = "maximum-am-resource-percent";
        if let Some(value) = draft.own.peek(KEY).filter(|_| !draft.is_leaf) {
            value.warn("has no effect: it applies only to a leaf, and is not inherited");
        }
        draft.limit(KEY, 1.0).unwrap_or(self.defaults.master_share)
    }
}

impl<'a> Draft<'a> {
    /// The key that makes it a parent of reservations. Those are not supported, so it has just one leaf.
    pub(super) fn reservable(&self) -> Option<Value<'a>> {
        self.keys.peek("reservable").filter(|value| self.birth == Birth::Configured && value.flag() == Some(true))
    }

    /// Reports a fault at `value`, or failing that where the queue is listed.
    pub(super) fn blame(&self, value: Option<Value>, cause: &str) {
        let nowhere = || Diagnostic { origin: None, key: None, cause: cause.into() };
        self.keys.report.fault(value.or(self.listed).map_or_else(nowhere, |value| value.says(cause)));
    }

    /// A limit that Hadoop lifts to `lifted` in the leaves of `auto-queue-creation-v2`. Only a template can lower it.
    pub(super) fn limit(&self, key: &str, lifted: f32) -> Option<f32> {
        match self.birth {
            Birth::Flexible { .. } if self.is_leaf && self.own.peek(key).is_some() => Some(lifted),
            Birth::Flexible { .. } if self.is_leaf => self.keys.decimal(key).or(Some(lifted)),
            _ => self.keys.decimal(key),
        }
    }
}

fn fair_share(value: Option<Value>, keys: &Keys) -> Option<bool> {
    let (value, is_on) = value.zip(value?.flag())?;
    if is_on && keys.report.emulate_hadoop.get() {
        value.warn("has no effect: heddle.emulate-hadoop is on");
        return None;
    }
    Some(is_on)
}

fn order_of_children(keys: &Keys) -> Option<&'static str> {
    let value = keys.get("ordering-policy")?;
    let named = crate::plug_in::own_order(value.trimmed());
    let known = ["utilization", "priority-utilization"].into_iter().find(|&policy| policy == named);
    known.or_else(|| value.expected("an order for a parent queue: use utilization or priority-utilization"))
}

fn is_stopped(keys: &Keys, parent: Option<&Queue>) -> bool {
    let stopped_parent = parent.filter(|parent| parent.is_stopped);
    let own = keys.get("state").and_then(|value| match (value.bare()?.to_ascii_uppercase().as_str(), stopped_parent) {
        ("STOPPED", _) => Some(true),
        ("RUNNING", None) => Some(false),
        ("RUNNING", Some(parent)) => value.expected(&format!("allowed under {}, which is stopped", parent.path)),
        _ => value.expected("RUNNING or STOPPED"),
    });
    own.unwrap_or(stopped_parent.is_some())
}

/// Root can always use every label.
fn accessible_labels(keys: &Keys, parent: Option<&Queue>) -> Option<Arc<[String]>> {
    let (value, parent) = (keys.get("accessible-node-labels"), parent?);
    let Some(value) = value else { return parent.labels.clone() };
    let labels: Arc<[String]> = split(value.text(), &[',']).map(Into::into).collect();
    for label in labels.iter().filter(|label| !parent.can_access(label)) {
        value.fault(format!("names {label:?}, which its parent {} cannot use", parent.path));
    }
    Some(labels).filter(|labels| !labels.iter().any(|label| label == "*"))
}

/// It is inherited only by a queue that has all of its parent's labels.
fn default_label(keys: &Keys, labels: Option<&[String]>, parent: Option<&Queue>) -> Option<String> {
    if let Some(value) = keys.get("default-node-label-expression") {
        return Some(value.trimmed()).filter(|label| !label.is_empty()).map(Into::into);
    }
    let inherited = parent?.default_label.as_ref()?;
    let has_all = match (labels, &parent?.labels) {
        (Some(own), Some(parents)) => parents.iter().all(|label| own.contains(label)),
        (own, parents) => own.is_none() && parents.is_none(),
    };
    has_all.then(|| inherited.clone())
}

fn user_weights(own: &Keys, parent: Option<&Queue>) -> Arc<BTreeMap<String, f32>> {
    let mut weights = parent.map(|parent| parent.user_weights.clone()).unwrap_or_default();
    for (key, value) in own.under("user-settings.").all() {
        if let Some(user) = key.strip_suffix(".weight")
            && let Some(weight) = value.read().and_then(Value::decimal)
        {
            Arc::make_mut(&mut weights).insert(user.into(), weight);
        }
    }
    weights
}

fn lifetimes(keys: &Keys, parent: Option<&Queue>) -> Lifetimes {
    let written = keys.get("default-application-lifetime");
    let maximum: i64 = keys.integer("maximum-application-lifetime").unwrap_or(-1);
    let default: i64 = written.and_then(Value::integer).unwrap_or(-1);
    let Some(inherited) = parent.map(|parent| parent.lifetimes) else {
        return Lifetimes { maximum, default, default_was_set: default >= 0 };
    };
    let maximum = if maximum < 0 { inherited.maximum } else { maximum };
    let default_was_set = default >= 0 || inherited.default_was_set;
    let default = if default < 0 && default_was_set { inherited.default.min(maximum) } else { default };
    if let Some(value) = written.filter(|_| maximum > 0 && default > maximum) {
        value.fault(format!("{default} seconds is above the queue's maximum lifetime of {maximum}"));
    }
    Lifetimes { maximum, default: if default > 0 { default } else { maximum }, default_was_set }
}
