//! Whether a queue is left below its guarantee although preemption could help it.

use std::collections::BTreeMap;
use std::mem::{replace, take};

use heddle_core::Scheduler;
use heddle_sdk::{Millis, PartitionId, Queue, QueueId, Resources};

use super::claims::Claims;
use super::{Misbehaviour, Notes};

/// How long a policy may leave a queue without any gain, on top of the wait before a kill.
const PATIENCE: Millis = 600_000;
/// How often a shortfall's remedy is looked for, since that asks the protections.
const RECHECK: Millis = 30_000;

#[derive(Default)]
pub(super) struct Guarantees {
    pub shortfall: Millis,
    pub busy: Millis,
    pub has_starved: bool,
    last_look: Millis,
    busy_leaves: u64,
    short: BTreeMap<(QueueId, PartitionId), Shortfall>,
}

#[derive(Default)]
struct Shortfall {
    /// The most that the queue has held since it fell short.
    best: Resources,
    checked: Option<Millis>,
    /// Since when there has been a remedy, and no gain.
    starved: Option<Millis>,
    /// Since when, besides, the partition has been too full for it and no other queue has given anything up.
    neglected: Option<Millis>,
}

impl Guarantees {
    pub fn note_kill(&mut self, victim: QueueId, partition: PartitionId) {
        let others = self.short.iter_mut().filter(|((leaf, there), _)| *leaf != victim && *there == partition);
        others.for_each(|(_, short)| short.neglected = None);
    }

    pub fn look(&mut self, scheduler: &Scheduler, queues: &[Queue], now: Millis, notes: &Notes) {
        let elapsed = now.saturating_sub(replace(&mut self.last_look, now));
        self.shortfall += elapsed * self.short.len() as u64;
        self.busy += elapsed * take(&mut self.busy_leaves);

        let (mut earlier, preemption) = (take(&mut self.short), scheduler.config().preemption);
        let is_enforced = scheduler.round_interval().is_some() && !preemption.observe_only;
        let is_overdue = |since: &Millis| now - since >= PATIENCE.saturating_add(preemption.wait_before_kill_ms);
        for leaf in queues.iter().filter(|queue| queue.is_leaf) {
            for (partition, share) in (0..).map(PartitionId).zip(&leaf.shares) {
                self.busy_leaves += u64::from(!(share.used + share.demand).is_zero());
                let Some(claims) = Claims::of(leaf, partition, queues, scheduler) else { continue };
                let held = share.used - share.reserved;
                let known = earlier.remove(&(leaf.id, partition)).filter(|known| held.is_within(known.best));
                let mut short = known.unwrap_or(Shortfall { best: held, ..Shortfall::default() });
                if is_enforced && short.checked.is_none_or(|checked| now >= checked + RECHECK) {
                    let remedy = claims.remedy();
                    short.checked = Some(now);
                    short.starved = remedy.and(short.starved.or(Some(now)));
                    short.neglected = remedy.and(short.neglected.or(Some(now))).filter(|_| !claims.fit_idle_room());
                    self.has_starved |= short.starved.as_ref().is_some_and(is_overdue);
                    if let Some((node, since)) = remedy.zip(short.neglected.filter(is_overdue)) {
                        let (path, waited, node) = (&leaf.path, (now - since) / 1000, node.0 + 1);
                        let detail = format!("{path} had waited {waited}s below its guarantee, and nothing was killed");
                        notes.add(
                            Misbehaviour::MissedGuarantee,
                            format!("{detail}, though borrowers hold room on n{node}"),
                        );
                    }
                }
                self.short.insert((leaf.id, partition), short);
            }
        }
    }
}
