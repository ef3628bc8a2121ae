//! Who got the room that each kill freed.

use std::collections::BTreeMap;

use heddle_lab::{Run, Scene};
use heddle_sdk::{Millis, PartitionId, Queue, QueueId, Scale};

use super::{Misbehaviour, Notes};

/// A kill was of use if another app starts on its node within this time.
const HANDOVER: Millis = 60_000;
/// Room that changes hands this often between two queues, with no app or task coming or going, will not settle.
const LOOP_TURNS: u32 = 10;

#[derive(Default)]
pub(super) struct Heirs {
    kills: u64,
    of_use: u64,
    unclaimed: Vec<(Millis, Run, PartitionId)>,
    /// For each pair of queues, the last turn.
    turns: BTreeMap<(PartitionId, [QueueId; 2]), Turn>,
}

/// A queue got room by a kill in the other, made after the other's own turn.
struct Turn {
    taker: QueueId,
    time: Millis,
    number: u32,
}

impl Heirs {
    /// All the kills whose outcome is known, and the useless ones.
    pub fn counts(&self, now: Millis) -> (u64, u64) {
        let known = self.kills - self.unclaimed.iter().filter(|(time, ..)| now - time < HANDOVER).count() as u64;
        (known, known - self.of_use)
    }

    pub fn note_kill(&mut self, now: Millis, victim: Run, partition: PartitionId) {
        self.kills += 1;
        self.unclaimed.push((now, victim, partition));
    }

    /// An app or a task has come or gone, which is a reason for room to move back.
    pub fn note_change(&mut self) {
        self.turns.clear();
    }

    pub fn note_start(&mut self, heir: &Run, scene: &Scene, notes: &Notes) {
        self.unclaimed.retain(|(time, ..)| scene.now - time <= HANDOVER);
        // An app that only gets back what it has just lost has taken nothing from anyone.
        if let Some(own) = self.unclaimed.iter().position(|(_, victim, _)| victim.app == heir.app) {
            self.unclaimed.remove(own);
            return;
        }
        let inherited = self.unclaimed.extract_if(.., |(_, victim, _)| victim.node == heir.node);
        for (killed, victim, partition) in inherited {
            self.of_use += 1;
            let pair = [victim.queue.min(heir.queue), victim.queue.max(heir.queue)];
            let last =
                self.turns.entry((partition, pair)).or_insert(Turn { taker: heir.queue, time: scene.now, number: 1 });
            if last.taker == heir.queue || killed < last.time {
                continue;
            }
            *last = Turn { taker: heir.queue, time: scene.now, number: last.number + 1 };
            if last.number == LOOP_TURNS {
                let [one, other] = pair.map(|queue| scene.queue_path(queue));
                let detail = format!("{one} and {other} had taken room from each other {LOOP_TURNS} times in turn");
                notes.add(Misbehaviour::KillLoop, detail + ", while no app came and no task ended");
            }
        }
    }

    /// While a third queue waits for a resource in which it is below its guarantee, the kills may be meant for it, and
    /// the pair only picks up scraps.
    pub fn tick(&mut self, queues: &[Queue], scale: Scale) {
        self.turns.retain(|(partition, pair), _| {
            let others = queues.iter().filter(|queue| queue.is_leaf && !pair.contains(&queue.id));
            let mut shares = others.map(|queue| &queue.shares[partition.index()]);
            !shares.any(|share| scale.calculator.any_positive(share.demand.each_min(share.guarantee - share.used)))
        });
    }
}
