//! What each decision does to the state. No policy runs here, so a list of decisions can be applied again.

use std::cmp::Reverse;

use heddle_sdk::{AppId, ContainerId, ContainerState, Hold, Millis, NodeId, Resources};

use crate::state::{App, Ask, Container, Mark, Stage, State};
use crate::{Decision, Grant};

impl State {
    #[inline]
    pub fn apply(&mut self, decision: Decision) {
        match &decision {
            Decision::Unpark(app) => self.unpark(*app),
            Decision::Activate(app) => self.activate(*app),
            Decision::Allocate(grant) => self.allocate(grant),
            Decision::Grow { container, size } => self.resize(*container, *size),
            Decision::Reserve(grant) => self.reserve(grant),
            Decision::Unreserve(reservation) => self.unreserve(*reservation),
            Decision::MoveReservation { reservation, to } => self.move_reservation(*reservation, *to),
            Decision::Hold(holds) => self.hold(holds),
            Decision::Warn { container, cause, wait, first, .. } => {
                self.containers[*container].ever_warned |= first;
                self.containers[*container].maybe_marked = true;
                self.marks.insert(*container, Mark { given: self.now, wait: *wait, cause: cause.clone() });
            }
            Decision::Reprieve(container) => drop(self.marks.remove(container)),
            Decision::Observe { container, .. } => self.containers[*container].ever_warned = true,
            Decision::Condemn(container) => self.condemn(*container),
            Decision::Pardon(container) => self.pardon(*container),
            Decision::Kill { container, .. } | Decision::Stop(container) => self.interrupt(*container),
            // These announce a series of other changes.
            Decision::Restart(_) | Decision::Expire(_) => {}
        }
        self.changes += 1;
        self.decisions.push(decision);
    }

    /// A container for one of an app's asks: a new one, or its `reservation`.
    #[inline]
    pub fn grant(&self, app: AppId, ask: usize, node: NodeId, reservation: Option<ContainerId>) -> Grant {
        let (Ask { id: request, size, .. }, partition) =
            (&self.apps[app].asks[ask], self.nodes[node.index()].partition);
        let container = reservation.unwrap_or_else(|| self.containers.next_id());
        Grant { container, app, request: *request, ask: ask as u32, node, partition, size: *size }
    }

    pub fn unpark(&mut self, id: AppId) {
        let app = &self.apps[id];
        let (leaf, entry) = (app.queue, (app.attempt_began, id));
        self.accounts[app.user.index()].parked.remove(&entry);
        self.leaf_mut(leaf).parked.remove(&entry);
        self.make_pending(id);
    }

    pub fn make_pending(&mut self, id: AppId) {
        let app = &mut self.apps[id];
        app.stage = Stage::Pending;
        let (queue, member, priority) = (app.queue, app.member, app.priority);
        self.accounts[app.user.index()].parallel_apps += 1;
        self.up_the_tree(queue, |queue| queue.parallel_apps += 1);
        let leaf = self.leaf_mut(queue);
        leaf.pending.insert((Reverse(priority), id));
        leaf.members.change_apps(member, |member| member.pending_apps += 1);
    }

    pub fn activate(&mut self, id: AppId) {
        let App { queue, member, priority, seat, master: (partition, master), .. } = self.apps[id];
        let leaf = self.leaf_mut(queue);
        leaf.pending.remove(&(Reverse(priority), id));
        leaf.counted_twice -= u32::from(seat.is_some());
        leaf.members.charge_master(member, partition, master);
        leaf.members.change_apps(member, |member| {
            member.pending_apps -= 1;
            member.active_apps += 1;
        });
        self.apps[id].stage = Stage::Active;
        self.give_seat(id);
    }

    pub fn give_seat(&mut self, id: AppId) {
        let app = &self.apps[id];
        if app.seat.is_none() {
            let (member, waiting) = (app.member, !app.open_asks.is_empty());
            let leaf = self.leaf_mut(app.queue);
            let seat = leaf.ranking.join(id.0, waiting);
            leaf.members[member].seats.insert(seat);
            self.apps[id].seat = Some(seat);
        }
    }

    #[inline]
    fn allocate(&mut self, grant: &Grant) {
        if self.nodes[grant.node.index()].reservation == Some(grant.container) {
            self.release_reservation(grant.container);
            self.containers[grant.container].was_reserved = true;
            self.outdate_app(grant.app, |needs| needs.started_reservations);
        } else {
            self.create(grant);
            self.outdate_app(grant.app, |needs| needs.demand);
        }
        let ask = &mut self.apps[grant.app].asks[grant.ask as usize];
        let (outstanding, times_preempted) = (ask.count - 1, ask.retries.pop().unwrap_or(0));
        self.start(grant, self.now, times_preempted);
        self.set_outstanding(grant.app, grant.ask as usize, outstanding);
        if !self.holds.is_empty() {
            self.use_hold(grant);
        }
    }

    /// Puts a container that is in its app's books on its node.
    #[inline]
    pub fn start(&mut self, grant: &Grant, started: Millis, times_preempted: u32) {
        let (container, app) = (&mut self.containers[grant.container], &mut self.apps[grant.app]);
        (container.state, container.started) = (ContainerState::Running, started);
        container.times_preempted = times_preempted;
        app.holdings.get_mut(grant.partition).used += grant.size;
        app.needs_master &= grant.request.is_some();
        self.occupy(grant.container, grant.node, grant.size);
    }

    #[inline]
    pub fn occupy(&mut self, container: ContainerId, id: NodeId, size: Resources) {
        let node = &mut self.nodes[id.index()];
        self.containers[container].node_slot = node.containers.insert(container);
        node.free -= size;
        self.touch(id);
    }

    fn hold(&mut self, holds: &[Hold]) {
        let before = std::mem::replace(&mut self.holds, holds.to_vec());
        before.iter().chain(holds).for_each(|hold| self.touch(hold.node));
    }

    fn use_hold(&mut self, grant: &Grant) {
        let first = self.holds.partition_point(|hold| hold.node < grant.node);
        let mut here = self.holds[first..].iter_mut().take_while(|hold| hold.node == grant.node);
        if let Some(hold) = here.find(|hold| hold.app == grant.app && hold.request == grant.request && hold.count > 0) {
            hold.count -= 1;
        }
    }

    /// Enters a new container, reserved so far, in its app's and its queues' books.
    #[inline]
    fn create(&mut self, grant: &Grant) {
        self.create_sized(grant, self.apps[grant.app].asks[grant.ask as usize].size_index);
    }

    #[inline]
    pub fn create_sized(&mut self, grant: &Grant, size: u32) {
        let app = &mut self.apps[grant.app];
        self.containers.insert(Container {
            id: grant.container,
            started: self.now,
            app: grant.app,
            queue: app.queue,
            node: grant.node,
            ask: grant.ask,
            size,
            app_slot: app.containers.insert(grant.container),
            state: ContainerState::Reserved,
            ..Container::default()
        });
        app.has_started = true;
        self.charge(grant.app, grant.partition, grant.size);
    }

    fn reserve(&mut self, grant: &Grant) {
        self.create(grant);
        self.charge_reserved(grant.app, grant.partition, grant.size);
        self.set_reservation(grant.node, Some(grant.container));
        let ask = &mut self.apps[grant.app].asks[self.containers[grant.container].ask as usize];
        ask.reservations.push(grant.container);
        ask.renewals = 0;
    }

    fn unreserve(&mut self, id: ContainerId) {
        let reservation = self.containers[id];
        self.release_reservation(id);
        self.leave_app(id);
        let partition = self.nodes[reservation.node.index()].partition;
        self.charge(reservation.app, partition, Resources::ZERO - self.containers.size(&reservation));
        self.containers.remove(id);
    }

    fn release_reservation(&mut self, id: ContainerId) {
        let reservation = self.containers[id];
        let partition = self.nodes[reservation.node.index()].partition;
        self.charge_reserved(reservation.app, partition, Resources::ZERO - self.containers.size(&reservation));
        self.set_reservation(reservation.node, None);
        let ask = &mut self.apps[reservation.app].asks[reservation.ask as usize];
        ask.reservations.retain(|&other| other != id);
        ask.renewals = 0;
    }

    fn move_reservation(&mut self, id: ContainerId, to: NodeId) {
        let from = std::mem::replace(&mut self.containers[id].node, to);
        self.set_reservation(from, None);
        self.set_reservation(to, Some(id));
    }

    fn set_reservation(&mut self, node: NodeId, reservation: Option<ContainerId>) {
        self.nodes[node.index()].reservation = reservation;
        self.touch(node);
        match reservation {
            Some(_) => self.reserved_nodes.insert(node),
            None => self.reserved_nodes.remove(&node),
        };
    }

    fn condemn(&mut self, id: ContainerId) {
        let (Some(mark), container) = (self.marks.remove(&id), self.containers[id]) else { return };
        let (size, node) = (self.containers.size(&container), &mut self.nodes[container.node.index()]);
        let partition = node.partition;
        if container.state == ContainerState::Running {
            node.killable += size;
            node.condemned.push(id);
            self.charge_killable(id, size);
            self.touch(container.node);
            self.containers[id] = Container { state: ContainerState::Killable, condemned: true, ..container };
            self.condemned.insert((container.app, id), mark.cause);
        } else if container.state == ContainerState::Killable && self.config.emulate_hadoop {
            // Hadoop's queues count a container each time it is condemned, and discount it once.
            self.up_the_tree(container.queue, |queue| {
                let books = &mut queue.books[partition.index()];
                books.killable += size;
                books.overcounted += size;
            });
        }
    }

    fn pardon(&mut self, id: ContainerId) {
        let Some(&container) = self.running(id).filter(|container| container.condemned) else { return };
        let (size, node) = (self.containers.size(&container), &mut self.nodes[container.node.index()]);
        node.killable -= size;
        node.condemned.retain(|&other| other != id);
        self.charge_killable(id, Resources::ZERO - size);
        self.touch(container.node);
        self.containers[id] = Container { state: ContainerState::Running, condemned: false, ..container };
        self.condemned.remove(&(container.app, id));
    }

    /// Stops a container before its time. Its task will be asked for again.
    fn interrupt(&mut self, id: ContainerId) {
        let container = &self.containers[id];
        self.apps[container.app].asks[container.ask as usize].retries.push(container.times_preempted.saturating_add(1));
        self.stop(id);
    }
}
