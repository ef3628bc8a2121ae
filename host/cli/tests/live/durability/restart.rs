use heddle_api::v1::app::State;
use heddle_api::v1::apps_client::AppsClient;
use heddle_api::v1::container::Ending;
use heddle_api::v1::{SubmitRequest, node};

use super::*;

#[test]
fn a_running_task_is_adopted_and_its_output_is_neither_lost_nor_repeated() {
    let mut host = Host::local(FOUR, &[]);
    let script = "n=0; until [ -e go ]; do n=$((n + 1)); echo $n; echo $n >> said; sleep 0.02; done; exit 3";
    let mut running = host.spawn(&["run", "--", "sh", "-c", script]);
    for _ in 0..3 {
        let seen = running.stdout().len();
        wait_until("more output", || running.stdout().len() > seen);
        host.kill();
        let said = host.read("said").len();
        wait_until("the task to go on with no host", || host.read("said").len() > said);
        host.restart();
    }
    host.write("go", "");
    let done = running.finish();
    assert_eq!((done.code, done.stdout), (Some(3), host.read("said")), "{}", done.stderr);
    assert_eq!(host.app("app-1").containers.len(), 1);
}

#[test]
fn a_task_that_ends_while_the_host_is_down_keeps_its_exit_code_and_output() {
    let mut host = Host::local("memory=1Gi,vcores=1", &[]);
    let first = host.submit(&[], &format!("echo > began; {UNTIL_GO}; echo alone; echo > ended; exit 5"));
    let second = host.submit(&[], "echo next");
    wait_until("the task to begin", || host.path("began").exists());
    host.kill();
    host.write("go", "");
    wait_until("the task to end", || host.path("ended").exists());
    host.restart();
    assert_eq!(host.heddle(&["wait", &first]).code, Some(5));
    assert_eq!(host.heddle(&["logs", &first]).success(), "alone\n");
    assert_eq!(host.heddle(&["logs", "--follow", &second]).success(), "next\n");
}

#[test]
fn stopping_the_host_or_killing_an_agent_leaves_tasks_running() {
    let mut host = Host::serve(&["--listen", "127.0.0.1:0"]);
    let mut agent = host.agent("one", FOUR, &[]);
    let mut running = host.spawn(&["run", "--", "sh", "-c", &format!("echo before; {UNTIL_GO}; echo after")]);
    running.wait_for_stdout("before");
    assert_eq!(host.daemon.stop().code, Some(0));
    host.restart();
    wait_until("the agent to return", || host.node("one").unwrap().state() == node::State::Ready);
    agent.restart();
    host.write("go", "");
    assert_eq!(running.finish().success(), "before\nafter\n");
}

#[test]
fn what_administrators_did_survives() {
    let mut host = crate::running::two_queues(FOUR, &["yarn.cluster.max-application-priority=9"]);
    let token = host.heddle(&["user", "add", "ada"]).line();
    let app = host.submit(&["--queue", "batch"], UNTIL_GO);
    let node = host.wait_for_running(&app, 1).containers.swap_remove(0).node;
    for change in [
        &["move", &app, "analytics"][..],
        &["priority", &app, "4"],
        &["resize", &app, "--resources", "vcores=2"],
        &["drain", &node],
    ] {
        host.heddle(change).success();
    }
    let all = |host: &Host| (host.app(&app), host.node(&node), host.heddle(&["queues", "--json"]).json());
    let before = all(&host);
    host.restart();
    assert_eq!(all(&host), before);
    assert_eq!(host.heddle_as(&token, &["status", "--json"]).json()["user"], "ada");
}

#[test]
fn a_submission_retried_after_a_restart_is_the_same_app() {
    let mut host = Host::serve(&[]);
    let submit = |host: &Host, key: &str| {
        let request = SubmitRequest { retry_key: key.into(), ..SubmitRequest::default() };
        block_on(AppsClient::new(host.connect()).submit(request)).unwrap().into_inner().id
    };
    let first = submit(&host, "one");
    host.restart();
    assert_eq!(submit(&host, "one"), first);
    assert_ne!(submit(&host, "two"), first);
}

#[test]
fn a_silent_nodes_task_waits_out_a_lease_that_a_restart_begins_afresh() {
    let mut host = Host::serve(&["--set", "heddle.host.lease-ms=3000"]);
    let silent = FakeAgent::join(&host, "silent", FOUR);
    let app = host.submit(&[], "true");
    wait_until("the task to start", || !silent.running().is_empty());
    host.kill();
    drop(silent);
    // Were the lease counted from the last word, it would be over by the time the host is back.
    std::thread::sleep(std::time::Duration::from_secs(3));
    host.restart();
    let restarted = host.heddle(&["status", "--json"]).json()["started"].as_u64().unwrap();

    let other = FakeAgent::join(&host, "other", FOUR);
    wait_until("the task to run elsewhere", || other.running() == ["app-1.2"]);
    let lost = host.wait_for_state(&app, State::Running).containers.swap_remove(0);
    assert!(lost.ending() == Ending::Lost && lost.ended() >= restarted + 3000, "{lost:?} after {restarted}");
}

#[test]
fn a_second_host_on_the_same_folder_is_refused_and_harms_nothing() {
    let host = Host::local(FOUR, &[]);
    assert_mentions(&host.heddle(&["serve", "--local"]).refusal(), &["already running", host.home().to_str().unwrap()]);
    assert_eq!(host.heddle(&["run", "echo", "still here"]).line(), "still here");
}
