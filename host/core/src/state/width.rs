//! An amount has room for eight resource types, and most clusters have two. So the path of an allocation is compiled once
//! for each *width*, and in the narrow ones an amount stays in two registers. Every width gives the same results.

use heddle_config::Config;
use heddle_sdk::{Calculator, MAX_TYPES, Resources, Scale};

/// There are two types, and only memory counts.
pub const MEMORY: usize = 1;
/// There are two types, and both count.
pub const PAIR: usize = 2;
/// Any cluster.
pub const WIDE: usize = MAX_TYPES;

pub fn width_of(config: &Config) -> usize {
    if config.resource_types.count() > PAIR { WIDE } else { config.calculator.counted() }
}

/// Calls a method that is generic in its width, with the cluster's.
macro_rules! at_width {
    ($state:expr, $receiver:ident.$method:ident($($argument:expr),*)) => {
        match $state.width {
            $crate::state::PAIR => $receiver.$method::<{ $crate::state::PAIR }>($($argument),*),
            $crate::state::MEMORY => $receiver.$method::<{ $crate::state::MEMORY }>($($argument),*),
            _ => $receiver.$method::<{ $crate::state::WIDE }>($($argument),*),
        }
    };
}
pub(crate) use at_width;

pub trait Cut {
    /// The same value, in a cluster of width `N`. Only the compiler learns anything.
    fn cut<const N: usize>(&self) -> Self;
}

impl Cut for Resources {
    #[inline(always)]
    fn cut<const N: usize>(&self) -> Self {
        if N == WIDE { *self } else { Self::new(self[0], self[1]) }
    }
}

impl Cut for Calculator {
    #[inline(always)]
    fn cut<const N: usize>(&self) -> Self {
        if N == WIDE { *self } else { Self::counting(N) }
    }
}

impl Cut for Scale {
    #[inline(always)]
    fn cut<const N: usize>(&self) -> Self {
        self.calculator.cut::<N>().against(self.total.cut::<N>())
    }
}

/// Writes only the types that there are, and leaves the others' cache line alone.
#[inline(always)]
pub fn set<const N: usize>(place: &mut Resources, amount: Resources) {
    if N == WIDE { *place = amount } else { (place[0], place[1]) = (amount[0], amount[1]) }
}

#[inline(always)]
pub fn add<const N: usize>(sum: &mut Resources, amount: Resources) {
    set::<N>(sum, *sum + amount);
}
