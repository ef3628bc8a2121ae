//! Policies propose and the host disposes: a plan is checked against the same view that its policy saw.

use std::sync::Arc;

use heddle_sdk::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::guarded::Guarded;
use crate::policy::Post;
use crate::state::State;
use crate::{Cause, Fault, Identity};

/// Reasons are kept with every warning, and shown in logs.
const MAX_REASON_CHARS: usize = 300;

/// A plan that has passed.
#[derive(Clone, Default)]
pub(super) struct Verdict {
    pub victims: Vec<Victim>,
    pub drops: Vec<ContainerId>,
    pub moves: Vec<ReservationMove>,
    pub holds: Vec<Hold>,
}

#[derive(Clone)]
pub(super) struct Victim {
    pub container: Container,
    pub cause: Arc<Cause>,
    pub wait: Millis,
}

pub(super) fn check(
    plan: Plan,
    round: &Round,
    (post, policy): (&Post, &Arc<Identity>),
    cluster: &Guarded,
) -> Result<Verdict, Fault> {
    // A plan that names more than exist is refused at its first repetition.
    let count =
        plan.evictions.iter().map(|it| it.containers.len()).sum::<usize>().min(cluster.state.containers.count());
    let mut checker = Checker { cluster, post, named: FxHashSet::with_capacity_and_hasher(count, FxBuildHasher) };
    let mut verdict = Verdict { victims: Vec::with_capacity(count), ..Verdict::default() };
    let (rules, scale, mut cap) = (cluster.rules(), cluster.state.scale, round.cap);
    let shortest_wait = rules.wait_before_kill.min(rules.balance_wait.filter(|&wait| wait > 0).unwrap_or(Millis::MAX));
    for Eviction { containers, reason, beneficiary, wait } in plan.evictions {
        let reason = reason.chars().take(MAX_REASON_CHARS).collect();
        let beneficiary = beneficiary
            .filter(|&app| cluster.state.apps.get(app).is_some_and(|app| sees(post, app.queue, cluster.state)));
        let cause = Arc::new(Cause { policy: policy.clone(), reason, beneficiary });
        let wait = wait.unwrap_or(rules.wait_before_kill).max(shortest_wait);
        for container in checker.containers(&containers)? {
            if container.state != ContainerState::Stopping && !scale.exceeds(container.size, cap) {
                cap -= container.size;
                verdict.victims.push(Victim { container, cause: cause.clone(), wait });
            }
        }
    }
    // A reservation may be moved, and then also dropped or named as a victim.
    checker.named.clear();
    verdict.drops = checker.reservations(&plan.drops)?.iter().map(|reservation| reservation.id).collect();
    checker.named.clear();
    let moved: Vec<_> = plan.moves.iter().map(|change| change.reservation).collect();
    for (reservation, change) in checker.reservations(&moved)?.iter().zip(&plan.moves) {
        checker.node_for(change.to, reservation.partition, reservation.size)?;
    }
    verdict.moves = plan.moves;
    plan.holds.iter().try_for_each(|hold| checker.hold(hold))?;
    verdict.holds = plan.holds;
    Ok(verdict)
}

struct Checker<'a> {
    cluster: &'a Guarded<'a>,
    post: &'a Post,
    named: FxHashSet<ContainerId>,
}

fn refuse<T>(problem: String) -> Result<T, Fault> {
    Err(Fault::Refused(problem))
}

/// To a tenant, a refusal must not tell what is another's from what does not exist.
fn sees(post: &Post, queue: QueueId, state: &State) -> bool {
    post.horizon().is_none_or(|top| state.is_within(queue, top))
}

impl Checker<'_> {
    fn containers(&mut self, ids: &[ContainerId]) -> Result<Vec<Container>, Fault> {
        let state = self.cluster.state;
        let mut containers = Vec::with_capacity(ids.len().min(state.containers.count()));
        for &id in ids {
            match state.containers.get(id).filter(|container| sees(self.post, container.queue, state)) {
                None => return refuse(format!("container {} does not exist", id.0)),
                Some(container) if !state.is_within(container.queue, self.post.scope) => {
                    return refuse(format!("container {} is outside its subtree", id.0));
                }
                Some(_) if !self.named.insert(id) => return refuse(format!("container {} is named twice", id.0)),
                Some(container) => containers.push(state.describe_container(container)),
            }
        }
        let containers = self.cluster.guarded(containers);
        match containers.iter().find(|container| container.protected) {
            Some(container) => refuse(format!("container {} is protected", container.id.0)),
            None => Ok(containers),
        }
    }

    fn reservations(&mut self, ids: &[ContainerId]) -> Result<Vec<Container>, Fault> {
        let containers = self.containers(ids)?;
        match containers.iter().find(|container| container.state != ContainerState::Reserved) {
            Some(container) => refuse(format!("container {} is not a reservation", container.id.0)),
            None => Ok(containers),
        }
    }

    fn node_for(&self, id: NodeId, partition: PartitionId, size: Resources) -> Result<(), Fault> {
        let state = self.cluster.state;
        match state.nodes.get(id.index()) {
            None => refuse(format!("node {} does not exist", id.0)),
            Some(node) if node.partition != partition => {
                refuse(format!("node {} is in another partition than the request", id.0))
            }
            Some(node) if !state.calculator().fits(size, node.total) => {
                refuse(format!("node {} is too small for the request", id.0))
            }
            Some(_) => Ok(()),
        }
    }

    fn hold(&self, hold: &Hold) -> Result<(), Fault> {
        let state = self.cluster.state;
        let app = state.apps.get(hold.app).filter(|app| state.is_within(app.queue, self.post.scope));
        match app.and_then(|app| Some(&app.asks[app.ask_index(hold.request)?])).filter(|ask| ask.count > 0) {
            Some(ask) => self.node_for(hold.node, ask.partition, ask.size.times(hold.count.into())),
            None => refuse(format!(
                "room is held for a request that app {} does not have waiting in its subtree",
                hold.app.0
            )),
        }
    }
}
