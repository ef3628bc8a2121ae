use super::*;

/// What `simulate --explain` tells of one of `apps`, each a name, a queue, a number of tasks and when it comes.
fn simulated(cluster: &Cluster, apps: &[(&str, &str, u32, u32)], flags: &[&str]) -> Vec<String> {
    let app = |&(name, queue, count, submit): &(&str, &str, u32, u32)| {
        let tasks = json!([{"count": count, "resources": {"memory": "1Gi"}, "duration": 600}]);
        json!({"name": name, "queue": queue, "submit": submit, "tasks": tasks})
    };
    let nodes = json!([{"resources": {"memory": "4Gi", "vcores": 4}}]);
    let workload = json!({"settings": settings(), "nodes": nodes, "apps": apps.iter().map(app).collect::<Vec<_>>()});
    cluster.write("same.json", workload.to_string());
    let chapters = cluster.heddle(&[&["simulate", "same.json", "--json"], flags].concat()).json();
    list(&chapters).iter().map(|chapter| text(&chapter["text"]).into()).collect()
}

fn last_chapter(explanation: &Value) -> &Value {
    list(&explanation["chapters"]).last().unwrap()
}

#[test]
fn a_wait_is_explained_as_the_simulator_explains_it() {
    let capped = format!("--set={SCHEDULER}.root.batch.maximum-capacity=75");
    let cluster = Cluster::new(&[NO_PREEMPTION, &capped]);
    let apps = [("first", "batch", 4, 0), ("second", "batch", 2, 10), ("third", "web", 3, 20)];
    apps.iter().for_each(|(name, queue, count, _)| drop(cluster.ask(queue, name, *count)));
    cluster.wait_for_running("app-3", 1);
    for (name, ..) in apps {
        let expected = simulated(&cluster, &apps, &[NO_PREEMPTION, &capped, "--explain", name, "--at", "60"]);
        assert_eq!(text(&last_chapter(&cluster.explain(name))["text"]), expected.last().unwrap());
    }

    let wait = &cluster.explain("app-2")["wait"];
    assert_eq!(
        wait["obstacle"],
        "root.batch holds memory=3Gi, and memory=1Gi more would pass its maximum of memory=3Gi"
    );
    assert_eq!((&wait["place"], &wait["line"]), (&json!(2), &json!(2)));
    assert_mentions(text(&wait["remedy"]), &["maximum-capacity"]);
    assert_mentions(&cluster.heddle(&["explain", "batch"]).success(), &["above its guarantee of memory=2Gi", "app-1"]);
}

#[test]
fn a_kill_is_explained_as_the_simulator_explains_it_and_names_whom_it_is_for() {
    let cluster = Cluster::new(&[]);
    let victim = cluster.preempt();
    let told = last_chapter(&cluster.explain(&victim.id))["text"].clone();
    let apps = [("nightly", "batch", 4, 0), ("shop", "web", 1, 10)];
    let expected = simulated(&cluster, &apps, &["--explain", "nightly", "--at", "60"]);
    assert!(expected.iter().any(|chapter| *chapter == told), "{told} is not among {expected:?}");
    assert_mentions(text(&told), &["killed by the policy capacity", "the room is for root.web"]);
}

#[test]
fn a_kill_keeps_its_revision_through_a_rollback_the_end_of_its_app_and_a_restart() {
    let mut cluster = Cluster::new(&[]);
    let revision = cluster.deploy("least-waste");
    let victim = cluster.preempt();
    let digest = cluster.heddle(&["policy", "status", "--json"]).json()["revisions"][0]["digest"].clone();
    cluster.heddle(&["policy", "rollback"]).success();
    cluster.heddle(&["kill", "app-1"]).success();
    cluster.host.restart();

    let of_app = cluster.explain("app-1");
    let kills: Vec<_> = list(&of_app["chapters"]).iter().filter(|it| it["preemption"].is_object()).collect();
    assert_eq!((kills.len(), &kills[0]["containers"]), (1, &json!([victim.id])));
    for preemption in [&kills[0]["preemption"], &last_chapter(&cluster.explain(&victim.id))["preemption"]] {
        let facts = ["policy", "revision", "digest", "beneficiary"].map(|field| text(&preemption[field]));
        assert_eq!(facts, ["least-waste", &revision, text(&digest), "app-2"]);
        assert_mentions(text(&preemption["reason"]), &["root.web"]);
    }
    assert_mentions(text(&last_chapter(&of_app)["text"]), &["It was killed", "asked for it"]);
    assert_mentions(&cluster.heddle(&["explain", &victim.id]).success(), &[&revision, "for app-2 in root.web"]);
}

#[test]
fn a_warning_is_explained_to_both_sides() {
    let cluster = Cluster::new(&["--set=yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill=600000"]);
    cluster.fill();
    cluster.ask("web", "shop", 1);
    cluster.wait_for_app("app-1", "a warning", |app| app.containers[3].kill_after.is_some());
    assert_mentions(&cluster.heddle(&["explain", "app-1.4"]).success(), &["It was warned", "If chosen again"]);
    assert_mentions(&cluster.heddle(&["explain", "app-1.1"]).success(), &["no policy has chosen it", "fifo"]);
    assert_mentions(&cluster.heddle(&["explain", "shop"]).success(), &["Preemption has warned 1 container"]);
}

#[test]
fn other_ends_are_explained_and_names_stay_text() {
    let cluster = Cluster::new(&[]);
    cluster.wait_for_running(&cluster.ask("batch", "up\u{202e}side", 3), 3);
    wait_until("the node's orders", || cluster.node.running().len() == 3);
    cluster.node.end("app-1.1", Ending::OutOfMemory, 137);
    cluster.node.finish("app-1.2", 7);
    cluster.finish_all(&["app-1"]);
    let told = cluster.heddle(&["explain", " app-1 "]).success();
    assert_mentions(&told, &["up\\u{202e}side", "memory limit", "exited with code 7", "It failed with exit code 137"]);
    assert!(!told.contains("app-1.3"), "{told}");
    for unknown in ["app-2", "app-1.9", "app-1.x", "root.nowhere", ""] {
        assert_mentions(&cluster.heddle(&["explain", unknown]).refusal(), &["there is no"]);
    }
}
