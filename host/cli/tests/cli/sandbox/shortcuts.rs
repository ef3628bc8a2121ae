//! The sandbox's quick ways across the boundary give exactly what wasmtime's generated bindings give.

use heddle_core::{Policy, Role};
use heddle_lab::Catalog;
use heddle_sandbox::{Limits, Loaded, Sandbox};
use heddle_sdk::testing::TestCluster;
use heddle_sdk::*;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::guest::{component, guest};
use crate::support::catalog;

const APP_KEY: &str = "heddle:policy/app-order@1.0.0#app-key";

/// With the shortcuts, and without.
fn both(component: &[u8], settings: &[(&str, &str)]) -> [Loaded; 2] {
    let settings: Vec<_> = settings.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let quick = catalog().sandbox().clone();
    let plain = quick.clone().without_shortcuts().unwrap();
    [quick, plain].map(|sandbox| sandbox.compile(component).unwrap().load(&settings).unwrap())
}

fn cluster() -> TestCluster {
    TestCluster::new(Resources([1 << 50; 8])).at(7_654_321)
}

/// The first part of each of three keys, or the fault. Both ways must agree on those, and on the log.
fn three_keys([quick, plain]: &[Loaded; 2]) -> [Result<f64, String>; 3] {
    [0, 1, 2].map(|id| {
        let ask = |policy: &Loaded| {
            let key = policy.app_key(&AppFacts { id: AppId(id), ..AppFacts::default() }, &cluster());
            (key.map_err(|fault| fault.to_string()), policy.take_log(), policy.last_call().fuel)
        };
        let answer = ask(quick);
        assert_eq!(answer, ask(plain));
        answer.0.map(|key| key.parts[0])
    })
}

fn small(random: &mut SmallRng) -> u32 {
    random.random_range(0..4)
}

fn random_key(policy: &Loaded, seed: u64, cluster: &TestCluster) -> Vec<(Key, u64, u64)> {
    let (random, mut keys) = (&mut SmallRng::seed_from_u64(seed), Vec::new());
    let mut note = |key: Result<Key, _>| keys.push((key.unwrap(), policy.last_call().fuel, policy.last_call().reads));
    if policy.fills(Role::QueueOrder) {
        let queue = QueueFacts {
            id: QueueId(small(random)),
            partition: PartitionId(small(random)),
            priority: random.random(),
            has_access: random.random(),
            capacity: small(random) as f32 / 4.0,
            used_of_guarantee: random.random_range(0.0..2.0),
            used_of_partition: random.random(),
            fixed_memory: i64::from(small(random)) << 33,
            fixed_vcores: small(random).into(),
        };
        note(policy.queue_key(&queue, cluster));
    }
    if policy.fills(Role::AppOrder) {
        let app = AppFacts {
            id: AppId(small(random)),
            user: UserId(small(random)),
            priority: random.random_range(-9..9),
            submitted: random.random_range(0..cluster.now),
            attempt_began: random.random_range(0..cluster.now),
            has_started: random.random(),
            needs_master: random.random(),
            used_memory: i64::from(small(random)) << 33,
            pending_memory: i64::from(small(random)) << 20,
            dominant_share: random.random(),
            deadline: random.random::<bool>().then(|| random.random_range(0..1 << 40)),
        };
        note(policy.app_key(&app, cluster));
        let user = UserFacts {
            id: app.user,
            queue: QueueId(small(random)),
            weight: random.random_range(0.1..3.0),
            used_memory: app.pending_memory,
            dominant_share: random.random(),
        };
        note(policy.user_key(&user, cluster));
    }
    keys
}

#[test]
fn every_shipped_ordering_gives_the_same_keys_for_the_same_fuel() {
    let mut cluster = cluster();
    let subjects =
        (0..4).flat_map(|id| [Subject::Queue(QueueId(id)), Subject::User(UserId(id)), Subject::App(AppId(id))]);
    cluster.past_usage.extend(subjects.zip((1..).map(|number| 1.0 / f64::from(number))));
    let plain = ["utilization", "priority-utilization", "fifo", "fair", "drf", "aging", "deadline", "fair-share"];
    let with_settings = [
        ("fair", &[("size-based-weight", "true")][..]),
        ("fair-share", &[("half-life", "1h"), ("refresh", "10s")][..]),
    ];
    for (name, settings) in plain.map(|name| (name, &[][..])).into_iter().chain(with_settings) {
        let [quick, plain] = both(Catalog::shipped(name).unwrap(), settings);
        for seed in 0..200 {
            assert_eq!(random_key(&quick, seed, &cluster), random_key(&plain, seed, &cluster), "{name}");
        }
        assert!(quick.is_direct() && !plain.is_direct(), "{name}");
    }
}

#[test]
fn start_up_code_and_state_carry_into_keys_alike() {
    let add = |amount| format!("(f64.store (i32.const 256) (f64.add (f64.load (i32.const 256)) (f64.const {amount})))");
    let (start, load, key) = (add(100), add(10), add(1));
    let counter = format!("(start $begin) (func $begin {start}) (func $load {load}) (func $key (param i32) {key})");
    let policies = both(&component(&counter), &[("a", "setting")]);
    assert_eq!(three_keys(&policies), [Ok(111.0), Ok(112.0), Ok(113.0)]);
    assert!(policies[0].is_direct());
}

#[test]
fn a_fault_is_the_same_and_so_is_the_fresh_start_after_it() {
    for (code, fault) in [
        ("(unreachable)", "unreachable"),
        ("(loop $again (br $again))", "fuel"),
        ("(drop (memory.grow (i32.const 10000)))", "memory"),
        ("(loop $again (drop (call $now)) (br $again))", "read"),
        ("(i32.store8 (global.get $key-expires) (i32.const 2))", "discriminant"),
    ] {
        let key = format!("(if (i32.eq (local.get $app) (i32.const 1)) (then {code}))");
        let policies = both(&guest("", &key), &[]);
        let [first, second, third] = three_keys(&policies);
        assert!(first.is_ok() && third.is_ok() && second.as_ref().unwrap_err().contains(fault), "{second:?}");
        assert!(policies[0].is_direct());
    }
}

#[test]
fn a_policy_that_wants_another_import_becomes_a_component() {
    let log = "(call $log (i32.const 16) (i32.const 5))";
    for component in [guest(log, ""), guest("", &format!("(if (local.get $app) (then {log}))"))] {
        let policies = both(&component, &[]);
        assert_eq!(three_keys(&policies), [Ok(0.0), Ok(0.0), Ok(0.0)]);
        assert!(!policies[0].is_direct());
    }
}

/// The module's own export keeps its name. Only the component's references to it, which come later, change.
fn rewire(mut component: Vec<u8>, from: &str, to: &str) -> Vec<u8> {
    let places = (0..component.len()).filter(|&at| component[at..].starts_with(from.as_bytes()));
    for at in places.skip(1).collect::<Vec<_>>() {
        component[at..at + from.len()].copy_from_slice(to.as_bytes());
    }
    component
}

#[test]
fn a_module_is_not_called_by_names_that_its_component_does_not_use() {
    let other = "x".repeat(APP_KEY.len());
    let two_keys = component(&format!(
        r#"(func $key (param i32) (f64.store (i32.const 256) (f64.const 1)))
        (func (export "{other}") (param i32 i32 i32 i64 i64 i32 i32 i64 i64 f64 i32 i64) (result i32)
          (f64.store (i32.const 256) (f64.const 2)) (i32.const 256))"#
    ));
    assert_eq!(three_keys(&both(&two_keys, &[]))[0], Ok(1.0));
    assert_eq!(three_keys(&both(&rewire(two_keys, APP_KEY, &other), &[]))[0], Ok(2.0));
}

#[test]
fn what_a_component_runs_around_its_module_is_not_skipped() {
    let count = "(f64.store (i32.const 256) (f64.add (f64.load (i32.const 256)) (f64.const 1)))";
    for (hook, keys) in [
        (format!(r#"(func (export "_initialize") {count})"#), [1.0; 3]),
        (format!(r#"(func (export "cabi_post_{APP_KEY}") (param i32) {count})"#), [0.0, 1.0, 2.0]),
    ] {
        assert_eq!(three_keys(&both(&component(&format!("{hook} (func $key (param i32))")), &[])), keys.map(Ok));
    }
}

#[test]
fn cached_code_is_the_policys_own_and_a_damaged_copy_is_made_again() {
    let cache = tempfile::tempdir().unwrap();
    let key_of = |number: f64| {
        let code = guest("", &format!("(f64.store (i32.const 256) (f64.const {number}))"));
        let sandbox = Sandbox::new(Limits::default(), Some(cache.path())).unwrap();
        let policy = sandbox.compile(&code).unwrap().load(&[]).unwrap();
        assert!(policy.is_direct());
        policy.app_key(&AppFacts::default(), &cluster()).unwrap().parts[0]
    };
    assert_eq!([1.0, 2.0, 1.0, 2.0].map(key_of), [1.0, 2.0, 1.0, 2.0]);
    let files = std::fs::read_dir(cache.path()).unwrap().map(|file| file.unwrap().path());
    let copies: Vec<_> = files.filter(|file| file.extension().is_some_and(|it| it == "cwasm")).collect();
    assert!(!copies.is_empty());
    copies.iter().for_each(|file| std::fs::write(file, "damaged").unwrap());
    assert_eq!([1.0, 2.0].map(key_of), [1.0, 2.0]);
}

/// Every field differs from the others, and each option is tried both ways.
fn busy_cluster() -> TestCluster {
    let (mut cluster, random) = (cluster(), &mut SmallRng::seed_from_u64(1));
    let amount = |random: &mut SmallRng| Resources([(); 8].map(|()| random.random_range(1..1 << 40)));
    let time = |random: &mut SmallRng| random.random::<bool>().then(|| random.random());
    let queue = cluster.add_queue("leaf", 1.0);
    cluster.add_node(amount(random));
    for state in [ContainerState::Reserved, ContainerState::Running, ContainerState::Killable, ContainerState::Stopping]
        .repeat(8)
    {
        let app = cluster.add_app(queue);
        (app.user, app.priority, app.submitted) = (UserId(random.random()), random.random(), random.random());
        (app.deadline, app.active, app.needs_master) = (time(random), random.random(), random.random());
        app.master = amount(random);
        cluster.ask(AppId(0), amount(random), 1);
        let held = cluster.start(AppId(0), amount(random));
        (held.state, held.partition) = (state, PartitionId(random.random()));
        (held.request, held.request_priority) = (time(random).map(|number| number as u32), random.random());
        (held.borrowed, held.protected, held.started) = (random.random(), random.random(), random.random());
        (held.warned, held.last_checkpoint, held.time_limit) = (time(random), time(random), time(random));
        held.times_preempted = random.random();
    }
    cluster
}

#[test]
fn lists_reach_a_guests_memory_byte_for_byte() {
    let cluster = busy_cluster();
    // A plan's victims are any 64-bit words, so this one returns all that the host has written.
    let echo = component(
        "(func $plan (param i32)
          (call $apps (i32.const 1) (i32.const 0) (i32.const 1024))
          (call $containers-of (i32.const 0) (i32.const 1032))
          (call $nodes (i32.const 0) (i32.const 1040))
          (call $reserved-nodes (i32.const 1048))
          (call $evict (i64.const 0) (i32.div_u (i32.sub (global.get $heap) (i32.const 1024)) (i32.const 8)))
          (i32.store (global.get $eviction) (i32.const 1024)))",
    );
    let mut round = cluster.round();
    let (leaf, amount) = (&mut round.queues[1], |number| Resources([number; 8]));
    (leaf.priority, leaf.preempt_within, leaf.fair_share_within, leaf.master_share) = (-3, false, true, 0.4);
    let share = &mut leaf.shares[0];
    (share.killable, share.unreserved_demand, share.maximum) = (amount(5), amount(6), amount(7));
    (share.capacity, share.maximum_capacity, share.used_of_guarantee) = (0.1, 0.2, 0.3);
    let [quick, plain] = both(&echo, &[]).map(|policy| {
        (policy.plan(&round, &cluster, 100).unwrap().evictions.remove(0).containers, policy.last_call().reads)
    });
    let last = cluster.containers_of(AppId(0)).pop().unwrap();
    assert!(plain.0.contains(&ContainerId(last.started)));
    assert_eq!(quick, plain);
}
