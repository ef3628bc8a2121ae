use std::array;
use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Index, IndexMut, Sub, SubAssign};

/// Memory, vcores and six custom types. A fixed width keeps [`Resources`] `Copy` and flat across the Wasm boundary.
pub const MAX_TYPES: usize = 8;

/// An amount of each resource type: memory in MiB, vcores, then the cluster's custom types in declared order.
///
/// Differences may be negative. The derived order is lexicographic, for sorting; to ask which amount is *larger*,
/// use a [`Scale`](crate::Scale).
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resources(pub [i64; MAX_TYPES]);

impl Resources {
    pub const ZERO: Self = Self([0; MAX_TYPES]);

    pub const fn new(memory_mib: i64, vcores: i64) -> Self {
        let mut amounts = [0; MAX_TYPES];
        amounts[0] = memory_mib;
        amounts[1] = vcores;
        Self(amounts)
    }

    /// In MiB.
    pub const fn memory(&self) -> i64 {
        self.0[0]
    }

    pub const fn vcores(&self) -> i64 {
        self.0[1]
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.0.iter().fold(0, |bits, amount| bits | amount) == 0
    }

    #[inline]
    pub fn map(self, each: impl FnMut(i64) -> i64) -> Self {
        Self(self.0.map(each))
    }

    #[inline]
    pub fn zip_with(self, other: Self, each: impl Fn(i64, i64) -> i64) -> Self {
        Self(array::from_fn(|index| each(self[index], other[index])))
    }

    /// The smaller amount of each type.
    #[inline]
    pub fn each_min(self, other: Self) -> Self {
        self.zip_with(other, i64::min)
    }

    /// The larger amount of each type.
    #[inline]
    pub fn each_max(self, other: Self) -> Self {
        self.zip_with(other, i64::max)
    }

    /// Raises negative amounts to zero.
    #[inline]
    pub fn at_least_zero(self) -> Self {
        self.each_max(Self::ZERO)
    }

    /// Whether every type is at most `other`'s, whatever the calculator counts.
    #[inline]
    pub fn is_within(self, other: Self) -> bool {
        self.0.iter().zip(other.0).all(|(&own, other)| own <= other)
    }

    /// The total of `count` containers of this size.
    #[inline]
    pub fn times(self, count: u64) -> Self {
        let count = i64::try_from(count).unwrap_or(i64::MAX);
        self.map(|amount| amount.saturating_mul(count))
    }

    /// Multiplies each type and drops the fraction.
    #[inline]
    pub fn scaled(self, factor: f64) -> Self {
        self.map(|amount| if amount == 0 { 0 } else { (amount as f64 * factor) as i64 })
    }
}

impl Add for Resources {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        self.zip_with(other, i64::wrapping_add)
    }
}

impl Sub for Resources {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip_with(other, i64::wrapping_sub)
    }
}

impl AddAssign for Resources {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Resources {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Resources {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

impl Index<usize> for Resources {
    type Output = i64;

    #[inline]
    fn index(&self, index: usize) -> &i64 {
        &self.0[index]
    }
}

impl IndexMut<usize> for Resources {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut i64 {
        &mut self.0[index]
    }
}

impl fmt::Debug for Resources {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.0.iter().rposition(|&amount| amount != 0).map_or(0, |last| last + 1).max(2);
        out.debug_list().entries(&self.0[..shown]).finish()
    }
}
