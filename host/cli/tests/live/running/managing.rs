use heddle_api::v1::app::State;

use super::*;

#[test]
fn killing_an_app_ends_its_processes_and_whoever_waits_for_it() {
    let host = Host::local(FOUR, &[]);
    let app = host.submit(&[], "sleep 600 & echo $!; wait");
    let mut following = host.spawn(&["logs", "--follow", &app]);
    following.wait_for_stdout("\n");
    let mut waiting = host.spawn(&["wait", &app]);

    let killed = host.heddle(&["kill", "app-99", &app]);
    assert_eq!(killed.stdout, "app-1 is killed\n");
    assert_mentions(&killed.refusal(), &["app-99"]);
    let waited = waiting.finish();
    assert!(waited.code > Some(128) && waited.stderr.contains("app-1 was killed"), "{waited:?}");
    let child: i32 = following.finish().line().parse().unwrap();
    assert!(!host.processes().iter().any(|process| process.as_raw() == child));
    host.heddle(&["kill", &app]).success();
}

#[test]
fn a_drained_node_finishes_its_work_and_takes_no_more() {
    let host = Host::serve(&[]);
    let agent = FakeAgent::join(&host, "old", FOUR);
    host.wait_for_running(&host.submit(&[], "true"), 1);
    let mut draining = host.spawn(&["drain", "old", "--wait"]);
    draining.wait_for_stderr("waiting for 1 container on old");
    let late = host.submit(&[], "true");
    host.heddle(&["nodes", "remove", "old"]).refusal();

    agent.finish("app-1.1", 0);
    assert_eq!(draining.finish().line(), "old is drained, with 0 containers");
    assert_eq!(host.app(&late).state(), State::Waiting);
    host.heddle(&["drain", "old", "--undo"]).success();
    wait_until("the late task to start", || agent.running() == ["app-2.1"]);

    agent.finish("app-2.1", 0);
    host.heddle(&["drain", "old", "--wait"]).success();
    drop(agent);
    host.heddle(&["nodes", "remove", "old"]).success();
    assert_eq!(host.node("old"), None);
    assert_mentions(&host.heddle(&["drain", "old"]).refusal(), &["old"]);
}

#[test]
fn a_moved_app_counts_against_its_new_queue() {
    let host = two_queues(FOUR, &["yarn.scheduler.capacity.root.batch.maximum-capacity=50"]);
    let app = host.submit(&["--queue", "batch", "--count", "4"], UNTIL_GO);
    host.wait_for_running(&app, 2);
    assert_mentions(&host.heddle(&["move", &app, "nowhere"]).refusal(), &["nowhere"]);
    assert_eq!(host.heddle(&["move", &app, "analytics"]).line(), "app-1 is in root.analytics");
    assert_eq!(host.wait_for_running(&app, 4).containers.len(), 4);
}

#[test]
fn a_higher_priority_goes_first() {
    let host = Host::local(ONE, &[]);
    host.wait_for_running(&host.submit(&[], UNTIL_GO), 1);
    let script = "echo $HEDDLE_APP >> order";
    let apps = [&[][..], &["--priority", "3"], &[]].map(|flags| host.submit(flags, script));
    assert_eq!(host.heddle(&["priority", &apps[2], "5"]).line(), "app-4 has priority 5");
    host.write("go", "");
    host.heddle(&["wait", &apps[0]]).success();
    assert_eq!(host.read("order"), "app-4\napp-3\napp-2\n");
    assert_mentions(&host.heddle(&["run", "--priority", "1001", "true"]).stderr, &["holds priorities to 1000"]);
}

#[test]
fn a_reload_applies_a_changed_file_with_work_running() {
    let host = two_queues(FOUR, &[]);
    let app = host.submit(&["--queue", "batch"], UNTIL_GO);
    host.wait_for_running(&app, 1);
    assert_eq!(host.heddle(&["reload"]).line(), "Nothing has changed.");
    let changed = host.read("queues.yaml").replace("analytics,batch", "analytics,batch,adhoc");
    let changed = changed.replace("batch.capacity: 50", "batch.capacity: 25");
    host.write("queues.yaml", changed + "yarn.scheduler.capacity.root.adhoc.capacity: 25\n");

    let shown = ["add the queue root.adhoc", "root.batch.capacity from 50 to 25"];
    assert_mentions(&host.heddle(&["reload", "--dry-run"]).success(), &shown);
    host.heddle(&["run", "--queue", "adhoc", "true"]).refusal();
    assert_mentions(&host.heddle(&["reload"]).success(), &shown);
    host.heddle(&["run", "--queue", "adhoc", "true"]).success();

    host.write("go", "");
    host.heddle(&["wait", &app]).success();
    assert_eq!(host.app(&app).containers.len(), 1);
}

#[test]
fn a_bad_file_or_the_removal_of_a_busy_queue_changes_nothing() {
    let host = two_queues(FOUR, &[]);
    host.wait_for_running(&host.submit(&["--queue", "batch"], UNTIL_GO), 1);
    let (good, before) = (host.read("queues.yaml"), host.heddle(&["queues", "--json"]).json());
    let without_batch =
        good.replace("analytics,batch", "analytics").replace("analytics.capacity: 50", "analytics.capacity: 100");
    for (file, cause) in [
        (good.replace("batch.capacity: 50", "batch.capacity: 40"), "add up to 90"),
        (good.clone() + "]: {\n", "queues.yaml"),
        (without_batch, "root.batch"),
    ] {
        host.write("queues.yaml", file);
        for arguments in [&["reload", "--dry-run"][..], &["reload"]] {
            assert_mentions(&host.heddle(arguments).refusal(), &[cause]);
        }
        assert_eq!(host.heddle(&["queues", "--json"]).json(), before);
    }
}
