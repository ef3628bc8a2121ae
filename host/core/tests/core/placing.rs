use heddle_core::{AppSpec, Decision, InvalidRequest, RequestSpec};
use heddle_sdk::{NodeId, PartitionId, Resources};

use crate::support::*;

#[test]
fn work_is_placed_at_once_and_spread_over_the_nodes() {
    let mut scheduler = scheduler("", &[4, 4, 4]);
    scheduler.launch("a", 4, 1);
    assert_eq!(scheduler.nodes_granted(), [0, 1, 2, 0]);
    scheduler.launch("b", 100, 1);
    assert_eq!(scheduler.nodes_granted(), [1, 2, 0, 1, 2, 0, 1, 2]);
}

#[test]
fn only_heartbeats_wear_down_a_wish_for_a_node() {
    let mut scheduler = scheduler("", &[1, 1, 1, 1]);
    let app = scheduler.submit(&spec("a")).unwrap();
    scheduler.ask(app, &RequestSpec { preferred_nodes: &[NodeId(2)], ..tasks(2, 1) }).unwrap();
    assert_eq!(scheduler.nodes_granted(), [2]);
    for _ in 0..20 {
        scheduler.launch("b", 0, 1);
        assert_eq!(scheduler.nodes_granted(), [0; 0]);
    }
    scheduler.heartbeat();
    assert_eq!(scheduler.grants().len(), 1);
}

#[test]
fn a_closed_node_takes_nothing_until_it_opens() {
    let mut scheduler = scheduler("", &[4]);
    let small = scheduler.start("a", 1, 1)[0];
    scheduler.launch("b", 1, 4);
    assert_eq!(scheduler.nodes_granted(), [0; 0]);
    scheduler.set_node_open(NodeId(0), false);
    scheduler.container_ended(small);
    assert_eq!(scheduler.nodes_granted(), [0; 0]);
    assert_eq!(scheduler.cluster().nodes(PartitionId::DEFAULT)[0].free, Resources::ZERO);
    scheduler.set_node_open(NodeId(0), true);
    assert_eq!(scheduler.nodes_granted(), [0]);
}

#[test]
fn a_closed_node_loses_its_reservation() {
    let mut scheduler = scheduler("", &[4, 4]);
    scheduler.start("a", 2, 1);
    scheduler.launch("b", 1, 4);
    assert!(matches!(scheduler.settle()[..], [_, Decision::Reserve(grant)] if grant.node == NodeId(0)));
    scheduler.set_node_open(NodeId(0), false);
    assert!(
        matches!(scheduler.settle()[..], [Decision::Unreserve(_), Decision::Reserve(grant)] if grant.node == NodeId(1))
    );
}

#[test]
fn a_restricted_node_takes_one_account_and_nobody_is_killed_for_another() {
    let mut scheduler = scheduler(PREEMPTING, &[4]);
    scheduler.restrict_node(NodeId(0), Some("ann"));
    let stranger = scheduler.submit(&AppSpec { account: "bob", ..spec("b") }).unwrap();
    scheduler.ask(stranger, &tasks(2, 1)).unwrap();
    assert_eq!(scheduler.start("a", 4, 1).len(), 4);
    assert!(scheduler.next_round().is_empty());
    scheduler.restrict_node(NodeId(0), None);
    assert!(matches!(scheduler.next_round()[..], [Decision::Warn { .. }, Decision::Warn { .. }]));
}

#[test]
fn entitlements_and_the_largest_request_follow_the_nodes() {
    let mut scheduler = scheduler("", &[8, 4]);
    let app = scheduler.launch("a", 0, 1);
    scheduler.set_node_size(NodeId(0), Resources::ZERO);
    assert_eq!(scheduler.entitlement(scheduler.queue("a"), PartitionId::DEFAULT), (units(2), units(4)));
    assert!(matches!(scheduler.ask(app, &tasks(1, 5)), Err(InvalidRequest::TooLarge { .. })));
    scheduler.set_node_size(NodeId(1), Resources::ZERO);
    scheduler.ask(app, &tasks(1, 64)).unwrap();
    assert!(scheduler.ask(app, &tasks(1, 65)).is_err());
    scheduler.set_node_size(NodeId(1), units(64));
    assert_eq!(scheduler.nodes_granted(), [1]);
}
