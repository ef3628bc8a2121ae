//! One queue's `capacity` and `maximum-capacity`, for each label.

use std::collections::BTreeSet;

use heddle_resource::{MAX_TYPES, Resources};

use super::vector::{Brackets, NOTHING, uniform};
use super::{Birth, Draft, Term, Vector};
use crate::limits::LABELS;
use crate::reader::{Keys, Value, decimal};
use crate::{Config, Origin, SCHEDULER};

pub(super) const BY_LABEL: &str = "accessible-node-labels.";

/// A queue's capacity in one partition. The vectors count unless legacy mode is on.
#[derive(Clone, Debug)]
pub(crate) struct Capacity {
    pub label: String,
    /// Of the parent's.
    pub fraction: f32,
    pub maximum_fraction: f32,
    pub weight: Option<f32>,
    pub is_absolute: bool,
    /// Zero where not given.
    pub amounts: Resources,
    pub maximum_amounts: Resources,
    pub vector: Option<Vector>,
    pub maximum_vector: Vector,
    pub master_share: f32,
    /// False in a managed leaf while its parent has no guarantee to spare for it.
    pub is_granted: bool,
    /// Where the capacity was written, or else the queue was listed.
    pub origin: Option<Origin>,
}

#[derive(Clone, Debug)]
pub(crate) struct Capacities {
    /// Sorted, so the default partition is first.
    pub by_label: Vec<Capacity>,
    /// No value was faulty, so checks that span queues are worth making.
    pub are_sound: bool,
}

impl Capacities {
    pub fn position(&self, label: &str) -> Option<usize> {
        self.by_label.binary_search_by(|capacity| capacity.label.as_str().cmp(label)).ok()
    }

    pub fn get(&self, label: &str) -> Option<&Capacity> {
        Some(&self.by_label[self.position(label)?])
    }
}

/// The labels that have keys under `accessible-node-labels.`, and the default partition.
pub(super) fn labels_of<'a>(keys: &Keys<'a>) -> BTreeSet<&'a str> {
    keys.under(BY_LABEL).all().filter_map(|(key, _)| Some(key.split_once('.')?.0)).chain([""]).collect()
}

pub(super) fn keys_for<'a>(keys: &Keys<'a>, label: &str) -> Keys<'a> {
    if label.is_empty() { keys.clone() } else { keys.under(BY_LABEL).of(label) }
}

/// Root has a capacity for every label that any key names, even a key for no queue.
fn every_label<'a>(all: &Keys<'a>) -> BTreeSet<&'a str> {
    let mut labels = BTreeSet::from([""]);
    for (key, value) in all.under(SCHEDULER).all().filter(|(key, _)| key.contains(BY_LABEL)) {
        match key.split_once(BY_LABEL).and_then(|(_, rest)| rest.split_once('.')) {
            Some((label, _)) if labels.len() <= LABELS || labels.contains(label) => drop(labels.insert(label)),
            Some(_) => {
                value.fault(format!("there are more than {LABELS} labels"));
                break;
            }
            None => value.fault("names a label but no setting: add .capacity or .maximum-capacity"),
        }
    }
    labels
}

impl Config {
    pub(super) fn read_capacities(&self, draft: &Draft, master_share: f32) -> Capacities {
        let labels = match draft.parent {
            None => every_label(draft.all),
            Some(parent) => self.labels_from_template(draft, parent).unwrap_or_else(|| labels_of(draft.own)),
        };
        let read = |label| self.read_capacity(draft, label, master_share);
        let (by_label, are_sound) = draft.keys.report.watching(|| labels.into_iter().map(read).collect());
        let capacities = Capacities { by_label, are_sound };
        if are_sound {
            self.check_against_parent(draft, &capacities);
        }
        capacities
    }

    pub(super) fn read_capacity(&self, draft: &Draft, label: &str, master_share: f32) -> Capacity {
        let keys = keys_for(draft.keys, label);
        let (least, most) = (keys.get("capacity"), keys.get("maximum-capacity"));
        let own_share = || keys.decimal("maximum-am-resource-percent");
        let mut capacity = Capacity {
            label: label.into(),
            fraction: 0.0,
            maximum_fraction: 1.0,
            weight: None,
            is_absolute: false,
            amounts: Resources::ZERO,
            maximum_amounts: Resources::ZERO,
            vector: None,
            maximum_vector: NOTHING,
            master_share: if label.is_empty() { master_share } else { own_share().unwrap_or(master_share) },
            is_granted: true,
            origin: least.or(draft.listed).map(Value::origin),
        };
        if draft.birth != Birth::Unreserved {
            least.inspect(|&value| self.read_guarantee(draft, value, &mut capacity));
            most.inspect(|&value| self.read_maximum(draft, value, &mut capacity));
        }
        if let Some(value) = draft.reservable().filter(|_| !self.is_legacy) {
            let percent = |fraction: f32| [Term::Percent(fraction * 100.0); MAX_TYPES];
            if capacity.weight.is_some() || least.into_iter().chain(most).any(|value| value.text().contains('[')) {
                value.misread("Hadoop drops the weights and vectors of a reservable queue: give it percentages");
            }
            (capacity.vector, capacity.maximum_vector) =
                (Some(percent(capacity.fraction)), percent(capacity.maximum_fraction));
        }
        let is_lone_default = draft.birth == Birth::Configured && draft.listed.is_none() && least.is_none();
        if draft.parent.is_none() || draft.birth == Birth::Unreserved || is_lone_default {
            (capacity.fraction, capacity.vector) = (1.0, Some([Term::Percent(100.0); MAX_TYPES]));
        } else if draft.birth == Birth::Managed {
            capacity.vector.get_or_insert([Term::Percent(0.0); MAX_TYPES]);
            if most.is_none() {
                capacity.maximum_vector = [Term::Percent(100.0); MAX_TYPES];
            }
        } else if draft.birth != Birth::Configured && capacity.vector.is_none() {
            if let Some(value) = most.filter(|_| !self.is_legacy) {
                value.misread("Hadoop drops this when the template has no capacity: give it one, such as 1w");
            }
            (capacity.vector, capacity.weight) = (Some([Term::Weight(1.0); MAX_TYPES]), Some(1.0));
            capacity.maximum_vector = [Term::Percent(100.0); MAX_TYPES];
        }
        capacity
    }

    fn read_guarantee(&self, draft: &Draft, value: Value, capacity: &mut Capacity) {
        let is_root = draft.parent.is_none();
        let (brackets, is_sound) = self.read_brackets(draft, value, true);
        capacity.is_absolute = brackets.amounts.is_some();
        capacity.amounts = brackets.amounts.unwrap_or_default();
        capacity.vector = brackets.vector.or_else(|| uniform(value.text()));
        let mut is_number = false;
        if value.text().ends_with('w') {
            let weight = value.text().split('w').next().and_then(decimal::<f32>);
            is_number = weight.is_some_and(|weight| weight == -1.0 || (0.0..=10_000.0).contains(&weight));
            capacity.weight = weight.filter(|&weight| is_number && weight >= 0.0);
            if !is_number {
                value.expected::<()>("a weight from 0w to 10000w");
            }
        } else if is_root {
            if decimal::<f32>(value.text()) != Some(100.0) {
                value.warn("has no effect: root always has the whole cluster");
            }
        } else if !brackets.is_bracketed() {
            let percent = percentage(value);
            (capacity.fraction, is_number) = (percent.unwrap_or(0.0) / 100.0, percent.is_some());
        }
        if is_root || !is_sound {
            return;
        }
        let used = &brackets.vector.as_ref().unwrap_or(&NOTHING)[..self.resource_types.count()];
        if let Term::Weight(weight) = used[0]
            && used.iter().all(|&term| term == used[0])
        {
            capacity.weight = Some(weight);
        }
        if !self.is_legacy && is_number && capacity.vector.is_none() {
            value.misread(format!("Hadoop drops {:?}: write plain digits, on one line with <value>", value.text()));
        }
        let is_divided = !self.is_legacy && draft.keys.peek("queues").is_some();
        if let Some(name) = brackets.undeclared.filter(|_| is_divided && self.emulate_hadoop) {
            value.fault(format!("the resource {name:?} is not declared: add it to yarn.resource-types"));
        }
    }

    fn read_maximum(&self, draft: &Draft, value: Value, capacity: &mut Capacity) {
        let (brackets, _) = self.read_brackets(draft, value, self.is_legacy);
        capacity.maximum_amounts = brackets.amounts.unwrap_or_default();
        let vector = brackets.vector.or_else(|| uniform(value.text()));
        capacity.maximum_vector = vector.unwrap_or(NOTHING);
        let percent = match capacity.label.is_empty() {
            _ if brackets.is_bracketed() => None,
            true => value.decimal().filter(|&percent: &f32| percent != -1.0),
            false if draft.parent.is_none() || value.text().ends_with('w') => None,
            false => percentage(value),
        };
        capacity.maximum_fraction = percent.unwrap_or(100.0) / 100.0;

        let limits = capacity.maximum_fraction != 1.0;
        let has_weight = capacity.maximum_vector.iter().any(|term| matches!(term, Term::Weight(_)));
        let is_zero = capacity.maximum_vector[0] == Term::Percent(0.0);
        if draft.parent.is_none() {
            if !self.is_legacy && (limits || brackets.is_bracketed()) {
                value.warn("has no effect: root always has the whole cluster");
            }
        } else if has_weight && !self.is_legacy && capacity.vector.is_some() {
            value.fault("a maximum cannot be a weight: write a percentage or an amount");
        } else if has_weight && !capacity.label.is_empty() && !brackets.is_bracketed() {
            value.misread("Hadoop drops a maximum that is a weight: write a percentage");
        } else if !self.is_legacy && limits && vector.is_none() {
            value.misread(format!("Hadoop drops {:?}: write plain digits, on one line with <value>", value.text()));
        } else if !self.is_legacy && is_zero {
            value.warn("a maximum of zero means the parent's maximum, unless legacy-queue-mode is on");
        } else if self.is_legacy && capacity.is_absolute && limits {
            value
                .misread("Hadoop drops a percentage as the maximum of an absolute capacity: write amounts in brackets");
        } else if self.is_legacy && !capacity.is_absolute && !capacity.maximum_amounts.is_zero() {
            value.misread("Hadoop drops amounts as the maximum of a percentage or a weight: write a percentage");
        }
    }

    /// Also says whether the value was free of faults.
    fn read_brackets(&self, draft: &Draft, value: Value, needs_memory: bool) -> (Brackets, bool) {
        let report = draft.keys.report;
        let (brackets, is_readable) = report.watching(|| Brackets::read(value, &self.resource_types));
        if is_readable && brackets.is_bracketed() && draft.parent.is_some() {
            let causes = brackets.misreadings(value.text(), &self.resource_types, self.is_legacy, needs_memory);
            causes.into_iter().for_each(|cause| value.misread(cause));
        }
        (brackets, is_readable)
    }
}

fn percentage(value: Value) -> Option<f32> {
    let percent = decimal(value.text()).filter(|percent| (0.0..=100.0).contains(percent));
    percent.or_else(|| {
        value.expected(
            "a percentage from 0 to 100 (without %), a weight such as 2w, or [memory=16Gi,vcores=4] on one line",
        )
    })
}
