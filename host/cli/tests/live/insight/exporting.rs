use std::thread::sleep;
use std::time::Duration;

use heddle_api::v1::apps_client::AppsClient;
use heddle_api::v1::masters_client::MastersClient;
use heddle_api::v1::{AppName, AskRequest, SubmitRequest};

use super::*;

impl Cluster {
    /// It is also left in `history.json`.
    fn export(&self, flags: &[&str]) -> Value {
        self.heddle(&[&["history", "export", "-o", "history.json"], flags].concat()).success();
        serde_json::from_str(&self.read("history.json")).unwrap()
    }

    fn play(&self) -> String {
        self.heddle(&["simulate", "history.json"]).success()
    }

    /// Runs a snapshot with these expectations.
    fn try_snapshot(&self, expect: Value, flags: &[&str]) -> Output {
        let mut scenario = self.heddle(&["snapshot"]).json();
        scenario["expect"] = expect;
        self.write("now.json", scenario.to_string());
        self.heddle(&[&["policy", "test", "now.json"], flags].concat())
    }
}

/// How many tasks, and their milliseconds in all.
fn work(app: &Value) -> (u64, u64) {
    list(&app["tasks"]).iter().fold((0, 0), |(tasks, millis), group| {
        let count = group["count"].as_u64().unwrap_or(1);
        (tasks + count, millis + count * (group["duration"].as_f64().unwrap_or(0.0) * 1000.0).round() as u64)
    })
}

#[test]
fn history_has_each_task_once_with_the_run_that_finished_it() {
    let cluster = Cluster::new(&[]);
    let victim = cluster.preempt();
    cluster.finish_all(&["app-1", "app-2"]);
    let history = cluster.export(&[]);
    for (exported, app) in list(&history["apps"]).iter().zip(["app-1", "app-2"].map(|id| cluster.app(id))) {
        let runs: Vec<_> =
            app.containers.iter().filter(|it| it.id != victim.id).map(|it| it.ended() - it.started).collect();
        let (tasks, millis) = work(exported);
        assert!(tasks == runs.len() as u64 && runs.iter().sum::<u64>().abs_diff(millis) < tasks, "{exported} {runs:?}");
        assert_eq!(["name", "queue", "user"].map(|field| text(&exported[field])), [&app.name, &app.queue, &app.user]);
    }
    let gap = cluster.app("app-2").submitted - cluster.app("app-1").submitted;
    assert_eq!(history["apps"][1]["submit"].as_f64(), Some(gap as f64 / 1000.0));
    assert_mentions(&cluster.play(), &["2 of 2 apps finished", "on 1 node"]);
    assert_mentions(
        &cluster.heddle(&["compare", "history.json", "default", "least-waste"]).success(),
        &["least-waste"],
    );
}

#[test]
fn tasks_that_the_host_started_together_are_played_together() {
    let cluster = Cluster::new(&[]);
    cluster.fill();
    sleep(Duration::from_millis(1100));
    cluster.export(&[]);
    let story = cluster.heddle(&["simulate", "history.json", "--explain=nightly", "--at=1s"]).success();
    assert_mentions(&story, &["It waits for nothing"]);
}

#[test]
fn history_says_what_it_leaves_out() {
    let cluster = Cluster::new(&[NO_PREEMPTION]);
    cluster.deploy("aging");
    cluster.wait_for_running(&cluster.ask("batch", "nightly", 7), 4);
    cluster.ask("web", "never-ran", 1);
    let notes = cluster.heddle(&["history", "export"]).stderr;
    assert_mentions(
        &notes,
        &["1 app left out", "3 tasks left out", "4 tasks still running", "rev-1 (aging", "--policy"],
    );
    assert_eq!(cluster.export(&["--since", "1ms"])["apps"], Value::Null);
    assert_eq!(cluster.export(&["--since", "1h", "--no-settings"])["settings"], Value::Null);
    assert_mentions(&cluster.heddle(&["simulate", "history.json", "--conf", "queues.json"]).success(), &["1 of 1 app"]);
}

#[test]
fn history_plays_whatever_admitted_and_placed_its_apps() {
    let keys = [
        "root.web.auto-create-child-queue.enabled=true",
        "root.web.leaf-queue-template.capacity=50",
        "queue-mappings=u:%user:root.web.made",
        "root.acl_submit_applications= ",
        "root.acl_administer_queue= ",
        "root.web.acl_submit_applications=*",
        "root.batch.acl_submit_applications=*",
    ];
    let flags = keys.map(|key| format!("--set={SCHEDULER}.{key}"));
    let cluster = Cluster::new(&flags.each_ref().map(String::as_str));
    let apps = [cluster.submit(&[], "true"), cluster.submit(&["--queue=batch"], "true")];
    cluster.finish_all(&[&apps[0], &apps[1]]);
    let mut stopped = settings();
    stopped[format!("{SCHEDULER}.root.batch.state")] = "STOPPED".into();
    cluster.write("queues.json", stopped.to_string());
    cluster.heddle(&["reload"]).success();

    let history = cluster.export(&[]);
    assert_ne!(history["apps"][0]["name"], history["apps"][1]["name"]);
    assert_mentions(&cluster.play(), &["2 of 2 apps finished", "root.web.made", "root.batch"]);
}

#[test]
fn history_has_all_of_a_large_framework_and_when_it_asked() {
    let cluster = Cluster::new(&["--set=yarn.scheduler.minimum-allocation-mb=1"]);
    let (mut apps, mut masters) = (AppsClient::new(cluster.connect()), MastersClient::new(cluster.connect()));
    let submission = SubmitRequest { queue: "batch".into(), ..SubmitRequest::default() };
    let app = block_on(apps.submit(submission)).unwrap().into_inner().id;
    let _master = block_on(apps.watch(AppName { app: app.clone() })).unwrap();
    let mut ask = |request, count, size: &str| {
        let ask = AskRequest { app: app.clone(), request, count, resources: size.into(), ..AskRequest::default() };
        block_on(masters.ask(ask)).unwrap();
    };
    ask(1, 2500, "memory=1Mi");
    sleep(Duration::from_millis(1100));
    ask(2, 3, "memory=2Mi");
    cluster.wait_for_app(&app, "all its grants", |app| app.running == 2503);

    let history = cluster.export(&[]);
    let late = list(&history["apps"][0]["tasks"]).iter().filter(|group| group["resources"]["memory-mb"] == 2);
    assert!(
        late.clone().count() > 0 && late.into_iter().all(|group| group["delay"].as_f64() >= Some(1.0)),
        "{history}"
    );
    assert_eq!(work(&history["apps"][0]).0, 2503);
}

#[test]
fn a_snapshot_foretells_the_kill_that_the_host_then_makes() {
    let cluster = Cluster::new(&["--set=yarn.resourcemanager.monitor.capacity.preemption.observe_only=true"]);
    let other = FakeAgent::join(&cluster, "other", "memory=2Gi,vcores=2");
    cluster.wait_for_running(&cluster.ask("batch", "old", 5), 5);
    cluster.wait_for_running(&cluster.ask("batch", "young", 1), 1);
    cluster.ask("web", "shop", 1);
    cluster.heddle(&["snapshot", "-o", "plain.yaml"]).success();
    cluster.heddle(&["policy", "test", "plain.yaml"]).success();

    let node = if other.running().contains(&"app-2.1".into()) { "n2" } else { "n1" };
    let acting = "--set=yarn.resourcemanager.monitor.capacity.preemption.observe_only=false";
    let foretold = json!([{"kill": "young", "node": node}, {"kill": "any", "count": 1}, {"start": "shop"}]);
    cluster.try_snapshot(foretold, &[acting]).success();
    assert_eq!(cluster.try_snapshot(json!([{"kill": "old"}]), &[acting]).code, Some(1));
    cluster.try_snapshot(json!([{"never": {"kill": "any"}}]), &[acting, "--policy=minimum-runtime"]).success();

    cluster.deploy("least-waste");
    let chosen = || cluster.heddle(&["events", "--app", "app-2"]).success();
    wait_until("the host's choice", || chosen().contains("container-observed"));
    assert!(!cluster.heddle(&["events", "--app", "app-1"]).success().contains("container-observed"));
}

#[test]
fn a_snapshot_keeps_ages_retries_and_reservations() {
    let cluster = Cluster::new(&[]);
    cluster.preempt();
    wait_until("the order to start", || cluster.node.running().contains(&"app-2.1".into()));
    cluster.node.finish("app-2.1", 0);
    cluster.node.finish("app-1.1", 0);
    cluster.wait_for_app("app-1", "its retry", |app| (app.containers.len(), app.running) == (5, 3));
    // The cluster now has 2 GiB free, and no one node has.
    let _small = FakeAgent::join(&cluster, "small", "memory=1Gi,vcores=1");
    let large = cluster.submit(&["--queue=batch", "--name=large", "--resources=memory=2Gi"], "true");
    let scenario = wait_for("a reservation", || {
        let scenario = cluster.heddle(&["snapshot"]).json();
        let is_reserved = list(&scenario["apps"]).last().unwrap()["waiting"][0]["node"] == "n1";
        is_reserved.then_some(scenario)
    });
    let (nightly, retry) = (&scenario["apps"][0], list(&scenario["apps"][0]["running"]).last().unwrap());
    assert_eq!(retry["times_preempted"], 1);
    let app = cluster.app("app-1");
    let waited = (nightly["age"].as_f64().unwrap() - retry["age"].as_f64().unwrap()) * 1000.0;
    assert_eq!(waited.round() as u64, app.containers[4].started - app.submitted);
    assert_eq!(cluster.app(&large).running, 0);
    cluster.try_snapshot(json!([{"never": {"start": "large"}}]), &[]).success();
}

#[test]
fn an_empty_host_gives_files_that_play() {
    let cluster = Cluster::new(&[]);
    cluster.export(&[]);
    assert_mentions(&cluster.play(), &["0 of 0 apps"]);
    cluster.try_snapshot(json!([{"never": {"kill": "any"}}]), &[]).success();
}
