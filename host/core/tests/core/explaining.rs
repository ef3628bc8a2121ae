use heddle_core::*;
use heddle_sdk::{AppId, NodeId};

use crate::support::*;

fn why(scheduler: &mut Scheduler, app: AppId) -> String {
    scheduler.settle();
    scheduler.refresh_order();
    scheduler.explain_app(app, &Viewer::default()).unwrap().to_string()
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in:\n{text}");
}

#[test]
fn a_waiting_app_is_told_its_limit_its_place_and_the_cure() {
    let mut scheduler = scheduler("root.a.maximum-capacity=50", &[8]);
    scheduler.start("a", 9, 1);
    let (app, urgent) = (scheduler.launch("a", 2, 1), scheduler.launch("a", 1, 1));
    scheduler.set_priority(urgent, 5, &[]).unwrap();
    assert_eq!(
        why(&mut scheduler, app),
        "It waits for 2 containers of memory=1Gi,vcores=1: root.a holds memory=4Gi,vcores=4, and memory=1Gi,vcores=1 \
         more would pass its maximum of memory=4Gi,vcores=4.\n\
         It is number 3 of 3 apps waiting in root.a.\n\
         It can run when containers in root.a end, with a higher maximum-capacity there, or in another queue."
    );
}

#[test]
fn nodes_that_are_missing_closed_restricted_or_preferred_are_named_as_the_cause() {
    let mut scheduler = scheduler("", &[]);
    let app = scheduler.launch("a", 1, 2);
    assert_says(&why(&mut scheduler, app), &["the cluster has no nodes"]);
    scheduler.add_nodes([node(1)]).unwrap();
    assert_says(&why(&mut scheduler, app), &["no node without a label is large enough for memory=2Gi"]);
    scheduler.add_nodes([node(2)]).unwrap();
    scheduler.set_node_open(NodeId(1), false);
    assert_says(&why(&mut scheduler, app), &["is draining or out of reach"]);
    scheduler.restrict_node(NodeId(1), Some("bob"));
    scheduler.set_node_open(NodeId(1), true);
    assert_says(&why(&mut scheduler, app), &["takes work of the account ann"]);
    scheduler.restrict_node(NodeId(1), None);
    assert_eq!(why(&mut scheduler, app), "It waits for nothing.");
    scheduler.ask(app, &RequestSpec { preferred_nodes: &[NodeId(1)], ..tasks(1, 1) }).unwrap();
    assert_says(&why(&mut scheduler, app), &["it prefers n2", "after the locality delay"]);
}

#[test]
fn a_growth_the_victims_and_their_queue_are_explained_and_a_tenant_learns_nothing_of_others() {
    let mut scheduler = scheduler(PREEMPTING, &[4, 4]);
    let container = scheduler.start("a", 1, 1)[0];
    scheduler.start("b", 7, 1);
    scheduler.grow(container, units(3)).unwrap();
    let grows = ["It waits to grow a container by memory=2Gi,vcores=2", "more on n1", "preemption may make room"];
    assert_says(&why(&mut scheduler, AppId(0)), &grows);
    let Decision::Warn { container: victim, .. } = scheduler.next_round()[0] else { panic!() };
    assert_says(
        &why(&mut scheduler, AppId(0)),
        &["warned 2 containers, holding memory=2Gi,vcores=2, for it", "in 1 s"],
    );

    let (operator, b) = (Viewer::default(), scheduler.queue("b"));
    let told = |viewer| {
        let (container, queue) = (scheduler.explain_container(victim, viewer), scheduler.explain_queue(b, viewer));
        [container.unwrap().to_string(), queue.unwrap().to_string()]
    };
    for text in told(&operator) {
        assert_says(&text, &["warned by the policy capacity", "digest d1", "for app 0 in root.a: its queue is over"]);
    }
    let tenant = Viewer { within: Some(b), may_read: &|_| false, ..operator };
    for text in told(&tenant) {
        assert_says(&text, &["for an app outside your queues."]);
        assert!(!text.contains("root.a") && !text.contains("app 0"), "{text}");
    }
    assert_eq!(scheduler.explain_app(AppId(0), &tenant), None);
    assert_eq!(scheduler.explain_queue(scheduler.queue("root"), &tenant), None);
}

#[test]
fn a_tenant_is_not_told_the_figures_of_a_limit_above_it() {
    let settings = "root.b.queues=x,y; root.b.x.capacity=50; root.b.y.capacity=50; root.b.maximum-capacity=50";
    let mut scheduler = scheduler(settings, &[8]);
    scheduler.start("y", 9, 1);
    let app = scheduler.launch("x", 1, 1);
    assert_says(
        &why(&mut scheduler, app),
        &["root.b holds memory=4Gi", "root.b.x is number 1 of 2 queues waiting in root.b"],
    );
    let seen = scheduler.explain_app(app, &Viewer { within: Some(scheduler.queue("x")), ..Viewer::default() }).unwrap();
    assert_eq!((&seen.obstacles[0].blocker, seen.places.len()), (&Blocker::Outside, 1));
}
