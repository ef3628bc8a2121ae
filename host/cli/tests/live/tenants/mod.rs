//! Tenants on one host, where none can hurt or see another.

mod access;
mod any_call;
mod guests;
mod jobs;
mod managing;
mod secrecy;

use std::ops::Deref;

use heddle_api::Connection;
use serde_json::Value;

use crate::support::{FakeAgent, Host, Output, Process, Scratch, block_on};

/// Anyone may submit anywhere, as far as the access lists go. Each tenant is guaranteed half of the node.
const CONFIG: &str = "
yarn.scheduler.capacity.root.queues: amber,birch
yarn.scheduler.capacity.root.amber.capacity: 50
yarn.scheduler.capacity.root.birch.capacity: 50
yarn.scheduler.capacity.root.acl_administer_queue: '*'
yarn.scheduler.capacity.user-limit-factor: -1
yarn.resourcemanager.scheduler.monitor.enable: true
yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval: 200
yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 1
yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill: 200
";

/// A host with the tenants `amber` and `birch`, each on the queue of its name. It derefs to the host.
struct Site {
    agent: FakeAgent,
    host: Host,
    amber: String,
    birch: String,
}

impl Site {
    /// With one node, which has room for so many tasks.
    fn new(tasks: u32) -> Self {
        let scratch = Scratch::new();
        scratch.write("conf.yaml", CONFIG);
        let host = Host::serve_in(scratch, &["--conf", "conf.yaml"]);
        let agent = FakeAgent::join(&host, "node", &format!("memory={tasks}Gi,vcores={tasks}"));
        let [amber, birch] = ["amber", "birch"].map(|it| host.heddle(&["tenant", "add", it, "--queue", it]).line());
        Self { agent, host, amber, birch }
    }

    /// `line` is split at spaces.
    #[track_caller]
    fn admin(&self, line: &str) -> Output {
        self.heddle(&words(line))
    }

    #[track_caller]
    fn amber(&self, line: &str) -> Output {
        self.heddle_as(&self.amber, &words(line))
    }

    #[track_caller]
    fn birch(&self, line: &str) -> Output {
        self.heddle_as(&self.birch, &words(line))
    }

    fn spawn_as(&self, token: &str, line: &str) -> Process {
        Process::start(self.command(&words(line)).env("HEDDLE_TOKEN", token))
    }

    /// As the tenant itself sees it.
    fn ambers_account(&self) -> Value {
        self.amber("tenant list --json").json()["tenants"][0].take()
    }
}

impl Deref for Site {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

fn connect(host: &Host, token: Option<&str>) -> Connection {
    block_on(host.target(token).connect()).unwrap()
}

/// The arguments of `heddle` that submit so many tasks.
fn tasks(count: u32) -> String {
    format!("run --detach --count {count} --resources memory=1Gi,vcores=1 -- true")
}
