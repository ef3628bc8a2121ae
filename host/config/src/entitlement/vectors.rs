//! Capacity vectors. For each resource, amounts are served first, percentages divide what those leave, and weights
//! share the rest. The floating-point operations are in Hadoop's order, since results are rounded down.

use heddle_resource::{Quantity, Resources, Unit};

use super::Division;
use crate::queue::{Term, Vector};

struct Child<'a> {
    index: usize,
    vector: &'a Vector,
    maximum_vector: &'a Vector,
    guarantee: Resources,
    maximum: Resources,
}

/// One resource of one parent.
struct Pool<'a> {
    name: &'a str,
    index: usize,
    total: f64,
    guarantee: f64,
    maximum: f64,
    /// What the earlier kinds of term left, and what the earlier children left.
    left_for_kind: f64,
    left: f64,
    weights: f64,
    shrinkage: f64,
    is_managed: bool,
}

impl Division<'_> {
    pub(super) fn divide_vectors(&mut self, parent: usize) {
        let (queue, above) = (&self.config.queues[parent], self.shares[parent]);
        let child = |&index: &usize| {
            let capacity = self.capacity(index)?;
            let (vector, maximum_vector) = (capacity.vector.as_ref()?, &capacity.maximum_vector);
            Some(Child { index, vector, maximum_vector, guarantee: Resources::ZERO, maximum: Resources::ZERO })
        };
        let mut children: Vec<_> = queue.children.iter().filter_map(child).collect();
        let is_managed = queue.creation.template().is_some();
        let mut unused = Resources::ZERO;
        for (index, name) in
            self.config.resource_types.names().enumerate().filter(|&(index, _)| above.maximum[index] > 0)
        {
            let guarantee = above.guarantee[index] as f64;
            let weight =
                |child: &Child| if let Term::Weight(weight) = child.vector[index] { f64::from(weight) } else { 0.0 };
            let mut pool = Pool {
                name,
                index,
                total: self.total[index] as f64,
                guarantee,
                maximum: above.maximum[index] as f64,
                left_for_kind: guarantee,
                left: guarantee,
                weights: children.iter().map(weight).sum(),
                shrinkage: if is_managed { 1.0 } else { self.vector_shrinkage(parent, &children, index, name) },
                is_managed,
            };
            for kind in
                [Term::Amount(0.0), Term::Percent(0.0), Term::Weight(0.0)].each_ref().map(std::mem::discriminant)
            {
                for child in children.iter_mut().filter(|child| std::mem::discriminant(&child.vector[index]) == kind) {
                    self.serve(child, &mut pool);
                }
                pool.left_for_kind = pool.left;
            }
            unused[index] = pool.left as i64;
        }
        if !unused.is_zero() {
            let unused = self.config.resource_types.show(unused);
            self.warn(parent, format!("{unused} of it is guaranteed to none of its children (BRANCH_UNDERUTILIZED)"));
        }
        for child in children {
            let names = self.config.resource_types.named(child.guarantee).zip(self.total.0);
            let lacking: Vec<_> =
                names.filter(|&((_, own), all)| own == 0 && all > 0).map(|((name, _), _)| name).collect();
            if !lacking.is_empty() {
                self.warn(child.index, format!("is guaranteed no {} (QUEUE_ZERO_RESOURCE)", lacking.join(" or ")));
            }
            self.set_amounts(child.index, parent, child.guarantee, child.maximum, self.total);
        }
        // A maximum that comes to nothing keeps the fraction that was written.
        for &child in &queue.children {
            if let Some(capacity) = self.capacity(child).filter(|_| self.shares[child].maximum.is_zero()) {
                self.shares[child].absolute_maximum = capacity.maximum_fraction.max(0.0) * above.absolute_maximum;
            }
        }
    }

    /// The factor that makes the children's amounts fit in their parent's guarantee.
    fn vector_shrinkage(&mut self, parent: usize, children: &[Child], index: usize, name: &str) -> f64 {
        let amount = |child: &Child| if let Term::Amount(amount) = child.vector[index] { amount as i64 } else { 0 };
        let (asked, held) =
            (children.iter().map(amount).fold(0, i64::saturating_add), self.shares[parent].guarantee[index]);
        if asked > held {
            self.warn_of_downscaling(parent, name, asked, held);
        }
        // Hadoop takes the sum of a custom type to have no unit, and converts it to the declared one.
        let unit = self.config.resource_types.unit(index);
        let divisor = if self.config.emulate_hadoop && index > 0 && unit != Unit::ONE {
            from_no_unit(asked, unit)
        } else {
            asked
        };
        if divisor == 0 { 0.0 } else { f64::from(asked.min(held) as f32 / divisor as f32) }
    }

    fn serve(&mut self, child: &mut Child, pool: &mut Pool) {
        let (name, index) = (pool.name, pool.index);
        let has_memory = index == 0 || child.guarantee.memory() > 0;
        let mut guarantee = if has_memory { pool.guarantee_for(child.vector[index]) } else { 0.0 };
        let mut maximum = pool.maximum_for(child.maximum_vector[index]);
        if maximum > pool.maximum {
            let cause = format!("its maximum of {maximum} {name} is cut to its parent's {}", pool.maximum);
            self.warn(child.index, format!("{cause} (QUEUE_MAX_RESOURCE_EXCEEDS_PARENT)"));
        }
        if maximum == 0.0 || maximum > pool.maximum {
            maximum = pool.maximum;
        }
        if guarantee > maximum {
            let cause = format!("its guarantee of {guarantee} {name} is cut to its maximum of {maximum}");
            self.warn(child.index, format!("{cause} (QUEUE_EXCEEDS_MAX_RESOURCE)"));
            guarantee = maximum;
        }
        if guarantee > pool.left && pool.is_managed {
            guarantee = 0.0;
        } else if guarantee > pool.left {
            let cause =
                format!("its guarantee of {guarantee} {name} is cut to the {} that its parent has left", pool.left);
            self.warn(child.index, format!("{cause} (QUEUE_OVERUTILIZED)"));
            guarantee = pool.left;
        }
        (child.guarantee[index], child.maximum[index]) = (guarantee as i64, maximum as i64);
        pool.left -= guarantee;
    }
}

impl Pool<'_> {
    fn guarantee_for(&self, term: Term) -> f64 {
        let left = self.left_for_kind / self.guarantee;
        let share_of_total = self.guarantee / self.total * left;
        let amount = match term {
            Term::Amount(amount) => (self.shrinkage * left * f64::from(amount)).floor(),
            Term::Percent(percent) => (self.total * (share_of_total * f64::from(percent) / 100.0)).floor(),
            Term::Weight(weight) if f64::from(weight) / self.weights == 1.0 => self.left_for_kind,
            Term::Weight(weight) => (self.total * (share_of_total * (f64::from(weight) / self.weights))).round(),
        };
        if amount.is_nan() { 0.0 } else { amount }
    }

    fn maximum_for(&self, term: Term) -> f64 {
        match term {
            Term::Amount(amount) => f64::from(amount).floor(),
            Term::Percent(percent) => (self.total * (self.maximum / self.total * f64::from(percent) / 100.0)).floor(),
            Term::Weight(_) => 0.0,
        }
    }
}

fn from_no_unit(amount: i64, unit: Unit) -> i64 {
    // A plain number would be taken as already in `unit`, so it is spelled in thousandths.
    let quantity = format!("{amount}000m").parse::<Quantity>().ok();
    quantity.and_then(|quantity| quantity.convert(unit)).map_or(0, |(converted, _)| converted)
}
