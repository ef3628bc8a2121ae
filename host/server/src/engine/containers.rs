//! From the scheduler's decisions to containers in the ledger, and from their ends back to the scheduler.

use heddle_core::{Decision as Decided, Grant};
use heddle_sdk::ContainerId;

use super::Engine;
use crate::ledger::*;
use crate::{Decision, Refusal, mirror, policies};

impl Engine {
    pub fn running_container(&self, key: ContainerKey) -> Result<(ContainerId, &Container), Refusal> {
        let container = self.ledger.container(key).ok_or_else(|| Refusal::no_such("container", key))?;
        let id = self.ids.container(key).filter(|_| container.is_running());
        Ok((id.ok_or_else(|| Refusal::Conflict(format!("{key} is stopping or has ended")))?, container))
    }

    pub(super) fn follow(&mut self, decided: Decided) {
        let Some(decided) = mirror::intercept(self, decided) else { return };
        let key = |engine: &Self, id| engine.ids.key(id);
        match decided {
            Decided::Activate(app) => self.decide(Decision::Activated(app)),
            Decided::Expire(app) => self
                .decide(Decision::AppEnded { app, outcome: Outcome::killed("its queue's maximum lifetime is over") }),
            Decided::Allocate(grant) => self.grant(&grant),
            Decided::Reserve(Grant { app, node, .. }) => {
                self.decide(Decision::Reserved { app, node: self.ids.node_name(node).clone() })
            }
            Decided::Warn { container, cause, wait, .. } => {
                let Some(container) = key(self, container) else { return };
                self.decide(Decision::Warned { container, wait, cause: policies::Cause::of(&cause) })
            }
            Decided::Observe { container, cause, .. } => {
                let Some(container) = key(self, container) else { return };
                self.decide(Decision::Observed { container, cause: policies::Cause::of(&cause) })
            }
            Decided::Reprieve(container) | Decided::Pardon(container) => {
                key(self, container).into_iter().for_each(|container| self.decide(Decision::Reprieved(container)))
            }
            Decided::Kill { container, cause, .. } => {
                let Some(container) = key(self, container) else { return };
                self.stop(container, Stop::Preempted(policies::Cause::of(&cause)))
            }
            Decided::Stop(container) => {
                let Some(container) = key(self, container) else { return };
                let end = self.ledger.app(container.app).and_then(|app| app.end.as_ref());
                let reason = end.map(|(_, outcome)| &*outcome.reason).filter(|reason| !reason.is_empty());
                self.stop(container, Stop::Killed(reason.unwrap_or("its app has ended").into()))
            }
            Decided::Grow { container, .. } => key(self, container).into_iter().for_each(|key| self.resize_is_due(key)),
            // A condemned container stays warned until it is killed, and the rest is the scheduler's own business.
            Decided::Unpark(_)
            | Decided::Unreserve(_)
            | Decided::MoveReservation { .. }
            | Decided::Hold(_)
            | Decided::Condemn(_)
            | Decided::Restart(_) => {}
        }
    }

    fn grant(&mut self, grant: &Grant) {
        let number = self.ledger.app(grant.app).map_or(0, |app| app.granted) + 1;
        let (container, node) = (ContainerKey { app: grant.app, number }, self.ids.node_name(grant.node).clone());
        let by = policies::Orderers::of(self, grant);
        self.ids.add_container(container, grant.container);
        self.decide(Decision::Granted { container, request: grant.request.unwrap_or_default(), node, by });
    }

    pub(super) fn release(&mut self, key: ContainerKey, reason: &str) {
        self.ids.container(key).into_iter().for_each(|id| self.scheduler.cancel_growth(id));
        self.stop(key, Stop::Killed(reason.into()));
    }

    fn stop(&mut self, key: ContainerKey, why: Stop) {
        let Some(launched) = self.ledger.container(key).filter(|it| it.is_running()).map(|it| it.launched) else {
            return;
        };
        self.decide(Decision::Stopped { container: key, why });
        if !launched {
            self.exited(key, &Exit { ending: Ending::Killed, code: None, reason: String::new() });
        }
    }

    /// Nothing of the container is left on its node.
    pub(crate) fn exited(&mut self, key: ContainerKey, reported: &Exit) {
        let (Some(id), Some(app)) = (self.ids.remove_container(key), self.ledger.app(key.app)) else { return };
        let container = &app.containers[&key.number];
        let (exit, request, node) = (judge(app, container, reported), container.request, container.node.clone());
        let is_requeued = exit.ending.is_interruption() && app.submission.tasks.is_some() && app.end.is_none();
        match exit.ending {
            Ending::Exited => self.scheduler.container_ended(id),
            _ => self.scheduler.container_abandoned(id),
        }
        self.decide(Decision::Ended { container: key, exit });
        if is_requeued {
            self.renew_request(key.app, request);
        } else if let Some(outcome) = self.ledger.app(key.app).and_then(App::outcome_of_tasks) {
            self.end_app(key.app, outcome);
        }
        if self.ledger.nodes.get(&node).is_some_and(|node| node.draining) {
            self.update_node(&node);
        }
    }
}

/// The node knows how a container ended, and the host knows why it was told to.
fn judge(app: &App, container: &Container, reported: &Exit) -> Exit {
    let command = container.command.as_ref().or(app.submission.tasks.as_ref().map(|tasks| &tasks.command));
    let was_signalled = container.warning.is_some() && command.is_some_and(|it| !it.warning_signal.is_empty());
    let ending = match (container.stop.as_deref(), reported.ending) {
        // It finished before the order came, and must not run again.
        (_, Ending::Exited) if reported.code == Some(0) => Ending::Exited,
        (Some(Stop::Preempted(_)), _) => Ending::Preempted,
        (Some(Stop::Killed(_)), _) => Ending::Killed,
        // It heeded its warning: it saved its work and left.
        (None, Ending::Exited) if was_signalled => Ending::Preempted,
        // An agent stops what a host that had lost the node no longer wanted.
        (None, Ending::Killed) => Ending::Lost,
        (None, ending) => ending,
    };
    Exit { ending, ..reported.clone() }
}
