//! Auto-created queues over time, which the oracle does not cover.

use crate::support::Scratch;

const MONITORS: &str =
    "yarn.resourcemanager.scheduler.monitor.policies=org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.";

/// Two users' apps, an hour apart, each in a queue of its own under `root.home`.
fn workload(parent: &str) -> String {
    format!(
        "
settings:
  yarn.resourcemanager.scheduler.monitor.enable: true
  yarn.scheduler.capacity.root.queues: home
  yarn.scheduler.capacity.root.home.capacity: 100
  yarn.scheduler.capacity.queue-mappings: 'u:%user:root.home.%user'
{parent}
nodes: [{{resources: 'memory=8Gi,vcores=8'}}]
apps:
  - {{name: early, user: first, tasks: [{{resources: memory=1Gi, duration: 10}}]}}
  - {{name: late, user: second, submit: 1h, tasks: [{{resources: memory=1Gi, duration: 10}}]}}
"
    )
}

/// The share of the cluster that the second user's queue is guaranteed at the end.
fn seconds_guarantee(workload: &str, monitor: Option<&str>) -> f64 {
    let setting = monitor.map_or("heddle.emulate-hadoop=false".into(), |class| format!("{MONITORS}{class}"));
    let run = |pace: &[&str]| {
        Scratch::new()
            .write("w.yaml", workload)
            .heddle(&[&["simulate", "w.yaml", "--json", "--set", &setting], pace].concat())
            .json()
    };
    let summary = run(&[]);
    assert_eq!(summary, run(&["--every-tick"]));
    summary["queues"].as_array().unwrap().iter().find(|queue| queue["queue"] == "root.home.second").unwrap()["guaranteed_share"].as_f64().unwrap()
}

#[test]
fn an_idle_queue_is_removed_and_its_weight_goes_to_the_others() {
    let workload = workload("  yarn.scheduler.capacity.root.home.auto-queue-creation-v2.enabled: true");
    assert_eq!(seconds_guarantee(&workload, None), 0.5);
    assert_eq!(seconds_guarantee(&workload, Some("AutoCreatedQueueDeletionPolicy")), 1.0);
}

#[test]
fn an_idle_leafs_guarantee_passes_to_a_busy_one() {
    let workload = workload(
        "  yarn.scheduler.capacity.root.home.auto-create-child-queue.enabled: true
  yarn.scheduler.capacity.root.home.leaf-queue-template.capacity: 75",
    );
    assert_eq!(seconds_guarantee(&workload, None), 0.0);
    assert_eq!(seconds_guarantee(&workload, Some("QueueManagementDynamicEditPolicy")), 0.75);
}
