//! What each queue held and wanted, against its guarantee.

use heddle_core::Scheduler;
use heddle_lab::{Event, Observer, Run, Scene};
use heddle_sdk::{Millis, PartitionId, QueueId, Resources, Scale};
use indexmap::IndexMap;

use crate::timeline::{Sums, Timeline};

/// About one to every other pixel of a chart.
pub(crate) const MOST_BUCKETS: usize = 256;
/// For all the queues of a run: 14 MB.
const BUCKETS_IN_ALL: usize = 256_000;
const WAIT_BINS_PER_DOUBLING: f64 = 4.0;

/// Watches a simulation, and gives its [`Usage`].
pub struct Meter {
    scale: Scale,
    partitions: Vec<PartitionId>,
    buckets_per_queue: Option<usize>,
    cluster: Track,
    /// By queue, once it has had an app.
    queues: Vec<Option<Track>>,
    /// The queues with apps or containers. Only they are looked at in a tick.
    busy: Vec<QueueId>,
    queue_of_app: Vec<QueueId>,
    waits: Vec<u64>,
}

pub struct Usage {
    pub(crate) cluster: Track,
    /// The leaves that had apps, by path.
    pub(crate) queues: IndexMap<String, Track>,
    /// How many apps' waits fell in each [`wait_bin`].
    pub(crate) waits: Vec<u64>,
}

#[derive(Default)]
pub(crate) struct Track {
    pub total: Sums,
    pub timeline: Option<Timeline>,
    apps: u64,
    is_busy: bool,
    held: Resources,
    /// What was held, pending and guaranteed when last seen; the same as shares; and since when.
    seen: [Resources; 3],
    level: Sums,
    since: Millis,
}

/// Waits are counted on a logarithmic scale, whose first bin is up to a second.
pub(crate) fn wait_bin(seconds: f64) -> f64 {
    seconds.max(1.0).log2() * WAIT_BINS_PER_DOUBLING
}

/// Jain's index, from 1/n when one has everything to 1 when all are equal.
pub(crate) fn jain(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum, squares) =
        values.fold((0.0, 0.0, 0.0), |(n, sum, squares), x| (n + 1.0, sum + x, squares + x * x));
    (squares > 0.0).then(|| sum * sum / (count * squares))
}

impl Usage {
    /// Jain's index over the queues' guarantees met.
    pub fn fairness(&self) -> Option<f64> {
        jain(self.queues.values().filter_map(|queue| queue.total.guarantee_met()))
    }
}

impl Track {
    fn close_at(&mut self, now: Millis) {
        if now > self.since {
            self.total.add(&self.level, (now - self.since) as f64);
            self.timeline.iter_mut().for_each(|timeline| timeline.hold(&self.level, self.since, now));
            self.since = now;
        }
    }

    #[inline]
    fn look(&mut self, queue: QueueId, scene: &Scene, partitions: &[PartitionId], scale: &Scale) {
        let pending = partitions.iter().map(|&partition| scene.scheduler.pending(queue, partition)).sum();
        let guarantee = partitions.iter().map(|&partition| scene.scheduler.entitlement(queue, partition).0).sum();
        if self.seen != [self.held, pending, guarantee] {
            self.seen = [self.held, pending, guarantee];
            let [used, wanted, guarantee] =
                [self.held, self.held + pending, guarantee].map(|amount| scale.share(amount));
            if self.since == 0 {
                // The guarantee was there before the queue's first app.
                self.level.guarantee = guarantee;
            }
            self.close_at(scene.now);
            let due = wanted.min(guarantee);
            self.level = Sums { used, waiting: wanted - used, guarantee, due, met: used.min(due), ..Sums::default() };
        }
    }
}

impl Meter {
    /// Timelines are only for the page.
    pub fn new(scheduler: &Scheduler, keeps_timelines: bool) -> Self {
        let overview = scheduler.cluster().overview();
        let buckets = (BUCKETS_IN_ALL / scheduler.config().queues.len()).clamp(16, MOST_BUCKETS);
        Self {
            scale: overview.scale(),
            partitions: overview.partition_ids().collect(),
            buckets_per_queue: keeps_timelines.then_some(buckets),
            cluster: Track { timeline: keeps_timelines.then(|| Timeline::new(MOST_BUCKETS)), ..Track::default() },
            queues: Vec::new(),
            busy: Vec::new(),
            queue_of_app: Vec::new(),
            waits: Vec::new(),
        }
    }

    pub fn finish(mut self, end: Millis, scheduler: &Scheduler) -> Usage {
        self.queues.iter_mut().flatten().chain([&mut self.cluster]).for_each(|track| track.close_at(end));
        // What one leaf borrows does not make up for what another lacks.
        let leaves = || self.queues.iter().flatten().map(|track| track.total);
        self.cluster.total.due = leaves().map(|total| total.due).sum();
        self.cluster.total.met = leaves().map(|total| total.met).sum();
        let named = scheduler.config().queues.iter().zip(self.queues);
        let queues = named.filter_map(|(queue, track)| Some((queue.path.clone(), track?))).collect();
        Usage { cluster: self.cluster, queues, waits: self.waits }
    }

    #[inline]
    fn tracks(&mut self, queue: QueueId) -> impl Iterator<Item = &mut Track> {
        self.queues[queue.index()].iter_mut().chain([&mut self.cluster])
    }

    fn accept(&mut self, app: usize, queue: QueueId, scene: &Scene) {
        self.queue_of_app.resize(scene.workload.apps.len(), QueueId::ROOT);
        self.queue_of_app[app] = queue;
        self.queues.resize_with(scene.scheduler.config().queues.len(), || None);
        let new = || Track { timeline: self.buckets_per_queue.map(Timeline::new), ..Track::default() };
        let track = self.queues[queue.index()].get_or_insert_with(new);
        track.apps += 1;
        if !std::mem::replace(&mut track.is_busy, true) {
            self.busy.push(queue);
        }
    }

    fn interrupt(&mut self, run: &Run, kills: f64, lost: Millis, now: Millis) {
        let lost_gib_hours = run.size.memory() as f64 / 1024.0 * lost as f64 / 3_600_000.0;
        for track in self.tracks(run.queue) {
            track.held -= run.size;
            let loss = Sums { kills, lost_gib_hours, ..Sums::default() };
            track.timeline.iter_mut().for_each(|timeline| timeline.at(now).add(&loss, 1.0));
        }
    }
}

impl Observer for Meter {
    #[inline]
    fn event(&mut self, event: &Event, scene: &Scene) {
        match *event {
            Event::Accept { app, queue } => self.accept(app, queue, scene),
            Event::Allocate(run) => self.tracks(run.queue).for_each(|track| track.held += run.size),
            Event::Resize { run, from } => self.tracks(run.queue).for_each(|track| track.held += run.size - from),
            Event::Complete(run) => self.tracks(run.queue).for_each(|track| track.held -= run.size),
            Event::Preempt { run, lost, .. } => self.interrupt(run, 1.0, lost, scene.now),
            Event::Lose { run, lost } => self.interrupt(run, 0.0, lost, scene.now),
            Event::Finish { app } | Event::Fail { app, .. } | Event::Expire { app } => {
                let track = &mut self.queues[self.queue_of_app[app].index()];
                track.iter_mut().for_each(|track| track.apps = track.apps.saturating_sub(1));
            }
            Event::Started { waited, .. } => {
                let bin = wait_bin(waited as f64 / 1000.0).ceil() as usize;
                self.waits.resize(self.waits.len().max(bin + 1), 0);
                self.waits[bin] += 1;
            }
            _ => {}
        }
    }

    fn tick(&mut self, scene: &Scene) {
        self.cluster.look(QueueId::ROOT, scene, &self.partitions, &self.scale);
        self.busy.retain(|&queue| {
            self.queues[queue.index()].as_mut().is_some_and(|track| {
                track.look(queue, scene, &self.partitions, &self.scale);
                track.is_busy = track.apps > 0 || track.level.used + track.level.waiting > 0.0;
                track.is_busy
            })
        });
    }
}
