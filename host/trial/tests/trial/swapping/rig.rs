use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use heddle_core::{AppSpec, Decision, Planner, Policy, RequestSpec, Revision, Scheduler, Source, Swap};
use heddle_lab::Setup;
use heddle_sdk::*;

use super::scripted::Scripted;

pub const ROUND: Millis = 3000;
pub const WAIT: Millis = 15_000;
pub const MONITOR: &str = "yarn.resourcemanager.scheduler.monitor.enable";
pub const LAZY: &str = "yarn.scheduler.capacity.lazy-preemption-enabled";

/// Queues `a` and `b` are each guaranteed 8 of the 16 GiB of one node.
const CLUSTER: &str = "
settings:
  yarn.scheduler.capacity.root.queues: a,b
  yarn.scheduler.capacity.root.a.capacity: 50
  yarn.scheduler.capacity.root.b.capacity: 50
  yarn.scheduler.capacity.user-limit-factor: -1
  yarn.scheduler.capacity.maximum-am-resource-percent: 1
  yarn.scheduler.capacity.minimum-user-limit-percent: 100
  yarn.resourcemanager.scheduler.monitor.enable: true
  yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 0.5
  yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
nodes: [{resources: 'memory=16Gi,vcores=16'}]
apps: [{name: unused, queue: a, tasks: [{resources: memory=1Gi, duration: 1h}]}]
";

pub struct Rig {
    pub scheduler: Scheduler,
    pub now: Millis,
    /// Every decision so far, with its time.
    pub log: Vec<(Millis, Decision)>,
    revisions: Arc<Mutex<HashMap<u64, Scripted>>>,
}

impl Rig {
    pub fn new(set: &[(&str, &str)]) -> Self {
        let trace = heddle_workload::read_from(CLUSTER.as_bytes(), "rig.yaml".as_ref()).unwrap();
        let setup =
            Setup { set: set.iter().map(|&(key, value)| (key.into(), value.into())).collect(), ..Setup::default() };
        let (scheduler, warnings) = setup.scheduler(&trace, "rig", &crate::defaults().catalog).unwrap();
        assert!(!warnings.iter().any(|warning| warning.contains("no effect")), "{warnings:?}");
        Self { scheduler, now: 0, log: Vec::new(), revisions: Arc::default() }
    }

    /// Four apps in `b` fill the node with four containers each, and then `a` wants two. Returns the four.
    pub fn with_borrower(set: &[(&str, &str)]) -> (Self, [AppId; 4]) {
        let mut rig = Self::new(set);
        let borrowers = [(); 4].map(|()| rig.submit("b", "bob", 4));
        rig.place();
        rig.submit("a", "ann", 2);
        (rig, borrowers)
    }

    /// An app that wants `count` containers of 1 GiB.
    pub fn submit(&mut self, queue: &str, user: &str, count: u32) -> AppId {
        let tags = [format!("tag of {user}")];
        let app =
            self.scheduler.submit(&AppSpec { name: "app", queue, user, tags: &tags, ..AppSpec::default() }).unwrap();
        self.scheduler
            .ask(app, &RequestSpec { size: Resources::new(1024, 1), count, ..RequestSpec::default() })
            .unwrap();
        app
    }

    pub fn containers(&self, app: AppId) -> Vec<ContainerId> {
        self.scheduler.cluster().containers_of(app).iter().map(|container| container.id).collect()
    }

    /// Numbers it, and lets planners load it.
    pub fn revise(&self, queue: &str, confined: bool, policy: Scripted) -> (Revision, Box<dyn Policy>) {
        let mut revisions = self.revisions.lock().unwrap();
        let number = revisions.len() as u64 + 1;
        revisions.insert(number, policy.clone());
        (Revision { number, queue: queue.into(), confined }, Box::new(policy))
    }

    /// Returns the new revision's number.
    pub fn swap(&mut self, remove: &[u64], queue: &str, confined: bool, policy: Scripted) -> u64 {
        let added = self.revise(queue, confined, policy);
        let number = added.0.number;
        self.scheduler.swap(Swap::new(remove.to_vec(), vec![added])).unwrap();
        number
    }

    pub fn planner(&self) -> Planner {
        let (revisions, catalog) = (self.revisions.clone(), crate::defaults().catalog);
        Planner::new(Box::new(move |source| match source {
            Source::BuiltIn { name, settings } => Ok(catalog.load(name, |_| settings.clone()).unwrap()),
            other => Ok(Box::new(revisions.lock().unwrap()[&other.revision().unwrap()].clone())),
        }))
    }

    /// Killed containers end at once, and their room is offered.
    pub fn place(&mut self) {
        let mut decisions = Vec::new();
        self.scheduler.place_waiting();
        while self.scheduler.has_decisions() {
            self.scheduler.take_decisions(&mut decisions);
            for decision in decisions.drain(..) {
                if let Decision::Kill { container, .. } | Decision::Stop(container) = decision {
                    self.scheduler.container_ended(container);
                }
                self.log.push((self.now, decision));
            }
            self.scheduler.place_waiting();
        }
        self.scheduler.check_invariants().unwrap();
    }

    pub fn pass(&mut self, time: Millis) {
        self.now += time;
        self.scheduler.advance_to(self.now);
    }

    /// The rounds from now up to and including `end`.
    pub fn run_until(&mut self, end: Millis) {
        while self.now <= end {
            self.scheduler.run_round();
            self.place();
            self.pass(ROUND);
        }
    }

    /// Each kill's time, container and revision.
    pub fn kills(&self) -> Vec<(Millis, ContainerId, Option<u64>)> {
        let kill = |(time, decision): &(Millis, Decision)| match decision {
            Decision::Kill { container, cause, .. } => Some((*time, *container, cause.policy.revision)),
            _ => None,
        };
        let mut kills: Vec<_> = self.log.iter().filter_map(kill).collect();
        kills.sort();
        kills
    }

    pub fn served(&self) -> Vec<AppId> {
        let app = |(_, decision): &(_, Decision)| {
            if let Decision::Allocate(grant) = decision { Some(grant.app) } else { None }
        };
        self.log.iter().filter_map(app).collect()
    }

    pub fn faults(&mut self) -> Vec<String> {
        self.scheduler.take_faults().iter().map(|record| record.fault.to_string()).collect()
    }
}
