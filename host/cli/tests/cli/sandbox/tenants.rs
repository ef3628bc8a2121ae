//! The same guests as tenants' policies: compiled in a child, metered, and confined to a queue.

use std::path::Path;

use heddle_core::{Fault, Policy, Revision, Swap};
use heddle_lab::{EventLog, Pace, Setup};
use heddle_sandbox::{Allowance, Compiled, LoadError, Quota, Sandbox};
use heddle_sdk::testing::TestCluster;
use heddle_sdk::{AppFacts, Resources};
use serde_json::{Value, json};

use crate::guest::{AS_COMPONENT, Guest, component, guest};
use crate::support::{Scratch, assert_mentions, catalog, events};

const TENANTS: usize = 100;
const MISBEHAVING: usize = 10;
/// Of each tenant.
const APPS: usize = 12;

fn sandbox() -> Sandbox {
    catalog().sandbox().clone().compiling_with(Path::new(env!("CARGO_BIN_EXE_heddle")))
}

fn quota() -> Quota {
    Quota::new(Allowance { compile_seconds: 1, ..Allowance::default() })
}

fn push(component: &[u8], quota: &Quota) -> Result<Compiled, LoadError> {
    let compiled = sandbox().compile_untrusted(component, Some(quota), None)?;
    compiled.load_within(quota, &[]).map(|_| compiled)
}

/// Each tenant is guaranteed 8 containers. The even ones borrow all the rest, until the odd ones come for theirs.
fn workload() -> String {
    let key = |name: &str| format!("yarn.scheduler.capacity.{name}");
    let queues: Vec<_> = (0..TENANTS).map(|tenant| format!("t{tenant}")).collect();
    let mut settings = json!({
        key("root.queues"): queues.join(","),
        key("user-limit-factor"): -1,
        key("maximum-am-resource-percent"): 1,
        key("per-node-heartbeat.maximum-offswitch-assignments"): 100,
        "yarn.scheduler.minimum-allocation-mb": 256,
        "yarn.resourcemanager.scheduler.monitor.enable": true,
        "yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill": 3000,
        "yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor": 0.5,
    });
    queues.iter().for_each(|queue| settings[key(&format!("root.{queue}.capacity"))] = 1.into());
    let app = |(tenant, number): (usize, usize)| {
        let tasks = json!([{"count": 2, "resources": "memory=1Gi", "duration": 20 + (tenant * 7 + number * 5) % 30}]);
        let (name, submit) = (format!("t{tenant}-{number}"), tenant % 2 * 3);
        json!({"name": name, "queue": queues[tenant], "submit": submit, "tasks": tasks})
    };
    let apps: Vec<_> = (0..TENANTS).flat_map(|tenant| (0..APPS).map(move |number| (tenant, number))).map(app).collect();
    json!({"settings": settings, "nodes": [{"count": 50, "resources": "memory=16Gi,vcores=16"}], "apps": apps})
        .to_string()
}

/// The last tenants run `guests`, or the default where there are too few. The others run `fair`, metered like them.
/// Returns the decisions, and the faults.
fn play(guests: &[&Compiled]) -> (Vec<Value>, Vec<Value>) {
    let trace = heddle_workload::read_from(workload().as_bytes(), Path::new("tenants.json")).unwrap();
    let (mut scheduler, _) = Setup::default().scheduler(&trace, "tenants", &catalog()).unwrap();
    let fair = catalog().compile("fair").unwrap();
    let revision = |(tenant, policy): (usize, &Compiled)| {
        let policy: Box<dyn Policy> = Box::new(policy.load_within(&quota(), &[]).unwrap());
        (Revision { number: tenant as u64, queue: format!("t{tenant}"), confined: true }, policy)
    };
    let policies = std::iter::repeat_n(&fair, TENANTS - MISBEHAVING).chain(guests.iter().copied());
    scheduler.swap(Swap::new(Vec::new(), policies.enumerate().map(revision).collect())).unwrap();

    let mut log = EventLog::new(Vec::new());
    heddle_lab::simulate(&trace.workload, &mut scheduler, Pace::SkipIdleTicks, &mut log).unwrap();
    events(&String::from_utf8(log.finish().unwrap()).unwrap()).into_iter().partition(|event| event["event"] != "fault")
}

#[test]
fn each_guest_ends_as_it_says_and_no_decision_changes() {
    let mut admitted = Vec::new();
    for Guest { name, ending, component } in Guest::all() {
        match push(&component, &quota()) {
            Ok(compiled) => admitted.push((name, ending, compiled)),
            Err(refusal) => assert_mentions(&format!("{name}: {refusal}"), &[&ending.expect(&name)]),
        }
    }
    let (expected, faults) = play(&[]);
    let count = |kind: &str| expected.iter().filter(|event| event["event"] == kind).count();
    assert!(faults.is_empty() && count("preempt") > TENANTS && count("finish") == APPS * TENANTS);

    // There are more guests than places, so they take turns, and the first fill up the last turn.
    let places: Vec<_> = admitted.iter().cycle().take(admitted.len().next_multiple_of(MISBEHAVING)).collect();
    for turn in places.chunks(MISBEHAVING) {
        let (decisions, faults) = play(&turn.iter().map(|(.., compiled)| compiled).collect::<Vec<_>>());
        assert_eq!(decisions.iter().zip(&expected).find(|(made, expected)| made != expected), None);
        assert_eq!(decisions.len(), expected.len());
        assert!(faults.iter().all(|fault| fault["policy"] == "guest"));
        for (name, ending, compiled) in turn {
            let first = faults.iter().find(|fault| fault["digest"] == *compiled.identity().digest);
            match ending {
                Some(ending) => assert_mentions(first.expect(name)["reason"].as_str().unwrap(), &[ending]),
                None => assert_eq!(first, None, "{name}"),
            }
        }
    }
}

/// The same ordering thrice: called directly, as a component, and directly until it wants an import that needs one.
fn each_way(load: &str, key: &str) -> [Compiled; 3] {
    let wants_apps = "(call $apps (i32.const 0) (i32.const 0) (global.get $list))";
    [("", ""), (AS_COMPONENT, ""), ("", wants_apps)].map(|(export, first)| {
        let guest = component(&format!("(func $load {load}) (func $key (param i32) {first} {key}) {export}"));
        sandbox().compile_untrusted(&guest, None, None).unwrap()
    })
}

fn ask(policy: &dyn Policy, keys: u32) -> Result<(), Fault> {
    let cluster = TestCluster::new(Resources::new(1024, 1));
    (0..keys).try_for_each(|_| policy.app_key(&AppFacts::default(), &cluster).map(drop))
}

/// Brings a guest's memory to a page short of so many MiB, which leaves room for its table.
fn grow_to(mib: u32) -> String {
    format!("(drop (memory.grow (i32.sub (i32.const {}) (memory.size))))", mib * 16 - 1)
}

#[test]
fn the_guests_cover_both_ways_of_asking_for_keys() {
    let before_and_after = each_way("", "").map(|compiled| {
        let policy = compiled.load(&[]).unwrap();
        (policy.is_direct(), ask(&policy, 1).map(|()| policy.is_direct()))
    });
    assert_eq!(before_and_after, [(true, Ok(true)), (false, Ok(false)), (true, Ok(false))]);
}

#[test]
fn a_tenants_instances_share_its_memory_and_give_it_back() {
    for compiled in each_way(&grow_to(30), "") {
        let quota = quota();
        // Each with fuel of its own, so that only memory runs out.
        let start = || compiled.load_within(&quota.fork(), &[]).inspect(|policy| ask(policy, 1).unwrap());
        let mut running = Vec::from([(); 8].map(|()| start().unwrap()));
        assert_eq!(quota.used().memory_bytes.div_ceil(1 << 20), 240);
        assert_mentions(&start().err().unwrap().to_string(), &["ran out of memory"]);
        running.pop();
        assert!(start().is_ok());
        drop(running);
        assert_eq!(quota.used().memory_bytes, 0);
    }
}

#[test]
fn an_ordering_pays_once_for_its_memory_and_may_hold_an_eighth_of_its_tenants() {
    let millions_paid = |compiled: Compiled| {
        let quota = quota();
        ask(&compiled.load_within(&quota, &[]).unwrap(), 3).map(|()| quota.used().ordering_fuel / 1_000_000)
    };
    // One for every four bytes.
    assert_eq!(each_way("", &grow_to(32)).map(millions_paid), [Ok(8), Ok(8), Ok(8)]);
    assert_eq!(each_way("", &grow_to(33)).map(millions_paid), [const { Err(Fault::OutOfMemory) }; 3]);
}

#[test]
fn keys_stop_when_a_seconds_fuel_is_spent() {
    // Each turn of this loop is five instructions, so six keys begin within the 10 million.
    let count_down = "(local.set 0 (i32.const 360000))
        (loop $again (br_if $again (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))";
    for compiled in each_way("", count_down) {
        let policy = compiled.load_within(&quota(), &[]).unwrap();
        assert_eq!((ask(&policy, 6), ask(&policy, 1)), (Ok(()), Err(Fault::OverQuota)));
    }
}

#[test]
fn lines_past_the_quota_are_dropped_and_counted() {
    for compiled in each_way("", "(call $log (i32.const 1024) (i32.const 992))") {
        let quota = quota();
        let chatty = compiled.load_within(&quota, &[]).unwrap();
        ask(&chatty, 100).unwrap();
        // A minute's worth, at 1 KiB a line.
        assert_eq!((chatty.take_log().len(), quota.used().lines_dropped), (60, 40));
    }
}

#[test]
fn kept_machine_code_spares_the_compiler_and_stale_code_is_replaced() {
    let (scratch, component) = (Scratch::new(), guest("", ""));
    let keep = scratch.write("code", "from another version").path("code");
    let without_compiler = sandbox().compiling_with(&scratch.path("missing"));
    assert!(without_compiler.compile_untrusted(&component, None, Some(&keep)).is_err());
    sandbox().compile_untrusted(&component, None, Some(&keep)).unwrap();
    without_compiler.compile_untrusted(&component, None, Some(&keep)).unwrap().load(&[]).unwrap();
}

#[test]
fn the_child_says_why_it_refuses_a_component() {
    let (whole, parse) = (guest("", ""), |text: &str| wat::parse_str(format!("(component {text})")).unwrap());
    for (bytes, cause) in [
        (whole[..whole.len() / 2].to_vec(), "damaged: unexpected end"),
        (parse("(core module) (core instance (instantiate 0)) (core instance (instantiate 0))"), "twice"),
        (parse("(component) (instance (instantiate 0)) (instance (instantiate 0))"), "twice"),
        (parse(&format!("(core module (func) (elem func {}))", "0 ".repeat(200_000))), "table entries"),
    ] {
        assert_mentions(&push(&bytes, &quota()).err().unwrap().to_string(), &[cause]);
    }
}

#[test]
fn a_local_policy_is_not_held_to_the_shape_of_a_pushed_one() {
    sandbox().compile(&Guest::named("many-globals").component).unwrap().load(&[]).unwrap();
}
