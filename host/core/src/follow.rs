//! Following another scheduler, which admits and places the work itself and has the last word on every kill.
//!
//! The state is then what the driver has seen, plus warnings. The driver restores each new app, request and container
//! as it hears of it, and never offers a node.

use std::collections::HashMap;
use std::sync::Arc;

use heddle_config::Share;
use heddle_sdk::{AppId, ContainerId, ContainerState, Millis, NodeId, PartitionId, QueueId, Resources};

use crate::state::{Mark, Mode, Ranking, Stage, State};
use crate::{Cause, Decision, Scheduler};

/// A queue's amounts in one partition, as the leader has worked them out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LeadersShare {
    pub guarantee: Resources,
    pub maximum: Resources,
    /// Both are fractions of the partition.
    pub capacity: f32,
    pub maximum_capacity: f32,
}

/// By a queue's path and a partition's name.
pub type LeadersShares = HashMap<(String, String), LeadersShare>;

/// How far the leader has let an app come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Parked,
    Pending,
    Active,
}

/// Siblings in the order that a policy gives them, whether or not they wait for anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Apps { leaf: QueueId, apps: Vec<AppId> },
    Children { parent: QueueId, label: String, children: Vec<QueueId> },
}

impl Scheduler {
    /// From now on no app passes a gate by itself, and no room is held. A round still decides to kill, and to drop or
    /// move a reservation, but nothing comes of that here until the driver reports it. Call again when `shares` change.
    pub fn follow(&mut self, shares: LeadersShares) {
        self.state.leader = Some(Arc::new(shares));
        self.refresh_entitlements(QueueId::ROOT);
    }

    /// Within one attempt an app only goes forward. A new attempt starts again, and keeps its containers.
    pub fn follow_app(&mut self, id: AppId, priority: i32, attempt_began: Millis, progress: Progress) {
        self.restored.clear();
        let state = &mut self.state;
        let Some(app) = state.apps.get(id) else { return };
        if app.priority != priority {
            state.reprioritize(id, priority);
        }
        if state.apps[id].attempt_began != attempt_began {
            state.leave_line(id);
            state.set_asking(id, false);
            let app = &mut state.apps[id];
            (app.attempt_began, app.has_started) = (attempt_began, false);
            state.park(id);
        }
        if progress >= Progress::Pending && state.apps[id].is_parked() {
            state.unpark(id);
        }
        if progress == Progress::Active && state.apps[id].stage == Stage::Pending {
            state.activate(id);
        }
        state.changes += 1;
    }

    /// Sets whether the app is waiting for its master.
    pub fn follow_master(&mut self, id: AppId, is_wanted: bool) {
        let state = &mut self.state;
        let Some(ask) = state.apps.get(id).and_then(|app| app.ask_index(None)) else { return };
        state.apps[id].needs_master = is_wanted;
        state.set_outstanding(id, ask, is_wanted.into());
        state.outdate_app(id, |needs| needs.demand);
    }

    /// Takes the place of any other on the node. `None` if there is no such request.
    pub fn follow_reservation(
        &mut self,
        app: AppId,
        request: Option<u32>,
        node: NodeId,
        made: Millis,
    ) -> Option<ContainerId> {
        let ask = self.state.apps.get(app)?.ask_index(request)?;
        self.clear_reservation(node);
        let grant = self.state.grant(app, ask, node, None);
        self.state.apply_unannounced(Decision::Reserve(grant));
        self.state.containers[grant.container].started = made;
        Some(grant.container)
    }

    pub fn follow_move(&mut self, reservation: ContainerId, to: NodeId) {
        if self.state.is_reservation(reservation) && self.state.containers[reservation].node != to {
            self.clear_reservation(to);
            self.state.apply_unannounced(Decision::MoveReservation { reservation, to });
        }
    }

    pub fn follow_drop(&mut self, reservation: ContainerId) {
        if self.state.is_reservation(reservation) {
            self.state.apply_unannounced(Decision::Unreserve(reservation));
        }
    }

    fn clear_reservation(&mut self, node: NodeId) {
        self.state.nodes[node.index()].reservation.into_iter().for_each(|reservation| self.follow_drop(reservation));
    }

    /// A reservation has started where it stood. Its request's count is the driver's to set afterwards.
    pub fn follow_start(&mut self, id: ContainerId, started: Millis, times_preempted: u32) {
        let state = &mut self.state;
        if state.is_reservation(id) {
            let (app, ask, node) = (state.containers[id].app, state.containers[id].ask, state.containers[id].node);
            state.set_outstanding(app, ask as usize, state.apps[app].asks[ask as usize].count.max(1));
            state.apply_unannounced(Decision::Allocate(state.grant(app, ask as usize, node, Some(id))));
            let container = &mut state.containers[id];
            (container.started, container.times_preempted) = (started, times_preempted);
        }
    }

    pub fn follow_resize(&mut self, id: ContainerId, size: Resources) {
        if self.state.running(id).is_some_and(|container| self.state.containers.size(container) != size) {
            self.state.resize(id, size);
        }
    }

    /// Under lazy preemption, the leader counts it as killable.
    pub fn follow_condemnation(&mut self, id: ContainerId, cause: Arc<Cause>) {
        let state = &mut self.state;
        if state.running(id).is_some_and(|container| !container.condemned) {
            state.marks.insert(id, Mark { given: state.now, wait: 0, cause });
            state.apply_unannounced(Decision::Condemn(id));
        }
    }

    /// Why a container is condemned, if it is.
    pub fn cause_of_condemnation(&self, id: ContainerId) -> Option<&Arc<Cause>> {
        self.state.condemned.get(&(self.state.containers.get(id)?.app, id))
    }

    /// It has left its app, but takes room on its node until [`container_ended`](Self::container_ended).
    pub fn follow_stop(&mut self, id: ContainerId) {
        if self.state.running(id).is_some() {
            self.state.stop(id);
        }
    }

    /// Whether [`lines`](Self::lines) has any.
    pub fn has_lines(&self) -> bool {
        self.state.reordered_queues().next().is_some()
    }

    /// Asks for the keys that [`lines`](Self::lines) needs.
    pub fn rank_lines(&mut self) {
        for queue in self.state.reordered_queues().collect::<Vec<_>>() {
            if self.state.queues[queue.index()].leaf.is_some() {
                self.rank_apps(queue);
                continue;
            }
            // Keys are asked only of queues that wait, but any queue may begin to before the leader hears from us again.
            for partition in self.state.partition_ids() {
                let is_idle = |(_, child): &(u32, u32)| !self.state.books(QueueId(*child), partition).is_waiting;
                let idle: Vec<_> = self.state.children_of(queue, partition).seated().filter(is_idle).collect();
                let set_waiting = |state: &mut State, waiting| {
                    let ranking =
                        &mut state.queues[queue.index()].books[partition.index()].children[Mode::Own as usize];
                    idle.iter().for_each(|&(seat, _)| ranking.set_waiting(seat, waiting));
                };
                set_waiting(&mut self.state, true);
                self.rank_children(queue, partition, Mode::Own);
                set_waiting(&mut self.state, false);
            }
        }
    }

    /// Those that a policy other than the config's own orders. The leader knows the config's order better than we do.
    pub fn lines(&self) -> Vec<Line> {
        let in_order = |ranking: &Ranking| {
            let mut ranks: Vec<_> = ranking.ranks().collect();
            ranks.sort_unstable();
            ranks.into_iter().map(|rank| rank.id).collect::<Vec<_>>().into_iter()
        };
        let mut lines = Vec::new();
        for queue in self.state.reordered_queues() {
            match &self.state.queues[queue.index()].leaf {
                Some(leaf) => {
                    lines.push(Line::Apps { leaf: queue, apps: in_order(&leaf.ranking).map(AppId).collect() })
                }
                None => lines.extend(self.state.partition_ids().map(|partition| {
                    let children = in_order(self.state.children_of(queue, partition)).map(QueueId).collect();
                    Line::Children {
                        parent: queue,
                        label: self.state.partitions[partition.index()].name.clone(),
                        children,
                    }
                })),
            }
        }
        lines
    }
}

impl State {
    /// Applies a round's decision about `container`, or under a leader only announces it.
    pub fn enact(&mut self, container: ContainerId, decision: Decision) {
        if self.leader.is_none() {
            return self.apply(decision);
        }
        if !matches!(decision, Decision::MoveReservation { .. }) {
            self.marks.remove(&container);
        }
        self.changes += 1;
        self.decisions.push(decision);
    }

    fn apply_unannounced(&mut self, decision: Decision) {
        self.apply(decision);
        self.decisions.pop();
    }

    fn is_reservation(&self, id: ContainerId) -> bool {
        self.containers.get(id).is_some_and(|container| container.state == ContainerState::Reserved)
    }

    fn children_of(&self, parent: QueueId, partition: PartitionId) -> &Ranking {
        &self.books(parent, partition).children[Mode::Own as usize]
    }

    fn reordered_queues(&self) -> impl Iterator<Item = QueueId> {
        let is_reordered = |id: &QueueId| {
            let queue = &self.queues[id.index()];
            queue.apps > 0 && queue.ordering.chosen.is_some() && queue.ordering.chosen != queue.ordering.built_in
        };
        (0..self.queues.len() as u32).map(QueueId).filter(is_reordered)
    }
}

/// Our own `share`, with the leader's figures in it if there are any.
pub(crate) fn leaders_share(leader: Option<&LeadersShares>, queue: &str, partition: &str, share: Share) -> Share {
    let Some(given) = leader.and_then(|shares| shares.get(&(queue.into(), partition.into()))) else { return share };
    Share {
        guarantee: given.guarantee,
        maximum: given.maximum,
        absolute_capacity: given.capacity,
        absolute_maximum: given.maximum_capacity,
        nominal: if given.guarantee.is_zero() && share.nominal != share.guarantee {
            share.nominal
        } else {
            given.guarantee
        },
        ..share
    }
}
