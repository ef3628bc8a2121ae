//! What puts one sibling before another.

use std::cmp::Ordering;

use heddle_sdk::{KEY_PARTS, Key};

/// A key's parts, none of which is NaN, so that their order is total.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SortKey([f64; KEY_PARTS]);

impl SortKey {
    /// `None` if a part is NaN.
    #[inline(always)]
    pub fn new(key: &Key) -> Option<Self> {
        (!key.parts.iter().fold(false, |any, part| any | part.is_nan())).then_some(Self(key.parts))
    }

    #[inline(always)]
    fn first_difference(&self, other: &Self) -> Option<(f64, f64)> {
        self.0.iter().zip(&other.0).find(|(own, other)| own != other).map(|(own, other)| (*own, *other))
    }
}

impl Eq for SortKey {}

impl Ord for SortKey {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.first_difference(other).map_or(Ordering::Equal, |(own, other)| own.total_cmp(&other))
    }
}

impl PartialOrd for SortKey {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// Boxed, so that orders without one stay compact.
    pub user: Option<Box<SortKey>>,
    pub own: SortKey,
    /// Of the queue or the app. It breaks ties.
    pub id: u32,
}

impl Rank {
    /// Nothing ranks before this.
    pub const FIRST: Self = Self { user: None, own: SortKey([f64::NEG_INFINITY; KEY_PARTS]), id: 0 };

    #[inline]
    pub fn earlier<'a>(&'a self, other: &'a Self) -> &'a Self {
        if other.precedes(self) { other } else { self }
    }

    /// The derived order, with the usual case kept short.
    #[inline(always)]
    pub fn precedes(&self, other: &Self) -> bool {
        if self.user.is_some() {
            return self < other;
        }
        self.own.first_difference(&other.own).map_or(self.id < other.id, |(own, other)| own < other)
    }
}
