use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use super::*;

fn objects(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"))).collect()
}

fn kinds(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| text(&event["kind"])).collect()
}

/// Of the one sample that begins with `series`.
#[track_caller]
fn sample(metrics: &str, series: &str) -> f64 {
    let lines: Vec<_> = metrics.lines().filter(|line| line.starts_with(&format!("heddle_{series}"))).collect();
    let [line] = lines[..] else { panic!("{series} is in {} lines of:\n{metrics}", lines.len()) };
    line.rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn events_tell_a_preemption_in_order_and_can_be_narrowed() {
    let cluster = Cluster::new(&[]);
    let victim = cluster.preempt();
    let events = |flags: &[&str]| objects(&cluster.heddle(&[&["events", "--json"], flags].concat()).success());
    wait_until("the last event", || events(&["--app", "app-2"]).len() == 2);
    let (all, started) = (events(&[]), "container-started");
    let story = ["app-submitted", "container-warned", "container-preempted", started];
    assert_eq!(kinds(&all), [&["host-started", "node-joined", "app-submitted"][..], &[started; 4], &story].concat());
    let kill = &all[all.len() - 2];
    assert_eq!(["container", "queue", "node"].map(|field| text(&kill[field])), [&victim.id, "root.batch", "node"]);
    assert_eq!((kill["time"].as_u64(), text(&kill["preemption"]["policy"])), (victim.ended, "capacity"));
    assert_eq!(kinds(&events(&["--queue", "web"])), ["app-submitted", started]);
    assert_eq!(kinds(&events(&["--queue", "batch", "--last", "2"])), story[1..3]);
    assert_eq!(events(&["--last", "0"]).len(), 0);
    assert_mentions(&cluster.heddle(&["events", "--app", "shop"]).refusal(), &["such as app-12"]);
}

#[test]
fn a_follower_goes_on_through_a_restart_and_repeats_nothing() {
    let mut cluster = Cluster::new(&[]);
    let follower = cluster.spawn(&["events", "--follow", "--json"]);
    cluster.ask("batch", "before", 1);
    follower.wait_for_stdout("app-1.1");
    cluster.host.restart();
    cluster.ask("batch", "after", 1);
    follower.wait_for_stdout("app-2.1");
    let events = objects(&follower.stdout());
    let count = |kind| kinds(&events).iter().filter(|other| **other == kind).count();
    assert_eq!(["host-started", "app-submitted", "container-started"].map(count), [2, 2, 2]);
}

#[test]
fn metrics_count_what_happened() {
    let cluster = Cluster::new(&[]);
    let revision = cluster.deploy("least-waste");
    let victim = cluster.preempt();
    let metrics = wait_for("the last start to be counted", || {
        let metrics = cluster.heddle(&["metrics"]).success();
        (sample(&metrics, r#"wait_seconds_count{queue="root.web"}"#) == 1.0).then_some(metrics)
    });
    let (shop, batch) = (cluster.app("app-2"), r#"queue="root.batch""#);
    let memory = r#"partition="",resource="memory-mb""#;
    let policy = format!(r#"policy="least-waste",revision="{revision}""#);
    let lost = 1024.0 * (victim.ended() - victim.started) as f64 / 1000.0;
    for (series, expected) in [
        (format!("queue_guarantee{{{batch},{memory}"), 2048.0),
        (format!("queue_used{{{batch},{memory}"), 3072.0),
        (format!("queue_pending{{{batch},{memory}"), 1024.0),
        (format!(r#"containers{{{batch},state="running""#), 3.0),
        (format!(r#"kills_total{{{batch},cause="preempted""#), 1.0),
        (r#"kills_total{queue="root.web",cause="preempted""#.into(), 0.0),
        (format!(r#"lost_work_resource_seconds_total{{{batch},cause="preempted",resource="memory-mb""#), lost),
        (r#"wait_seconds_sum{queue="root.web""#.into(), (shop.started() - shop.submitted) as f64 / 1000.0),
        // No kill comes sooner than 400 ms after its warning.
        (r#"wait_seconds_bucket{queue="root.web",le="0.1""#.into(), 0.0),
        (format!("policy_kills_total{{{policy}"), 1.0),
        (format!("policy_live{{{policy}"), 1.0),
        (r#"nodes{state="ready""#.into(), 1.0),
    ] {
        assert!((sample(&metrics, &series) - expected).abs() < 1e-6, "{series} is not {expected} in:\n{metrics}");
    }
    for cost in ["calls", "seconds", "fuel"] {
        assert!(sample(&metrics, &format!(r#"policy_{cost}_total{{{policy},role="preemption""#)) > 0.0);
    }
}

#[test]
fn a_policys_faults_are_counted_and_told() {
    let cluster = Cluster::new(&[]);
    cluster.write("crash.wasm", crate::guest::component("(func $plan (param i32) unreachable)"));
    let revision = cluster.deploy("crash.wasm");
    cluster.fill();
    let events = || cluster.heddle(&["events"]).success();
    wait_until("the rollback", || events().contains(&format!("rolled back {revision}")));
    let (faults, metrics) = (events().matches("policy-faulted").count(), cluster.heddle(&["metrics"]).success());
    assert!(faults > 0);
    cluster.daemon.process.wait_for_stderr(&format!("WARN The host rolled back {revision}"));
    assert_mentions(&cluster.log(), &[&format!("WARN {revision} (guest 1) faulted: its preemption ")]);
    assert_eq!(sample(&metrics, "policy_faults_total"), faults as f64);
    assert_mentions(&metrics, &[&format!(r#"revision="{revision}",role="preemption",kind="crash""#)]);
}

#[test]
fn a_scrape_needs_a_users_credentials() {
    let cluster = Cluster::new(&[]);
    let scrape = |token: &str| {
        let mut socket = UnixStream::connect(heddle_api::socket_path(&cluster.home())).unwrap();
        write!(socket, "GET /metrics HTTP/1.0\r\nAuthorization: Bearer {token}\r\n\r\n").unwrap();
        let mut answer = String::new();
        socket.read_to_string(&mut answer).map(|_| answer).unwrap()
    };
    let user = cluster.heddle(&["user", "add", "prometheus"]).line();
    assert_mentions(&scrape(&user), &["200 OK", "text/plain; version=0.0.4", "heddle_queue_used{"]);
    assert_mentions(&scrape(&cluster.heddle(&["user", "add", "nodes", "--agent"]).line()), &["403 Forbidden"]);
    cluster.heddle(&["user", "remove", "prometheus"]).success();
    assert_mentions(&scrape(&user), &["401 Unauthorized"]);
}

#[test]
fn the_log_is_json_on_request_and_holds_no_secret_at_any_level() {
    let scratch = Scratch::new();
    let flags = ["serve", "--log-format=json", "--log-level=trace", "--set=yarn.scheduler.capacity.typo=1"];
    let serve = Process::start(&mut scratch.command(&flags));
    serve.wait_for_stderr("ready on");
    let target = heddle_api::Target::Socket { path: heddle_api::socket_path(&scratch.home()), token: None };
    let (name, size) = (String::from("node"), "memory=4Gi,vcores=4".into());
    let hello = heddle_api::v1::Hello { identity: name.clone(), name, size, ..Default::default() };
    let _node = FakeAgent::join_with(target, hello);
    let token = run(&mut scratch.command(&["user", "add", "ann"])).line();
    let submit = ["run", "--detach", "--name=job", "--env=KEY=hunter2", "login", "swordfish"];
    run(scratch.command(&submit).env("HEDDLE_TOKEN", &token)).success();
    serve.wait_for_stderr("container-started");

    let log = serve.stderr();
    assert!([&token[token.len() - 20..], "hunter2", "swordfish"].iter().all(|secret| !log.contains(secret)), "{log}");
    let lines = objects(&log);
    let start = lines.iter().find(|line| line["kind"] == "container-started").unwrap();
    assert_eq!(["level", "container", "queue"].map(|field| text(&start[field])), ["TRACE", "app-1.1", "root.default"]);
    assert!(lines.iter().any(|line| line["level"] == "WARN" && text(&line["message"]).contains("typo")), "{log}");
}

#[test]
fn by_default_the_log_tells_of_nodes_and_not_of_each_app() {
    let cluster = Cluster::new(&[]);
    cluster.fill();
    cluster.heddle(&["drain", "node"]).success();
    cluster.daemon.process.wait_for_stderr(" drained the node.\n");
    assert!(!cluster.log().contains("app-1"), "{}", cluster.log());
}

#[test]
fn a_name_reaches_the_log_as_text() {
    let cluster = Host::serve(&["--log-level=debug"]);
    let _node = FakeAgent::join(&cluster, "node", "memory=4Gi,vcores=4");
    cluster.submit(&["--name", "a\u{202e}b"], "true");
    cluster.daemon.process.wait_for_stderr(" submitted a\\u{202e}b.\n");
}
