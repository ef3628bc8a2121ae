//! A simulation in figures, by queue.

use std::collections::BTreeMap;

use heddle_core::Scheduler;
use heddle_resource::{MAX_TYPES, Resources};
use heddle_sdk::{Millis, QueueId};
use heddle_workload::Workload;
use serde::Serialize;

use crate::{Ending, Event, Observer, Outcome, Run, Scene};

const MIB_MILLIS_PER_GIB_HOUR: f64 = 1024.0 * 3_600_000.0;

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub ending: Ending,
    pub simulated_seconds: f64,
    pub nodes: usize,
    pub allocations: u64,
    /// The whole cluster.
    pub total: QueueSummary,
    /// The leaves, in the config's order.
    pub queues: Vec<QueueSummary>,
    pub rejected: Vec<AppReason>,
    pub failed: Vec<AppReason>,
    /// With what each was still waiting for, if anything.
    pub unfinished: Vec<AppReason>,
    pub faults: Vec<FaultSummary>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct QueueSummary {
    pub queue: String,
    /// Those that were accepted.
    pub apps: u64,
    pub finished: u64,
    pub expired: u64,
    /// From submission to the start of the last task that the app could ask for at first. An app that is still waiting
    /// at the end counts with its wait so far.
    pub wait_median_seconds: Option<f64>,
    pub wait_p95_seconds: Option<f64>,
    pub wait_mean_seconds: Option<f64>,
    /// The mean fraction of the cluster in use, in the type of which it is largest among those the calculator counts.
    pub used_share: f64,
    pub guaranteed_share: f64,
    pub kills: u64,
    /// Under `observe_only`: the containers that would have been warned.
    pub observed: u64,
    /// Memory times the time since the start or last checkpoint, of containers that were killed or lost with a master.
    pub lost_gib_hours: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct AppReason {
    pub app: String,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct FaultSummary {
    pub policy: String,
    pub role: &'static str,
    pub count: u64,
    pub first_at_seconds: f64,
    pub first: String,
    /// The built-in policy took its place for the rest of the run.
    pub retired: bool,
}

/// Counts events toward a [`Summary`].
#[derive(Default)]
pub struct Tally {
    queues: Vec<Count>,
    /// Accepted apps that have not ended: their queue, and whether they are yet to start.
    live: BTreeMap<usize, (QueueId, bool)>,
    allocations: u64,
    rejected: Vec<AppReason>,
    failed: Vec<AppReason>,
    faults: Vec<FaultSummary>,
}

#[derive(Clone, Default)]
struct Count {
    figures: QueueSummary,
    waits: Vec<Millis>,
    held: Resources,
    since: Millis,
    /// What was held, times for how long.
    area: [f64; MAX_TYPES],
}

impl Count {
    #[inline]
    fn hold(&mut self, change: Resources, now: Millis) {
        if now > self.since {
            let span = (now - std::mem::replace(&mut self.since, now)) as f64;
            self.area.iter_mut().zip(self.held.0).for_each(|(area, held)| *area += held as f64 * span);
        }
        self.held += change;
    }

    fn add(&mut self, other: &Self) {
        let (sum, figures) = (&mut self.figures, &other.figures);
        (sum.apps, sum.finished, sum.expired) =
            (sum.apps + figures.apps, sum.finished + figures.finished, sum.expired + figures.expired);
        (sum.kills, sum.observed) = (sum.kills + figures.kills, sum.observed + figures.observed);
        sum.lost_gib_hours += figures.lost_gib_hours;
        self.waits.extend(&other.waits);
        self.area.iter_mut().zip(other.area).for_each(|(sum, area)| *sum += area);
    }

    fn summary(mut self, queue: QueueId, span: Millis, scheduler: &Scheduler) -> QueueSummary {
        let overview = scheduler.cluster().overview();
        let shares = self
            .area
            .iter()
            .zip(overview.total.0)
            .take(overview.counted_types as usize)
            .filter(|(_, total)| *total > 0);
        let guarantee = overview.partition_ids().map(|partition| scheduler.entitlement(queue, partition).0).sum();
        self.waits.sort_unstable();
        let seconds = |millis: f64| Some(millis / 1000.0).filter(|_| !self.waits.is_empty());
        let percentile = |percent: usize| {
            seconds(*self.waits.get((self.waits.len() * percent).div_ceil(100).checked_sub(1)?)? as f64)
        };
        QueueSummary {
            queue: scheduler.config().queues[queue.index()].path.clone(),
            wait_median_seconds: percentile(50),
            wait_p95_seconds: percentile(95),
            wait_mean_seconds: seconds(
                self.waits.iter().map(|&wait| wait as f64).sum::<f64>() / self.waits.len() as f64,
            ),
            used_share: shares.map(|(area, total)| area / total as f64 / span.max(1) as f64).fold(0.0, f64::max),
            guaranteed_share: overview.scale().share(guarantee),
            ..self.figures
        }
    }
}

impl Tally {
    #[inline]
    fn release(&mut self, run: &Run, lost: Millis, now: Millis) -> &mut QueueSummary {
        let count = &mut self.queues[run.queue.index()];
        count.hold(Resources::ZERO - run.size, now);
        count.figures.lost_gib_hours += run.size.memory() as f64 * lost as f64 / MIB_MILLIS_PER_GIB_HOUR;
        &mut count.figures
    }

    fn end(&mut self, app: usize) -> Option<&mut QueueSummary> {
        self.live.remove(&app).map(|(queue, _)| &mut self.queues[queue.index()].figures)
    }

    pub fn finish(mut self, outcome: &Outcome, workload: &Workload, scheduler: &Scheduler) -> Summary {
        let (config, end) = (scheduler.config(), outcome.ended_at);
        self.queues.resize(config.queues.len(), Count::default());
        for (&app, &(queue, _)) in self.live.iter().filter(|(_, (_, waiting))| *waiting) {
            self.queues[queue.index()].waits.push(end.saturating_sub(workload.apps[app].submit));
        }
        let mut total = Count::default();
        for count in &mut self.queues {
            count.hold(Resources::ZERO, end);
            total.add(count);
        }
        let leaves = (0..).map(QueueId).zip(self.queues).filter(|(id, _)| config.queues[id.index()].is_leaf);
        let reason = |(app, reason): &(usize, Option<String>)| AppReason {
            app: workload.apps[*app].name.clone(),
            reason: reason.clone(),
        };
        Summary {
            ending: outcome.ending,
            simulated_seconds: end as f64 / 1000.0,
            nodes: scheduler.node_count(),
            allocations: self.allocations,
            total: total.summary(QueueId::ROOT, end, scheduler),
            queues: leaves.map(|(id, count)| count.summary(id, end, scheduler)).collect(),
            rejected: self.rejected,
            failed: self.failed,
            unfinished: outcome.unfinished.iter().map(reason).collect(),
            faults: self.faults,
        }
    }

    fn fault(&mut self, record: &heddle_core::FaultRecord) {
        let (policy, role) = (&record.policy.name, record.role.name());
        match self.faults.iter_mut().find(|known| known.policy == *policy && known.role == role) {
            Some(known) => (known.count, known.retired) = (known.count + 1, known.retired || record.retired),
            None => self.faults.push(FaultSummary {
                policy: policy.clone(),
                role,
                count: 1,
                first_at_seconds: record.time as f64 / 1000.0,
                first: record.fault.to_string(),
                retired: record.retired,
            }),
        }
    }
}

impl Observer for Tally {
    #[inline]
    fn event(&mut self, event: &Event, scene: &Scene) {
        let because = |app, reason: &str| AppReason { app: scene.app_name(app).into(), reason: Some(reason.into()) };
        match *event {
            Event::Accept { app, queue } => {
                self.queues.resize(scene.scheduler.config().queues.len(), Count::default());
                self.queues[queue.index()].figures.apps += 1;
                self.live.insert(app, (queue, true));
            }
            Event::Started { app, waited } => {
                if let Some((queue, waiting)) = self.live.get_mut(&app) {
                    *waiting = false;
                    self.queues[queue.index()].waits.push(waited);
                }
            }
            Event::Allocate(run) => {
                self.allocations += 1;
                self.queues[run.queue.index()].hold(run.size, scene.now);
            }
            Event::Resize { run, from } => self.queues[run.queue.index()].hold(run.size - from, scene.now),
            Event::Complete(run) => _ = self.release(run, 0, scene.now),
            Event::Lose { run, lost } => _ = self.release(run, lost, scene.now),
            Event::Preempt { run, lost, .. } => self.release(run, lost, scene.now).kills += 1,
            Event::Observe { run, .. } => self.queues[run.queue.index()].figures.observed += 1,
            Event::Finish { app } => self.end(app).into_iter().for_each(|figures| figures.finished += 1),
            Event::Expire { app } => self.end(app).into_iter().for_each(|figures| figures.expired += 1),
            Event::Fail { app, reason } => {
                self.end(app);
                self.failed.push(because(app, reason));
            }
            Event::Reject { app, reason } => self.rejected.push(because(app, reason)),
            Event::Fault(record) => self.fault(record),
            Event::Reserve { .. } | Event::Warn { .. } => {}
        }
    }
}
