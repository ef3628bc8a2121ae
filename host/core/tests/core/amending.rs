use heddle_core::AppSpec;
use heddle_sdk::Resources;

use crate::support::*;

#[test]
fn an_app_moves_with_its_containers_and_its_requests() {
    let mut scheduler = scheduler("root.a.maximum-capacity=50", &[8]);
    let app = scheduler.launch("a", 6, 1);
    assert_eq!(scheduler.grants().len(), 4);
    scheduler.move_app(app, "b", &[]).unwrap();
    assert_eq!(scheduler.grants().len(), 2);
    scheduler.move_app(app, "a", &[]).unwrap();
    scheduler.settle();
    assert_eq!((scheduler.used_by("a"), scheduler.used_by("b")), (units(6), Resources::ZERO));
}

#[test]
fn a_move_is_checked_as_hadoop_checks_it() {
    let closed = "yarn.acl.enable=true; root.acl_submit_applications=nobody; root.acl_administer_queue=nobody
        root.a.acl_submit_applications=ann; root.b.acl_submit_applications=bob staff";
    for (settings, target, groups, refusal) in [
        ("", "c", &[][..], "there is no queue \"c\""),
        ("", "root", &[], "\"root\" is a parent queue"),
        ("root.b.state=STOPPED", "b", &[], "is stopped"),
        ("root.b.maximum-applications=0", "b", &[], "maximum of 0 apps"),
        (closed, "b", &["guests".to_owned()], "\"ann\" may not submit to \"root.b\""),
        (closed, "b", &["staff".to_owned()], ""),
    ] {
        let mut scheduler = scheduler(settings, &[8]);
        let app = scheduler.launch("a", 1, 1);
        let said = scheduler.move_app(app, target, groups).err().map(|refusal| refusal.to_string());
        assert!(
            said.as_ref().map_or(refusal.is_empty(), |said| !refusal.is_empty() && said.contains(refusal)),
            "{said:?}"
        );
        assert_eq!(scheduler.queue_of(app), Some(scheduler.queue(if refusal.is_empty() { "b" } else { "a" })));
    }
}

#[test]
fn a_move_lets_a_parked_app_run() {
    let mut scheduler = scheduler("root.a.max-parallel-apps=1", &[8]);
    let (first, second) = (scheduler.launch("a", 1, 1), scheduler.launch("a", 1, 1));
    assert_eq!(scheduler.grants().len(), 1);
    scheduler.move_app(first, "b", &[]).unwrap();
    assert_eq!(scheduler.grants()[0].app, second);
}

#[test]
fn a_higher_priority_is_capped_and_goes_first() {
    let mut scheduler = scheduler("", &[4]);
    let running = scheduler.start("a", 2, 4)[0];
    let late = scheduler.launch("a", 1, 4);
    scheduler.heartbeat();
    assert_eq!(scheduler.set_priority(late, 99, &[]).unwrap(), 10);
    scheduler.container_ended(running);
    assert_eq!(scheduler.grants()[0].app, late);
}

#[test]
fn a_withdrawn_app_leaves_no_trace() {
    let mut scheduler = scheduler("", &[1]);
    let app = scheduler.submit(&spec("a")).unwrap();
    scheduler.withdraw_last_app(app);
    assert!(scheduler.settle().is_empty());
    assert_eq!(scheduler.submit(&AppSpec { priority: Some(3), ..spec("b") }).unwrap(), app);
    assert_eq!(scheduler.app_facts(app).unwrap().priority, 3);
}
