use super::*;

fn size_of_first(host: &Host, app: &str) -> (i64, i64) {
    let resources = host.app(app).containers.swap_remove(0).resources;
    (resources["memory-mb"], resources["vcores"])
}

#[test]
fn a_running_task_grows_and_shrinks_and_a_stale_version_is_refused() {
    let host = Host::local(FOUR, &[]);
    let app = host.submit(&[], UNTIL_GO);
    host.wait_for_running(&app, 1);
    let said = host.heddle(&["resize", &app, "--resources", "memory=2Gi,vcores=3"]).line();
    assert_eq!(said, "app-1.1 has memory=2Gi,vcores=3 (version 1)");

    let shrink = |version| host.heddle(&["resize", "app-1.1", "--resources", "vcores=2", "--version", version]);
    assert_mentions(&shrink("0").refusal(), &["version 1"]);
    assert_eq!(size_of_first(&host, &app), (2048, 3));
    shrink("1").success();
    assert_eq!(size_of_first(&host, &app), (2048, 2));
    host.heddle(&["resize", &app, "--resources", "vcores=5"]).refusal();

    host.write("go", "");
    host.heddle(&["wait", &app]).success();
    assert_eq!(host.app(&app).containers.len(), 1);
}

#[test]
fn growth_waits_for_room_and_says_so() {
    let host = Host::serve(&[]);
    let agent = FakeAgent::join(&host, "far", "memory=2Gi,vcores=2");
    let (first, second) = (host.submit(&[], "true"), host.submit(&[], "true"));
    host.wait_for_running(&second, 1);
    let mut resize = host.spawn(&["resize", &first, "--resources", "vcores=2"]);
    resize.wait_for_stderr("app-1.1 waits for room to grow on far");
    assert_eq!(size_of_first(&host, &first), (1024, 1));

    agent.finish("app-2.1", 0);
    resize.finish().success();
    assert_eq!(size_of_first(&host, &first), (1024, 2));
}

#[test]
fn a_resize_that_the_node_undoes_fails_with_its_reason() {
    let host = Host::serve(&[]);
    let agent = FakeAgent::join(&host, "far", FOUR);
    let app = host.submit(&[], "true");
    host.wait_for_running(&app, 1);
    agent.refuse_resizes("900Mi are in use");
    for resources in ["memory=512Mi", "memory=2Gi"] {
        let refusal = host.heddle(&["resize", &app, "--resources", resources]).refusal();
        assert_mentions(&refusal, &["app-1.1 keeps memory=1Gi,vcores=1", "900Mi are in use"]);
        assert_eq!(host.node("far").unwrap().used["memory-mb"], 1024);
    }
    assert_eq!(host.heddle(&["resize", &app, "--resources", "memory=512Mi", "--detach"]).success(), "");
    assert_eq!(agent.running(), ["app-1.1"]);
}

#[test]
fn shrinking_an_app_lets_its_waiting_tasks_in() {
    let host = Host::serve(&[]);
    let _agent = FakeAgent::join(&host, "far", FOUR);
    let app = host.submit(&["--count", "4", "--resources", "memory=2Gi"], "true");
    host.wait_for_running(&app, 2);
    host.heddle(&["resize", &app, "--resources", "memory=1Gi"]).success();
    host.wait_for_running(&app, 4);
}
