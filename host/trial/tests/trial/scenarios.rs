use std::path::Path;
use std::sync::Mutex;

use heddle_sdk::*;
use heddle_trial::{Lineup, Scenario, Verdict};

use crate::bad_policies::Inventive;
use crate::{defaults, lineup};

/// The owner is due two containers, which the borrower gives from its newer group on n2 at 15 s.
const CLUSTER: &str = "
queues: {a: 50, b: 50}
preemption: {total_preemption_per_round: 1, natural_termination_factor: 1}
nodes: [{count: 2, resources: {memory: 4Gi, vcores: 4}}]
apps:
  - {name: borrower, queue: a, running: [{name: old, count: 5, age: 1h}, {name: new, count: 3}]}
  - {name: owner, queue: b, waiting: [{count: 2}]}
";

fn run(text: &str, lineup: &Lineup) -> Result<Verdict, String> {
    let verdict = Scenario::parse(text, Path::new("case.yaml")).and_then(|scenario| scenario.run(lineup));
    verdict.map_err(|error| error.to_string())
}

fn expecting(item: &str) -> String {
    format!("{CLUSTER}expect:\n  - {item}\n")
}

#[test]
fn every_expectation_can_hold_and_can_fail() {
    for (holds, fails) in [
        ("kill: borrower", "kill: owner"),
        ("warn: borrower/new", "warn: borrower/old"),
        ("{kill: any, count: 2}", "{kill: any, count: 1}"),
        ("{kill: any, count: 2..}", "{kill: any, count: 3..}"),
        ("{kill: any, count: ..2}", "{kill: any, count: 0..1}"),
        ("{kill: any, at: 15s}", "{kill: any, at: 14s}"),
        ("{kill: any, after: 14s}", "{kill: any, after: 15s}"),
        ("{kill: any, before: 16s}", "{kill: any, before: 15s}"),
        ("{kill: any, node: n2}", "{kill: any, node: n1}"),
        ("{kill: any, queue: root}", "{kill: any, queue: b}"),
        ("{kill: any, reason: its share}", "{kill: any, reason: spite}"),
        ("never: {kill: any, for: owner}", "{kill: any, for: owner}"),
        ("never: {start: borrower}", "never: {start: owner}"),
        ("{running: borrower, count: 6}", "{running: borrower, count: 8}"),
        ("first: owner", "first: borrower"),
        ("never: needless-kill", "order: [owner, borrower]"),
    ] {
        assert!(run(&expecting(holds), &defaults()).unwrap().failures.is_empty(), "{holds}");
        assert_eq!(run(&expecting(fails), &defaults()).unwrap().failures.len(), 1, "{fails}");
    }
}

#[test]
fn a_scenario_that_could_pass_vacuously_or_is_mistyped_is_refused() {
    let sound = expecting("kill: any");
    for (text, complaint) in [
        (CLUSTER.into(), "expects nothing"),
        (
            expecting("never: {kill: borower}"),
            "expect[0]: there is no app or group \"borower\": the nearest is \"borrower\"",
        ),
        (expecting("never: {kill: borrower/master}"), "there is no app or group"),
        (expecting("never: {kill: any, for: ownr}"), "there is no app \"ownr\""),
        (expecting("never: {kill: any, queue: c}"), "queue \"c\""),
        (expecting("never: {kill: any, node: n3}"), "there is no node"),
        (expecting("never: {fault: mine}"), "there is no policy in use"),
        (expecting("never: {finish: owner}"), "nothing finishes"),
        (expecting("never: {start: any, reason: x}"), "`start` has no `reason`"),
        (expecting("never: {kill: any, after: 9, before: 3}"), "no time fits"),
        (expecting("{kill: any, count: 0..}"), "allows anything"),
        (expecting("{kill: any, warn: any}"), "exactly one of"),
        (expecting("{kill: any, cuont: 2}"), "line 9, column 17: unknown field `cuont`: did you mean `count`?"),
        (sound.replace("waiting", "wating"), "did you mean `waiting`?"),
        (sound.replace("count: 3", "count: 4"), "apps[0].running[1]: there is room for only 3 of 4"),
        (sound.replace("queue: a,", "queue: a, age: 1m,"), "older than its app"),
        (format!("policies: [fiar]{sound}"), "the nearest is \"fair\""),
    ] {
        let error = run(&text, &defaults()).unwrap_err();
        assert!(error.starts_with("case.yaml: ") && error.contains(complaint), "{error}");
    }
}

#[test]
fn a_fault_or_a_rejection_fails_a_scenario_unless_it_is_expected() {
    let failures = |text: &str, lineup: &Lineup| run(text, lineup).unwrap().failures;
    let unexpected = failures(&expecting("never: {kill: any}"), &lineup::<Inventive>());
    assert!(unexpected[0].actual[1].contains("does not exist"), "{unexpected:?}");
    assert!(failures(&expecting("{fault: inventive, reason: refused}"), &lineup::<Inventive>()).is_empty());

    let misplaced = |item| expecting(item).replace("queue: b", "queue: c");
    assert_eq!(failures(&misplaced("never: {kill: any}"), &defaults())[0].expected, "reject any, never");
    assert!(failures(&misplaced("reject: owner"), &defaults()).is_empty());
}

declare! {
    /// Notes what its first round shows.
    "witness" => pub struct Witness: Preemption {}
}

type Sight = (Millis, Vec<Container>, Vec<Request>);

static SEEN: Mutex<Vec<Sight>> = Mutex::new(Vec::new());

impl Preemption for Witness {
    fn plan(&self, _: &Round, cluster: &dyn Cluster) -> Plan {
        SEEN.lock().unwrap().push((cluster.now(), cluster.containers_on(NodeId(1)), cluster.requests(AppId(1))));
        Plan::default()
    }
}

#[test]
fn the_first_round_sees_the_moment_as_written() {
    let text = "
nodes: [{count: 2, resources: {memory: 4Gi, vcores: 4}}]
apps:
  - {name: x, running: [{count: 3, node: n2, age: 25m, checkpoint_interval: 10m, times_preempted: 2}]}
  - {name: y, waiting: [{count: 2, age: 90s, node: n2, resources: {memory: 2Gi}}]}
expect: [never: {kill: any}]";
    run(text, &lineup::<Witness>()).unwrap();
    let (now, containers, requests) = SEEN.lock().unwrap().remove(0);
    let facts = |it: &Container| (now - it.started, it.unsaved_work(now), it.times_preempted);
    assert_eq!(containers.iter().map(facts).collect::<Vec<_>>(), [(1_500_000, 300_000, 2); 3]);
    assert_eq!((now - requests[0].since, requests[0].count, requests[0].reserved), (90_000, 2, 1));
}

#[test]
fn the_policy_under_test_replaces_a_named_one_in_its_role() {
    let text = format!("policies: [capacity]{}", expecting("fault: inventive"));
    assert!(run(&text, &lineup::<Inventive>()).unwrap().failures.is_empty());
}
