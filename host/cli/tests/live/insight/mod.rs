//! Explanations, exports, events, metrics, logs and the way into the page. `tests/browser` opens the page itself.

mod explaining;
mod exporting;
mod tenants;
mod watching;
mod web;

use std::ops::Deref;

use heddle_api::v1::Container;
use heddle_api::v1::container::Ending;
use serde_json::{Value, json};

use crate::support::*;

const SCHEDULER: &str = "yarn.scheduler.capacity";
const NO_PREEMPTION: &str = "--set=yarn.resourcemanager.scheduler.monitor.enable=false";

/// `batch` and `web` are each guaranteed half.
fn settings() -> Value {
    let preemption = "yarn.resourcemanager.monitor.capacity.preemption";
    json!({
        format!("{SCHEDULER}.root.queues"): "batch,web",
        format!("{SCHEDULER}.root.batch.capacity"): 50,
        format!("{SCHEDULER}.root.web.capacity"): 50,
        format!("{SCHEDULER}.user-limit-factor"): -1,
        format!("{SCHEDULER}.maximum-am-resource-percent"): 1,
        "yarn.resourcemanager.scheduler.monitor.enable": true,
        format!("{preemption}.monitoring_interval"): 200,
        format!("{preemption}.max_wait_before_kill"): 400,
        format!("{preemption}.total_preemption_per_round"): 1,
        format!("{preemption}.natural_termination_factor"): 1,
    })
}

/// A host with one node that has room for four tasks, which run until the test ends them.
struct Cluster {
    node: FakeAgent,
    host: Host,
}

impl Cluster {
    fn new(flags: &[&str]) -> Self {
        let scratch = Scratch::new();
        scratch.write("queues.json", settings().to_string());
        let host = Host::serve_in(scratch, &[&["--conf", "queues.json"], flags].concat());
        Self { node: FakeAgent::join(&host, "node", "memory=4Gi,vcores=4"), host }
    }

    fn ask(&self, queue: &str, name: &str, count: u32) -> String {
        let flags = [format!("--queue={queue}"), format!("--name={name}"), format!("--count={count}")];
        self.submit(&flags.each_ref().map(String::as_str), "true")
    }

    /// `nightly`, which is app-1, fills the node from `batch`.
    fn fill(&self) {
        self.wait_for_running(&self.ask("batch", "nightly", 4), 4);
    }

    /// After that, `shop` in `web` gets one task at its expense. Returns the victim.
    fn preempt(&self) -> Container {
        self.fill();
        self.wait_for_running(&self.ask("web", "shop", 1), 1);
        self.app("app-1").containers.into_iter().find(|it| it.ending() == Ending::Preempted).unwrap()
    }

    fn deploy(&self, policy: &str) -> String {
        let revision = self.heddle(&["policy", "push", policy]).line();
        self.heddle(&["policy", "promote", &revision]).success();
        revision
    }

    fn explain(&self, subject: &str) -> Value {
        self.heddle(&["explain", subject, "--json"]).json()
    }

    /// Ends all that runs, and all that then starts.
    fn finish_all(&self, apps: &[&str]) {
        wait_until("the apps to end", || {
            self.node.running().iter().for_each(|container| self.node.finish(container, 0));
            apps.iter().all(|app| self.app(app).ended.is_some())
        });
    }
}

impl Deref for Cluster {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
