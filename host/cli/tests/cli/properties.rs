//! What must hold on any cluster, checked on seeded random ones.

use std::collections::HashMap;

use heddle_config::{PREEMPTION, SCHEDULER};
use heddle_lab::{Catalog, Event, EventLog, Observer, Pace, Scene};
use heddle_resource::Resources;
use heddle_sdk::{PartitionId, QueueId};
use heddle_trial::{Features, random_cluster};
use heddle_workload::{App, NodeGroup, TaskGroup, Workload};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{catalog, play};

fn log(workload: &Workload, catalog: &Catalog, pace: Pace) -> String {
    let mut log = EventLog::new(Vec::new());
    play(workload, catalog, Vec::new(), pace, &mut log);
    String::from_utf8(log.finish().unwrap()).unwrap()
}

#[test]
fn skipping_ticks_the_sandbox_and_running_again_change_no_byte_of_the_log() {
    let (sandboxed, native) = (catalog(), catalog().native());
    for seed in 0..60 {
        let workload = random_cluster(seed, Features::ALL);
        let expected = log(&workload, &sandboxed, Pace::SkipIdleTicks);
        assert!(expected.contains("\"allocate\""), "seed {seed} does nothing");
        assert!(log(&workload, &sandboxed, Pace::SkipIdleTicks) == expected, "seed {seed} differs between runs");
        assert!(log(&workload, &native, Pace::SkipIdleTicks) == expected, "seed {seed} differs outside the sandbox");
        assert!(log(&workload, &native, Pace::EveryTick) == expected, "seed {seed} differs when no tick is skipped");
    }
}

/// Has the scheduler recount its books at every event, and keeps its own of the nodes.
#[derive(Default)]
struct Auditor {
    seed: u64,
    on_nodes: HashMap<u32, Resources>,
    kills: u32,
}

impl Observer for Auditor {
    fn event(&mut self, event: &Event, scene: &Scene) {
        let (seed, cluster) = (self.seed, scene.scheduler.cluster());
        assert_eq!(scene.scheduler.check_invariants(), Ok(()), "seed {seed} at {} ms", scene.now);
        match *event {
            Event::Allocate(run) => {
                let overview = cluster.overview();
                let node = overview
                    .partition_ids()
                    .flat_map(|partition| cluster.nodes(partition))
                    .find(|node| node.id == run.node);
                let held = self.on_nodes.entry(run.node.0).or_default();
                *held += run.size;
                assert!(overview.calculator().fits(*held, node.unwrap().total), "seed {seed} overcommits a node");
            }
            Event::Complete(run) | Event::Lose { run, .. } => *self.on_nodes.get_mut(&run.node.0).unwrap() -= run.size,
            Event::Preempt { run, .. } => {
                assert!(
                    scene.scheduler.config().queues[run.queue.index()].preemptable,
                    "seed {seed} kills in a protected queue"
                );
                *self.on_nodes.get_mut(&run.node.0).unwrap() -= run.size;
                self.kills += 1;
            }
            Event::Fault(fault) => panic!("seed {seed}: {fault:?}"),
            _ => {}
        }
    }
}

#[test]
fn resources_balance_and_no_node_maximum_or_protection_is_violated() {
    let kills = (100..250).map(|seed| {
        let mut auditor = Auditor { seed, ..Auditor::default() };
        play(&random_cluster(seed, Features::ALL), &catalog().native(), Vec::new(), Pace::SkipIdleTicks, &mut auditor);
        auditor.kills
    });
    assert!(kills.sum::<u32>() > 100, "the clusters hardly preempt");
}

const LEAVES: [&str; 4] = ["root.a.a1", "root.a.a2", "root.b.b1", "root.b.b2"];

/// Two levels of equal queues on one node of 100 GiB and 100 vcores, under the dominant calculator.
fn two_levels(apps: Vec<App>) -> Workload {
    let mut settings = vec![
        ("resource-calculator".to_owned(), "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"),
        ("user-limit-factor".into(), "-1"),
        ("maximum-am-resource-percent".into(), "1"),
        ("per-node-heartbeat.maximum-offswitch-assignments".into(), "100"),
        ("root.queues".into(), "a,b"),
        ("root.a.queues".into(), "a1,a2"),
        ("root.b.queues".into(), "b1,b2"),
    ];
    settings.extend(LEAVES.iter().chain(&["root.a", "root.b"]).map(|queue| (format!("{queue}.capacity"), "50")));
    let scheduler = settings.into_iter().map(|(key, value)| (format!("{SCHEDULER}{key}"), value.to_owned()));
    let others = [
        ("yarn.resourcemanager.scheduler.monitor.enable".to_owned(), "true"),
        ("yarn.scheduler.maximum-allocation-vcores".into(), "8"),
        (format!("{PREEMPTION}natural_termination_factor"), "1"),
    ];
    let settings = scheduler.chain(others.map(|(key, value)| (key, value.to_owned()))).collect();
    let nodes = vec![NodeGroup::new(1, "memory=100Gi,vcores=100".parse().unwrap())];
    Workload { settings, nodes, apps, until: Some(300_000), ..Workload::default() }
}

fn app(name: &str, leaf: usize, submit: u64, (count, gib, vcores): (u32, u32, u32)) -> App {
    let size: heddle_resource::Amounts = format!("memory={gib}Gi,vcores={vcores}").parse().unwrap();
    App { queue: LEAVES[leaf].into(), submit, ..App::new(name, vec![TaskGroup::new(count, size, 3_600_000)]) }
}

/// What root.b.b2 holds at the end.
struct Holding(Resources);

impl Observer for Holding {
    fn event(&mut self, _: &Event, _: &Scene) {}

    fn tick(&mut self, scene: &Scene) {
        let queue = QueueId(scene.scheduler.config().find_queue(LEAVES[3]).unwrap() as u32);
        self.0 = scene.scheduler.cluster().queue(queue).unwrap().shares[PartitionId::DEFAULT.index()].used;
    }
}

/// Apps of one shape for each leaf, that all fit the node together.
fn fitting_apps() -> impl Strategy<Value = Vec<App>> {
    let shapes = prop::array::uniform4((0..=14u32, 1..=6u32, 1..=6u32));
    let fits = |shapes: &[(u32, u32, u32); 4]| {
        let total =
            |amount: fn(&(u32, u32, u32)) -> u32| shapes.iter().map(|shape| shape.0 * amount(shape)).sum::<u32>();
        total(|shape| shape.1) <= 100 && total(|shape| shape.2) <= 100
    };
    let apps = |shapes: [_; 4]| (0..4).map(|leaf| app(&format!("app{leaf}"), leaf, 0, shapes[leaf])).collect();
    shapes.prop_filter("they must all fit", fits).prop_map(apps)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(11108), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn with_nothing_waiting_there_are_no_victims(apps in fitting_apps()) {
        prop_assert!(!log(&two_levels(apps), &catalog().native(), Pace::SkipIdleTicks).contains("\"warn\""));
    }

    #[test]
    fn a_starved_queue_gets_room_back_from_queues_beyond_the_dead_zone(borrower in 0..3usize, gib in 1..=6u32, vcores in 1..=6u32, wanted in 1..=20u32) {
        let apps = vec![app("borrower", borrower, 0, (100, gib, vcores)), app("owner", 3, 10_000, (wanted, 1, 1))];
        let mut holding = Holding(Resources::ZERO);
        play(&two_levels(apps), &catalog().native(), Vec::new(), Pace::SkipIdleTicks, &mut holding);
        prop_assert_eq!(holding.0, Resources::new(1024, 1).times(wanted.into()));
    }
}
