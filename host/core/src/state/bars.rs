//! Thousands of apps may wait at the head of a line for their users' limits. Each is barred when it is first passed over,
//! and is not looked at again until its user gives something up or the limit rises.

use heddle_sdk::{PartitionId, Resources};

use super::Mode;
use super::queues::Leaf;

/// A search that ends this near the head of the line is quick anyway.
const FIRST_BARRED_PLACE: usize = 32;
/// To find more of one user's apps in the line takes longer than to pass over everyone again.
const MOST_READMITTED: usize = 32;

impl Leaf {
    /// Call before a search, with the limit of a user of weight 1.
    #[inline]
    pub fn review_bars(&mut self, partition: PartitionId, mode: Mode, limit: Resources) {
        match self.barred_under.as_deref_mut() {
            Some(under) if (under.0, under.1) == (partition, mode) && limit.is_within(under.2) => under.2 = limit,
            Some(_) => self.lift_bars(),
            None => {}
        }
    }

    /// The app at `place` was passed over because `member` is above the limit.
    pub fn bar(&mut self, place: usize, member: usize, under: (PartitionId, Mode, Resources)) {
        if place < FIRST_BARRED_PLACE {
            return;
        }
        self.barred_under.get_or_insert_with(|| Box::new(under));
        let (seat, barred) = (self.ranking.bar(place), &mut self.members[member].barred);
        if barred.len() <= MOST_READMITTED && !barred.contains(&seat) {
            barred.push(seat);
        }
    }

    pub fn readmit(&mut self, member: usize) {
        if self.members[member].barred.len() > MOST_READMITTED {
            self.lift_bars();
            self.members[member].barred.clear();
        }
        self.members[member].barred.drain(..).for_each(|seat| self.ranking.lift_bar(seat));
    }

    pub fn lift_bars(&mut self) {
        if self.barred_under.take().is_some() {
            self.ranking.lift_bars();
        }
    }
}
