//! Users, and how much of a leaf each may hold.

use std::collections::BTreeSet;

use heddle_sdk::{AppId, Millis, PartitionId, QueueId, Resources, Scale, UserId};
use rustc_hash::FxHashMap;

use super::by_partition::Entry;
use super::{ByPartition, Cut, Mode, SortKey, State, WIDE, add, at_width, set};

/// A user, over the whole cluster.
#[derive(Clone, Default)]
pub struct Account {
    pub parallel_apps: u32,
    pub max_parallel_apps: u32,
    pub parked: BTreeSet<(Millis, AppId)>,
}

/// A user in one leaf.
#[derive(Clone, Default)]
pub struct Member {
    pub user: UserId,
    pub weight: f32,
    pub books: ByPartition<MemberBooks>,
    pub apps: u32,
    pub pending_apps: u32,
    pub active_apps: u32,
    /// Its apps' seats in the leaf's ranking. Unlike a tree, this is copied in one piece.
    pub seats: indexmap::IndexSet<u32, rustc_hash::FxBuildHasher>,
    /// Its seats that the line has barred since it last gave anything up.
    pub barred: Vec<u32>,
    asking_apps: u32,
    /// Whether it counts among all users, and among those who are asking. As in Hadoop, a user whose only apps are
    /// parked or between attempts drops out of both, and rejoins the askers only after a pause in asking.
    counted: bool,
    counted_as_asker: bool,
    pub key: Option<(SortKey, Option<Millis>)>,
}

#[derive(Clone, Copy, Default)]
pub struct MemberBooks {
    /// Reservations included.
    pub used: Resources,
    pub masters: Resources,
    /// Its dominant share of the partition.
    share: f32,
}

impl Entry for MemberBooks {
    const NOTHING: &Self = &Self { used: Resources::ZERO, masters: Resources::ZERO, share: 0.0 };
}

/// All of a leaf's users in one partition.
#[derive(Clone, Default)]
pub struct Pool {
    pub masters: Resources,
    used_by_askers: Resources,
    /// The sum of the members' shares. It is kept by adding differences, as Hadoop keeps it, for the same rounding.
    shares: f32,
    /// The limit of a user of weight 1, with the epoch in which it was worked out.
    limits: [(u64, Resources); 3],
}

#[derive(Clone, Copy)]
enum Limit {
    /// Shared among the users who are asking.
    Asking(Mode),
    /// Shared among all users.
    Contended,
}

impl Limit {
    fn index(self) -> usize {
        match self {
            Self::Asking(mode) => mode as usize,
            Self::Contended => 2,
        }
    }
}

#[derive(Clone, Default)]
pub struct Members {
    /// A slot without apps is vacant.
    slots: Vec<Member>,
    vacant: Vec<usize>,
    by_user: FxHashMap<UserId, usize>,
    pub pools: Vec<Pool>,
    /// Grows when usage or the set of askers changes.
    epoch: u64,
    weights: f64,
    askers: u32,
    askers_weights: f64,
    /// Users with pending apps and no active one: now, and when a limit was last worked out. Hadoop uses the latter.
    only_pending: u32,
    only_pending_seen: u32,
}

impl Members {
    pub fn open_partitions(&mut self, count: usize) {
        self.pools.resize_with(count, Pool::default);
    }

    pub fn find(&self, user: UserId) -> Option<&Member> {
        self.by_user.get(&user).map(|&slot| &self.slots[slot])
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Member)> {
        self.slots.iter().enumerate().filter(|(_, member)| member.apps > 0)
    }

    /// Counts one more app for `user`, and returns the user's slot.
    pub fn enrol(&mut self, user: UserId, weight: f32) -> usize {
        let slot = *self.by_user.entry(user).or_insert_with(|| {
            let slot = self.vacant.pop().unwrap_or(self.slots.len());
            self.slots.resize_with(self.slots.len().max(slot + 1), Member::default);
            self.slots[slot] = Member { user, weight, ..Member::default() };
            slot
        });
        self.slots[slot].apps += 1;
        self.count(slot, true);
        slot
    }

    pub fn discharge(&mut self, slot: usize) {
        let member = &mut self.slots[slot];
        member.apps -= 1;
        if member.apps == 0 {
            self.by_user.remove(&member.user);
            self.vacant.push(slot);
        }
    }

    /// For changes to a member's pending or active apps.
    pub fn change_apps(&mut self, slot: usize, change: impl FnOnce(&mut Member)) {
        let only_pending = |member: &Member| u32::from(member.pending_apps > 0 && member.active_apps == 0);
        self.only_pending -= only_pending(&self.slots[slot]);
        change(&mut self.slots[slot]);
        let member = &self.slots[slot];
        self.only_pending += only_pending(member);
        self.count(slot, member.pending_apps + member.active_apps > 0);
    }

    /// As in Hadoop, a request made while its user has no active app does not make that user count as asking.
    pub fn may_start_asking(&self, slot: usize) -> bool {
        self.slots[slot].active_apps > 0 || !self.slots[slot].counted
    }

    /// One of the member's apps starts or stops asking.
    pub fn set_asking(&mut self, slot: usize, asking: bool) {
        let member = &mut self.slots[slot];
        member.asking_apps = if asking { member.asking_apps + 1 } else { member.asking_apps - 1 };
        if member.asking_apps == u32::from(asking) {
            self.epoch += 1;
            self.askers = if asking { self.askers + 1 } else { self.askers - 1 };
            if asking {
                self.count(slot, true);
            }
            self.count_as_asker(slot, asking);
        }
    }

    fn count(&mut self, slot: usize, counted: bool) {
        let member = &mut self.slots[slot];
        if std::mem::replace(&mut member.counted, counted) != counted {
            self.weights += f64::from(if counted { member.weight } else { -member.weight });
        }
        if !counted {
            self.count_as_asker(slot, false);
        }
    }

    fn count_as_asker(&mut self, slot: usize, asker: bool) {
        let member = &mut self.slots[slot];
        if std::mem::replace(&mut member.counted_as_asker, asker) == asker {
            return;
        }
        self.askers_weights += f64::from(if asker { member.weight } else { -member.weight });
        for (partition, pool) in (0..).map(PartitionId).zip(&mut self.pools) {
            let used = member.books.get(partition).used;
            pool.used_by_askers = if asker { pool.used_by_askers + used } else { pool.used_by_askers - used };
        }
    }

    /// `scale` is the partition's.
    #[inline(always)]
    pub fn charge<const N: usize>(&mut self, slot: usize, partition: PartitionId, amount: Resources, scale: &Scale) {
        let (member, pool) = (&mut self.slots[slot], &mut self.pools[partition.index()]);
        if member.counted_as_asker {
            add::<N>(&mut pool.used_by_askers, amount);
        }
        let books = member.books.get_mut(partition);
        add::<N>(&mut books.used, amount);
        let share = scale.calculator.ratio(books.used, scale.total);
        pool.shares += share - std::mem::replace(&mut books.share, share);
        self.epoch += 1;
    }

    pub fn charge_master(&mut self, slot: usize, partition: PartitionId, amount: Resources) {
        self.slots[slot].books.get_mut(partition).masters += amount;
        self.pools[partition.index()].masters += amount;
    }

    /// Among how many users the limit on masters is divided.
    pub fn contenders(&self) -> u32 {
        (self.askers + self.only_pending_seen).max(1)
    }

    pub fn forget_keys(&mut self) {
        self.slots.iter_mut().for_each(|member| member.key = None);
    }
}

impl std::ops::Index<usize> for Members {
    type Output = Member;

    #[inline]
    fn index(&self, slot: usize) -> &Member {
        &self.slots[slot]
    }
}

impl std::ops::IndexMut<usize> for Members {
    #[inline]
    fn index_mut(&mut self, slot: usize) -> &mut Member {
        &mut self.slots[slot]
    }
}

impl State {
    pub fn name_of(&self, user: UserId) -> &str {
        self.accounts.get_index(user.index()).map_or("", |(name, _)| name)
    }

    /// Works out the users' shares afresh, after totals have changed.
    pub fn recount_users(&mut self, leaf: QueueId) {
        self.leaf_mut(leaf).lift_bars();
        for partition in self.partition_ids() {
            let scale = self.partition_scale(partition);
            let members = &mut self.leaf_mut(leaf).members;
            let recount = |member: &mut Member| {
                let books = member.books.get_mut(partition);
                books.share = scale.calculator.ratio(books.used, scale.total);
                books.share
            };
            members.pools[partition.index()].shares =
                members.slots.iter_mut().map(recount).fold(0.0, |sum, share| sum + share);
            members.epoch += 1;
        }
    }

    /// The most that a member may hold and still be given a container.
    #[inline(always)]
    pub fn user_limit<const N: usize>(
        &self,
        leaf: QueueId,
        member: usize,
        partition: PartitionId,
        mode: Mode,
    ) -> Resources {
        self.weighted::<N>(leaf, member, self.usual_limit::<N>(leaf, partition, mode))
    }

    /// The same for a user of weight 1.
    #[inline(always)]
    pub fn usual_limit<const N: usize>(&self, leaf: QueueId, partition: PartitionId, mode: Mode) -> Resources {
        self.limit::<N>(leaf, partition, Limit::Asking(mode))
    }

    pub fn contended_user_limit(&self, leaf: QueueId, member: usize, partition: PartitionId) -> Resources {
        self.weighted::<WIDE>(leaf, member, self.limit::<WIDE>(leaf, partition, Limit::Contended))
    }

    /// Keeps the limit until usage or the askers change.
    #[inline]
    pub fn remember_user_limit(&mut self, leaf: QueueId, partition: PartitionId, mode: Mode) {
        at_width!(self, self.remember(leaf, partition, Limit::Asking(mode)));
    }

    pub fn remember_contended_limit(&mut self, leaf: QueueId, partition: PartitionId) {
        at_width!(self, self.remember(leaf, partition, Limit::Contended));
    }

    #[inline(always)]
    fn remember<const N: usize>(&mut self, leaf: QueueId, partition: PartitionId, kind: Limit) {
        if self.remembered(leaf, partition, kind).is_none() {
            let limit = self.work_out_limit::<N>(leaf, partition, kind).cut::<N>();
            let members = &mut self.leaf_mut(leaf).members;
            let known = &mut members.pools[partition.index()].limits[kind.index()];
            known.0 = members.epoch;
            set::<N>(&mut known.1, limit);
            members.only_pending_seen = members.only_pending;
        }
    }

    #[inline(always)]
    fn remembered(&self, leaf: QueueId, partition: PartitionId, kind: Limit) -> Option<&Resources> {
        let members = &self.leaf(leaf).members;
        let (epoch, limit) = &members.pools[partition.index()].limits[kind.index()];
        (*epoch == members.epoch).then_some(limit)
    }

    #[inline(always)]
    fn limit<const N: usize>(&self, leaf: QueueId, partition: PartitionId, kind: Limit) -> Resources {
        match self.remembered(leaf, partition, kind) {
            Some(limit) => limit.cut::<N>(),
            None => self.work_out_limit::<N>(leaf, partition, kind).cut::<N>(),
        }
    }

    #[inline(always)]
    pub fn weighted<const N: usize>(&self, leaf: QueueId, member: usize, limit: Resources) -> Resources {
        match self.leaf(leaf).members[member].weight {
            1.0 => limit,
            weight => self.calculator().cut::<N>().scale_down(limit, weight.into(), self.config.minimum_allocation),
        }
    }

    /// An equal part of what the users hold, or the queue's minimum percentage if that is more, up to its factor.
    #[inline(never)]
    fn work_out_limit<const N: usize>(&self, leaf: QueueId, partition: PartitionId, kind: Limit) -> Resources {
        let (books, members) = (self.books(leaf, partition), &self.leaf(leaf).members);
        let (pool, scale) = (&members.pools[partition.index()], self.partition_scale(partition).cut::<N>());
        let (calculator, step) = (scale.calculator, self.config.minimum_allocation.cut::<N>());

        let guarantee = scale.larger(books.share.guarantee.cut::<N>(), step);
        let consumed = calculator.scale_up(scale.total, pool.shares.into(), step);
        let capacity = if scale.exceeds(guarantee, consumed) { guarantee } else { consumed + step };
        let equal_part = match kind {
            Limit::Asking(_) => calculator.divide_up(pool.used_by_askers + step, members.askers_weights as f32),
            Limit::Contended => calculator.divide_up(capacity, members.weights as f32),
        };
        let limit = scale.larger(equal_part, calculator.percent_up(capacity, self.leaf(leaf).minimum_user_percent));
        let ceiling = match kind {
            Limit::Asking(Mode::Borrow) => scale.total,
            _ => books.user_ceiling.cut::<N>(),
        };
        calculator.round_up(scale.smaller(limit, ceiling), step)
    }
}
