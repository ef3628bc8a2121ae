//! Keeps the books of apps, users and queues in step, and notes whose keys a change puts out of date.

use heddle_sdk::{AppId, ContainerId, ContainerState, Millis, Needs, PartitionId, QueueId, Resources, Subject};

use super::{Cut, Holder, Mode, Stage, State, add, at_width};

impl State {
    /// Adds `amount`, which is negative for a release, to what the app's user and queues hold.
    #[inline]
    pub fn charge(&mut self, id: AppId, partition: PartitionId, amount: Resources) {
        at_width!(self, self.charge_at(id, partition, &amount));
    }

    fn charge_at<const N: usize>(&mut self, id: AppId, partition: PartitionId, amount: &Resources) {
        let (scale, app, amount) = (self.partition_scale(partition).cut::<N>(), &self.apps[id], amount.cut::<N>());
        let (leaf, member, shared) = (app.queue, app.member, self.partitions[partition.index()].shared);
        let own = self.leaf_mut(leaf);
        own.members.charge::<N>(member, partition, amount, &scale);
        if own.barred_under.is_some() && !Resources::ZERO.is_within(amount) {
            own.readmit(member);
        }
        self.outdate_app(id, |needs| needs.usage);

        let mut below = None;
        self.up_the_tree(leaf, |queue| {
            let books = &mut queue.books[partition.index()];
            add::<N>(&mut books.used, amount);
            if let Some(seat) = below.replace(queue.seat) {
                let [own, borrowing] = &mut books.children;
                if own.needs.usage {
                    own.outdate(seat);
                }
                if shared && borrowing.needs.usage {
                    borrowing.outdate(seat);
                }
            }
        });
        if self.history.is_kept() {
            self.record_history(id, self.dominant_share(amount) - self.dominant_share(Resources::ZERO - amount));
        }
        self.changes += 1;
    }

    /// Keeps decayed usage for exactly these half-lives. A new one starts from what everyone holds now.
    pub fn keep_history(&mut self, half_lives: &[Millis]) {
        self.history.keep_only(half_lives);
        if half_lives.iter().filter(|&&half_life| self.history.keep(half_life)).count() > 0 {
            self.recount_history();
        }
    }

    /// Works out everyone's present share afresh: for a new half-life, or after the cluster's size has changed.
    pub fn recount_history(&mut self) {
        if !self.history.is_kept() {
            return;
        }
        self.history.release_all(self.now);
        let share = |id| self.dominant_share(self.containers.size(&self.containers[id]));
        let apps = self.apps.iter().map(|(id, app)| (id, app.containers.iter().map(share).sum::<f64>()));
        for (id, share) in apps.filter(|(_, share)| *share > 0.0).collect::<Vec<_>>() {
            self.record_history(id, share);
        }
    }

    /// Notes what the leaf and its ancestors hold past their maxima, for work that the scheduler did not place there.
    pub fn excuse_lineage(&mut self, leaf: QueueId, partition: PartitionId) {
        let mut next = Some(leaf);
        while let Some(queue) = next {
            let books = self.books(queue, partition);
            self.excuse(Holder::Queue(queue, partition), books.used, books.share.maximum);
            next = self.queues[queue.index()].parent;
        }
    }

    pub fn excuse(&mut self, holder: Holder, held: Resources, limit: Resources) {
        if !self.calculator().fits(held, limit) {
            self.excused.insert(holder, held);
        } else if !self.excused.is_empty() {
            self.excused.remove(&holder);
        }
    }

    /// Adds to the room that could be had by killing the container, in its queues' books.
    pub fn charge_killable(&mut self, id: ContainerId, amount: Resources) {
        let container = self.containers[id];
        let partition = self.nodes[container.node.index()].partition;
        self.up_the_tree(container.queue, |queue| queue.books[partition.index()].killable += amount);
    }

    fn record_history(&mut self, id: AppId, change: f64) {
        let app = &self.apps[id];
        let queues =
            std::iter::successors(Some(app.queue), |queue| self.queues[queue.index()].parent).map(Subject::Queue);
        for subject in queues.chain([Subject::User(app.user), Subject::App(id)]) {
            self.history.record((subject, None), self.now, change);
        }
        self.history.record((Subject::User(app.user), Some(app.queue)), self.now, change);
    }

    #[inline(always)]
    pub fn outdate_app(&mut self, id: AppId, matters: impl Fn(&Needs) -> bool) {
        let app = &self.apps[id];
        let (Some(seat), member) = (app.seat, app.member) else { return };
        let leaf = self.leaf_mut(app.queue);
        if matters(&leaf.ranking.needs) {
            leaf.ranking.outdate(seat);
            if leaf.ranking.needs.by_user {
                leaf.outdate_user(member);
            }
        }
    }

    pub fn charge_reserved(&mut self, id: AppId, partition: PartitionId, amount: Resources) {
        self.apps[id].holdings.get_mut(partition).reserved += amount;
        self.up_the_tree(self.apps[id].queue, |queue| queue.books[partition.index()].reserved += amount);
    }

    /// Sets how many containers an ask has outstanding.
    #[inline]
    pub fn set_outstanding(&mut self, id: AppId, index: usize, count: u32) {
        at_width!(self, self.set_outstanding_at(id, index, count));
    }

    fn set_outstanding_at<const N: usize>(&mut self, id: AppId, index: usize, count: u32) {
        let app = &mut self.apps[id];
        let before = std::mem::replace(&mut app.asks[index].count, count);
        let (size, partition, leaf) = (app.asks[index].size.cut::<N>(), app.asks[index].partition, app.queue);
        let change = if before == count.wrapping_add(1) {
            Resources::ZERO - size
        } else {
            size.times(count.into()) - size.times(before.into())
        };
        add::<N>(&mut app.holdings.get_mut(partition).pending, change);
        if (before == 0) != (count == 0) {
            self.open_or_close(id, index, count > 0);
        }

        let mut next = Some(leaf);
        while let Some(queue) = next {
            let held = &mut self.queues[queue.index()];
            let books = &mut held.books[partition.index()];
            add::<N>(&mut books.pending, change);
            let (is_waiting, seat) = (is_wanted(&books.pending.cut::<N>()), held.seat);
            let flipped = std::mem::replace(&mut books.is_waiting, is_waiting) != is_waiting;
            next = held.parent;
            if let Some(parent) = next {
                self.tell_parent(parent, seat, partition, flipped.then_some(is_waiting));
            }
        }
        self.changes += 1;
    }

    #[inline(always)]
    fn tell_parent(&mut self, parent: QueueId, seat: u32, partition: PartitionId, now_waiting: Option<bool>) {
        let books = &mut self.queues[parent.index()].books;
        books[partition.index()].children[Mode::Own as usize].demand_changed(seat, now_waiting);
        if partition == PartitionId::DEFAULT && books.len() > 1 {
            let shared = books.iter_mut().zip(&self.partitions).skip(1).filter(|(_, partition)| partition.shared);
            shared.for_each(|(books, _)| books.children[Mode::Borrow as usize].demand_changed(seat, now_waiting));
        }
    }

    fn open_or_close(&mut self, id: AppId, index: usize, open: bool) {
        let app = &mut self.apps[id];
        let turn = |index: usize| (app.asks[index].grows.is_none(), app.asks[index].priority, app.asks[index].id);
        let place = app.open_asks.partition_point(|&other| turn(other) < turn(index));
        if open {
            app.open_asks.insert(place, index);
            app.asks[index].since = self.now;
        } else {
            app.open_asks.remove(place);
            for reservation in app.asks[index].reservations.clone() {
                self.touch(self.containers[reservation].node);
            }
        }
        let app = &self.apps[id];
        let (stage, waiting, leaf, member) = (app.stage, !app.open_asks.is_empty(), app.queue, app.member);
        if let Some(seat) = app.seat {
            self.leaf_mut(leaf).ranking.set_waiting(seat, waiting);
        }
        if open && self.leaf(leaf).members.may_start_asking(member) {
            self.set_asking(id, true);
        } else if !waiting && stage != Stage::Withdrawn {
            self.set_asking(id, false);
        }
    }

    pub fn set_asking(&mut self, id: AppId, asking: bool) {
        let app = &mut self.apps[id];
        if std::mem::replace(&mut app.counts_as_asking, asking) != asking {
            let (leaf, member) = (app.queue, app.member);
            self.leaf_mut(leaf).members.set_asking(member, asking);
        }
    }

    /// Takes a running container off the books of its app, user and queues. It keeps its room on the node.
    #[inline]
    pub fn stop(&mut self, id: ContainerId) {
        at_width!(self, self.stop_at(id));
    }

    #[inline(always)]
    fn stop_at<const N: usize>(&mut self, id: ContainerId) {
        if !self.growths.is_empty() {
            self.drop_growth(id);
        }
        let container = self.containers[id];
        let (change, partition) = (
            Resources::ZERO - self.containers.size(&container).cut::<N>(),
            self.nodes[container.node.index()].partition,
        );
        self.containers[id].state = ContainerState::Stopping;
        self.leave_app(id);
        add::<N>(&mut self.apps[container.app].holdings.get_mut(partition).used, change);
        self.charge_at::<N>(container.app, partition, &change);
        if container.condemned {
            self.condemned.remove(&(container.app, id));
            self.charge_killable(id, change);
        }
    }

    /// Frees the room of a container that has stopped, and forgets it.
    #[inline]
    pub fn vacate(&mut self, id: ContainerId) {
        let container = self.containers[id];
        let (size, node) = (self.containers.size(&container), &mut self.nodes[container.node.index()]);
        node.free += size;
        if container.condemned {
            node.killable -= size;
            node.condemned.retain(|&other| other != id);
        }
        node.containers.remove(container.node_slot);
        self.containers.remove(id);
        self.touch(container.node);
        if !self.checkpoints.is_empty() {
            self.checkpoints.remove(&id);
        }
        self.changes += 1;
    }

    #[inline(always)]
    pub fn leave_app(&mut self, id: ContainerId) {
        let container = self.containers[id];
        self.apps[container.app].containers.remove(container.app_slot);
        if container.maybe_marked {
            self.marks.remove(&id);
        }
    }

    #[inline]
    pub fn note_run_time(&mut self, id: ContainerId) {
        let container = &self.containers[id];
        let (ran, finished) =
            (self.now - container.started, &mut self.apps[container.app].asks[container.ask as usize].finished);
        finished.count = finished.count.saturating_add(1);
        finished.total = finished.total.saturating_add(ran);
        finished.longest = finished.longest.max(ran);
    }
}

/// Every request has memory, but a growth may have none.
#[inline]
pub fn is_wanted(pending: &Resources) -> bool {
    pending.memory() > 0 || !pending.is_zero()
}
