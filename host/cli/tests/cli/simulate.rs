//! `heddle simulate` and `heddle queues`, as a user runs them.

use serde_json::json;

use crate::support::{Scratch, assert_mentions, events, repository};

pub const ONE_NODE: [&str; 4] = ["--nodes", "1", "--node-size", "memory=8Gi,vcores=8"];

fn property(key: &str, value: &str) -> String {
    format!("<property><name>yarn.scheduler.capacity.{key}</name><value>{value}</value></property>\n")
}

pub fn simulate(workload: &str, flags: &[&str]) -> crate::support::Output {
    Scratch::new().write("w.yaml", workload).heddle(&[&["simulate", "w.yaml"], &ONE_NODE[..], flags].concat())
}

#[test]
fn the_readmes_example_preempts_the_borrower_and_finishes() {
    let summary = Scratch::new().heddle(&["simulate", &repository("examples/two-teams.yaml"), "--json"]).json();
    let [analytics, batch] = &summary["queues"].as_array().unwrap()[..] else { panic!("{summary}") };
    assert_eq!((&summary["ending"], &analytics["kills"]), (&json!("complete"), &json!(0)));
    assert!(batch["kills"].as_u64().unwrap() > 0);
}

#[test]
fn the_summary_counts_waits_and_use() {
    // Each app fills the node for 100 s. The second starts when the node reports the first's end, the third after that.
    let app = |name| format!("{{name: {name}, tasks: [{{resources: memory=8Gi, duration: 100}}]}}");
    let workload = format!("apps: [{}, {}, {}]", app("a"), app("b"), app("c"));
    let total = &simulate(&workload, &["--json", "--set", "yarn.scheduler.capacity.maximum-am-resource-percent=1"])
        .json()["total"];
    assert_eq!((&total["wait_median_seconds"], &total["wait_p95_seconds"]), (&json!(100.0), &json!(200.0)));
    assert!((total["used_share"].as_f64().unwrap() - 300.0 / 301.0).abs() < 1e-9);
}

#[test]
fn set_beats_the_workload_which_beats_conf() {
    let scratch = Scratch::new();
    let maxima = ["a", "b", "c"].map(|queue| {
        property(&format!("root.{queue}.capacity"), "1w") + &property(&format!("root.{queue}.maximum-capacity"), "50")
    });
    scratch.write(
        "c.xml",
        format!("<configuration>{}{}</configuration>", property("root.queues", "a,b,c"), maxima.concat()),
    );
    scratch.write("w.yaml", "settings: {yarn.scheduler.capacity.root.b.maximum-capacity: 75, yarn.scheduler.capacity.root.c.maximum-capacity: 75}");
    let flags = [
        "queues",
        "w.yaml",
        "--conf",
        "c.xml",
        "--set",
        "yarn.scheduler.capacity.root.c.maximum-capacity=100",
        "--json",
    ];
    let rows = scratch.heddle(&[&flags[..], &ONE_NODE].concat()).json();
    assert_eq!(
        [1, 2, 3].map(|row| rows["queues"][row]["maximum"]["memory-mb"].clone()),
        [4096, 6144, 8192].map(|mib| json!(mib))
    );
}

#[test]
fn a_bad_config_is_refused_with_all_its_faults_and_their_places() {
    let properties = [
        property("root.queues", "a,b"),
        property("root.a.capacity", "60"),
        property("root.b.capacity", "30"),
        property("root.a.state", "PAUSED"),
    ];
    let scratch = Scratch::new();
    scratch.write("c.xml", format!("<configuration>\n{}</configuration>", properties.concat()));
    assert_mentions(
        &scratch.heddle(&["queues", "--conf", "c.xml"]).refusal(),
        &["c.xml:2", "90", "c.xml:5", "root.a.state", "PAUSED"],
    );
}

#[test]
fn a_mistyped_key_gets_a_warning() {
    let output = simulate(
        "apps: [{name: a}]",
        &["--set", "yarn.scheduler.capacity.user-limit-facter=2", "--set", "fiar.size-based-weight=true"],
    );
    assert_mentions(&output.stderr, &["user-limit-facter", "user-limit-factor", "fiar.size-based-weight"]);
    assert_mentions(
        &simulate("apps: [{name: a}]", &["--policy", "fair", "--set", "fair.size=1"]).refusal(),
        &["fair.size", "size-based-weight"],
    );
}

/// `owner` is due half of the node, which `borrower` has filled.
pub const BORROWING: &str = "
settings:
  yarn.scheduler.capacity.root.queues: a,b
  yarn.scheduler.capacity.root.a.capacity: 50
  yarn.scheduler.capacity.root.b.capacity: 50
  yarn.scheduler.capacity.user-limit-factor: -1
  yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 1
apps:
  - {name: borrower, queue: a, tasks: [{count: 8, resources: memory=1Gi, duration: 1h}]}
  - {name: owner, queue: b, submit: 60, tasks: [{count: 2, resources: memory=1Gi, duration: 10m}]}
";

#[test]
fn naming_a_preemption_policy_turns_preemption_on() {
    let kills = |flags: &[&str]| simulate(BORROWING, &[flags, &["--json"]].concat()).json()["total"]["kills"].clone();
    assert_eq!((kills(&[]), kills(&["--policy", "capacity"])), (json!(0), json!(2)));
}

#[test]
fn a_preempted_task_resumes_from_its_checkpoint() {
    let scratch = Scratch::new();
    scratch.write("w.yaml", BORROWING.replace("duration: 1h", "duration: 1h, checkpoint_interval: 30"));
    scratch
        .heddle(&[&["simulate", "w.yaml", "--policy", "capacity", "--events", "log"], &ONE_NODE[..]].concat())
        .success();
    let log = events(&scratch.read("log"));
    let time = |event: &serde_json::Value| event["t"].as_f64().unwrap();
    let kills: Vec<_> = log.iter().filter(|event| event["event"] == "preempt").collect();
    let saved = |kill: &serde_json::Value| {
        let ran = time(kill) - time(log.iter().find(|event| event["container"] == kill["container"]).unwrap());
        assert_eq!(kill["lost_seconds"], ran % 30.0);
        ran - ran % 30.0
    };
    // The last kill is the first to start again, so the first kill's task is the last to.
    let last_start = time(log.iter().rfind(|event| event["event"] == "allocate").unwrap());
    assert_eq!(time(log.last().unwrap()), last_start + 3600.0 - saved(kills[0]) + 1.0);
}

#[test]
fn apps_that_can_never_run_are_listed_while_the_rest_carry_on() {
    let workload = "
settings:
  yarn.scheduler.capacity.root.queues: small,large
  yarn.scheduler.capacity.root.small.capacity: 25
  yarn.scheduler.capacity.root.small.maximum-capacity: 25
  yarn.scheduler.capacity.root.large.capacity: 75
apps:
  - {name: too-big, queue: small, tasks: [{resources: memory=4Gi}]}
  - {name: lost, queue: nowhere}
  - {name: fine, queue: large, submit: 1d, tasks: [{resources: memory=1Gi, duration: 5}]}
";
    let summary = simulate(workload, &["--json"]).json();
    assert_eq!((&summary["ending"], &summary["total"]["finished"]), (&json!("stuck"), &json!(1)));
    assert_mentions(&simulate(workload, &[]).success(), &["too-big", "maximum of memory=2Gi", "lost", "nowhere"]);
}

#[test]
fn a_run_in_which_kills_prevent_all_progress_stops_and_says_so() {
    // The owner is due 4 GiB but asks for 5, over its maximum. The borrower's one task dies for it again and again.
    let workload = BORROWING
        .replace("count: 8, resources: memory=1Gi", "resources: memory=8Gi")
        .replace("count: 2, resources: memory=1Gi", "resources: memory=5Gi")
        .replace("apps:", "  yarn.scheduler.capacity.root.b.maximum-capacity: 50\napps:");
    assert_mentions(
        &simulate(&workload, &["--policy", "capacity"]).success(),
        &["0 of 2 apps", "kills prevent all progress"],
    );
}

#[test]
fn a_billion_waiting_tasks_are_one_number() {
    let summary = simulate(
        "{until: 9, apps: [{name: vast, tasks: [{count: 1000000000, resources: memory=1Gi, duration: 1h}]}]}",
        &["--json"],
    )
    .json();
    assert_eq!((&summary["allocations"], &summary["ending"]), (&json!(8), &json!("time-up")));
}

#[test]
fn the_log_never_replaces_an_input() {
    let scratch = Scratch::new();
    scratch
        .write("w.yaml", BORROWING)
        .heddle(&[&["simulate", "w.yaml", "--events", "./w.yaml"], &ONE_NODE[..]].concat())
        .refusal();
    assert_eq!(scratch.read("w.yaml"), BORROWING);
}
