//! Capacities turned into amounts, for given partition sizes. Every float has the width that it has in Hadoop.

mod legacy;
mod vectors;

use heddle_resource::Resources;

use crate::queue::{Birth, Capacity, Template};
use crate::{Config, Diagnostic, Queue, SCHEDULER};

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

/// One partition, divided from root downwards.
pub(crate) struct Division<'a> {
    config: &'a Config,
    label: &'a str,
    total: Resources,
    cluster: Resources,
    /// By queue index.
    pub shares: Vec<Share>,
    warnings: Vec<Diagnostic>,
}

impl Config {
    /// `partitions` are names and totals; the first is always the default one, "".
    pub fn entitlements(&self, partitions: &[(&str, Resources)]) -> Entitlements {
        let blank = || Entitlement { shares: Vec::with_capacity(partitions.len()), ..Entitlement::default() };
        let mut all = Entitlements { queues: self.queues.iter().map(|_| blank()).collect(), warnings: Vec::new() };
        // A label without nodes still counts towards a queue's limit on apps.
        let configured = self.queues[0].capacities.by_label.iter().map(|capacity| capacity.label.as_str());
        let empty = configured.filter(|label| partitions.iter().all(|(name, _)| name != label));
        let mut largest = vec![0f32; self.queues.len()];
        for (at, label) in partitions.iter().map(|&(label, _)| label).chain(empty).enumerate() {
            let division = self.divide(label, partitions);
            for (index, share) in division.shares.iter().enumerate() {
                if self.queues[index].capacities.get(label).is_some() {
                    largest[index] = largest[index].max(share.absolute_capacity);
                }
                if at < partitions.len() {
                    all.queues[index].shares.push(*share);
                }
            }
            all.warnings.extend(division.warnings);
        }
        let has_nodes = partitions.iter().any(|(_, total)| !total.is_zero());
        for ((queue, entitlement), largest) in self.queues.iter().zip(&mut all.queues).zip(largest) {
            let capacity = (self.is_legacy || has_nodes).then_some(largest);
            (entitlement.max_apps, entitlement.max_apps_per_user) = self.app_limits(queue, capacity);
        }
        all
    }

    /// `capacity` is the queue's largest absolute capacity in any partition, once that is known.
    fn app_limits(&self, queue: &Queue, capacity: Option<f32>) -> (u32, u32) {
        if !queue.is_leaf || queue.birth == Birth::Managed {
            return (u32::MAX, u32::MAX);
        }
        let common = self.defaults.apps_per_queue;
        let base = common.map_or(self.maximum_applications, |most| most.min(self.maximum_applications));
        let scale = capacity.filter(|_| common.is_none() || self.is_absolute(queue));
        let most = queue.max_apps.unwrap_or(scale.map_or(base, |capacity| (base as f32 * capacity) as u32));
        let per_user = |factor| (most as f32 * (queue.minimum_user_limit_percent / 100.0) * factor) as u32;
        (most, queue.user_limit_factor.map_or(most, per_user).min(most))
    }

    pub(crate) fn divide<'a>(&'a self, label: &'a str, partitions: &[(&str, Resources)]) -> Division<'a> {
        let total = partitions.iter().find(|(name, _)| *name == label).map_or(Resources::ZERO, |&(_, total)| total);
        let cluster = partitions.iter().map(|&(_, total)| total).sum();
        let shares = vec![Share::default(); self.queues.len()];
        let mut division = Division { config: self, label, total, cluster, shares, warnings: Vec::new() };
        if let Some(root) = self.queues[0].capacities.get(label) {
            let absolute_maximum = root.maximum_fraction.max(0.0);
            division.shares[0] = Share {
                guarantee: total,
                maximum: total,
                absolute_capacity: 1.0,
                absolute_maximum,
                ..Share::default()
            };
            division.descend(0);
        }
        division.finish();
        division
    }
}

impl<'a> Division<'a> {
    fn descend(&mut self, parent: usize) {
        let children = &self.config.queues[parent].children;
        if children.is_empty() {
            return;
        }
        if self.config.is_legacy {
            self.divide_legacy(parent)
        } else {
            self.divide_vectors(parent)
        }
        children.iter().for_each(|&child| self.descend(child));
    }

    fn finish(&mut self) {
        for (index, queue) in self.config.queues.iter().enumerate() {
            let capacity = self.capacity(index);
            let unmet =
                queue.parent.filter(|_| queue.birth == Birth::Managed && self.shares[index].absolute_capacity == 0.0);
            let nominal = unmet.map(|parent| self.total.scaled(self.template_capacity(parent).into()));
            let share = &mut self.shares[index];
            share.nominal = nominal.unwrap_or(share.guarantee);
            share.master_share = capacity.map_or(0.0, |capacity| capacity.master_share);
            share.configured_minimum = capacity.map_or(Resources::ZERO, Capacity::granted_amounts);
        }
    }

    fn capacity(&self, queue: usize) -> Option<&'a Capacity> {
        self.config.queues[queue].capacities.get(self.label)
    }

    /// The absolute capacity that one of a managed parent's leaves has while it holds a guarantee.
    pub fn template_capacity(&self, parent: usize) -> f32 {
        let queue = &self.config.queues[parent];
        let template = queue.creation.template().and_then(|Template { capacities, .. }| capacities.get(self.label));
        let Some((template, own)) = template.zip(self.capacity(parent)) else { return 0.0 };
        let of_amounts = || self.ratio(template.amounts, own.amounts, self.cluster);
        (if self.config.is_absolute(queue) { of_amounts() } else { template.fraction })
            * self.shares[parent].absolute_capacity
    }

    /// Derives a queue's absolute capacities from its amounts, by their dominant shares of `total`.
    fn set_amounts(&mut self, queue: usize, parent: usize, guarantee: Resources, maximum: Resources, total: Resources) {
        let above = &self.shares[parent];
        self.shares[queue] = Share {
            guarantee,
            maximum,
            absolute_capacity: self.ratio(guarantee, above.guarantee, total) * above.absolute_capacity,
            absolute_maximum: self.ratio(maximum, above.maximum, total) * above.absolute_maximum,
            ..Share::default()
        };
    }

    /// Zero when `whole` is.
    fn ratio(&self, part: Resources, whole: Resources, total: Resources) -> f32 {
        Some(self.config.calculator.against(total).divide(part, whole)).filter(|ratio| ratio.is_finite()).unwrap_or(0.0)
    }

    fn warn(&mut self, queue: usize, cause: String) {
        let path = &self.config.queues[queue].path;
        let label =
            if self.label.is_empty() { String::new() } else { format!("accessible-node-labels.{}.", self.label) };
        let origin = self.capacity(queue).and_then(|capacity| capacity.origin.clone());
        self.warnings.push(Diagnostic { origin, key: Some(format!("{SCHEDULER}{path}.{label}capacity")), cause });
    }

    fn warn_of_downscaling(&mut self, parent: usize, resource: &str, asked: i64, held: i64) {
        let cause = format!("its children's {resource} amounts add up to {asked}, and are scaled down to its {held}");
        self.warn(parent, format!("{cause} (BRANCH_DOWNSCALED)"));
    }
}

impl Capacity {
    fn granted_amounts(&self) -> Resources {
        if self.is_granted { self.amounts } else { Resources::ZERO }
    }
}
