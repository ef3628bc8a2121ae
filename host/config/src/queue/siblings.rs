//! Hadoop's rules on how a queue's capacities relate to its parent's and its siblings'.

use heddle_resource::Resources;

use super::capacity::keys_for;
use super::{Birth, Capacities, Capacity, Draft, Queue, Term};
use crate::Config;
use crate::reader::{Keys, Value};

/// How far from 0 or 1 a sum of fractions may be.
const TOLERANCE: f32 = 0.0005;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Percent,
    Weight,
    Absolute,
}

impl Mode {
    /// How `queues` give their capacities in `parent`'s partitions, and whether they mix several ways.
    pub fn of<'a>(queues: impl Iterator<Item = &'a Queue>, parent: &Queue) -> (Self, bool) {
        let (mut percent, mut weight, mut absolute) = (false, false, false);
        let capacities = queues.flat_map(|queue| &queue.capacities.by_label);
        for capacity in capacities.filter(|capacity| parent.capacities.get(&capacity.label).is_some()) {
            // Hadoop forgets the percentages that come before an absolute capacity, and so allows them.
            percent = (percent || capacity.fraction > 0.0) && !capacity.is_absolute;
            weight |= capacity.weight.is_some();
            absolute |= capacity.is_absolute;
        }
        let mode = match (weight, absolute) {
            (true, _) => Self::Weight,
            (false, true) => Self::Absolute,
            (false, false) => Self::Percent,
        };
        (mode, u8::from(percent) + u8::from(weight) + u8::from(absolute) > 1)
    }
}

impl Config {
    /// Whether all of a queue's capacity in the default partition is given in amounts.
    pub(crate) fn is_absolute(&self, queue: &Queue) -> bool {
        let capacity = &queue.capacities.by_label[0];
        let all_amounts = |vector: super::Vector| vector.iter().all(|term| matches!(term, Term::Amount(_)));
        if self.is_legacy { capacity.is_absolute } else { capacity.vector.is_some_and(all_amounts) }
    }

    /// Hadoop compares before any node has joined, so amounts that are larger in one type and smaller in another pass.
    fn exceeds(&self, amounts: Resources, limit: Resources) -> bool {
        !limit.is_zero() && self.calculator.against(Resources::ZERO).exceeds(amounts, limit)
    }

    pub(super) fn check_against_parent(&self, draft: &Draft, capacities: &Capacities) {
        let parent = draft.parent.map(|parent| &self.queues[parent]);
        let show = |amounts| self.resource_types.show(amounts);
        for capacity in &capacities.by_label {
            let blame = |key, cause: &str| draft.blame(keys_for(draft.keys, &capacity.label).peek(key), cause);
            let above = parent.and_then(|parent| parent.capacities.get(&capacity.label));
            let ceiling = parent.map_or(Resources::ZERO, |parent| self.maximum_amounts(parent, &capacity.label));
            let maximum = capacity.maximum_amounts_under(ceiling);
            if self.exceeds(capacity.maximum_amounts, ceiling) {
                blame("maximum-capacity", &format!("is above its parent's maximum, {}", show(ceiling)));
            } else if self.exceeds(capacity.amounts, maximum) {
                blame("capacity", &format!("is above the queue's maximum, {}", show(maximum)));
            }
            let Some(parent) = parent.filter(|_| self.is_legacy) else { continue };
            if capacity.is_absolute != capacities.by_label[0].is_absolute {
                blame("capacity", "a queue's capacities must be absolute for all of its labels or for none");
            } else if capacity.is_absolute && above.is_none() && parent.capacities.are_sound {
                blame("capacity", &format!("its parent {} has no capacity for this label", parent.path));
            } else if matches!(draft.birth, Birth::Flexible { .. }) && (capacity.is_absolute || capacity.fraction > 0.0)
            {
                blame("capacity", "a created queue's capacity must be a weight, unless legacy-queue-mode is off");
            }
        }
    }

    /// A queue's maximum in amounts, its own or inherited. Zero if it has none.
    pub(crate) fn maximum_amounts(&self, queue: &Queue, label: &str) -> Resources {
        let Some(capacity) = queue.capacities.get(label) else { return Resources::ZERO };
        match queue.parent {
            Some(parent) if capacity.inherits_maximum() => self.maximum_amounts(&self.queues[parent], label),
            _ => capacity.maximum_amounts,
        }
    }

    /// `list` is the key that names the children.
    pub(super) fn check_children(&self, index: usize, keys: &Keys, list: Option<Value>) {
        let parent = &self.queues[index];
        let allows_zero = keys.is_on("allow-zero-capacity-sum");
        let children = || parent.children.iter().map(|&child| &self.queues[child]);
        let are_sound = children().chain([parent]).all(|queue| queue.capacities.are_sound);
        let Some(list) = list.filter(|_| self.is_legacy && are_sound) else { return };
        let ((mode, is_mixed), (own_mode, own_is_mixed)) =
            (Mode::of(children(), parent), Mode::of([parent].into_iter(), parent));
        let is_root = parent.parent.is_none();
        if is_mixed || (own_is_mixed && !is_root) {
            let who = if is_mixed { "the children" } else { "the labels" };
            let cure = "use one kind, or set yarn.scheduler.capacity.legacy-queue-mode.enabled=false";
            return list
                .fault(format!("{who} of {} mix percentages, weights or absolute capacities: {cure}", parent.path));
        } else if (mode == Mode::Absolute) != (own_mode == Mode::Absolute) && !is_root {
            return list.fault(format!("{} and its children must all have absolute capacities, or none", parent.path));
        }
        if mode != Mode::Weight && parent.creation.is_flexible() {
            list.warn("no queue can be created beside these: their capacities must be weights, such as 1w");
        }
        for own in &parent.capacities.by_label {
            let capacities = || children().filter_map(|child| Some((child.name(), child.capacities.get(&own.label)?)));
            let label = if own.label.is_empty() { String::new() } else { format!(" for the label {}", own.label) };
            let whose = format!("the capacities of the children of {}{label}", parent.path);
            let amounts: Resources = capacities().map(|(_, capacity)| capacity.amounts).sum();
            if (mode == Mode::Absolute || own_mode == Mode::Absolute) && self.exceeds(amounts, own.amounts) {
                let (sum, limit) = (self.resource_types.show(amounts), self.resource_types.show(own.amounts));
                list.fault(format!("{whose} add up to {sum}, above its own {limit}"));
            }
            let sum: f32 = capacities().map(|(_, capacity)| capacity.fraction).sum();
            let must_match = own_mode == Mode::Percent && !allows_zero;
            let (is_whole, is_zero) = ((1.0 - sum).abs() <= TOLERANCE, sum.abs() <= TOLERANCE);
            if mode == Mode::Percent && !is_whole && (!is_zero || (must_match && own.fraction > TOLERANCE)) {
                let percent = |fraction: f32| (fraction * 1e5).round() / 1e3 + 0.0;
                let parts: Vec<_> =
                    capacities().map(|(name, one)| format!("{name} {}", percent(one.fraction))).collect();
                let parts = if parts.is_empty() { "none has one".into() } else { parts.join(", ") };
                list.fault(format!("{whose} add up to {}, not 100 ({parts})", percent(sum)));
            } else if mode == Mode::Percent && is_whole && must_match && own.fraction == 0.0 {
                list.fault(format!(
                    "{whose} add up to 100, but its own is 0: give it one, or set allow-zero-capacity-sum"
                ));
            }
        }
    }
}

impl Capacity {
    fn inherits_maximum(&self) -> bool {
        self.maximum_amounts.is_zero() && !self.amounts.is_zero()
    }

    fn maximum_amounts_under(&self, parents: Resources) -> Resources {
        if self.inherits_maximum() { parents } else { self.maximum_amounts }
    }
}
