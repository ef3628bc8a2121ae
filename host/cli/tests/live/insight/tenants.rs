use heddle_api::v1::SurveyRequest;
use heddle_api::v1::insight_client::InsightClient;

use super::*;

/// All that the holder of `token` can be shown about `nightly` and its queue.
fn all_views(cluster: &Cluster, token: &str, victim: &str) -> Vec<String> {
    let explanations = [victim, "app-1", "batch"].map(|subject| vec!["explain", subject, "--json"]);
    let others = ["events --json", "metrics", "history export", "snapshot"].map(|line| line.split(' ').collect());
    let shown = |line: Vec<&str>| {
        let output = cluster.heddle_as(token, &line);
        output.stderr.clone() + &output.success()
    };
    let mut client = InsightClient::new(block_on(cluster.target(Some(token)).connect()).unwrap());
    let overview = block_on(client.survey(SurveyRequest { queues: 100, ..SurveyRequest::default() })).unwrap();
    explanations.into_iter().chain(others).map(shown).chain([format!("{:?}", overview.get_ref())]).collect()
}

fn tenant(cluster: &Cluster, name: &str, queue: &str) -> String {
    cluster.heddle(&["tenant", "add", name, "--queue", queue]).line()
}

#[test]
fn no_view_names_what_is_outside_a_tenants_subtree() {
    let cluster = Cluster::new(&[]);
    let (token, rival) = (tenant(&cluster, "team", "root.batch"), tenant(&cluster, "rival", "root.web"));
    cluster.deploy("least-waste");
    let theirs = cluster.heddle_as(&rival, &["policy", "push", "aging"]).line();
    cluster.heddle_as(&rival, &["policy", "promote", &theirs]).success();
    let victim = cluster.preempt();

    let foreign = ["web", "shop", "app-2", "rival", "aging", &theirs];
    for view in all_views(&cluster, &token, &victim.id) {
        assert!(view.contains("root.batch") && foreign.iter().all(|name| !view.contains(name)), "{view}");
    }
    // The same views do hold those names for whoever may see them.
    let admin = cluster.heddle(&["user", "add", "boss", "--admin"]).line();
    let views = all_views(&cluster, &admin, &victim.id);
    assert_mentions(&views.concat(), &foreign);
    let own = cluster.heddle_as(&token, &["explain", &victim.id]).success();
    assert_mentions(&own, &["for an app outside your queues: the cluster takes this room back"]);
}

#[test]
fn what_is_foreign_is_refused_like_what_does_not_exist() {
    let cluster = Cluster::new(&[]);
    let token = tenant(&cluster, "team", "root.batch");
    cluster.preempt();
    let refusal = |line: &str, name: &str| {
        let words: Vec<_> = line.split(' ').chain([name]).collect();
        cluster.heddle_as(&token, &words).refusal().replace(&name[..name.find(".1").unwrap_or(name.len())], "NAME")
    };
    for (foreign, unknown) in [("app-2", "app-9"), ("app-2.1", "app-9.1"), ("shop", "none"), ("root.web", "root.no")] {
        assert_eq!(refusal("explain", foreign), refusal("explain", unknown));
    }
    for line in ["events --queue", "snapshot --queue", "history export --queue"] {
        assert_eq!(refusal(line, "root.web"), refusal(line, "root.no"));
    }
    assert_eq!(cluster.heddle_as(&token, &["events", "--app", "app-2"]).success(), "");
}

#[test]
fn a_tenant_reads_its_own_policy_and_a_later_namesake_does_not() {
    let cluster = Cluster::new(&[]);
    let token = tenant(&cluster, "team", "root.batch");
    let revision = cluster.heddle_as(&token, &["policy", "push", "aging"]).line();
    cluster.heddle_as(&token, &["policy", "promote", &revision]).success();
    cluster.fill();
    let seen =
        |token: &str| ["events", "metrics"].map(|view| cluster.heddle_as(token, &[view]).success().contains("aging"));
    assert_eq!(seen(&token), [true, true]);

    let mut follower = Process::start(cluster.command(&["events", "--follow"]).env("HEDDLE_TOKEN", &token));
    follower.wait_for_stdout("app-1.4");
    cluster.heddle(&["tenant", "remove", "team"]).success();
    assert_mentions(&follower.finish().refusal(), &["revoked"]);
    assert_eq!(seen(&tenant(&cluster, "team", "root.batch")), [false, false]);
}

#[test]
fn a_tenants_snapshot_has_the_others_demand_as_a_total() {
    let cluster = Cluster::new(&["--set=yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill=600000"]);
    let token = tenant(&cluster, "team", "root.batch");
    cluster.wait_for_running(&cluster.ask("web", "first", 1), 1);
    cluster.wait_for_running(&cluster.ask("batch", "nightly", 3), 3);
    cluster.ask("web", "second", 3);
    let mut scenario = cluster.heddle_as(&token, &["snapshot"]).json();
    let others = &scenario["apps"][1];
    assert_eq!([&others["running"][0]["count"], &others["waiting"][0]["count"]], [1, 3], "{scenario}");
    scenario["expect"] = json!([{"kill": "nightly", "count": 1}, {"start": "others", "count": 1}]);
    cluster.write("now.json", scenario.to_string());
    cluster.heddle(&["policy", "test", "now.json"]).success();
}
