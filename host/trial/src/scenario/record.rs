//! What happened in a run, in the terms that expectations use.

use std::collections::{BTreeMap, VecDeque};

use heddle_core::{Cause, Scheduler};
use heddle_lab::{Event, Observer, Run, Scene};
use heddle_sdk::{AppId, Millis, NodeId, QueueId};

use super::Scenario;

/// Enough to cover a round or two without burying the failure.
const LOG_LINES: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Kill,
    Warn,
    Start,
    Reserve,
    Finish,
    Reject,
    Fault,
    Running,
}

impl Kind {
    pub const ALL: [Self; 8] =
        [Self::Kill, Self::Warn, Self::Start, Self::Reserve, Self::Finish, Self::Reject, Self::Fault, Self::Running];

    pub fn name(self) -> &'static str {
        ["kill", "warn", "start", "reserve", "finish", "reject", "fault", "running"][self as usize]
    }

    /// Whether an expectation of this kind can be narrowed by `field`.
    pub fn has(self, field: &str) -> bool {
        match self {
            Self::Kill | Self::Warn => true,
            Self::Start | Self::Reserve | Self::Running => matches!(field, "queue" | "node"),
            Self::Finish => field == "queue",
            Self::Reject | Self::Fault => field == "reason",
        }
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Happening {
    pub time: Millis,
    pub kind: Kind,
    /// An app, or for a fault a policy.
    pub name: String,
    pub group: Option<String>,
    pub queue: Option<QueueId>,
    pub node: Option<String>,
    pub reason: Option<String>,
    pub beneficiary: Option<String>,
}

pub(super) struct History {
    pub happenings: Vec<Happening>,
    pub waiting: Vec<String>,
    pub log: Vec<String>,
}

pub(super) struct Record<'a> {
    scenario: &'a Scenario,
    happenings: Vec<Happening>,
    running: BTreeMap<u64, Run>,
    /// By [`AppId`], the index into the workload's apps.
    accepted: Vec<usize>,
    queues: Vec<Option<QueueId>>,
    log: VecDeque<String>,
}

pub(crate) fn seconds(time: Millis) -> String {
    format!("{}s", time as f64 / 1000.0)
}

fn node_name(node: NodeId) -> Option<String> {
    Some(format!("n{}", node.0 + 1))
}

impl<'a> Record<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let queues = vec![None; scenario.workload.apps.len()];
        Self {
            scenario,
            happenings: Vec::new(),
            running: BTreeMap::new(),
            accepted: Vec::new(),
            queues,
            log: [].into(),
        }
    }

    pub fn finish(mut self, scheduler: &Scheduler, now: Millis) -> History {
        let running: Vec<_> = self.running.values().map(|run| self.of_run(now, Kind::Running, run)).collect();
        self.happenings.extend(running);
        let waiting = (0..).map(AppId).zip(&self.accepted).filter_map(|(id, &app)| {
            Some(format!("{}: {}", self.scenario.workload.apps[app].name, scheduler.blocker(id)?))
        });
        History { waiting: waiting.collect(), happenings: self.happenings, log: self.log.into() }
    }

    fn of_app(&self, time: Millis, kind: Kind, app: usize) -> Happening {
        Happening { queue: self.queues[app], ..Happening::new(time, kind, &self.scenario.workload.apps[app].name) }
    }

    fn of_run(&self, time: Millis, kind: Kind, run: &Run) -> Happening {
        let group = Some(self.scenario.group_name(run.app, run.group));
        Happening { group, node: node_name(run.node), ..self.of_app(time, kind, run.app) }
    }

    fn of_victim(&self, kind: Kind, run: &Run, cause: &Cause, scene: &Scene) -> Happening {
        let beneficiary = cause.beneficiary.map(|app| scene.name_of(app).into());
        Happening { reason: Some(cause.reason.clone()), beneficiary, ..self.of_run(scene.now, kind, run) }
    }
}

impl Happening {
    fn new(time: Millis, kind: Kind, name: &str) -> Self {
        Self { time, kind, name: name.into(), group: None, queue: None, node: None, reason: None, beneficiary: None }
    }
}

impl Observer for Record<'_> {
    fn event(&mut self, event: &Event, scene: &Scene) {
        let now = scene.now;
        match *event {
            Event::Accept { app, queue } => {
                self.accepted.push(app);
                self.queues[app] = Some(queue);
            }
            Event::Allocate(run) | Event::Resize { run, .. } => drop(self.running.insert(run.number, *run)),
            Event::Preempt { run, .. } | Event::Lose { run, .. } | Event::Complete(run) => {
                self.running.remove(&run.number);
            }
            _ => {}
        }
        let happening = match *event {
            // A moment's own containers are told of at time 0, before anything can start.
            Event::Allocate(_) if now == 0 && self.scenario.moment.is_some() => return,
            Event::Allocate(run) => self.of_run(now, Kind::Start, run),
            Event::Warn { run, cause, .. } => self.of_victim(Kind::Warn, run, cause, scene),
            Event::Preempt { run, cause, .. } => self.of_victim(Kind::Kill, run, cause, scene),
            Event::Reserve { app, node } => Happening { node: node_name(node), ..self.of_app(now, Kind::Reserve, app) },
            Event::Finish { app } => self.of_app(now, Kind::Finish, app),
            Event::Reject { app, reason } | Event::Fail { app, reason } => {
                Happening { reason: Some(reason.into()), ..self.of_app(now, Kind::Reject, app) }
            }
            Event::Fault(record) => Happening {
                reason: Some(format!("as {} it {}", record.role, record.fault)),
                ..Happening::new(now, Kind::Fault, &record.policy.name)
            },
            _ => return,
        };
        self.happenings.push(happening);
    }

    fn tick(&mut self, scene: &Scene) {
        for policy in scene.scheduler.policies() {
            let stamped = |line: String| format!("{} {}: {line}", seconds(scene.now), policy.identity().name);
            self.log.extend(policy.take_log().into_iter().map(stamped));
        }
        self.log.drain(..self.log.len().saturating_sub(LOG_LINES));
    }
}
