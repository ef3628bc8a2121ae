//! Plays a workload in Hadoop's ticks: masters, then nodes, then preemption. Ticks in which nothing can happen are skipped.

mod containers;
mod jobs;
mod masters;
mod resizes;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, Instant};

use heddle_core::{Decision, Scheduler, Viewer};
use heddle_sdk::{AppId, ContainerId, Millis, NodeId};
use heddle_workload::Workload;

use crate::{Event, Observer, Scene};
use containers::{Due, Started};
use jobs::Job;
pub use jobs::WorkloadError;

/// How long beyond its longest task a run may go without progress before it is called stuck.
const PATIENCE: Millis = 3_600_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pace {
    #[default]
    SkipIdleTicks,
    /// The same decisions, more slowly: for checking that they are.
    EveryTick,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// Every app has ended.
    Complete,
    /// At the workload's `until`, or at an observer's wish.
    TimeUp,
    /// The apps that are left can never run.
    Stuck,
    /// Kills keep every task that is left from finishing.
    Livelock,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub ending: Ending,
    pub ended_at: Millis,
    /// Indexes into the workload's apps, and what each was still waiting for.
    pub unfinished: Vec<(usize, Option<String>)>,
    /// Those that were not skipped, and the real time that they took.
    pub rounds: u64,
    pub round_time: Duration,
}

pub fn simulate(
    workload: &Workload,
    scheduler: &mut Scheduler,
    pace: Pace,
    observer: &mut impl Observer,
) -> Result<Outcome, WorkloadError> {
    jobs::check(workload, scheduler)?;
    let mut arrivals: Vec<_> = (0..workload.apps.len()).collect();
    arrivals.sort_by_key(|&app| std::cmp::Reverse((workload.apps[app].submit, app)));
    let tick = scheduler.config().heartbeat_ms.max(1);
    let simulation = Simulation {
        round_period: scheduler.round_interval().map(|interval| interval.max(1).next_multiple_of(tick)),
        world: World { now: 0, workload, scheduler, observer, apps: Vec::new() },
        pace,
        tick,
        arrivals,
        groups: workload
            .apps
            .iter()
            .filter(|app| !app.groups.is_empty())
            .map(|app| (&*app.user, &app.groups[..]))
            .collect(),
        jobs: Vec::new(),
        live_jobs: 0,
        wake_ups: BTreeSet::new(),
        resizes: BTreeSet::new(),
        runs: Vec::new(),
        allocations: 0,
        calendar: BTreeMap::new(),
        next_node: NodeId(0),
        decisions: Vec::new(),
        last_progress: 0,
        last_kill: None,
        rounds: (0, Duration::ZERO),
    };
    Ok(simulation.run())
}

struct Simulation<'a, O> {
    world: World<'a, O>,
    pace: Pace,
    tick: Millis,
    round_period: Option<Millis>,
    /// The next is last.
    arrivals: Vec<usize>,
    /// Groups belong to the user: the last list given applies to all of that user's apps.
    groups: HashMap<&'a str, &'a [String]>,
    /// By [`AppId`]; `None` once the scheduler has let it go.
    jobs: Vec<Option<Box<Job>>>,
    live_jobs: usize,
    /// The ticks at which masters have something to hear or to ask.
    wake_ups: BTreeSet<(Millis, AppId)>,
    /// The ticks at which tasks take one of their group's steps.
    resizes: BTreeSet<(Millis, ContainerId, usize)>,
    /// By container slot.
    runs: Vec<Started>,
    allocations: u64,
    /// The ticks at which nodes report that containers have ended.
    calendar: BTreeMap<Millis, Vec<Due>>,
    /// The nodes from this one on have still to report in this tick.
    next_node: NodeId,
    decisions: Vec<Decision>,
    last_progress: Millis,
    last_kill: Option<Millis>,
    rounds: (u64, Duration),
}

/// What observers see, apart from the rest so that it can be borrowed alone.
struct World<'a, O> {
    now: Millis,
    workload: &'a Workload,
    scheduler: &'a mut Scheduler,
    observer: &'a mut O,
    apps: Vec<usize>,
}

impl<O: Observer> World<'_, O> {
    #[inline]
    fn tell(&mut self, tell: impl FnOnce(&mut O, &Scene)) {
        tell(
            self.observer,
            &Scene { now: self.now, workload: self.workload, scheduler: self.scheduler, apps: &self.apps },
        );
    }

    #[inline]
    fn emit(&mut self, event: Event) {
        self.tell(|observer, scene| observer.event(&event, scene));
    }

    fn advance_to(&mut self, now: Millis) {
        self.now = now;
        self.scheduler.advance_to(now);
    }
}

impl<O: Observer> Simulation<'_, O> {
    fn run(mut self) -> Outcome {
        let (until, patience) = (self.world.workload.until, self.patience());
        let mut now = 0;
        let ending = loop {
            self.play_tick(now);
            if self.arrivals.is_empty() && self.live_jobs == 0 {
                break Ending::Complete;
            } else if self.world.observer.has_seen_enough() {
                break Ending::TimeUp;
            } else if until.is_none() && self.arrivals.is_empty() && now - self.last_progress > patience {
                break if self.last_kill.is_some_and(|kill| kill > self.last_progress) {
                    Ending::Livelock
                } else {
                    Ending::Stuck
                };
            }
            match (self.next_tick(), until) {
                (None, None) => break Ending::Stuck,
                (next, Some(until)) if next.is_none_or(|next| next > until) => {
                    now = until;
                    break Ending::TimeUp;
                }
                (next, _) => {
                    let next = next.unwrap_or(now + self.tick);
                    if next > now + self.tick {
                        self.world.scheduler.skip_heartbeats((next - now) / self.tick - 1);
                    }
                    now = next;
                }
            }
        };
        let ended_at = if ending == Ending::Stuck { self.last_progress } else { now };
        let jobs = (0..).map(AppId).zip(&self.jobs).filter_map(|(id, job)| Some((id, job.as_ref()?.index)));
        let blockers = self.world.scheduler.blockers(jobs.clone().map(|(id, _)| id), &Viewer::default());
        let unfinished = jobs.zip(blockers).map(|((_, app), why)| (app, why.map(|why| why.to_string()))).collect();
        Outcome { ending, ended_at, unfinished, rounds: self.rounds.0, round_time: self.rounds.1 }
    }

    fn play_tick(&mut self, now: Millis) {
        while let Some(app) = self.arrivals.pop_if(|&mut app| self.world.workload.apps[app].submit <= now) {
            self.world.advance_to(self.world.workload.apps[app].submit);
            self.submit(app, now);
        }
        self.world.advance_to(now);
        self.next_node = NodeId(0);
        self.world.scheduler.run_upkeep();
        self.follow_decisions();
        self.hear_masters();
        self.hear_resizes();
        self.hear_nodes();
        let is_due = self.round_period.is_some_and(|period| now.is_multiple_of(period));
        if is_due
            && (self.pace == Pace::EveryTick
                || self.world.scheduler.round_useful_from().is_some_and(|from| from <= now))
        {
            let began = Instant::now();
            self.world.scheduler.run_round();
            self.rounds = (self.rounds.0 + 1, self.rounds.1 + began.elapsed());
            self.follow_decisions();
        }
        for fault in self.world.scheduler.take_faults() {
            self.world.emit(Event::Fault(&fault));
        }
        self.world.tell(|observer, scene| observer.tick(scene));
    }

    /// The first tick at which anything could happen.
    fn next_tick(&self) -> Option<Millis> {
        let (now, scheduler) = (self.world.now, &self.world.scheduler);
        let idle = if scheduler.wants_offers() { scheduler.idle_heartbeats() } else { u64::MAX };
        if idle == 0 || self.pace == Pace::EveryTick {
            return Some(now + self.tick);
        }
        let candidates = [
            self.arrivals.last().map(|&app| self.world.workload.apps[app].submit),
            self.wake_ups.first().map(|(time, _)| *time),
            self.resizes.first().map(|(time, ..)| *time),
            self.calendar.first_key_value().map(|(time, _)| *time),
            self.round_period
                .zip(scheduler.round_useful_from())
                .and_then(|(period, from)| from.max(now + 1).checked_next_multiple_of(period)),
            idle.checked_add(1).and_then(|ticks| ticks.checked_mul(self.tick)?.checked_add(now)),
            scheduler.next_due(),
        ];
        candidates.into_iter().flatten().min()?.max(now + 1).checked_next_multiple_of(self.tick)
    }

    /// Any task that is left alone finishes within this time.
    fn patience(&self) -> Millis {
        let groups = self.world.workload.apps.iter().flat_map(|app| &app.tasks);
        let longest = groups.map(|group| group.duration + group.delay).max().unwrap_or(0);
        let wait = self.world.scheduler.config().preemption.wait_before_kill_ms;
        (longest + self.tick).saturating_add(wait).saturating_mul(2).saturating_add(PATIENCE)
    }
}
