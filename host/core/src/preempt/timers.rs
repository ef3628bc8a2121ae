//! The host owns the warning, the wait and the kill.

use std::sync::Arc;

use heddle_sdk::{AppId, ContainerId, ContainerState, Hold};

use super::check::{Verdict, Victim};
use crate::state::{Container, State};
use crate::{Cause, Decision, Scheduler};

impl Scheduler {
    pub(super) fn carry_out(&mut self, verdict: &Verdict) {
        let state = &mut self.state;
        if state.config.preemption.observe_only {
            return verdict.victims.iter().for_each(|victim| state.observe(victim));
        }
        for change in &verdict.moves {
            if state.nodes[change.to.index()].reservation.is_none() {
                let reservation = change.reservation;
                state.enact(reservation, Decision::MoveReservation { reservation, to: change.to });
            }
        }
        for &reservation in &verdict.drops {
            if state.containers.get(reservation).is_some() {
                state.enact(reservation, Decision::Unreserve(reservation));
            }
        }
        state.replace_holds(verdict.holds.clone());
        let mut bereaved = Vec::new();
        for victim in &verdict.victims {
            state.warn_or_kill(victim, &mut bereaved);
        }
        state.forget_old_warnings();
        self.restart(bereaved);
    }
}

impl State {
    /// How much there is for a policy to read.
    pub(super) fn size(&self) -> u64 {
        (self.queues.len() * self.partitions.len() + self.nodes.len() + self.containers.count()) as u64
            + u64::from(self.apps.count())
    }

    fn observe(&mut self, Victim { container, cause, .. }: &Victim) {
        if container.state == ContainerState::Running && !self.containers[container.id].ever_warned {
            self.apply(Decision::Observe { container: container.id, app: container.app, cause: cause.clone() });
        }
    }

    fn replace_holds(&mut self, mut holds: Vec<Hold>) {
        holds.sort_by_key(|hold| hold.node);
        if holds != self.holds && self.leader.is_none() {
            self.apply(Decision::Hold(holds));
        }
    }

    /// A container dies only if it is chosen again once its wait is over.
    fn warn_or_kill(&mut self, Victim { container, cause, wait }: &Victim, bereaved: &mut Vec<AppId>) {
        let Some(own) = self.containers.get(container.id) else { return };
        let reserved = own.state == ContainerState::Reserved;
        match self.marks.get(&own.id) {
            None => {
                let first = !own.ever_warned && !reserved;
                self.apply(Decision::Warn {
                    container: own.id,
                    app: own.app,
                    cause: cause.clone(),
                    wait: *wait,
                    first,
                });
            }
            Some(mark) if mark.given.saturating_add(*wait) > self.now => {}
            Some(_) if self.config.preemption.lazy => self.apply(Decision::Condemn(own.id)),
            Some(_) if reserved => self.enact(own.id, Decision::Unreserve(own.id)),
            Some(_) if self.config.emulate_hadoop && container.borrowed && own.was_reserved => self.miss(own.id),
            Some(_) => self.kill(own.id, cause.clone(), bereaved),
        }
    }

    /// Hadoop takes a borrower that began as a reservation to be one still. Its kill misses the container, and hits the
    /// same request's reservation on that node if there is one.
    fn miss(&mut self, id: ContainerId) {
        let Container { app, ask, node, .. } = self.containers[id];
        self.apply(Decision::Reprieve(id));
        let reservation = self.nodes[node.index()].reservation;
        if let Some(hit) = reservation.filter(|hit| self.apps[app].asks[ask as usize].reservations.contains(hit)) {
            self.enact(hit, Decision::Unreserve(hit));
        }
    }

    /// Adds the container's app to `bereaved` if it was the master.
    pub fn kill(&mut self, container: ContainerId, cause: Arc<Cause>, bereaved: &mut Vec<AppId>) {
        let (app, ask) = (self.containers[container].app, self.containers[container].ask as usize);
        bereaved.extend((self.apps[app].asks[ask].id.is_none() && self.leader.is_none()).then_some(app));
        self.enact(container, Decision::Kill { container, app, cause });
    }

    /// A warning lapses after twice its wait. Hadoop goes by the usual wait alone, so that a longer one never ends.
    fn forget_old_warnings(&mut self) {
        let (usual, emulate) = (self.config.preemption.wait_before_kill_ms, self.config.emulate_hadoop);
        let lasts = |wait: u64| if emulate { usual } else { usual.max(wait) }.saturating_mul(2);
        for container in self.marked(|mark| mark.given.saturating_add(lasts(mark.wait)) < self.now) {
            self.apply(Decision::Reprieve(container));
        }
    }
}
