//! Guests that misbehave end in a named fault or a refusal, and scheduling goes on.

use serde_json::Value;

use crate::guest::{guest, module};
use crate::support::{Scratch, assert_mentions, events};

const WORKLOAD: &str = "
settings: {yarn.scheduler.capacity.maximum-am-resource-percent: 1}
nodes: [{resources: 'memory=4Gi,vcores=4'}]
apps:
  - {name: first, tasks: [{count: 6, resources: 'memory=4Gi', duration: 20}]}
  - {name: second, tasks: [{count: 6, resources: 'memory=4Gi', duration: 20}]}
";

fn scratch_with(policy: &[u8]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("w.yaml", WORKLOAD).write("guest.wasm", policy);
    scratch
}

const SIMULATE: [&str; 6] = ["simulate", "w.yaml", "--policy", "guest.wasm", "--events", "log"];

/// The apps, in the order of their containers.
fn order(scratch: &Scratch) -> Vec<Value> {
    events(&scratch.read("log"))
        .iter()
        .filter(|event| event["event"] == "allocate")
        .map(|event| event["app"].clone())
        .collect()
}

fn in_turn(one: &str, other: &str) -> Vec<Value> {
    [[one; 6], [other; 6]].concat().into_iter().map(Value::from).collect()
}

#[test]
fn a_guest_in_any_language_decides_the_order() {
    let newest_first = "(f64.store (i32.const 256) (f64.neg (f64.convert_i32_u (local.get $app))))";
    let scratch = scratch_with(&guest("", newest_first));
    scratch.heddle(&SIMULATE).success();
    assert_eq!(order(&scratch), in_turn("second", "first"));
}

#[test]
fn a_fault_is_named_and_the_default_order_takes_over() {
    for (key, fault) in [
        ("(loop $again (br $again))", "ran out of fuel"),
        ("(drop (memory.grow (i32.const 20000)))", "ran out of memory"),
        ("(drop (table.grow (ref.null func) (i32.const 1000000000)))", "ran out of"),
        ("(call $recurse)", "call stack exhausted"),
        ("(loop $again (drop (call $now)) (br $again))", "read too much"),
        ("(loop $again (call $log (i32.const 0) (i32.const 60)) (br $again))", "read too much"),
        ("(f64.store (i32.const 264) (f64.const nan))", "NaN"),
        ("(return (i32.const 70000))", "refused"),
    ] {
        let scratch = scratch_with(&guest("", key));
        assert_mentions(
            &scratch.heddle(&SIMULATE).success(),
            &["2 of 2 apps finished", "guest faulted", fault, "retired"],
        );
        assert_eq!(order(&scratch), in_turn("first", "second"), "{key}");
    }
}

#[test]
fn a_guests_words_reach_the_terminal_as_text() {
    let output =
        scratch_with(&guest("", "(call $log (i32.const 22) (i32.const 16)) unreachable")).heddle(&SIMULATE).success();
    assert!(output.contains("panicked") && !output.contains('\x1b'), "{output}");
}

#[test]
fn a_key_that_expires_at_once_lasts_a_second() {
    let output = scratch_with(&guest("", "(i32.store8 (i32.const 320) (i32.const 1))"))
        .heddle(&[&SIMULATE[..], &["--json"]].concat())
        .json();
    assert_eq!((&output["ending"], &output["faults"]), (&"complete".into(), &Value::Array(Vec::new())));
}

#[test]
fn a_file_that_is_no_policy_is_refused_with_the_cause() {
    let whole = guest("", "");
    let clock = r#"(component (import "wasi:clocks/wall-clock@0.2.0" (instance (export "now" (func))))
        (instance $empty) (export "heddle:policy/manifest@1.0.0" (instance $empty)))"#;
    for (bytes, cause) in [
        (whole[..whole.len() / 2].to_vec(), "truncated or damaged"),
        (b"<html>Not Found</html>".to_vec(), "not WebAssembly"),
        (Vec::new(), "not WebAssembly"),
        (module("", ""), "not a component"),
        (wat::parse_str("(component)").unwrap(), "not a Heddle policy"),
        (wat::parse_str(clock).unwrap(), "wasi:clocks"),
        (guest("(loop $again (br $again))", ""), "while starting it ran out of fuel"),
    ] {
        assert_mentions(&scratch_with(&bytes).heddle(&SIMULATE).refusal(), &["guest.wasm", cause]);
    }
}
