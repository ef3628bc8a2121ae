//! What each queue would hold in one partition if the plan so far were carried out, and so who is owed and who borrows.

use std::iter::successors;

use heddle_capacity::Tree;
use heddle_sdk::*;

/// Queues are named by their place in the [`Tree`].
pub struct Ledger<'a> {
    pub tree: &'a Tree<'a>,
    pub partition: PartitionId,
    pub calculator: Calculator,
    /// Without reservations, which give a queue nothing.
    running: Vec<Resources>,
    reserved: Vec<Resources>,
}

/// The queues from a leaf up to the first one that is owed nothing. Room for the leaf must come from under that one.
pub struct Reach(Vec<usize>);

impl Reach {
    /// For a debt, which no queue of the scope may pay out of its guarantee.
    pub const OUTSIDE: Self = Self(Vec::new());
}

impl<'a> Ledger<'a> {
    pub fn new(tree: &'a Tree<'a>, partition: PartitionId, calculator: Calculator) -> Self {
        let shares = (0..tree.queues.len()).map(|place| tree.share(place, partition));
        let (running, reserved) = shares.map(|share| (share.used - share.reserved, share.reserved)).unzip();
        Self { tree, partition, calculator, running, reserved }
    }

    /// Leaves that wait for something, and are below their guarantee in it.
    pub fn starved_leaves(&self) -> impl Iterator<Item = (usize, &'a Queue)> {
        self.tree.leaves().filter(|&(leaf, _)| {
            let share = self.share(leaf);
            self.calculator.any_positive((share.demand + share.reserved).each_min(share.guarantee - self.running[leaf]))
        })
    }

    /// Leaves that hold more than their guarantee of something, if only by a reservation.
    pub fn borrowers(&self) -> impl Iterator<Item = (usize, &'a Queue)> {
        self.tree.leaves().filter(|&(leaf, _)| !self.calculator.fits(self.share(leaf).used, self.share(leaf).guarantee))
    }

    pub fn is_in_dead_zone(&self, leaf: usize, dead_zone: f64) -> bool {
        self.calculator.fits(self.running[leaf], self.share(leaf).guarantee.scaled(1.0 + dead_zone))
    }

    /// A queue is owed a container while it is below its guarantee in every type that the container takes.
    pub fn is_owed(&self, queue: usize, size: Resources) -> bool {
        self.is_short(queue, self.running[queue], size)
    }

    /// Whether the leaf and its parents can give up a container without then being owed it. So no kill calls for another.
    pub fn can_give(&self, leaf: usize, size: Resources, reach: &Reach) -> bool {
        let mut lineage = self.lineage(leaf);
        let stop =
            lineage.find(|&queue| reach.0.contains(&queue) || self.is_short(queue, self.running[queue] - size, size));
        stop.map_or(reach.0.is_empty(), |queue| reach.0.contains(&queue))
    }

    pub fn reach(&self, leaf: usize, size: Resources) -> Reach {
        let owed = self.lineage(leaf).take_while(|&queue| self.is_owed(queue, size)).count();
        Reach(self.lineage(leaf).take(owed + 1).collect())
    }

    /// By how much one more container would put the queue over its maximum.
    pub fn overflow(&self, queue: usize, size: Resources) -> Resources {
        self.running[queue] + size - self.share(queue).maximum
    }

    /// Reservations count against maxima, so they can keep a container out of room that is free.
    pub fn is_crowded_by_reservations(&self, leaf: usize) -> bool {
        self.lineage(leaf).any(|queue| self.calculator.any_positive(self.overflow(queue, self.reserved[queue])))
    }

    pub fn add(&mut self, leaf: usize, size: Resources) {
        self.lineage(leaf).for_each(|queue| self.running[queue] += size);
    }

    pub fn remove(&mut self, leaf: usize, size: Resources) {
        self.lineage(leaf).for_each(|queue| self.running[queue] -= size);
    }

    pub fn unreserve(&mut self, leaf: usize, size: Resources) {
        self.lineage(leaf).for_each(|queue| self.reserved[queue] -= size);
    }

    pub fn lineage(&self, leaf: usize) -> impl Iterator<Item = usize> + use<'a> {
        let tree = self.tree;
        successors(Some(leaf), move |&queue| tree.parent(queue))
    }

    fn is_short(&self, queue: usize, running: Resources, size: Resources) -> bool {
        let guarantee = &self.share(queue).guarantee;
        (0..self.calculator.counted()).all(|index| size[index] == 0 || running[index] < guarantee[index])
    }

    fn share(&self, queue: usize) -> &'a Share {
        self.tree.share(queue, self.partition)
    }
}
