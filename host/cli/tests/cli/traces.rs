//! Fitting a trace to a cluster from the command line, and converting it.

use serde_json::Value;

use crate::support::{Scratch, assert_mentions};

/// Four processors. User 1 of group 1 does three times the work of user 2 of group 2; the last job never ran.
const SWF: &str = "\
; MaxProcs: 4
1   0 0 300 1 -1 -1 1 -1 -1 1 1 1 -1 -1 -1 -1 -1
2 100 0 100 1 -1 -1 1 -1 -1 1 2 2 -1 -1 -1 -1 -1
3 200 0  -1 1 -1 -1 1 -1 -1 5 2 2 -1 -1 -1 -1 -1
";

const TWO_QUEUES: &str = "<configuration>
<property><name>yarn.scheduler.capacity.root.queues</name><value>a,b</value></property>
<property><name>yarn.scheduler.capacity.root.a.capacity</name><value>50</value></property>
<property><name>yarn.scheduler.capacity.root.b.capacity</name><value>50</value></property>
<property><name>yarn.scheduler.capacity.maximum-am-resource-percent</name><value>0.5</value></property>
</configuration>";

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("t.swf", SWF).write("two.xml", TWO_QUEUES);
    scratch
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// A field of each app, once the trace is converted with these flags.
fn converted(flags: &str, field: &str) -> Vec<Value> {
    let workload = scratch().heddle(&words(&format!("convert t.swf {flags}"))).json();
    workload["apps"].as_array().unwrap().iter().map(|app| app[field].clone()).collect()
}

#[test]
fn the_summary_accounts_for_rows_nodes_and_settings() {
    let scratch = scratch();
    let alone = scratch.heddle(&words("simulate t.swf")).success();
    let suggestion = "yarn.scheduler.capacity.maximum-am-resource-percent=1";
    assert_mentions(
        &alone,
        &["1 row was skipped", "trace's own: 4 nodes", &format!("Set for this trace: {suggestion}")],
    );

    let fitted = "simulate t.swf --conf two.xml --spread user --nodes 2 --node-size memory=4Gi,vcores=4";
    let beaten = format!("beats the trace's suggestion {suggestion}");
    assert_mentions(&scratch.heddle(&words(fitted)).success(), &["on 2 nodes", "replace the trace's 4 nodes", &beaten]);

    scratch.write("whole.swf", SWF.replace(" -1 1 -1 -1 1 -1 -1 5", " 10 1 -1 -1 1 -1 -1 1"));
    assert_mentions(&scratch.heddle(&words("simulate whole.swf")).success(), &["no rows were skipped"]);
}

#[test]
fn apps_without_a_queue_are_told_which_flags_help() {
    let scratch = scratch();
    let lost = scratch.heddle(&words("simulate t.swf --conf two.xml")).success();
    assert_mentions(&lost, &["2 apps rejected", "--make-queues", "--spread", "--map-user"]);
    let found = scratch.heddle(&words("simulate t.swf --conf two.xml --map-user *=a")).success();
    assert!(found.starts_with("2 of 2 apps") && !found.contains("--make-queues"), "{found}");
}

#[test]
fn apps_are_mapped_and_spread() {
    assert_eq!(converted("--map-user u2=b --map-user *=a", "queue"), ["a", "b"]);
    assert_eq!(converted("--map-group g1=b --map-group g2=a", "queue"), ["b", "a"]);
    assert_eq!(converted("--map-queue default=b", "queue"), ["b", "b"]);
    assert_eq!(converted("--conf two.xml --spread user", "queue"), ["root.a", "root.b"]);
    assert_mentions(&scratch().heddle(&words("simulate t.swf --map-user u9=a")).stderr, &["\"u9\" matches no app"]);
}

#[test]
fn compressing_time_moves_submissions() {
    assert_eq!(converted("--compress 4", "submit")[1], 25);
    assert_mentions(&scratch().heddle(&words("simulate t.swf --compress 0")).refusal(), &["above 0"]);
}

#[test]
fn until_stops_the_run_and_counts_what_is_left() {
    let summary = scratch().heddle(&words("simulate t.swf --until 1m")).success();
    assert_mentions(&summary, &["1 app unfinished and 1 not yet submitted"]);
}

#[test]
fn a_made_tree_shares_capacity_by_work() {
    let tree =
        scratch().heddle(&words("queues t.swf --make-queues group --nodes 1 --node-size memory=100Gi,vcores=100"));
    assert_mentions(&tree.success(), &["g1", "g2"]);
    let summary = scratch().heddle(&words("simulate t.swf --make-queues user --json")).json();
    let share = |queue: usize| summary["queues"][queue]["guaranteed_share"].as_f64().unwrap();
    assert!((share(0) - 0.75).abs() < 0.01 && (share(1) - 0.25).abs() < 0.01, "{summary}");
}

#[test]
fn a_small_made_queue_runs_many_jobs_at_once_on_an_idle_cluster() {
    let job = |id, submit, run, user| format!("{id} {submit} 0 {run} 1 -1 -1 1 -1 -1 1 {user} 1 -1 -1 -1 -1 -1\n");
    let small: String = (1..=8).map(|id| job(id, 0, 100, 2)).collect();
    let scratch = Scratch::new();
    scratch.write("t.swf", format!("; MaxProcs: 16\n{small}{}", job(9, 1000, 1_000_000, 1)));
    let summary = scratch.heddle(&words("simulate t.swf --make-queues user --json")).json();
    assert!(summary["total"]["wait_p95_seconds"].as_f64().unwrap() < 100.0, "{summary}");
}

#[test]
fn nodes_come_from_a_topology_with_the_settings_that_they_need() {
    let scratch = scratch();
    let topology = r#"{"rack": "r", "nodes": [{"node": "x"}, {"node": "y"}, {"node": "z", "labels": "gpu"}]}"#;
    scratch.write("nodes.json", topology);
    let summary = scratch.heddle(&words("simulate t.swf --nodes-from nodes.json")).success();
    assert_mentions(&summary, &["2 of 2 apps", "on 3 nodes", "yarn.node-labels.enabled=true"]);
    assert_mentions(&scratch.heddle(&words("simulate nodes.json")).success(), &["--nodes-from"]);
}

#[test]
fn preferred_hosts_are_checked_against_the_new_nodes() {
    let scratch = Scratch::new();
    scratch.write("w.yaml", "apps: [{name: x, tasks: [{resources: {memory: 1Gi}, duration: 1, hosts: [n5]}]}]");
    scratch.write("nodes.yaml", "nodes: [{count: 2, resources: {memory: 4Gi}}]");
    for flags in ["--nodes-from nodes.yaml", "--nodes 2 --node-size memory=4Gi"] {
        assert_mentions(&scratch.heddle(&words(&format!("convert w.yaml {flags}"))).refusal(), &["n5", "n1 to n2"]);
    }
}

#[test]
fn a_converted_trace_gives_the_same_decisions() {
    let scratch = scratch();
    let flags = "--conf two.xml --spread user --compress 2";
    scratch.heddle(&words(&format!("convert t.swf -o w.json {flags}"))).success();
    scratch.heddle(&words(&format!("simulate t.swf --events direct.jsonl {flags}"))).success();
    scratch.heddle(&words("simulate w.json --events converted.jsonl --conf two.xml")).success();
    assert_mentions(&scratch.read("direct.jsonl"), &["finish"]);
    assert_eq!(scratch.read("direct.jsonl"), scratch.read("converted.jsonl"));
    assert!(!scratch.read("w.json").contains("maximum-am-resource-percent"), "it would beat two.xml");
}

#[test]
fn no_output_overwrites_an_input() {
    let scratch = scratch();
    scratch.write("conf/capacity-scheduler.xml", TWO_QUEUES);
    std::fs::hard_link(scratch.path("t.swf"), scratch.path("link")).unwrap();
    for command in [
        "convert t.swf -o ./t.swf",
        "convert t.swf --conf two.xml -o two.xml",
        "simulate t.swf --events link",
        "simulate t.swf --conf conf --html conf/capacity-scheduler.xml",
        "compare t.swf default two.xml --html two.xml",
    ] {
        assert_mentions(&scratch.heddle(&words(command)).refusal(), &["would overwrite"]);
    }
    assert_eq!([scratch.read("t.swf"), scratch.read("two.xml")], [SWF, TWO_QUEUES]);
}

#[test]
fn a_failed_conversion_leaves_the_old_file_and_nothing_else() {
    let scratch = Scratch::new();
    scratch.write("broken.json", "{\"apps\": [").write("w.json", "old");
    scratch.heddle(&words("convert broken.json -o w.json")).refusal();
    assert_eq!(scratch.read("w.json"), "old");
    assert_eq!(scratch.path(".").read_dir().unwrap().count(), 2);
}
