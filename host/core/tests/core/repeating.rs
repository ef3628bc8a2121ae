//! Work that could only repeat itself is left out, and nothing else is.

use std::cell::Cell;

use heddle_core::{Assignment, Decision, Native};
use heddle_sdk::*;

use crate::support::{Drive, scheduler, scheduler_under};

thread_local!(static PLANS: Cell<u32> = const { Cell::new(0) });

declare! {
    /// Names all that runs on the first node.
    "clearing" => pub struct Clearing: Preemption {
        /// Whether it looks at the clock.
        reads_time: bool = false,
    }
}

impl Preemption for Clearing {
    fn plan(&self, _: &Round, cluster: &dyn Cluster) -> Plan {
        PLANS.set(PLANS.get() + 1);
        if self.reads_time {
            cluster.now();
        }
        let victims = cluster.containers_on(NodeId(0)).into_iter().map(|container| container.id);
        Plan { evictions: vec![Eviction::new(victims.collect::<Vec<_>>(), "a test")], ..Plan::default() }
    }
}

#[test]
fn a_plan_stands_through_a_wait_unless_it_read_the_time_or_something_changed() {
    // Rounds are 2 s apart, so the first warns and the ninth kills. The second sees the warning, which is a change.
    for (reads_time, arrival, plans) in [(false, None, 2), (true, None, 9), (false, Some(5), 3)] {
        let policy = Native::<Clearing>::load(&[("reads-time".into(), reads_time.to_string())], "d1").unwrap();
        let policies = vec![Assignment { queue: "root".into(), policy: Box::new(policy) }];
        let mut scheduler = scheduler_under(policies, "", &[1, 9]);
        scheduler.start("a", 10, 1);
        PLANS.set(0);
        let kills = (1..=9).find(|&round| {
            if arrival == Some(round) {
                scheduler.start("b", 1, 1);
            }
            scheduler.next_round().iter().any(|decision| matches!(decision, Decision::Kill { .. }))
        });
        assert_eq!((kills, PLANS.get()), (Some(9), plans));
    }
}

#[test]
fn a_fruitless_heartbeat_does_not_hide_a_larger_node() {
    let mut scheduler = scheduler("", &[2, 2, 4]);
    scheduler.launch("a", 1, 4);
    scheduler.begin_heartbeats();
    (0..3).for_each(|node| scheduler.offer(NodeId(node)));
    let mut decisions = Vec::new();
    scheduler.take_decisions(&mut decisions);
    assert!(matches!(decisions.last(), Some(Decision::Allocate(grant)) if grant.node == NodeId(2)));
}
