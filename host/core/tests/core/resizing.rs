use heddle_core::{Decision, InvalidRequest};
use heddle_sdk::{ContainerId, PartitionId, Resources};

use crate::support::*;

fn grown(decisions: Vec<Decision>) -> Vec<(ContainerId, Resources)> {
    let grow =
        |decision| if let Decision::Grow { container, size } = decision { Some((container, size)) } else { None };
    decisions.into_iter().filter_map(grow).collect()
}

#[test]
fn a_growth_waits_for_room_on_its_own_node() {
    let mut scheduler = scheduler("", &[4, 4]);
    let [first, _, neighbour] = scheduler.start("a", 3, 2)[..] else { panic!() };
    scheduler.grow(first, units(4)).unwrap();
    assert_eq!(grown(scheduler.settle()), []);
    assert_eq!(scheduler.pending(scheduler.queue("a"), PartitionId::DEFAULT), units(2));
    scheduler.container_ended(neighbour);
    assert_eq!(grown(scheduler.settle()), [(first, units(4))]);
    assert_eq!(scheduler.used_by("a"), units(6));
    assert!(matches!(scheduler.grow(first, units(5)), Err(InvalidRequest::TooLarge { .. })));
}

#[test]
fn cpu_alone_can_grow_on_a_node_with_no_memory_left_and_a_shrink_frees_room() {
    let mut scheduler = scheduler("", &[4]);
    let container = scheduler.start("a", 1, 4)[0];
    scheduler.set_container_size(container, Resources::new(4096, 1));
    scheduler.grow(container, Resources::new(1024, 3)).unwrap();
    assert_eq!(grown(scheduler.settle()), [(container, Resources::new(4096, 3))]);
    assert_eq!(scheduler.start("b", 1, 1), []);
    scheduler.set_container_size(container, Resources::new(1024, 3));
    assert_eq!(scheduler.grants().len(), 1);
}

#[test]
fn a_growth_stays_within_the_maximum_and_holds_nobody_up() {
    let mut scheduler = scheduler("root.a.maximum-capacity=50", &[8]);
    let container = scheduler.start("a", 1, 2)[0];
    scheduler.grow(container, units(5)).unwrap();
    assert_eq!(scheduler.start("a", 1, 1).len(), 1);
    assert_eq!(scheduler.used_by("a"), units(3));
    scheduler.grow(container, units(3)).unwrap();
    assert_eq!(grown(scheduler.settle()), [(container, units(3))]);
}

#[test]
fn a_growth_ends_with_its_container_or_when_cancelled() {
    let mut scheduler = scheduler("", &[4, 4]);
    let containers = scheduler.start("a", 4, 2);
    containers[..2].iter().for_each(|&container| scheduler.grow(container, units(3)).unwrap());
    scheduler.settle();
    scheduler.cancel_growth(containers[0]);
    scheduler.container_abandoned(containers[1]);
    scheduler.container_ended(containers[2]);
    assert_eq!(grown(scheduler.settle()), []);
    assert!(!scheduler.wants_offers());
    assert_eq!(scheduler.cluster().finished_tasks(heddle_sdk::AppId(0), 0).count, 1);
}

#[test]
fn preemption_makes_room_for_a_growth_on_its_node_alone() {
    let mut scheduler = scheduler(PREEMPTING, &[4, 4]);
    let container = scheduler.start("a", 1, 1)[0];
    scheduler.start("b", 100, 1);
    scheduler.grow(container, units(3)).unwrap();
    scheduler.settle();
    let killed = |decision| if let Decision::Kill { container, .. } = decision { Some(container) } else { None };
    let victims: Vec<_> =
        [scheduler.next_round(), scheduler.next_round()].concat().into_iter().filter_map(killed).collect();
    let nodes: Vec<_> = victims.iter().map(|&victim| scheduler.cluster().container(victim).unwrap().node.0).collect();
    assert_eq!(nodes, [0, 0]);
    victims.into_iter().for_each(|victim| scheduler.container_ended(victim));
    assert_eq!(grown(scheduler.settle()), [(container, units(3))]);
    assert!(scheduler.next_round().is_empty());
}
