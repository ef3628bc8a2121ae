//! Runs the clock on from a moment. Nothing finishes, and what is killed is asked for again.

use std::collections::{BTreeSet, HashMap};
use std::mem::take;

use heddle_core::{Cause, Decision, Grant, RequestSpec, Scheduler};
use heddle_lab::{Event, Observer, Run, Scene};
use heddle_sdk::{AppId, ContainerId, Millis, NodeId};
use heddle_workload::{Fault, Workload};

use crate::scenario::fault;

/// No tick of a moment is skipped.
const MAX_TICKS: u64 = 1_000_000;

pub(super) struct Stage<'a, O> {
    pub workload: &'a Workload,
    pub scheduler: &'a mut Scheduler,
    observer: &'a mut O,
    /// The moment on the scheduler's clock. Observers count from it.
    pub origin: Millis,
    now: Millis,
    /// By [`AppId`]: the index into the workload's apps, and how many containers each group lacks.
    apps: Vec<usize>,
    lacking: Vec<Vec<u32>>,
    runs: HashMap<ContainerId, (AppId, Run)>,
    allocations: u64,
    /// For the next tick: containers that nodes will report gone, and apps that will ask again.
    stopping: Vec<ContainerId>,
    bereft: BTreeSet<AppId>,
}

impl<'a, O: Observer> Stage<'a, O> {
    pub fn new(workload: &'a Workload, scheduler: &'a mut Scheduler, observer: &'a mut O) -> Self {
        Self {
            workload,
            scheduler,
            observer,
            origin: 0,
            now: 0,
            apps: Vec::new(),
            lacking: Vec::new(),
            runs: HashMap::new(),
            allocations: 0,
            stopping: Vec::new(),
            bereft: BTreeSet::new(),
        }
    }

    /// Returns the time at which it stopped.
    pub fn run(mut self) -> Result<Millis, Fault> {
        let config = self.scheduler.config();
        let tick = config.heartbeat_ms.max(1);
        let period = config.preemption.interval_ms.max(1).next_multiple_of(tick);
        let first_kills = config.preemption.wait_before_kill_ms.max(1).next_multiple_of(period);
        let until = self.workload.until.unwrap_or(first_kills.saturating_add((period - tick).max(tick)));
        if until / tick > MAX_TICKS {
            return Err(fault("until", format_args!("a moment runs for at most {MAX_TICKS} heartbeats")));
        }
        for now in (0..=until / tick).map(|ticks| ticks * tick) {
            self.now = now;
            self.scheduler.advance_to(self.origin + now);
            if now > 0 {
                self.hear_masters();
                self.hear_nodes();
            }
            let is_useful = self.scheduler.round_useful_from().is_some_and(|from| from <= self.origin + now);
            if now.is_multiple_of(period) && is_useful {
                self.scheduler.run_round();
                self.follow_decisions();
            }
            self.scheduler.take_faults().iter().for_each(|fault| self.emit(Event::Fault(fault)));
            self.tell(|observer, scene| observer.tick(scene));
        }
        Ok(until)
    }

    fn hear_masters(&mut self) {
        for id in take(&mut self.bereft) {
            for group in 0..self.lacking[id.index()].len() {
                if let Err(reason) = self.want(id, group, 0) {
                    self.emit(Event::Fail { app: self.apps[id.index()], reason: &reason });
                }
            }
        }
    }

    fn hear_nodes(&mut self) {
        take(&mut self.stopping).into_iter().for_each(|container| self.scheduler.container_ended(container));
        self.scheduler.begin_heartbeats();
        for node in (0..self.scheduler.node_count() as u32).map(NodeId) {
            if !self.scheduler.wants_offers() {
                break;
            }
            self.scheduler.offer(node);
            self.follow_decisions();
        }
    }

    pub fn accept(&mut self, app: usize, id: AppId) {
        self.apps.push(app);
        self.lacking.push(vec![0; self.workload.apps[app].tasks.len()]);
        self.emit(Event::Accept { app, queue: self.scheduler.queue_of(id).unwrap_or_default() });
    }

    /// Asks for `more` containers than the group lacked, or will once the app has a master.
    pub fn want(&mut self, id: AppId, group: usize, more: u32) -> Result<(), String> {
        self.lacking[id.index()][group] += more;
        let tasks = &self.workload.apps[self.apps[id.index()]].tasks[group];
        let request = RequestSpec {
            id: group as u32,
            priority: tasks.priority,
            size: self.resolve(&tasks.resources)?,
            count: self.lacking[id.index()][group],
            label: tasks.label.as_deref(),
            preferred_nodes: &[],
            time_limit: tasks.time_limit,
            checkpoint_interval: tasks.checkpoint_interval,
        };
        let answer = match self.scheduler.cluster().app(id, Default::default()) {
            Some(app) if app.needs_master => self.scheduler.check_request(id, &request).map(drop),
            _ => self.scheduler.ask(id, &request),
        };
        answer.map_err(|invalid| format!("it {invalid}"))
    }

    pub fn follow_decisions(&mut self) {
        let mut decisions = Vec::new();
        self.scheduler.take_decisions(&mut decisions);
        for decision in &decisions {
            match decision {
                Decision::Allocate(grant) => self.start(grant),
                Decision::Reserve(grant) if self.now > 0 => {
                    self.emit(Event::Reserve { app: self.apps[grant.app.index()], node: grant.node });
                }
                Decision::Warn { container, cause, wait, first: true, .. } => {
                    let run = self.runs.get(container).copied();
                    run.iter().for_each(|(_, run)| self.emit(Event::Warn { run, cause, wait: *wait }));
                }
                Decision::Kill { container, cause, .. } => self.interrupt(*container, Some(cause)),
                Decision::Stop(container) => self.interrupt(*container, None),
                _ => {}
            }
        }
    }

    fn start(&mut self, &Grant { container, app, request, node, size, .. }: &Grant) {
        match request {
            Some(group) => self.lacking[app.index()][group as usize] -= 1,
            None => self.bereft.extend((self.now > 0).then_some(app)),
        }
        self.allocations += 1;
        let (number, queue) = (self.allocations, self.scheduler.queue_of(app).unwrap_or_default());
        let run = Run { number, app: self.apps[app.index()], group: request, queue, node, size, started: self.now };
        self.runs.insert(container, (app, run));
        self.emit(Event::Allocate(&run));
    }

    /// Without a cause, it is stopped along with its master.
    fn interrupt(&mut self, container: ContainerId, cause: Option<&Cause>) {
        let Some((app, ref run)) = self.runs.remove(&container) else { return };
        run.group.into_iter().for_each(|group| self.lacking[app.index()][group as usize] += 1);
        self.stopping.push(container);
        self.bereft.insert(app);
        let lost = self.now - run.started;
        self.emit(cause.map_or(Event::Lose { run, lost }, |cause| Event::Preempt { run, cause, lost }));
    }

    pub fn emit(&mut self, event: Event) {
        self.tell(|observer, scene| observer.event(&event, scene));
    }

    fn tell(&mut self, tell: impl FnOnce(&mut O, &Scene)) {
        tell(
            self.observer,
            &Scene { now: self.now, workload: self.workload, scheduler: self.scheduler, apps: &self.apps },
        );
    }
}
