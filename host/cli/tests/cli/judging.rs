//! `heddle policy test`, `check` and `bench`.

use crate::guest::guest;
use crate::support::{Scratch, assert_mentions, repository};

const TWO_APPS: &str = "
queues: {default: {capacity: 100, maximum-am-resource-percent: 1}}
nodes: [{resources: {memory: 8Gi, vcores: 8}}]
apps:
  - {name: rich, running: [{count: 4}], waiting: [{}]}
  - {name: poor, waiting: [{}]}
expect: [first: poor]
";

/// An ordering that logs a panic, with an escape code in it, and then traps.
fn panicking_guest() -> Vec<u8> {
    let words = "panicked at src/lib.rs:7:9:\n\u{1b}[2Jno key";
    let store = |(at, byte)| format!("(i32.store8 (i32.const {}) (i32.const {byte}))", 4096 + at);
    let stores: String = words.bytes().enumerate().map(store).collect();
    let key = format!("{stores} (call $log (i32.const 4096) (i32.const {})) unreachable", words.len());
    guest("", &key)
}

#[test]
fn the_default_policies_pass_their_scenarios() {
    let report = Scratch::new().heddle(&["policy", "test", &repository("tests/scenarios")]).success();
    assert_mentions(&report, &["round-cap.yaml", " 0 failed"]);
}

#[test]
fn a_failure_shows_expected_against_actual() {
    let scratch = Scratch::new();
    scratch.write("cases/order.yaml", TWO_APPS);
    scratch.heddle(&["policy", "test", "cases", "--policy", "fair"]).success();
    let failed = scratch.heddle(&["policy", "test", "cases", "--policy", "default=fifo"]);
    assert_eq!(failed.code, Some(1));
    assert_mentions(&failed.stdout, &["FAIL  cases/order.yaml", "expected: poor starts first", "actual:   rich did"]);
}

#[test]
fn a_panic_is_shown_with_its_line_and_found_by_the_hunt() {
    let scratch = Scratch::new();
    scratch.write("order.yaml", TWO_APPS).write("guest.wasm", panicking_guest());
    let failed = scratch.heddle(&["policy", "test", "order.yaml", "--policy", "guest.wasm"]);
    assert_eq!(failed.code, Some(1));
    assert_mentions(&failed.stdout, &["crashed: panicked at src/lib.rs:7:9", "log:", "\\u{1b}[2Jno key"]);

    scratch.write("findings/fault.json", "kept");
    let hunted = scratch.heddle(&["policy", "check", "guest.wasm", "--runs", "2"]);
    assert_eq!(hunted.code, Some(1));
    assert_mentions(&hunted.stdout, &["FOUND fault in 2 clusters", "test findings/fault-2.json --policy guest.wasm"]);
    assert_eq!(scratch.read("findings/fault.json"), "kept");
    let replay = |policy| scratch.heddle(&["policy", "test", "findings/fault-2.json", "--policy", policy]).code;
    assert_eq!((replay("guest.wasm"), replay("fifo")), (Some(1), Some(0)));
}

#[test]
fn bad_input_is_refused() {
    let scratch = Scratch::new();
    scratch.write("empty/notes.txt", "").write("order.yaml", TWO_APPS);
    assert_mentions(&scratch.heddle(&["policy", "test", "empty"]).refusal(), &["no scenarios in empty"]);
    assert_mentions(&scratch.heddle(&["policy", "test", "order.yaml", "--policy", "fiar"]).refusal(), &["fiar"]);
    assert_mentions(&scratch.heddle(&["policy", "check", "fair", "--set", "fair.size=1"]).refusal(), &["size"]);
}

#[test]
fn the_bench_gives_preemption_more_work_on_a_larger_cluster() {
    let costs = Scratch::new().heddle(&["policy", "bench", "capacity", "--nodes", "10,1000", "--json"]).json();
    let figure = |size: usize, name| costs[size][name].as_u64().unwrap();
    assert!(figure(1, "fuel") > 5 * figure(0, "fuel"));
    assert!(figure(1, "fuel") < figure(1, "fuel_limit") && figure(1, "memory_bytes") < figure(1, "memory_limit"));
}
