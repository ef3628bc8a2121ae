//! Pushing, shadowing, promoting and rolling back policies. A swap is judged by what is decided after it.

mod revisions;
mod rollbacks;
mod shadows;
mod storm;
mod tenants;
mod verdict;

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use heddle_api::v1::apps_client::AppsClient;
use heddle_api::v1::container::{Ending, State as ContainerState};
use heddle_api::v1::policies_client::PoliciesClient;
use heddle_api::v1::revision::State;
use heddle_api::v1::{self, Container, PolicyStatus, PolicyStatusRequest, Revision};

use crate::guest::{Guest, component};
use crate::support::*;

/// `root.a` has the leaves `a1` and `a2`, and `root.b` is a leaf. Each of the two is guaranteed half.
const QUEUES: &str = "
yarn.scheduler.capacity.root.queues: a,b
yarn.scheduler.capacity.root.a.capacity: 50
yarn.scheduler.capacity.root.a.queues: a1,a2
yarn.scheduler.capacity.root.a.a1.capacity: 50
yarn.scheduler.capacity.root.a.a2.capacity: 50
yarn.scheduler.capacity.root.b.capacity: 50
yarn.scheduler.capacity.user-limit-factor: -1
yarn.scheduler.capacity.maximum-am-resource-percent: 1
yarn.scheduler.minimum-allocation-mb: 1
yarn.scheduler.capacity.maximum-applications: 100000
yarn.resourcemanager.scheduler.monitor.enable: true
yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval: 100
yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill: 400
yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 1
yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
";
const NO_PREEMPTION: &str = "yarn.resourcemanager.scheduler.monitor.enable=false";

/// A preemption policy that answers properly, and never names anyone.
const IDLE: &str = "(func $plan (param i32))";
/// Names its leaf's oldest container in every round, whether or not anyone waits.
const OLDEST: &str = "(func $plan (param $leaf i32) (call $evict-own (local.get $leaf) (i32.const 1)))";

fn wait_before_kill(ms: u64) -> String {
    format!("yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill={ms}")
}

/// A host with one node, whose tasks run until the test ends them.
struct Cluster {
    node: FakeAgent,
    host: Host,
}

impl Cluster {
    /// With room for `slots` tasks.
    fn new(slots: u32, settings: &[&str]) -> Self {
        let scratch = Scratch::new();
        scratch.write("queues.yaml", QUEUES);
        let settings = settings.iter().flat_map(|setting| ["--set", setting]);
        let host = Host::serve_in(scratch, &["--conf", "queues.yaml"].into_iter().chain(settings).collect::<Vec<_>>());
        Self { node: FakeAgent::join(&host, "node", &format!("memory={slots}Gi,vcores={slots}")), host }
    }

    fn policy(&self, arguments: &[&str]) -> Output {
        self.heddle(&[&["policy"], arguments].concat())
    }

    /// Pushes with these arguments, and promotes.
    #[track_caller]
    fn deploy(&self, arguments: &[&str]) -> String {
        let revision = self.policy(&[&["push"], arguments].concat()).line();
        self.policy(&["promote", &revision]).success();
        revision
    }

    /// Returns the file's name.
    fn guest(&self, bytes: &[u8]) -> &'static str {
        self.write("guest.wasm", bytes);
        "guest.wasm"
    }

    fn status(&self) -> PolicyStatus {
        block_on(PoliciesClient::new(self.connect()).status(PolicyStatusRequest::default())).unwrap().into_inner()
    }

    fn revision(&self, id: &str) -> Revision {
        self.status().revisions.into_iter().find(|revision| revision.id == id).expect(id)
    }

    #[track_caller]
    fn wait_for_rollback(&self, id: &str) -> String {
        wait_for(&format!("{id} to be rolled back"), || self.revision(id).rollback).reason
    }

    fn start(&self, queue: &str, count: u32, deadline_ms: Option<u64>) -> String {
        block_on(AppsClient::new(self.connect()).submit(submission(queue, count, deadline_ms))).unwrap().into_inner().id
    }

    /// Returns once all its tasks run.
    #[track_caller]
    fn fill(&self, queue: &str, count: u32) -> String {
        let app = self.start(queue, count, None);
        self.wait_for_running(&app, count as usize);
        app
    }

    /// Ends one running task of the app, which frees its room.
    fn finish_one(&self, app: &str) {
        let prefix = format!("{app}.");
        self.node.finish(
            &wait_for("a task to end", || self.node.running().into_iter().find(|it| it.starts_with(&prefix))),
            0,
        );
    }

    fn preempted(&self, app: &str) -> Vec<Container> {
        self.app(app).containers.into_iter().filter(|container| container.ending() == Ending::Preempted).collect()
    }

    fn warned(&self, app: &str) -> Vec<String> {
        let is_warned = |it: &Container| it.state() == ContainerState::Running && it.kill_after.is_some();
        self.app(app).containers.into_iter().filter(is_warned).map(|container| container.id).collect()
    }

    /// On a cluster of one slot: whether an urgent app in `queue` passes an earlier one.
    #[track_caller]
    fn serves_deadlines_in(&self, queue: &str) -> bool {
        let holder = self.fill(queue, 1);
        let apps = [self.start(queue, 1, Some(7_200_000)), self.start(queue, 1, Some(3_600_000))];
        self.finish_one(&holder);
        let first = wait_for("an app to start", || apps.iter().position(|app| self.app(app).running == 1));
        [first, 1 - first].into_iter().for_each(|place| self.finish_one(&apps[place]));
        first == 1
    }
}

fn submission(queue: &str, count: u32, deadline_ms: Option<u64>) -> v1::SubmitRequest {
    let command = Some(v1::Command { arguments: vec!["true".into()], ..Default::default() });
    let tasks = Some(v1::Tasks { command, resources: "memory=1Gi,vcores=1".into(), count, time_limit_ms: None });
    v1::SubmitRequest { queue: queue.into(), deadline_ms, tasks, ..Default::default() }
}

fn pause(ms: u64) {
    std::thread::sleep(Duration::from_millis(ms));
}

impl Deref for Cluster {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}

impl DerefMut for Cluster {
    fn deref_mut(&mut self) -> &mut Host {
        &mut self.host
    }
}
