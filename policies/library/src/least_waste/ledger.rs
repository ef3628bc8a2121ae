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

/// Whom a container may be taken from.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reach {
    /// The claimant's ancestors, up to the first that is owed nothing. Victims must come from under that one.
    ancestors: Vec<usize>,
    /// The claimant, if it is also a borrower of some other type.
    own: Option<usize>,
    /// Whether a victim may lie partly within its queue's guarantee.
    straddling: bool,
}

impl Reach {
    /// For a debt, which no queue of the scope pays out of its guarantee.
    pub const OUTSIDE: Self = Self { ancestors: Vec::new(), own: None, straddling: false };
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

    pub fn borrowers(&self) -> impl Iterator<Item = (usize, &'a Queue)> {
        self.tree.leaves().filter(|&(leaf, _)| self.is_borrower(leaf))
    }

    fn is_borrower(&self, leaf: usize) -> bool {
        !self.calculator.fits(self.share(leaf).used, self.share(leaf).guarantee)
    }

    pub fn is_in_dead_zone(&self, leaf: usize, dead_zone: f64) -> bool {
        self.calculator.fits(self.running[leaf], self.share(leaf).guarantee.scaled(1.0 + dead_zone))
    }

    /// A queue is owed a container while it is below its guarantee in every type that the container takes.
    pub fn is_owed(&self, queue: usize, size: Resources) -> bool {
        !self.in_some_type(queue, size, |_, excess| excess >= 0)
    }

    /// Where to look for a container that the leaf is owed, in order. At first no queue may end up below its guarantee.
    /// Failing that, a container that is wholly guaranteed outranks one that is partly borrowed. Either way the victim
    /// is left with a weaker claim than the one that it lost to, so it cannot take the room back.
    pub fn reaches(&self, leaf: usize, size: Resources) -> impl Iterator<Item = Reach> + use<> {
        let reach = |straddling: bool| {
            let fits = |queue| !self.in_some_type(queue, size, |amount, excess| excess + amount > 0);
            let has_claim = |&queue: &usize| if straddling { fits(queue) } else { self.is_owed(queue, size) };
            let ancestors: Vec<_> =
                self.lineage(leaf).skip(1).take(self.lineage(leaf).take_while(has_claim).count()).collect();
            let own = self.is_borrower(leaf).then_some(leaf);
            (!ancestors.is_empty()).then_some(Reach { ancestors, own, straddling })
        };
        [reach(false), reach(true)].into_iter().flatten()
    }

    /// Whether a container of the leaf is borrowed, at each level up to where its line meets the claimant's.
    pub fn can_give(&self, leaf: usize, size: Resources, reach: &Reach) -> bool {
        let is_borrowed = |amount, excess| if reach.straddling { excess > 0 } else { excess >= amount };
        let meets = |queue: usize| reach.ancestors.contains(&queue);
        let stop = self.lineage(leaf).find(|&queue| meets(queue) || !self.in_some_type(queue, size, is_borrowed));
        reach.own != Some(leaf) && stop.map_or(reach.ancestors.is_empty(), meets)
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

    /// Tests the amount of each type that `size` takes, with the queue's excess over its guarantee in that type.
    fn in_some_type(&self, queue: usize, size: Resources, test: impl Fn(i64, i64) -> bool) -> bool {
        let (running, guarantee) = (&self.running[queue], &self.share(queue).guarantee);
        (0..self.calculator.counted())
            .any(|index| size[index] > 0 && test(size[index], running[index] - guarantee[index]))
    }

    fn share(&self, queue: usize) -> &'a Share {
        self.tree.share(queue, self.partition)
    }
}
