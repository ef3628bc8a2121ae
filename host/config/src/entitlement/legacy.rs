//! Legacy queue mode: a percentage or a weight is a fraction of the whole partition, and amounts stand as written.

use heddle_resource::{MAX_TYPES, Resources};

use super::{Division, Share};
use crate::queue::{Birth, Capacity};

impl Division<'_> {
    pub(super) fn divide_legacy(&mut self, parent: usize) {
        let (children, above) = (&self.config.queues[parent].children, self.shares[parent]);
        let all_weights: f32 = children.iter().filter_map(|&child| self.weight(child)).sum();
        let shrinkage = self.shrinkage(parent);
        for &child in children {
            let capacity = self.capacity(child);
            if let Some(capacity) = capacity.filter(|capacity| capacity.is_absolute) {
                let mut guarantee = capacity.granted_amounts();
                for (amount, factor) in guarantee.0.iter_mut().zip(shrinkage) {
                    *amount = factor.map_or(*amount, |factor| (*amount as f32 * factor) as i64);
                }
                self.set_amounts(child, parent, guarantee, self.absolute_maximum(child, parent), self.cluster);
                continue;
            }
            let by_weight =
                self.weight(child).filter(|_| all_weights > 1e-6).map_or(0.0, |weight| weight / all_weights);
            let by_percent = capacity.filter(|capacity| capacity.is_granted).map_or(0.0, |capacity| capacity.fraction);
            let absolute_capacity = by_percent.max(by_weight) * above.absolute_capacity;
            let absolute_maximum =
                capacity.map_or(0.0, |capacity| capacity.maximum_fraction.max(0.0)) * above.absolute_maximum;
            let total = capacity.map_or(Resources::ZERO, |_| self.total);
            let (guarantee, maximum) = (total.scaled(absolute_capacity.into()), total.scaled(absolute_maximum.into()));
            self.shares[child] = Share { guarantee, maximum, absolute_capacity, absolute_maximum, ..Share::default() };
        }
    }

    /// A created queue weighs 1 in each of its parent's partitions, even one in which it is given nothing.
    fn weight(&self, queue: usize) -> Option<f32> {
        let is_flexible = matches!(self.config.queues[queue].birth, Birth::Flexible { .. });
        self.capacity(queue).and_then(|capacity| capacity.weight).or(is_flexible.then_some(1.0))
    }

    /// When the children's amounts are more than the parent has, each type is scaled to the parent's, even upwards.
    fn shrinkage(&mut self, parent: usize) -> [Option<f32>; MAX_TYPES] {
        let children = self.config.queues[parent].children.iter();
        let asked: Resources = children.filter_map(|&child| self.capacity(child)).map(Capacity::granted_amounts).sum();
        let held = self.shares[parent].guarantee;
        if (parent == 0 && held.is_zero()) || !self.config.calculator.against(self.cluster).exceeds(asked, held) {
            return [None; MAX_TYPES];
        }
        for (index, name) in self.config.resource_types.names().enumerate() {
            if asked[index] > held[index] && !self.total.is_zero() {
                self.warn_of_downscaling(parent, name, asked[index], held[index]);
            }
        }
        std::array::from_fn(|index| (asked[index] != 0).then(|| held[index] as f32 / asked[index] as f32))
    }

    fn absolute_maximum(&self, queue: usize, parent: usize) -> Resources {
        let written = |queue| {
            Some(self.config.maximum_amounts(&self.config.queues[queue], self.label)).filter(|most| !most.is_zero())
        };
        let ceiling = written(parent).unwrap_or(self.shares[parent].maximum);
        written(queue).map_or(ceiling, |own| self.config.calculator.against(self.total).smaller(own, ceiling))
    }
}
