//! Against logs recorded from Hadoop 3.5.0: the same decisions when emulating it, and better ones where it is wrong.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::support::{Scratch, events, repository};

const EMULATE: [&str; 2] = ["--set", "heddle.emulate-hadoop=true"];
const LOG: &str = ".hadoop.jsonl.gz";

fn recorded(path: impl AsRef<Path>) -> Vec<Value> {
    let mut text = String::new();
    GzDecoder::new(File::open(path).unwrap()).read_to_string(&mut text).unwrap();
    events(&text)
}

fn simulate(workload: &str, flags: &[&str]) -> Vec<Value> {
    let scratch = Scratch::new();
    scratch.heddle(&[&["simulate", workload, "--events", "log"], flags].concat()).success();
    events(&scratch.read("log"))
}

/// The fields that Hadoop's log has too. Order within an instant does not count.
fn decisions(events: &[Value]) -> Vec<(u64, String)> {
    let decision = |event: &Value| {
        let fields = ["event", "app", "queue", "container", "group", "node", "resources"].map(|field| &event[field]);
        ((event["t"].as_f64().unwrap() * 1000.0).round() as u64, json!(fields).to_string())
    };
    let mut decisions: Vec<_> = events.iter().filter(|event| event["event"] != "observe").map(decision).collect();
    decisions.sort();
    decisions
}

#[track_caller]
fn assert_same(name: &str, expected: &[Value], actual: &[Value]) {
    let (expected, actual) = (decisions(expected), decisions(actual));
    expected.iter().zip(&actual).for_each(|(expected, actual)| assert_eq!(expected, actual, "in {name}"));
    assert_eq!(expected.len(), actual.len(), "in {name}");
}

/// The paths, without their endings, of the recordings in a folder of the oracle's.
fn recordings(folder: &str) -> Vec<String> {
    let paths = fs::read_dir(repository(&format!("tests/oracle/{folder}"))).unwrap().map(|entry| entry.unwrap().path());
    let found: Vec<_> = paths.filter_map(|path| Some(path.to_str()?.strip_suffix(LOG)?.to_owned())).collect();
    assert!(!found.is_empty());
    found
}

#[test]
fn emulation_gives_hadoops_decisions() {
    for (folder, ending) in [("recorded", ".json.gz"), ("cases", ".json")] {
        for name in recordings(folder) {
            assert_same(&name, &recorded(format!("{name}{LOG}")), &simulate(&format!("{name}{ending}"), &EMULATE));
        }
    }
}

#[test]
fn the_defaults_give_them_too_where_no_listed_difference_applies() {
    let mut compared = 0;
    for name in recordings("recorded") {
        let workload = heddle_workload::read(Path::new(&format!("{name}.json.gz"))).unwrap().workload;
        let uses = |word: &str| workload.settings.keys().any(|key| key.contains(word));
        let preempts_differently =
            ["calculator", "labels", "lazy", "underutilized", "balance-queue"].into_iter().any(uses);
        let has_unguaranteed = workload.settings.iter().any(|(key, value)| key.ends_with(".capacity") && value == "0");
        if !(uses("size-based-weight")
            || uses("template")
            || (uses("monitor.enable") && (preempts_differently || has_unguaranteed)))
        {
            assert_same(&name, &recorded(format!("{name}{LOG}")), &simulate(&format!("{name}.json.gz"), &[]));
            compared += 1;
        }
    }
    assert!(compared >= 10, "only {compared} recordings are free of differences");
}

/// Hadoop's log of a named case, and ours.
fn both(case: &str, flags: &[&str]) -> (Vec<Value>, Vec<Value>) {
    let name = repository(&format!("tests/oracle/cases/{case}"));
    (recorded(format!("{name}{LOG}")), simulate(&format!("{name}.json"), flags))
}

fn count(log: &[Value], event: &str, app: &str) -> usize {
    log.iter().filter(|line| line["event"] == event && (app.is_empty() || line["app"] == app)).count()
}

#[test]
fn nothing_is_killed_when_nothing_waits() {
    let (hadoop, ours) = both("yarn-11108", &[]);
    assert_eq!((count(&hadoop, "preempt", ""), count(&ours, "warn", "")), (32, 0));
}

#[test]
fn fair_share_preemption_starts_the_late_app_for_exactly_its_containers() {
    let (hadoop, ours) = both("yarn-10559", &["--set", "heddle.fair-share-preemption=true"]);
    assert_eq!(count(&hadoop, "allocate", "app4"), 0);
    assert_eq!((count(&ours, "allocate", "app4"), count(&ours, "preempt", "")), (20, 20));
    for (app, held) in [("app1", 25), ("app2", 35), ("app3", 40)] {
        assert!(held - count(&ours, "preempt", app) >= 25, "{app} was pushed below 25");
    }
}

#[test]
fn a_queue_without_a_guarantee_yields_to_every_queue_that_waits() {
    let (hadoop, ours) = both("no-guarantee", &[]);
    assert_eq!((count(&hadoop, "warn", "filler"), count(&ours, "warn", "filler")), (10, 10 + 20));
}

#[test]
fn the_long_wait_of_preemption_to_balance_comes_to_an_end() {
    let (hadoop, ours) = both("balance-wait", &[]);
    let first = |event: &str| ours.iter().find(|line| line["event"] == event).unwrap()["t"].as_f64().unwrap();
    assert!(count(&hadoop, "warn", "") > 0 && count(&hadoop, "preempt", "") == 0);
    assert_eq!(first("preempt") - first("warn"), 300.0);
}

#[test]
fn queue_priority_does_not_override_disabled_preemption() {
    let (hadoop, ours) = both("priority-over-disabled", &[]);
    assert_eq!((count(&hadoop, "preempt", "settled"), count(&ours, "warn", "")), (1, 0));
}

#[test]
fn lazy_preemption_kills_before_it_reuses_room() {
    // Every node is too full for another container, so each one started needs one killed.
    let (hadoop, ours) = both("lazy-overcommit", &[]);
    assert!(count(&hadoop, "allocate", "urgent") > count(&hadoop, "reclaim", ""));
    assert!(
        count(&ours, "allocate", "urgent") > 0 && count(&ours, "allocate", "urgent") <= count(&ours, "reclaim", "")
    );
}

#[test]
fn a_reservation_on_a_shared_partition_buys_no_room_past_a_maximum() {
    // The queue's maximum has room for three.
    let (hadoop, ours) = both("traded-reservation", &[]);
    assert_eq!((count(&hadoop, "allocate", "trader"), count(&ours, "allocate", "trader")), (4, 3));
}

#[test]
fn a_killable_container_is_counted_once() {
    // Hadoop leaves killable containers running while others wait, and warns a further one.
    let (hadoop, ours) = both("killable-twice", &[]);
    assert!(count(&ours, "reclaim", "borrower") > count(&hadoop, "reclaim", "borrower"));
    assert!(count(&ours, "warn", "borrower") < count(&hadoop, "warn", "borrower"));
}

#[test]
fn size_based_weight_does_not_let_an_app_past_the_limits() {
    let (hadoop, ours) = both("size-based-weight", &[]);
    assert_eq!((count(&hadoop, "allocate", "second"), count(&ours, "allocate", "second")), (1, 0));
}

#[test]
fn a_borrower_that_began_as_a_reservation_can_be_preempted() {
    let (hadoop, ours) = both("reserved-borrower", &[]);
    assert_eq!((count(&hadoop, "allocate", "returning"), count(&ours, "allocate", "returning")), (1, 2));
}

#[test]
fn capacity_vectors_give_hadoops_amounts() {
    let output = Scratch::new().heddle(&["queues", &repository("tests/oracle/cases/yarn-9936.json"), "--json"]).json();
    let guarantees: Vec<_> =
        output["queues"].as_array().unwrap().iter().map(|row| json!([row["queue"], row["guarantee"]])).collect();
    let row =
        |queue, memory, vcores, gpus| json!([queue, { "memory-mb": memory, "vcores": vcores, "yarn.io/gpu": gpus }]);
    let expected = [
        row("root", 262144, 128, 16),
        row("root.etl", 117964, 38, 0),
        row("root.train", 65536, 60, 12),
        row("root.adhoc", 78644, 30, 4),
    ];
    assert_eq!(guarantees, expected);
}

#[test]
fn memory_that_a_borrower_cannot_use_does_not_hide_the_vcores_that_it_owes() {
    let (hadoop, ours) = both("hidden-excess", &[]);
    assert_eq!((count(&hadoop, "allocate", "late"), count(&ours, "allocate", "late")), (0, 9 + 2));
}

#[test]
fn idle_vcores_do_not_let_a_borrower_keep_memory_that_it_owes() {
    // The guarantee is 26.4 GiB. One kill of 2 GiB makes room for the last two tasks.
    let (hadoop, ours) = both("idle-vcores", &[]);
    assert_eq!((count(&hadoop, "allocate", "owed"), count(&ours, "allocate", "owed")), (25, 27));
    assert_eq!(count(&ours, "preempt", ""), 1);
}
