//! The same guests as tenants' policies: compiled in a child, metered, and confined to a queue.

use std::path::Path;

use heddle_core::{Fault, Policy, Revision, Swap};
use heddle_lab::{EventLog, Pace, Setup};
use heddle_sandbox::{Allowance, Compiled, LoadError, Quota, Sandbox};
use heddle_sdk::testing::TestCluster;
use heddle_sdk::{AppFacts, Resources};
use serde_json::{Value, json};

use crate::guest::{Guest, guest};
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

    // There are more guests than places, so the first ten and the last ten take turns.
    for turn in [&admitted[..MISBEHAVING], &admitted[admitted.len() - MISBEHAVING..]] {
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

#[test]
fn a_tenants_instances_share_its_memory_and_give_it_back() {
    let (compiled, quota) = (push(&guest("(drop (memory.grow (i32.const 1596)))", ""), &quota()).unwrap(), quota());
    let mut loaded = Vec::from([(); 2].map(|()| compiled.load_within(&quota, &[]).unwrap()));
    assert_eq!(quota.used().memory_bytes >> 20, 200);
    assert_mentions(&compiled.load_within(&quota, &[]).err().unwrap().to_string(), &["ran out of memory"]);
    loaded.pop();
    assert!(compiled.load_within(&quota, &[]).is_ok());
    drop(loaded);
    assert_eq!(quota.used().memory_bytes, 0);
}

#[test]
fn an_ordering_pays_once_for_its_memory_and_may_hold_an_eighth_of_its_tenants() {
    let cluster = TestCluster::new(Resources::new(1024, 1));
    let keys = |mib: u32| {
        let (quota, load) = (quota(), format!("(drop (memory.grow (i32.const {})))", mib * 16 - 4));
        let policy = push(&guest(&load, ""), &quota).unwrap().load_within(&quota, &[]).unwrap();
        (0..3).try_for_each(|_| policy.app_key(&AppFacts::default(), &cluster).map(drop)).map(|()| quota.used().ordering_fuel >> 20)
    };
    assert_eq!((keys(32), keys(33)), (Ok(8), Err(Fault::OutOfMemory)));
}

#[test]
fn lines_past_the_quota_are_dropped_and_counted() {
    let (quota, cluster) = (quota(), TestCluster::new(Resources::new(1024, 1)));
    let chatty = push(&guest("", "(call $log (i32.const 1024) (i32.const 992))"), &quota).unwrap();
    let chatty = chatty.load_within(&quota, &[]).unwrap();
    (0..100).for_each(|_| assert!(chatty.app_key(&AppFacts::default(), &cluster).is_ok()));
    // A minute's worth, at 1 KiB a line.
    assert_eq!((chatty.take_log().len(), quota.used().lines_dropped), (60, 40));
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
fn the_child_says_why_a_component_is_invalid() {
    let whole = guest("", "");
    assert_mentions(
        &push(&whole[..whole.len() / 2], &quota()).err().unwrap().to_string(),
        &["damaged: unexpected end"],
    );
}
