//! Guests that misbehave end in a named fault or a refusal, and scheduling goes on.

mod confinement;
mod shortcuts;
mod tenants;

use serde_json::Value;

use crate::guest::{Guest, guest, module};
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
    for name in ["loop-in-key", "grow-memory", "recurse", "flood-imports", "flood-log", "nan-key"] {
        let guest = Guest::named(name);
        let scratch = scratch_with(&guest.component);
        assert_mentions(
            &scratch.heddle(&SIMULATE).success(),
            &["2 of 2 apps finished", "guest faulted", &guest.ending.unwrap(), "retired"],
        );
        assert_eq!(order(&scratch), in_turn("first", "second"), "{name}");
    }
}

#[test]
fn a_guests_words_reach_the_terminal_as_text() {
    let output = scratch_with(&Guest::named("markup").component).heddle(&SIMULATE).success();
    assert!(output.contains("panicked") && !output.contains('\x1b'), "{output}");
}

#[test]
fn a_file_that_is_no_policy_is_refused_with_the_cause() {
    let whole = guest("", "");
    for (bytes, cause) in [
        (whole[..whole.len() / 2].to_vec(), "truncated or damaged"),
        (b"<html>Not Found</html>".to_vec(), "not WebAssembly"),
        (Vec::new(), "not WebAssembly"),
        (module(""), "not a component"),
        (wat::parse_str("(component)").unwrap(), "not a Heddle policy"),
        (Guest::named("foreign-import").component, "wasi:clocks"),
        (Guest::named("loop-in-load").component, "while starting it ran out of fuel"),
    ] {
        assert_mentions(&scratch_with(&bytes).heddle(&SIMULATE).refusal(), &["guest.wasm", cause]);
    }
}
