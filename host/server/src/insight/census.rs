//! How the queues, and the apps in them, stand at one moment.

use std::collections::{BTreeMap, HashMap};

use heddle_resource::ResourceTypes;
use heddle_sdk::{AppId, Millis, Overview, QueueId, Resources};

use super::reader::{Containers, Visitor};
use crate::Host;
use crate::engine::Engine;
use crate::ledger::{App, is_within, lineage};

pub struct Census {
    /// On the clock.
    pub now: u64,
    pub types: ResourceTypes,
    pub cluster: Overview,
    /// Each parent before its children.
    pub queues: Vec<Standing>,
}

pub struct Standing {
    pub path: String,
    pub is_leaf: bool,
    /// With each partition's index: the default one, and those that it has or wants anything of.
    pub holdings: Vec<(usize, Holding)>,
}

#[derive(Clone, Copy, Default)]
pub struct Holding {
    pub guarantee: Resources,
    pub maximum: Resources,
    pub used: Resources,
    pub pending: Resources,
}

impl Census {
    /// Of the subtree at `top`. It takes time in step with the number of queues, however many apps they have.
    pub fn take(host: &mut Host, top: &str) -> Self {
        let (now, scheduler) = (host.engine.ledger.on_the_clock(host.clock.now()), &host.engine.scheduler);
        let (config, cluster, mut queues) = (scheduler.config(), scheduler.cluster().overview(), Vec::new());
        let mut unvisited = Vec::from_iter(config.find_queue(top));
        while let Some(index) = unvisited.pop() {
            let (queue, id) = (&config.queues[index], QueueId(index as u32));
            let holdings = cluster.partition_ids().filter_map(|partition| {
                let (guarantee, maximum) = scheduler.entitlement(id, partition);
                let (used, pending) = (scheduler.used(id, partition), scheduler.pending(id, partition));
                let matters = partition.index() == 0 || !(guarantee + used + pending).is_zero();
                matters.then_some((partition.index(), Holding { guarantee, maximum, used, pending }))
            });
            queues.push(Standing { path: queue.path.clone(), is_leaf: queue.is_leaf, holdings: holdings.collect() });
            unvisited.extend(queue.children.iter().rev());
        }
        Self { now, types: config.resource_types.clone(), cluster, queues }
    }

    pub fn amounts(&self, resources: Resources) -> BTreeMap<String, i64> {
        self.types.named(resources).map(|(name, amount)| (name.into(), amount)).collect()
    }

    /// Of the whole cluster: its guarantee, what it uses, and what it waits for.
    pub fn shares(&self, queue: &Standing) -> [f32; 3] {
        let (scale, Holding { guarantee, used, pending, .. }) = (self.cluster.scale(), queue.in_all());
        let share = |amount| Some(scale.share(amount) as f32).filter(|share| share.is_finite()).unwrap_or(0.0);
        [guarantee, used, pending].map(share)
    }
}

impl Standing {
    pub fn in_all(&self) -> Holding {
        let sum = |part: fn(&Holding) -> Resources| self.holdings.iter().map(|(_, holding)| part(holding)).sum();
        Holding {
            guarantee: sum(|it| it.guarantee),
            maximum: sum(|it| it.maximum),
            used: sum(|it| it.used),
            pending: sum(|it| it.pending),
        }
    }
}

/// The apps that have not ended, by queue.
#[derive(Default)]
pub struct Crowds(HashMap<String, Crowd>);

#[derive(Clone, Copy, Default)]
pub struct Crowd {
    pub apps_running: u32,
    /// Those that have no container at all.
    pub apps_waiting: u32,
    pub containers_running: u64,
    pub containers_waiting: u64,
    /// On the clock.
    waiting_since: Option<u64>,
}

impl Crowd {
    fn add(&mut self, other: Self) {
        self.apps_running += other.apps_running;
        self.apps_waiting += other.apps_waiting;
        self.containers_running += other.containers_running;
        self.containers_waiting += other.containers_waiting;
        self.waiting_since = self.waiting_since.into_iter().chain(other.waiting_since).min();
    }

    pub fn longest_wait(&self, now: u64) -> Millis {
        self.waiting_since.map_or(0, |since| now.saturating_sub(since))
    }
}

impl Visitor for Crowds {
    fn app(&mut self, engine: &Engine, _: AppId, app: &App) -> Containers {
        if app.end.is_none() {
            let open = app.requests.values().filter(|request| request.wish.count > 0);
            let own = Crowd {
                apps_running: u32::from(app.live > 0),
                apps_waiting: u32::from(app.live == 0),
                containers_running: app.live.into(),
                containers_waiting: app.waiting().into(),
                waiting_since: open.map(|request| engine.ledger.on_the_clock(request.since)).min(),
            };
            match self.0.get_mut(&app.queue) {
                Some(crowd) => crowd.add(own),
                None => drop(self.0.insert(app.queue.clone(), own)),
            }
        }
        Containers::Skip
    }
}

impl Crowds {
    /// With each leaf's apps counted in all the queues above it too, up to `top`.
    pub fn summed(self, top: &str) -> Self {
        let mut sums = HashMap::<String, Crowd>::new();
        for (leaf, crowd) in self.0 {
            let paths = lineage(&leaf).take_while(|path| is_within(path, top));
            paths.for_each(|path| sums.entry(path.into()).or_default().add(crowd));
        }
        Self(sums)
    }

    pub fn of(&self, path: &str) -> Crowd {
        self.0.get(path).copied().unwrap_or_default()
    }
}
