use serde_json::{Value, json};

use super::*;

fn memory_and_vcores(amounts: &Value) -> (Option<i64>, Option<i64>) {
    (amounts["memory-mb"].as_i64(), amounts["vcores"].as_i64())
}

#[test]
fn the_listings_agree_on_what_runs_and_what_waits() {
    let host = two_queues(FOUR, &[]);
    let flags =
        ["--queue", "batch", "--count", "3", "--resources", "memory=2Gi,vcores=1", "--name", "crunch", "--tag", "x"];
    let app = host.submit(&flags, UNTIL_GO);
    host.wait_for_running(&app, 2);
    let (two, one) = ((Some(4096), Some(2)), (Some(2048), Some(1)));

    let status = host.heddle(&["status", "--json"]).json();
    assert_eq!([&status["nodes"], &status["apps_running"], &status["containers"]], [1, 1, 2]);
    assert_eq!(memory_and_vcores(&status["used"]), two);
    assert_eq!(memory_and_vcores(&host.heddle(&["nodes", "--json"]).json()["nodes"][0]["used"]), two);

    let listed = &host.heddle(&["apps", "--json"]).json()["apps"][0];
    assert_eq!(
        [&listed["id"], &listed["name"], &listed["queue"], &listed["state"]],
        [&app, "crunch", "root.batch", "RUNNING"]
    );
    assert_eq!([&listed["running"], &listed["waiting"], &listed["tags"]], [&json!(2), &json!(1), &json!(["x"])]);
    assert_eq!(host.heddle(&["apps", "--json", "--queue", "root.analytics"]).json()["apps"], json!([]));

    let queues = host.heddle(&["queues", "--json"]).json();
    let batch = queues["queues"].as_array().unwrap().iter().find(|row| row["queue"] == "root.batch").unwrap();
    assert_eq!([&batch["used"], &batch["pending"]].map(memory_and_vcores), [two, one]);

    assert_mentions(&host.heddle(&["status"]).success(), &["memory=4Gi,vcores=2", "1 running, 0 waiting"]);
    assert_mentions(&host.heddle(&["nodes"]).success(), &["ready", "memory=4Gi,vcores=4"]);
    assert_mentions(&host.heddle(&["apps"]).success(), &["crunch", "2 running, 1 waiting"]);
    assert_mentions(&host.heddle(&["apps", &app]).success(), &["app-1.2", "memory=2Gi,vcores=1"]);
    assert_mentions(&host.heddle(&["queues"]).success(), &["├─ analytics", "└─ batch", "memory=2Gi,vcores=2"]);

    host.write("go", "");
    host.heddle(&["wait", &app]).success();
    assert_eq!(host.heddle(&["apps", "--json", "--active"]).json()["apps"], json!([]));
}

#[test]
fn a_hosts_queues_have_the_keys_and_figures_that_its_config_gives() {
    let host = two_queues(FOUR, &[]);
    let planned =
        host.heddle(&["queues", "--json", "--conf", "queues.yaml", "--nodes", "1", "--node-size", FOUR]).json();
    let mut live = host.heddle(&["queues", "--json"]).json();
    for row in live["queues"].as_array_mut().unwrap() {
        row.as_object_mut().unwrap().retain(|key, _| planned["queues"][0].get(key).is_some());
    }
    assert_eq!(live, planned);
}

#[test]
fn with_no_host_only_queues_has_an_answer() {
    let scratch = Scratch::new();
    assert_mentions(&run(&mut scratch.command(&["queues"])).success(), &["└─ default", "Give --nodes"]);
    for arguments in [&["status"][..], &["run", "true"], &["wait", "app-1"]] {
        assert_mentions(&run(&mut scratch.command(arguments)).refusal(), &["no host answers", "heddle.sock"]);
    }
    let script = run(&mut scratch.command(&["completions", "bash"])).success();
    assert!(script.contains("--warning-signal") && !script.contains("supervise"));
}

#[test]
fn a_token_decides_who_calls_and_is_never_shown_or_ignored() {
    let host = Host::serve(&["--listen", "127.0.0.1:0"]);
    let address = host.address.as_deref().unwrap();
    let token = host.heddle(&["user", "add", "ada", "--group", "science"]).line();
    for arguments in [&["status", "--json"][..], &["status", "--json", "--address", address]] {
        assert_eq!(host.heddle_as(&token, arguments).json()["user"], "ada");
    }
    assert_mentions(&host.heddle(&["user", "list"]).success(), &["ada", "submitter", "science"]);
    assert_mentions(&run(host.command(&["status"]).env("HEDDLE_ADDRESS", address)).refusal(), &["needs a token"]);
    assert!(!host.heddle_as(&token, &["run", "--help"]).success().contains(&token));

    host.heddle(&["user", "remove", "ada"]).success();
    for wrong in [&token, &token[..60], ""] {
        for command in ["status", "queues"] {
            let refusal = host.heddle_as(wrong, &[command]).refusal();
            assert!(refusal.contains("token") && !refusal.contains(&token[8..40]), "{refusal}");
        }
    }
}

#[test]
fn other_peoples_words_cannot_steer_the_terminal() {
    use heddle_api::v1::{FinishRequest, SubmitRequest, apps_client::AppsClient, masters_client::MastersClient};
    let host = Host::serve(&[]);
    let connection = host.connect();
    let request = SubmitRequest { name: "evil\u{202e}txt".into(), ..SubmitRequest::default() };
    let app = block_on(AppsClient::new(connection.clone()).submit(request)).unwrap().into_inner().id;
    let finish = FinishRequest { app: app.clone(), exit_code: 256, reason: "\x1b[2Jgone".into() };
    block_on(MastersClient::new(connection).finish(finish)).unwrap();

    let waited = host.heddle(&["wait", &app]);
    assert_eq!(waited.code, Some(1));
    let shown = [host.heddle(&["apps"]).success(), host.heddle(&["apps", &app]).success(), waited.stderr].concat();
    assert!(shown.contains("gone") && !shown.contains(['\x1b', '\u{202e}']), "{shown:?}");
}
