//! Whether each kill had a purpose, and who got the room.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::{replace, take};

use heddle_lab::{Event, Run, Scene};
use heddle_sdk::{AppId, Millis, Overview, PartitionId, Queue, QueueId, Resources};

use super::{Misbehaviour, Notes};

/// A kill was of use if another app starts on its node within this time.
const HANDOVER: Millis = 60_000;
/// Room that changes hands this often between two queues, with no app or task coming or going, will not settle.
const LOOP_TURNS: u32 = 6;

#[derive(Default)]
pub(super) struct Kills {
    count: u64,
    of_use: u64,
    /// This tick's kills, and everything that they stopped.
    fresh: Vec<Run>,
    stopped: Vec<Run>,
    /// Kills whose room no other app has taken yet, with their times.
    unclaimed: Vec<(Millis, Run)>,
    /// For each pair of queues, which took room from the other last, and how often that has changed.
    turns: BTreeMap<(QueueId, QueueId), (QueueId, u32)>,
    /// As the last tick left them.
    pressure: Pressure,
}

/// The reasons that there could be for a kill.
#[derive(Default)]
struct Pressure {
    wanted: BTreeSet<(AppId, PartitionId)>,
    is_over_maximum: bool,
}

impl Kills {
    /// All the kills whose outcome is known, and the useless ones.
    pub fn counts(&self, now: Millis) -> (u64, u64) {
        let known = self.count - self.unclaimed.iter().filter(|(time, _)| now - time < HANDOVER).count() as u64;
        (known, known - self.of_use)
    }

    pub fn event(&mut self, event: &Event, scene: &Scene, notes: &Notes) {
        match *event {
            Event::Preempt { run, .. } => {
                self.count += 1;
                self.fresh.push(*run);
                self.stopped.push(*run);
                self.unclaimed.push((scene.now, *run));
            }
            Event::Lose { run, .. } => self.stopped.push(*run),
            Event::Allocate(heir) => self.hand_over(heir, scene, notes),
            Event::Accept { .. } | Event::Complete(_) | Event::Expire { .. } => self.turns.clear(),
            _ => {}
        }
    }

    fn hand_over(&mut self, heir: &Run, scene: &Scene, notes: &Notes) {
        self.unclaimed.retain(|(time, _)| scene.now - time <= HANDOVER);
        for (_, victim) in
            self.unclaimed.extract_if(.., |(_, victim)| victim.node == heir.node && victim.app != heir.app)
        {
            self.of_use += 1;
            let pair = (victim.queue.min(heir.queue), victim.queue.max(heir.queue));
            let (last, turns) = self.turns.entry(pair).or_insert((heir.queue, 1));
            *turns += u32::from(replace(last, heir.queue) != heir.queue);
            if *turns == LOOP_TURNS {
                let (one, other) = (scene.queue_path(pair.0), scene.queue_path(pair.1));
                let detail = format!("{one} and {other} had taken room from each other {turns} times in turn");
                notes.add(Misbehaviour::KillLoop, detail + ", while no app came and no task ended");
            }
        }
    }

    /// A round is the last thing in a tick, so what it saw is the present state with its victims put back.
    pub fn tick(&mut self, scene: &Scene, queues: &[Queue], notes: &Notes) {
        let (cluster, kills, stopped) = (scene.scheduler.cluster(), take(&mut self.fresh), take(&mut self.stopped));
        let overview = cluster.overview();
        let partition_of = |run: &Run| {
            overview
                .partition_ids()
                .find(|&id| cluster.nodes(id).iter().any(|node| node.id == run.node))
                .unwrap_or_default()
        };
        let stopped: Vec<_> = stopped.iter().map(|run| (run.queue, partition_of(run), run.size)).collect();
        let requests = |app| cluster.requests(app).into_iter().map(move |request| (app, request.partition));
        let wanted = (0..scene.apps.len() as u32).map(AppId).flat_map(requests).collect();
        let now = Pressure { wanted, is_over_maximum: is_over_maximum(queues, &overview, &stopped) };
        let before = replace(&mut self.pressure, now);
        // A lazy kill is made by the allocation that takes its room.
        if before.is_over_maximum || self.pressure.is_over_maximum || scene.scheduler.config().preemption.lazy {
            return;
        }

        // An app that lost its master has dropped its requests, and asks for a new master.
        let restarted =
            |app: AppId| kills.iter().any(|kill| kill.group.is_none() && kill.app == scene.apps[app.index()]);
        let wanted = self.pressure.wanted.iter().filter(|(app, _)| !restarted(*app));
        let wanted: Vec<_> =
            wanted.chain(before.wanted.iter().filter(|(app, _)| restarted(*app))).map(|it| it.1).collect();
        for kill in &kills {
            let (victim, partition) = (scene.app_name(kill.app), partition_of(kill));
            let may_borrow = overview.partitions[partition.index()].shared && wanted.contains(&PartitionId::DEFAULT);
            if wanted.is_empty() {
                notes.add(
                    Misbehaviour::NeedlessKill,
                    format!("a container of {victim} was killed while nothing waited"),
                );
            } else if !wanted.contains(&partition) && !may_borrow {
                let detail = format!("a container of {victim} was killed on n{}", kill.node.0 + 1);
                notes.add(Misbehaviour::FutileKill, detail + ", in a partition that no waiting request may use");
            }
        }
    }
}

fn is_over_maximum(queues: &[Queue], overview: &Overview, stopped: &[(QueueId, PartitionId, Resources)]) -> bool {
    let parent = |id: &QueueId| queues.iter().find(|queue| queue.id == *id)?.parent;
    queues.iter().any(|queue| {
        overview.partition_ids().zip(&queue.shares).any(|(partition, share)| {
            let is_under = |leaf| std::iter::successors(Some(leaf), parent).any(|id| id == queue.id);
            let its_own = stopped.iter().filter(|(leaf, there, _)| *there == partition && is_under(*leaf));
            !overview.calculator().fits(share.used + its_own.map(|(.., size)| *size).sum(), share.maximum)
        })
    })
}
