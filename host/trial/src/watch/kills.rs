//! Whether each kill had a purpose.

use std::collections::BTreeSet;
use std::mem::{replace, take};

use heddle_lab::{Run, Scene};
use heddle_sdk::{AppId, Overview, PartitionId, Queue, QueueId};

use super::{Misbehaviour, Notes};

#[derive(Default)]
pub(super) struct Kills {
    /// What this tick killed, and what it stopped along with a master.
    pub killed: Vec<(Run, PartitionId)>,
    pub stopped: Vec<(Run, PartitionId)>,
    /// As the last tick left it.
    pressure: Pressure,
}

/// The reasons that there could be for a kill.
#[derive(Default)]
struct Pressure {
    wanted: BTreeSet<(AppId, PartitionId)>,
    is_over_maximum: bool,
}

impl Kills {
    /// A round is the last thing in a tick, so what it saw is the present state with its victims put back.
    pub fn tick(&mut self, scene: &Scene, queues: &[Queue], notes: &Notes) {
        let (cluster, killed) = (scene.scheduler.cluster(), take(&mut self.killed));
        let (overview, gone) = (cluster.overview(), [&killed[..], &take(&mut self.stopped)].concat());
        let requests = |app| cluster.requests(app).into_iter().map(move |request| (app, request.partition));
        let wanted = (0..scene.apps.len() as u32).map(AppId).flat_map(requests).collect();
        let now = Pressure { wanted, is_over_maximum: is_over_maximum(queues, &overview, &gone) };
        let (before, now) = (replace(&mut self.pressure, now), &self.pressure);
        // A lazy kill is made by the allocation that takes its room.
        if before.is_over_maximum || now.is_over_maximum || scene.scheduler.config().preemption.lazy {
            return;
        }

        // An app that lost its master has dropped its requests, and asks for a new master.
        let restarted =
            |app: &AppId| killed.iter().any(|(run, _)| run.group.is_none() && run.app == scene.apps[app.index()]);
        let wanted = now.wanted.iter().filter(|(app, _)| !restarted(app));
        let wanted = wanted.chain(before.wanted.iter().filter(|(app, _)| restarted(app)));
        let wanted: BTreeSet<_> = wanted.map(|(_, partition)| *partition).collect();
        for (run, partition) in &killed {
            let deed = format!("a container of {} was killed on n{}", scene.app_name(run.app), run.node.0 + 1);
            let may_borrow = overview.partitions[partition.index()].shared && wanted.contains(&PartitionId::DEFAULT);
            if wanted.is_empty() {
                notes.add(Misbehaviour::NeedlessKill, deed + " while nothing waited");
            } else if !wanted.contains(partition) && !may_borrow {
                notes.add(Misbehaviour::FutileKill, deed + ", in a partition that no waiting request may use");
            }
        }
    }
}

fn is_over_maximum(queues: &[Queue], overview: &Overview, gone: &[(Run, PartitionId)]) -> bool {
    let parent = |id: &QueueId| queues.iter().find(|queue| queue.id == *id)?.parent;
    queues.iter().any(|queue| {
        overview.partition_ids().zip(&queue.shares).any(|(partition, share)| {
            let is_under = |leaf| std::iter::successors(Some(leaf), parent).any(|id| id == queue.id);
            let its_own = gone.iter().filter(|(run, there)| *there == partition && is_under(run.queue));
            !overview.calculator().fits(share.used + its_own.map(|(run, _)| run.size).sum(), share.maximum)
        })
    })
}
