use heddle_sdk::{Resources, Scale};

/// How amounts are set against each other while a parent's is shared out: one resource type at a time.
///
/// Hadoop compares and picks whole amounts by their dominant shares. A queue then takes types that it does not want, so
/// that siblings lose containers for nobody (YARN-11108); or a type that it cannot use hides one that it holds too much of.
#[derive(Clone, Copy)]
pub(super) struct Measure {
    pub scale: Scale,
    pub emulate_hadoop: bool,
}

impl Measure {
    pub fn exceeds(&self, one: Resources, other: Resources) -> bool {
        if self.emulate_hadoop { self.scale.exceeds(one, other) } else { !self.scale.calculator.fits(one, other) }
    }

    #[inline(always)]
    pub fn smaller(&self, one: Resources, other: Resources) -> Resources {
        if self.emulate_hadoop { self.scale.smaller(one, other) } else { one.each_min(other) }
    }

    #[inline(always)]
    pub fn larger(&self, one: Resources, other: Resources) -> Resources {
        if self.emulate_hadoop { self.scale.larger(one, other) } else { one.each_max(other) }
    }

    /// How much of `guarantee` is `held`, in the fullest of the types of which more is wanted.
    #[inline(always)]
    pub fn fullness(&self, held: Resources, guarantee: Resources, wanted: Resources) -> f32 {
        if !self.scale.is_positive(guarantee) {
            return f32::MAX;
        }
        let types = if self.emulate_hadoop { 0 } else { self.scale.calculator.counted() };
        let short = (0..types).filter(|&index| wanted[index] > held[index] && guarantee[index] > 0);
        let fullest = short.map(|index| held[index] as f32 / guarantee[index] as f32).reduce(f32::max);
        fullest.unwrap_or_else(|| self.scale.divide(held, guarantee))
    }

    /// By how much `one` is above `other`, or zero.
    pub fn above(&self, one: Resources, other: Resources) -> Resources {
        match self.emulate_hadoop {
            true if self.scale.exceeds(one, other) => one - other,
            true => Resources::ZERO,
            false => (one - other).at_least_zero(),
        }
    }
}
