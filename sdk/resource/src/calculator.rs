//! Floats here have the same widths as Hadoop's, because a rounding difference changes decisions.

use std::cmp::Ordering;

use crate::{MAX_TYPES, Resources};

/// Which resource types count, and how amounts of them are rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Calculator {
    /// How many leading types count. One means memory alone.
    counted: usize,
}

impl Calculator {
    /// Hadoop's `DefaultResourceCalculator`: only memory counts.
    pub const MEMORY: Self = Self { counted: 1 };

    /// Hadoop's `DominantResourceCalculator`, for a cluster with this many resource types.
    #[inline]
    pub fn dominant(types: usize) -> Self {
        Self::counting(types.max(2))
    }

    #[inline]
    pub fn counting(types: usize) -> Self {
        Self { counted: types.clamp(1, MAX_TYPES) }
    }

    /// How many leading resource types count.
    #[inline]
    pub fn counted(self) -> usize {
        self.counted.min(MAX_TYPES)
    }

    #[inline]
    pub fn is_dominant(self) -> bool {
        self.counted > 1
    }

    /// Compares amounts by their shares of `total`.
    #[inline]
    pub fn against(self, total: Resources) -> Scale {
        Scale { calculator: self, total }
    }

    #[inline]
    pub fn fits(self, size: Resources, room: Resources) -> bool {
        self.all(|index| size[index] <= room[index])
    }

    /// Whether `room` holds one container of `size`. Unlike [`fits`](Self::fits), it ignores types that are not asked for.
    #[inline]
    pub fn has_room(self, room: Resources, size: Resources) -> bool {
        self.all(|index| size[index] == 0 || size[index] <= room[index])
    }

    /// How many containers of `size` fit in `room`.
    pub fn how_many_fit(self, size: Resources, room: Resources) -> u64 {
        let asked = (0..self.counted()).filter(|&index| size[index] > 0);
        asked.map(|index| (room[index] / size[index]).max(0) as u64).min().unwrap_or(u64::MAX)
    }

    #[inline]
    pub fn any_positive(self, amount: Resources) -> bool {
        !self.all(|index| amount[index] <= 0)
    }

    pub fn all_positive(self, amount: Resources) -> bool {
        self.all(|index| amount[index] > 0)
    }

    /// The largest of the ratios between the two, type by type.
    #[inline]
    pub fn ratio(self, part: Resources, whole: Resources) -> f32 {
        let of =
            |index| if part[index] == 0 && whole[index] == 0 { 0.0 } else { part[index] as f32 / whole[index] as f32 };
        if self.is_dominant() { (0..self.counted()).map(of).fold(0.0, f32::max) } else { of(0) }
    }

    /// The size that a request is granted: at least `minimum`, a multiple of it, and at most `maximum`.
    pub fn normalize(self, size: Resources, minimum: Resources, maximum: Resources) -> Resources {
        self.each(|index| round_up(size[index].max(minimum[index]), minimum[index]).min(maximum[index]))
    }

    #[inline]
    pub fn round_up(self, amount: Resources, step: Resources) -> Resources {
        self.each(|index| round_up(amount[index], step[index]))
    }

    #[inline]
    pub fn round_down(self, amount: Resources, step: Resources) -> Resources {
        self.each(|index| round_down(amount[index], step[index]))
    }

    /// Multiplies, then rounds up to `step`.
    #[inline]
    pub fn scale_up(self, amount: Resources, factor: f64, step: Resources) -> Resources {
        self.each(|index| {
            round_up(self.whole_above(amount[index] as f64 * factor, |exact| f64::from(exact as f32)), step[index])
        })
    }

    /// Multiplies each type by its own factor, then rounds up to a whole number.
    #[inline]
    pub fn scale_each_up(self, amount: Resources, factors: &[f64; MAX_TYPES]) -> Resources {
        self.each(|index| self.whole_above(amount[index] as f64 * factors[index], |exact| exact))
    }

    /// Multiplies, then rounds down to `step`.
    #[inline]
    pub fn scale_down(self, amount: Resources, factor: f64, step: Resources) -> Resources {
        self.each(|index| round_down((amount[index] as f64 * factor) as i64, step[index]))
    }

    /// Divides and rounds up. Dividing by zero gives zero.
    #[inline]
    pub fn divide_up(self, amount: Resources, divisor: f32) -> Resources {
        self.each(|index| if divisor == 0.0 { 0 } else { ceiling(f64::from(amount[index] as f32 / divisor)) })
    }

    /// `percent` of `amount`, rounded up.
    #[inline]
    pub fn percent_up(self, amount: Resources, percent: f32) -> Resources {
        self.each(|index| ((amount[index] as f64 * f64::from(percent)) as i64).saturating_add(99) / 100)
    }

    /// The memory calculator rounds to nearest where the dominant one takes the ceiling.
    #[inline]
    fn whole_above(self, exact: f64, narrow: impl Fn(f64) -> f64) -> i64 {
        if self.is_dominant() { ceiling(narrow(exact)) } else { (exact + 0.5) as i64 }
    }

    #[inline(always)]
    fn all(self, holds: impl Fn(usize) -> bool) -> bool {
        holds(0) && (self.counted == 1 || (holds(1) && (2..self.counted()).all(holds)))
    }

    /// Computes the types that count. The memory calculator gives any memory one vcore, as Hadoop's does.
    #[inline(always)]
    fn each(self, amount: impl Fn(usize) -> i64) -> Resources {
        // Writing the usual cases whole keeps them in registers.
        match (self.counted, amount(0)) {
            (1, memory) => Resources::new(memory, i64::from(memory > 0)),
            (2, memory) => Resources::new(memory, amount(1)),
            _ => cold(move || {
                Resources(std::array::from_fn(|index| if index < self.counted { amount(index) } else { 0 }))
            }),
        }
    }
}

/// Keeps the general case out of line, so that the usual ones stay small enough to inline.
#[inline(never)]
fn cold<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// `f64::ceil` is a library call on baseline x86-64.
#[inline]
fn ceiling(value: f64) -> i64 {
    let whole = value as i64;
    whole.saturating_add(i64::from((whole as f64) < value))
}

#[inline]
fn round_up(amount: i64, step: i64) -> i64 {
    if step <= 1 { amount } else { round_down(amount.saturating_add(step - 1), step) }
}

#[inline]
fn round_down(amount: i64, step: i64) -> i64 {
    match step {
        ..=1 => amount,
        // Steps are nearly always powers of two, and this spares a division at every level of the tree.
        _ if amount >= 0 && step & (step - 1) == 0 => amount & -step,
        _ => amount / step * step,
    }
}

/// A calculator and the total that shares are measured against: together they say which of two amounts is larger.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub calculator: Calculator,
    pub total: Resources,
}

impl Scale {
    /// Compares the largest shares, then the next largest, and so on. Types that the total lacks are left out.
    #[inline(always)]
    pub fn compare(&self, left: Resources, right: Resources) -> Ordering {
        match self.calculator.counted {
            1 => left[0].cmp(&right[0]),
            _ if self.has_both() => self.compare_two(&left, &right),
            _ => self.compare_many(left, right),
        }
    }

    #[inline(always)]
    fn compare_two(&self, left: &Resources, right: &Resources) -> Ordering {
        let (memory, vcores) = (left[0].cmp(&right[0]), left[1].cmp(&right[1]));
        if memory != vcores.reverse() || memory.is_eq() {
            return memory.then(vcores);
        }
        let largest_first = |amount: &Resources| {
            let (memory, vcores) = (self.share_of(amount, 0), self.share_of(amount, 1));
            if vcores > memory { (vcores, memory) } else { (memory, vcores) }
        };
        largest_first(left).partial_cmp(&largest_first(right)).unwrap_or(Ordering::Equal)
    }

    fn compare_many(&self, left: Resources, right: Resources) -> Ordering {
        if self.present().next().is_none() {
            return right.is_within(left).cmp(&left.is_within(right));
        }
        let largest_first = |amount: &Resources| {
            let mut shares = [f64::NEG_INFINITY; MAX_TYPES];
            self.present().for_each(|index| shares[index] = self.share_of(amount, index));
            shares[..self.calculator.counted()].sort_unstable_by(|a, b| b.total_cmp(a));
            shares
        };
        largest_first(&left).partial_cmp(&largest_first(&right)).unwrap_or(Ordering::Equal)
    }

    #[inline(always)]
    pub fn exceeds(&self, left: Resources, right: Resources) -> bool {
        // Mostly one is the larger in both types, and no share need be worked out.
        match self.calculator.counted {
            1 => left[0] > right[0],
            2 if left[0] <= right[0] && left[1] <= right[1] && self.has_both() => false,
            2 if left[0] >= right[0] && left[1] >= right[1] && self.has_both() => true,
            _ => cold({
                let scale = *self;
                move || scale.compare(left, right).is_gt()
            }),
        }
    }

    #[inline]
    pub fn is_positive(&self, amount: Resources) -> bool {
        self.exceeds(amount, Resources::ZERO)
    }

    /// One of the two, whole; `left` on a tie.
    #[inline(always)]
    pub fn smaller(&self, left: Resources, right: Resources) -> Resources {
        if self.exceeds(left, right) { right } else { left }
    }

    /// One of the two, whole; `left` on a tie.
    #[inline(always)]
    pub fn larger(&self, left: Resources, right: Resources) -> Resources {
        if self.exceeds(right, left) { right } else { left }
    }

    /// The largest share of the total that `amount` takes in any type that counts.
    #[inline(always)]
    pub fn share(&self, amount: Resources) -> f64 {
        let larger = |most: f64, share: f64| if share > most { share } else { most };
        if self.has_both() {
            return larger(larger(0.0, self.share_of(&amount, 0)), self.share_of(&amount, 1));
        }
        let scale = *self;
        cold(move || scale.present().map(|index| scale.share_of(&amount, index)).fold(0.0, larger))
    }

    /// How many times `part` is of `whole`, by their dominant shares.
    #[inline]
    pub fn divide(&self, part: Resources, whole: Resources) -> f32 {
        if self.calculator.is_dominant() {
            (self.share(part) / self.share(whole)) as f32
        } else {
            self.calculator.ratio(part, whole)
        }
    }

    /// The usual dominant case: memory and vcores, and some of each.
    #[inline]
    fn has_both(&self) -> bool {
        self.calculator.counted == 2 && self.total[0] > 0 && self.total[1] > 0
    }

    #[inline]
    fn present(&self) -> impl Iterator<Item = usize> {
        (0..self.calculator.counted()).filter(|&index| self.total[index] != 0)
    }

    #[inline]
    fn share_of(&self, amount: &Resources, index: usize) -> f64 {
        amount[index] as f64 / self.total[index] as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn of(memory: i64, vcores: i64) -> Resources {
        Resources::new(memory, vcores)
    }

    #[test]
    fn the_memory_calculator_ignores_vcores() {
        let scale = Calculator::MEMORY.against(of(100, 100));
        assert!(scale.exceeds(of(2, 1), of(1, 90)));
        assert!(Calculator::MEMORY.fits(of(1, 90), of(2, 1)));
    }

    #[test]
    fn dominant_shares_are_compared_largest_first() {
        let scale = Calculator::dominant(2).against(of(1000, 10));
        assert!(scale.exceeds(of(100, 5), of(400, 1)));
        assert!(scale.exceeds(of(200, 5), of(500, 1)));
        assert_eq!(scale.compare(of(100, 5), of(500, 1)), Ordering::Equal);
    }

    #[test]
    fn a_type_that_the_total_lacks_is_left_out() {
        let scale = Calculator::dominant(3).against(of(100, 100));
        let mut with_gpu = of(1, 1);
        with_gpu[2] = 4;
        assert!(scale.exceeds(of(2, 1), with_gpu));
    }

    #[test]
    fn requests_round_up_to_the_minimum_allocation() {
        let (minimum, maximum) = (of(1024, 1), of(8192, 4));
        assert_eq!(Calculator::dominant(2).normalize(of(2500, 3), minimum, maximum), of(3072, 3));
        assert_eq!(Calculator::MEMORY.normalize(of(512, 3), minimum, maximum), of(1024, 1));
    }
}
