use heddle_core::{AppSpec, PastApp, PastContainer, PastRequest};
use heddle_sdk::{AppId, NodeId, Subject};

use crate::support::*;

const ACTIVE: PastApp = PastApp { submitted: 0, active: true, expires: None };

#[test]
fn no_limit_applies_to_what_is_restored() {
    let mut scheduler = scheduler("root.a.state=STOPPED; root.a.maximum-capacity=50; maximum-applications=0", &[2]);
    scheduler.restore_app(AppId(7), &spec("root.a"), ACTIVE).unwrap();
    scheduler.restore_request(AppId(7), &tasks(1, 100), PastRequest::default()).unwrap();
    scheduler.restore_container(PastContainer {
        app: AppId(7),
        request: Some(3),
        size: units(3),
        ..PastContainer::default()
    });
    scheduler.restore_container(PastContainer {
        app: AppId(1),
        size: units(1),
        stopping: true,
        ..PastContainer::default()
    });
    scheduler.finish_restoring();
    assert!(scheduler.settle().is_empty());
    assert_eq!((scheduler.used_by("a"), scheduler.cluster().containers_on(NodeId(0)).len()), (units(3), 2));
}

#[test]
fn an_auto_created_queue_is_created_again_and_a_missing_one_is_named() {
    let mut scheduler =
        scheduler("root.b.auto-queue-creation-v2.enabled=true; root.b.auto-queue-creation-v2.max-queues=0", &[4]);
    scheduler.restore_app(AppId(1), &spec("root.b.ann"), PastApp::default()).unwrap();
    scheduler.restore_request(AppId(1), &tasks(1, 1), PastRequest::default()).unwrap();
    for path in ["root.gone", "root.b"] {
        assert!(scheduler.restore_app(AppId(2), &spec(path), ACTIVE).unwrap_err().to_string().contains(path));
    }
    scheduler.finish_restoring();
    assert_eq!(scheduler.grants().len(), 1);
}

#[test]
fn apps_are_found_however_far_apart_their_ids_are() {
    let mut scheduler = scheduler("", &[4]);
    let ids = [1, 2, 5000, 9000, 4_000_000_000, 3].map(AppId);
    ids.iter().for_each(|&id| scheduler.restore_app(id, &spec("root.a"), ACTIVE).unwrap());
    scheduler.number_apps_from(AppId(4_100_000_000));
    scheduler.finish_restoring();
    for next in 4_100_000_000..4_100_010_000 {
        assert_eq!(scheduler.submit(&AppSpec { user: "bob", ..spec("b") }).unwrap(), AppId(next));
        scheduler.end_app(AppId(next));
    }
    ids.iter().for_each(|&id| scheduler.ask(id, &tasks(1, 1)).unwrap());
    assert_eq!(scheduler.grants().iter().map(|grant| grant.app.0).collect::<Vec<_>>(), [1, 2, 3, 5000]);
}

#[test]
fn decayed_usage_starts_from_what_is_held_and_follows_the_size_of_the_cluster() {
    let mut scheduler = scheduler("", &[4]);
    let container = scheduler.start("a", 1, 2)[0];
    let user = Subject::User(scheduler.user_id("ann"));
    scheduler.recall_usage(user, 1000, 1.0);
    let mut after_a_half_life = |change: &dyn Fn(&mut heddle_core::Scheduler)| {
        change(&mut scheduler);
        scheduler.advance_to(scheduler.cluster().now() + 1000);
        scheduler.cluster().past_usage(user, 1000)
    };
    assert_eq!(after_a_half_life(&|_| {}), (1.0 + 0.5) / 2.0);
    assert_eq!(after_a_half_life(&|scheduler| scheduler.add_nodes([node(4)]).unwrap()), (0.75 + 0.25) / 2.0);
    assert_eq!(after_a_half_life(&|scheduler| scheduler.container_ended(container)), 0.25);
}
