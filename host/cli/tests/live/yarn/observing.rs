use serde_json::{Value, json};

use super::Site;
use super::plug_in::*;
use crate::support::assert_mentions;

#[test]
fn what_the_resource_manager_reports_is_explained_counted_and_exported() {
    let site = Site::new();
    let mut plug_in = site.connect();
    plug_in.tell(starved());
    site.heddle(&["snapshot", "-o", "now.json"]).success();
    let mut scenario: Value = serde_json::from_str(&site.read("now.json")).unwrap();
    scenario["expect"] = json!([{"kill": "job@app-1", "count": 1}, {"never": {"kill": "job@app-1/master"}}]);
    site.write("now.json", scenario.to_string());
    site.heddle(&["policy", "test", "now.json"]).success();

    plug_in.round_after(0);
    plug_in.round_after(WAIT);
    let ends = [gone(1, 4, plug_in.now, PREEMPTED), gone(1, 2, BEGAN + 12_000, 0)];
    plug_in.tell(json!({"containers": ends}));
    assert_mentions(&site.heddle(&["explain", &container_id(1, 4)]).success(), &["killed by the policy capacity"]);
    assert_mentions(&site.heddle(&["explain", &app_id(2)]).success(), &["It waits"]);

    // A new connection begins with everything again.
    drop(plug_in);
    let again = [&[running(1, 1), running(1, 3)], &ends[..]].concat();
    site.connect().tell(whole(&[app(1, "root.a", 0), app(2, "root.b", 1)], &again));
    let events = site.heddle(&["events"]).success();
    let kinds = ["app-submitted", "container-started", "container-preempted", "container-ended"];
    assert_eq!(kinds.map(|kind| events.matches(kind).count()), [2, 4, 1, 1], "{events}");
    assert_mentions(&site.heddle(&["metrics"]).success(), &[r#"kills_total{queue="root.a",cause="preempted"} 1"#]);

    let history = site.heddle(&["history", "export"]).json();
    let tasks = history["apps"][0]["tasks"].as_array().unwrap();
    assert_eq!((&history["apps"][0]["master"]["memory-mb"], tasks.len()), (&json!(1024), 3));
    assert!(tasks.iter().any(|group| group["duration"] == 10), "{history}");
    site.write("history.json", history.to_string());
    assert_mentions(&site.heddle(&["simulate", "history.json"]).success(), &["1 of 1 app finished"]);
}
