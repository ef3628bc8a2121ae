//! A queue that stays below its guarantee, where the former policies would have acted.

use std::collections::BTreeMap;

use heddle_core::{Choice, Frozen, Rehearsal, Reordering, Seated};
use heddle_sdk::{Millis, PartitionId, QueueId, Resources};

use super::path;
use crate::ledger::is_within;

/// A leaf that waits for a container which its guarantee has room for.
pub(super) struct Hunger {
    pub leaf: QueueId,
    partition: PartitionId,
    /// Without reservations.
    held: Resources,
    /// What it waits for, as far as its guarantee goes.
    pub due: Resources,
    smallest_request: Resources,
}

pub(super) fn hungers(frozen: &Frozen) -> Vec<Hunger> {
    let (cluster, mut hungers) = (frozen.cluster(), Vec::new());
    let (overview, leaves) = (cluster.overview(), frozen.busy_queues().into_iter().filter(|queue| queue.is_leaf));
    let (calculator, scale) = (overview.calculator(), overview.scale());
    for leaf in leaves {
        for (partition, share) in overview.partition_ids().zip(&leaf.shares) {
            let held = share.used - share.reserved;
            let room = (share.guarantee - held).at_least_zero();
            if !calculator.any_positive(share.demand) || !calculator.fits(overview.minimum_allocation, room) {
                continue;
            }
            let apps = cluster.apps(leaf.id, partition).into_iter().filter(|app| app.active && !app.pending.is_zero());
            let requests =
                apps.flat_map(|app| cluster.requests(app.id)).filter(|it| it.partition == partition && it.count > 0);
            let sizes = requests.map(|request| request.size).filter(|&size| calculator.fits(size, room));
            if let Some(smallest_request) = sizes.reduce(|one, other| scale.smaller(one, other)) {
                hungers.push(Hunger {
                    leaf: leaf.id,
                    partition,
                    held,
                    due: share.demand.each_min(room),
                    smallest_request,
                });
            }
        }
    }
    hungers
}

/// For each queue that is being wronged: since when, and what it held then.
#[derive(Default)]
pub(super) struct Starvation(BTreeMap<(QueueId, PartitionId), (Millis, Resources)>);

impl Starvation {
    pub fn is_idle(&self) -> bool {
        self.0.is_empty()
    }

    /// A queue's clock starts again whenever it gains room, or the former policies would do no better. Returns since
    /// when one has starved for too long, and the complaint.
    pub fn judge(
        &mut self,
        frozen: &Frozen,
        hungers: &[&Hunger],
        former: &Rehearsal,
        patience: Millis,
    ) -> Option<(Millis, String)> {
        let (cluster, before) = (frozen.cluster(), std::mem::take(&mut self.0));
        let (now, scale, mut verdict) = (cluster.now(), cluster.overview().scale(), None);
        let kills = !frozen.config().preemption.observe_only;
        for hunger in hungers {
            let (would_preempt, passed_by) =
                (kills && would_preempt_for(hunger, former), passed_by(hunger, former, frozen));
            if !would_preempt && passed_by.is_none() {
                continue;
            }
            let place = (hunger.leaf, hunger.partition);
            let unfed = before.get(&place).filter(|(_, held)| !scale.exceeds(hunger.held, *held));
            let (since, held) = unfed.copied().unwrap_or((now, hunger.held));
            self.0.insert(place, (since, held));
            if now - since < patience || verdict.is_some() {
                continue;
            }
            let remedy = match passed_by {
                _ if would_preempt => "preempted for it".into(),
                Some(rival) if took_its_room(rival, hunger, since, frozen) => {
                    format!("served it before {}", path(frozen, rival))
                }
                _ => continue,
            };
            let (leaf, seconds) = (path(frozen, hunger.leaf), (now - since) / 1000);
            let fact = format!("{leaf} stayed starved below its guarantee for {seconds} s");
            verdict = Some((since, format!("{fact}, where the previous policy would have {remedy}")));
        }
        verdict
    }
}

/// Choosing other victims is no harm, as long as the choice holds long enough to kill them.
fn would_preempt_for(hunger: &Hunger, former: &Rehearsal) -> bool {
    let elsewhere = |choices: &[Choice]| {
        let containers = choices.iter().map(|choice| choice.container);
        containers.filter(|it| it.partition == hunger.partition && it.queue != hunger.leaf).collect::<Vec<_>>()
    };
    let live = [elsewhere(&former.agreed), elsewhere(&former.would_spare)].concat();
    !elsewhere(&former.would_kill).is_empty() && !live.iter().any(|victim| victim.warned.is_some())
}

/// The queue that has its guarantee and is yet served first, where the former order would have put the hungry one.
fn passed_by(hunger: &Hunger, former: &Rehearsal, frozen: &Frozen) -> Option<QueueId> {
    let is_sated = |queue| {
        frozen.cluster().queue(queue).is_some_and(|it| it.shares[hunger.partition.index()].used_of_guarantee >= 1.0)
    };
    former.reordered.iter().find_map(|reordering| match *reordering {
        Reordering { live: Seated::Queue(first), rehearsed: Seated::Queue(passed), .. } => {
            (is_within(path(frozen, hunger.leaf), path(frozen, passed)) && is_sated(first)).then_some(first)
        }
        _ => None,
    })
}

/// Whether `rival` has started a container since, in room that the hungry queue could have used.
fn took_its_room(rival: QueueId, hunger: &Hunger, since: Millis, frozen: &Frozen) -> bool {
    let (cluster, top) = (frozen.cluster(), path(frozen, rival));
    let calculator = cluster.overview().calculator();
    let leaves = frozen.busy_queues().into_iter().filter(|queue| queue.is_leaf && is_within(&queue.path, top));
    let mut containers =
        leaves.flat_map(|leaf| cluster.apps(leaf.id, hunger.partition)).flat_map(|app| cluster.containers_of(app.id));
    containers.any(|it| {
        it.partition == hunger.partition && it.started > since && calculator.fits(hunger.smallest_request, it.size)
    })
}
