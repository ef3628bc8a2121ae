use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use heddle_config::Share;
use heddle_sdk::{AppId, Millis, PartitionId, QueueId, Resources};

use super::{Cut, Holder, Members, Ranking, State, WIDE, at_width, named_totals, set};
use crate::policy::Ordering;

/// A node of a shared partition is offered twice: to requests for its label, then to unlabelled ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Own,
    Borrow,
}

impl Mode {
    /// Which partition's requests a node of `partition` is offered to.
    #[inline]
    pub fn serves(self, partition: PartitionId) -> PartitionId {
        if self == Self::Own { partition } else { PartitionId::DEFAULT }
    }
}

#[derive(Clone)]
pub struct Queue {
    pub parent: Option<QueueId>,
    /// Its seat in each of its parent's rankings.
    pub seat: u32,
    pub priority: i32,
    pub books: Vec<Books>,
    pub leaf: Option<Box<Leaf>>,
    pub ordering: Ordering,
    pub ordering_name: Arc<str>,
    /// In its subtree: all apps, and those that are not parked.
    pub apps: u32,
    pub parallel_apps: u32,
    pub last_submission: Millis,
}

/// A queue in one partition.
#[derive(Clone, Default)]
pub struct Books {
    /// Reservations included.
    pub used: Resources,
    pub pending: Resources,
    pub reserved: Resources,
    pub killable: Resources,
    /// The part of `killable` that no container stands behind. Zero unless Hadoop is emulated.
    pub overcounted: Resources,
    pub is_waiting: bool,
    pub has_access: bool,
    pub share: Share,
    /// What its use is measured against: its guarantee, or one minimum allocation if that is more.
    yardstick: Resources,
    yardstick_share: f64,
    /// The most that any one user's limit can be.
    pub user_ceiling: Resources,
    /// A parent's children, by mode. Only a shared partition fills the second.
    pub children: [Ranking; 2],
}

#[derive(Clone, Default)]
pub struct Leaf {
    /// Its active apps.
    pub ranking: Ranking,
    pub members: Members,
    /// In order of activation.
    pub pending: BTreeSet<(Reverse<i32>, AppId)>,
    /// By the start of their attempts.
    pub parked: BTreeSet<(Millis, AppId)>,
    /// The most that it could have held when it was last offered a node. The limit on masters follows this.
    pub reach: Resources,
    /// Its maximum among unlabelled nodes, in whole minimum allocations.
    pub greatest_reach: Resources,
    /// When emulating Hadoop: apps that slipped past activation, which it counts again, and for ever once they end.
    pub counted_twice: u32,
    /// Whether it keeps a separate list of apps for some partition.
    pub has_lists: bool,
    /// Where, and up to which user limit, the bars in its line hold.
    pub barred_under: Option<Box<(PartitionId, Mode, Resources)>>,
    pub minimum_user_percent: f32,
    pub max_apps: u32,
    pub max_apps_per_user: u32,
}

impl Leaf {
    pub fn outdate_user(&mut self, member: usize) {
        if self.members[member].key.take().is_some() {
            self.ranking.outdate_each(self.members[member].seats.iter().copied());
        }
    }
}

impl State {
    #[inline]
    pub fn books(&self, queue: QueueId, partition: PartitionId) -> &Books {
        &self.queues[queue.index()].books[partition.index()]
    }

    #[inline]
    pub fn leaf(&self, queue: QueueId) -> &Leaf {
        self.queues[queue.index()].leaf.as_ref().expect("apps are only in leaves")
    }

    #[inline]
    pub fn leaf_mut(&mut self, queue: QueueId) -> &mut Leaf {
        self.queues[queue.index()].leaf.as_mut().expect("apps are only in leaves")
    }

    /// The queue, then its ancestors.
    #[inline]
    pub fn lineage(&self, queue: QueueId) -> impl Iterator<Item = QueueId> {
        std::iter::successors(Some(queue), |queue| self.queues[queue.index()].parent)
    }

    /// Changes the queue, then each of its ancestors.
    #[inline(always)]
    pub fn up_the_tree(&mut self, queue: QueueId, mut change: impl FnMut(&mut Queue)) {
        let mut next = Some(queue);
        while let Some(queue) = next.map(|queue| &mut self.queues[queue.index()]) {
            change(queue);
            next = queue.parent;
        }
    }

    #[inline]
    pub fn is_within(&self, queue: QueueId, top: QueueId) -> bool {
        top == QueueId::ROOT || self.lineage(queue).any(|ancestor| ancestor == top)
    }

    /// `top` and all below it: each parent before its children, siblings in the config's order.
    pub fn subtree(&self, top: QueueId) -> Vec<QueueId> {
        self.subtree_where(top, |_| true)
    }

    /// The same, without the queues below `top` that fail `keep`, or anything under those.
    pub fn subtree_where(&self, top: QueueId, keep: impl Fn(&Queue) -> bool) -> Vec<QueueId> {
        let (mut found, mut stack) = (Vec::new(), vec![top.index()]);
        while let Some(index) = stack.pop() {
            found.push(QueueId(index as u32));
            stack.extend(self.config.queues[index].children.iter().rev().filter(|&&child| keep(&self.queues[child])));
        }
        found
    }

    /// Opens books for the first of the config's queues that has none.
    pub fn add_queue(&mut self, ordering: Ordering, ordering_name: Arc<str>) {
        let (id, config) = (self.queues.len() as u32, &self.config.queues[self.queues.len()]);
        let mut seat = 0;
        if let Some(parent) = config.parent {
            for ranking in self.queues[parent].books.iter_mut().flat_map(|books| &mut books.children) {
                seat = ranking.join(id, false);
            }
        }
        let partitions = self.queues.first().map_or(1, |root| root.books.len());
        let (has_lists, minimum_user_percent) =
            (!config.enforced_partitions.is_empty(), config.minimum_user_limit_percent);
        let mut leaf = Leaf { has_lists, minimum_user_percent, ..Leaf::default() };
        leaf.members.open_partitions(partitions);
        self.queues.push(Queue {
            parent: config.parent.map(|parent| QueueId(parent as u32)),
            seat,
            priority: config.priority,
            books: vec![Books::default(); partitions],
            leaf: config.is_leaf.then(|| Box::new(leaf)),
            ordering,
            ordering_name,
            apps: 0,
            parallel_apps: 0,
            last_submission: self.now,
        });
    }

    pub fn set_entitlements(&mut self) {
        self.open_new_partitions();
        let entitlements = self.config.entitlements(&named_totals(&self.partitions));
        let (calculator, minimum) = (self.calculator(), self.config.minimum_allocation);
        for ((queue, config), entitlement) in self.queues.iter_mut().zip(&self.config.queues).zip(entitlements.queues) {
            for ((books, partition), share) in queue.books.iter_mut().zip(&self.partitions).zip(entitlement.shares) {
                let share = crate::follow::leaders_share(self.leader.as_deref(), &config.path, &partition.name, share);
                books.share = share;
                books.has_access = config.can_access(&partition.name);
                let scale = calculator.against(partition.total);
                books.yardstick = scale.larger(share.nominal, minimum);
                books.yardstick_share = scale.share(books.yardstick);
                books.user_ceiling = match config.user_limit_factor {
                    Some(factor) if !share.guarantee.is_zero() => {
                        scale.larger(share.guarantee, minimum).scaled(factor.into())
                    }
                    _ => calculator.round_down(share.maximum, minimum),
                };
                books.children.iter_mut().filter(|ranking| ranking.needs.totals).for_each(Ranking::outdate_all);
            }
            if let Some(leaf) = &mut queue.leaf {
                (leaf.max_apps, leaf.max_apps_per_user) = (entitlement.max_apps, entitlement.max_apps_per_user);
                leaf.greatest_reach = calculator.round_down(queue.books[0].share.maximum, minimum);
                leaf.members.open_partitions(self.partitions.len());
                if leaf.ranking.needs.totals {
                    leaf.members.forget_keys();
                    leaf.ranking.outdate_all();
                }
            }
        }
        for queue in (0..self.queues.len() as u32).map(QueueId) {
            for partition in self.partition_ids() {
                let books = self.books(queue, partition);
                self.excuse(Holder::Queue(queue, partition), books.used, books.share.maximum);
            }
        }
        self.capacity_warnings = entitlements.warnings.into();
        self.changes += 1;
    }

    /// Those who wait for unlabelled nodes also wait to borrow a new shared partition.
    fn open_new_partitions(&mut self) {
        for queue in &mut self.queues {
            for partition in &self.partitions[queue.books.len()..] {
                let mut waiting = queue.books[0].children[Mode::Own as usize].clone();
                waiting.outdate_all();
                let mut idle = waiting.clone();
                idle.clear_waiting();
                let borrowing = if partition.shared { waiting } else { idle.clone() };
                queue.books.push(Books { children: [idle, borrowing], ..Books::default() });
            }
        }
    }

    /// Works out what each leaf under `top` could reach, as an offer would, and returns those leaves.
    pub fn reset_limits(&mut self, top: QueueId, limit: Resources) -> Vec<QueueId> {
        let (mut leaves, mut stack) = (Vec::new(), vec![(top, limit)]);
        while let Some((queue, limit)) = stack.pop() {
            if self.queues[queue.index()].leaf.is_some() {
                self.set_reach::<WIDE>(queue, limit);
                self.recount_users(queue);
                leaves.push(queue);
            }
            let spare = self.spare_under::<WIDE>(queue, PartitionId::DEFAULT, limit);
            for child in self.config.queues[queue.index()].children.iter().rev().map(|&child| QueueId(child as u32)) {
                stack.push((child, self.child_limit::<WIDE>(child, PartitionId::DEFAULT, spare)));
            }
        }
        leaves
    }

    /// What a parent that may hold `limit` has left for its children.
    #[inline(always)]
    pub fn spare_under<const N: usize>(&self, parent: QueueId, partition: PartitionId, limit: Resources) -> Resources {
        let books = self.books(parent, partition);
        (self.scale.cut::<N>().smaller(limit, books.share.maximum.cut::<N>()) - books.used + books.killable).cut::<N>()
    }

    #[inline(always)]
    pub fn child_limit<const N: usize>(&self, child: QueueId, partition: PartitionId, spare: Resources) -> Resources {
        self.calculator()
            .cut::<N>()
            .round_down(spare + self.books(child, partition).used, self.config.minimum_allocation)
    }

    #[inline(always)]
    pub fn set_reach<const N: usize>(&mut self, leaf: QueueId, limit: Resources) {
        let reach = self.scale.cut::<N>().smaller(self.leaf(leaf).greatest_reach.cut::<N>(), limit);
        set::<N>(&mut self.leaf_mut(leaf).reach, reach);
    }

    /// What a queue holds, as fractions of its guarantee and of the partition.
    #[inline(always)]
    pub fn fullness(&self, queue: QueueId, partition: PartitionId) -> (f32, f32) {
        at_width!(self, self.fullness_at(queue, partition))
    }

    #[inline(always)]
    fn fullness_at<const N: usize>(&self, queue: QueueId, partition: PartitionId) -> (f32, f32) {
        let (books, scale) = (self.books(queue, partition), self.partition_scale(partition).cut::<N>());
        if scale.total.memory() == 0 {
            return (0.0, 0.0);
        }
        if scale.calculator.is_dominant() {
            // This is on the path of every allocation, so the divisions that do not change are done once.
            let share = scale.share(books.used.cut::<N>());
            return ((share / books.yardstick_share) as f32, share as f32);
        }
        (scale.divide(books.used, books.yardstick), scale.divide(books.used, scale.total))
    }
}
