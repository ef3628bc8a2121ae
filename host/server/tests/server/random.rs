//! Whatever happens to a cluster, in whatever order, the [`Rig`]'s checks hold and all the work gets done.

use std::collections::HashSet;
use std::sync::Arc;

use heddle_sdk::{AppId, Resources};
use heddle_server::ledger::*;
use heddle_server::policies::Change;
use heddle_server::{Decision, Input, ResizeWish, Settings};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

use crate::rig::{self, Rig};

const NODES: [&str; 3] = ["n1", "n2", "n3"];
const QUEUES: [&str; 3] = ["root.a", "root.b", "root.nowhere"];

fn settings(share: u32) -> Settings {
    rig::settings(&[
        ("yarn.scheduler.capacity.root.queues", "a,b"),
        ("yarn.scheduler.capacity.root.a.capacity", &share.to_string()),
        ("yarn.scheduler.capacity.root.b.capacity", &(100 - share).to_string()),
        ("yarn.scheduler.capacity.root.b.ordering-policy", "fair"),
        ("yarn.scheduler.capacity.root.b.max-parallel-apps", "3"),
        ("yarn.cluster.max-application-priority", "5"),
        ("yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill", "1000"),
        ("heddle.host.retained-apps", "5"),
        ("heddle.host.retained-containers", "20"),
    ])
}

fn size(gibibytes: i64, vcores: i64) -> Size {
    let mut size = Resources::ZERO;
    (size[0], size[1]) = (1024 * gibibytes, vcores);
    Size(size)
}

fn join(node: &str) -> Input {
    let facts = NodeFacts { identity: node.into(), size: size(6, 6), rack: "/rack".into(), ..NodeFacts::default() };
    Input::NodeJoined { node: node.into(), facts }
}

fn exit(container: ContainerKey, code: i32) -> Input {
    Input::Exited { container, exit: Exit { ending: Ending::Exited, code: Some(code), reason: String::new() } }
}

fn round(rig: &mut Rig) {
    rig.take(Input::Policy(Change::RoundBegan));
    rig.take(Input::Policy(Change::RoundEnded(Default::default())));
}

fn live_containers(ledger: &Ledger) -> impl Iterator<Item = (ContainerKey, &Container)> {
    ledger.nodes.values().flat_map(|node| &node.containers).map(|&key| (key, ledger.container(key).unwrap()))
}

/// Only what the API lets through, but that may well be refused.
fn any_input(random: &mut Xoshiro256PlusPlus, ledger: &Ledger) -> Option<Input> {
    let node = NodeName::from(NODES[random.random_range(0..3)]);
    let presence = ledger.nodes.get(&node).map(|node| node.presence);
    let app = AppId(ledger.apps_submitted.saturating_sub(random.random_range(0..8)));
    let is_framework = |app| ledger.app(app).is_some_and(|app| app.submission.tasks.is_none());
    let queue = QUEUES[random.random_range(0..11) / 5].to_owned();
    let size = size(random.random_range(1..4), random.random_range(1..3));
    let wish = Wish { size, count: random.random_range(1..6), ..Wish::default() };
    let command = Arc::new(Command { arguments: vec!["true".into()], ..Command::default() });
    let held = live_containers(ledger).choose(random);
    Some(match random.random_range(0..44) {
        0..5 => join(&node),
        5 if presence? == Presence::Connected => Input::NodeFellSilent(node),
        6 if presence? == Presence::Silent => Input::NodeLost(node),
        7 => Input::NodeDrained { node, draining: random.random_bool(0.4) },
        8 => Input::NodeRemoved(node),
        9..13 => {
            let tasks = random.random_bool(0.7).then_some(Tasks { command, wish });
            let user = format!("user{}", random.random_range(0..2));
            Input::Submitted(Box::new(Submission { user, queue, tasks, ..Submission::default() }))
        }
        13..16 if is_framework(app) => Input::Asked { app, request: random.random_range(0..2), wish },
        16 => Input::Finished { app, outcome: Outcome::killed("a test") },
        17 => Input::Moved { app, queue },
        18 => Input::Prioritized { app, priority: random.random_range(0..7) },
        19..22 if !held?.1.launched => Input::Launched { container: held?.0, command },
        22 if is_framework(held?.0.app) => Input::Released { container: held?.0, reason: "a test".into() },
        23 => Input::Checkpointed(held?.0),
        24..27 => {
            let (ContainerKey { app, number }, _) = held?;
            let (container, memory) = (random.random_bool(0.7).then_some(number), Some(size.0.memory()));
            Input::ResizeAsked(ResizeWish { app, container, memory, vcores: Some(size.0.vcores()), version: None })
        }
        27..30 => {
            let (container, _) = live_containers(ledger).find(|(_, it)| it.due_size().is_some())?;
            Input::ResizeReported { container, error: if random.random_bool(0.3) { "busy" } else { "" }.into() }
        }
        30..33 if held?.1.launched => exit(held?.0, random.random_range(0..5) / 4),
        33..37 => exit(live_containers(ledger).find(|(_, it)| it.stop.is_some())?.0, 143),
        37..40 => Input::Heartbeat,
        40 => Input::Rebuilt,
        41 => Input::Reloaded(settings(random.random_range(20..80))),
        _ => return None,
    })
}

pub fn play(seed: u64, steps: usize) -> Rig {
    let (mut random, mut rig) = (Xoshiro256PlusPlus::seed_from_u64(seed), Rig::new(settings(50)));
    for _ in 0..steps {
        rig.now += random.random_range(0..400);
        match random.random_range(0..100) {
            0 => rig.restart(),
            1..10 => round(&mut rig),
            _ => any_input(&mut random, &rig.engine.ledger).into_iter().for_each(|input| _ = rig.take(input)),
        }
        if random.random_bool(0.7) {
            rig.take(Input::Offer);
        }
    }
    rig
}

/// With every node back, and every task ending once it runs.
pub fn finish_all_work(rig: &mut Rig) {
    for node in NODES {
        assert!(rig.take(join(node)) && rig.take(Input::NodeDrained { node: node.into(), draining: false }));
    }
    let frameworks = rig.engine.ledger.live_apps().filter(|(_, app)| app.submission.tasks.is_none());
    for app in frameworks.map(|(id, _)| id).collect::<Vec<_>>() {
        assert!(rig.take(Input::Finished { app, outcome: Outcome::ended(0, "") }));
    }
    while rig.engine.ledger.all_apps().any(|(_, app)| !app.is_over()) {
        rig.take(Input::Offer);
        let running: Vec<_> = live_containers(&rig.engine.ledger).map(|(key, _)| key).collect();
        assert!(!running.is_empty(), "apps wait on an empty cluster: {:?}", rig.engine.ledger.live_apps().next());
        running.into_iter().for_each(|container| _ = rig.take(exit(container, 0)));
    }
}

#[test]
fn recovery_replay_and_the_books_agree_whatever_happens() {
    let mut kinds = HashSet::new();
    for seed in 0..std::env::var("HEDDLE_SEEDS").map_or(20, |seeds| seeds.parse().unwrap()) {
        println!("seed {seed}");
        let mut rig = play(seed, 400);
        finish_all_work(&mut rig);
        let kind = |decision: &Decision| format!("{decision:?}").split([' ', '(']).next().map(String::from);
        kinds.extend(rig.journal.iter().flat_map(|entry| &entry.decisions).flat_map(kind));
    }
    for kind in ["Granted", "Reserved", "Warned", "Reprieved", "Stopped", "ResizeDue", "ResizeSettled"] {
        assert!(kinds.contains(kind), "no run came to a decision of the kind {kind}");
    }
}

#[test]
fn a_replay_finds_a_decision_that_was_recorded_otherwise() {
    let mut journal = play(1, 100).journal;
    let is_grant = |decision: &Decision| matches!(decision, Decision::Granted { .. });
    let place = journal.iter().position(|entry| entry.decisions.iter().any(is_grant)).unwrap();
    journal[place].decisions.retain(|decision| !is_grant(decision));
    let mut replay = rig::replay_from(Ledger::new("test".into(), 0));
    assert_eq!(journal.iter().position(|entry| replay.step(entry).is_err()), Some(place));
}
