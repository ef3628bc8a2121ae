//! Tasks that change their size in a simulation.

use crate::simulate::{ONE_NODE, simulate};
use crate::support::{Scratch, assert_mentions, events};

fn workload(resizes: &str, others: &str) -> String {
    format!(
        "settings: {{yarn.scheduler.capacity.maximum-am-resource-percent: 1}}\napps:
  - {{name: elastic, tasks: [{{resources: memory=4Gi, duration: 100, resizes: [{resizes}]}}]}}\n{others}"
    )
}

/// The time, the app and the memory in MiB of each start and resize.
fn sizes(workload: &str) -> Vec<(u64, String, u64)> {
    let scratch = Scratch::new();
    scratch.write("w.yaml", workload);
    scratch.heddle(&[&["simulate", "w.yaml", "--events", "log"], &ONE_NODE[..]].concat()).success();
    let size = |event: serde_json::Value| {
        Some((event["t"].as_f64()? as u64, event["app"].as_str()?.into(), event["resources"]["memory-mb"].as_u64()?))
    };
    events(&scratch.read("log")).into_iter().filter_map(size).collect()
}

#[test]
fn what_a_task_gives_up_goes_to_another_at_once() {
    let other = "  - {name: other, tasks: [{resources: memory=6Gi, duration: 10}]}";
    assert_eq!(
        sizes(&workload("{after: 30, resources: memory=2Gi}", other)),
        [(0, "elastic".into(), 4096), (30, "elastic".into(), 2048), (30, "other".into(), 6144)]
    );
}

#[test]
fn a_growth_waits_for_room_on_its_node() {
    let other = "  - {name: other, tasks: [{resources: memory=4Gi, duration: 50}]}";
    let sizes = sizes(&workload("{after: 30, resources: memory=8Gi}", other));
    let other_ends = sizes[1].0 + 50;
    assert_eq!(sizes[2..], [(other_ends, "elastic".into(), 8192)]);
}

#[test]
fn the_summary_counts_each_size_for_as_long_as_it_was_held() {
    let summary = simulate(&workload("{after: 50, resources: memory=8Gi}", ""), &["--json"]).json();
    let (held, whole) = (4.0 * 50.0 + 8.0 * 50.0, 8.0 * 101.0);
    assert!((summary["total"]["used_share"].as_f64().unwrap() - held / whole).abs() < 1e-9, "{summary}");
}

#[test]
fn impossible_resizes_are_reported() {
    let backwards = workload("{after: 9, resources: memory=1Gi}, {after: 5, resources: memory=2Gi}", "");
    assert_mentions(&simulate(&backwards, &[]).refusal(), &["elastic", "later than the one before"]);
    let late = workload("{after: 100, resources: memory=1Gi}", "");
    assert_mentions(&simulate(&late, &[]).refusal(), &["elastic", "duration is over"]);
    let summary = simulate(&workload("{after: 5, resources: memory=9Gi}", ""), &["--json"]).json();
    assert_mentions(summary["failed"][0]["reason"].as_str().unwrap(), &["a resize"]);
}
