//! What each released format stored must open whole. `tests/stored/make` tells the story that these folders hold.

use std::fs;

use heddle_api::v1::{container, node};

use super::*;

fn open_the_story(format: &str, leave_out: &[&str]) {
    let scratch = Scratch::new();
    for part in ["journal", "policies"] {
        for file in fs::read_dir(repository(&format!("tests/stored/{format}/{part}"))).unwrap().map(Result::unwrap) {
            let name = file.file_name().into_string().unwrap();
            if !leave_out.contains(&name.as_str()) {
                scratch.write(&format!("home/host/{part}/{name}"), fs::read(file.path()).unwrap());
            }
        }
    }
    fs::set_permissions(scratch.path("home/host"), std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
    let queues = repository("examples/two-queues.yaml");
    let flags = ["--conf", &queues, "--set", "heddle.host.retention-ms=315360000000"];
    let host = Host::serve_in(scratch, &flags);

    assert_eq!(listed(&host, "name"), ["succeeds", "fails", "killed", "preempted", "resized"]);
    assert_eq!(listed(&host, "state"), ["SUCCEEDED", "FAILED", "KILLED", "RUNNING", "RUNNING"]);
    assert_eq!(host.heddle(&["wait", "app-2"]).code, Some(3));
    let preempted = host.app("app-4");
    assert_eq!((&*preempted.queue, preempted.running, &*preempted.tags), ("root.batch", 3, &["night".to_owned()][..]));
    let victim = preempted.containers.iter().find(|it| it.ending() == container::Ending::Preempted).unwrap();
    assert_mentions(&host.heddle(&["explain", &victim.id]).success(), &["capacity", "root.analytics"]);
    assert_mentions(&host.heddle(&["apps", "app-5"]).success(), &["512Mi"]);
    assert_eq!(host.node("n1").unwrap().state(), node::State::Silent);

    assert_mentions(&host.heddle(&["user", "list"]).success(), &["alice", "staff"]);
    assert_mentions(&host.heddle(&["tenant", "list"]).success(), &["team", "root.batch"]);
    assert_mentions(&host.heddle(&["audit"]).success(), &["added the tenant team", "promoted rev-1"]);
    assert_mentions(&host.heddle(&["policy", "status"]).success(), &["rev-1", "live", "fifo"]);
    assert_eq!(host.submit(&["--queue", "batch"], "true"), "app-6");
}

#[test]
fn format_1_opens_from_its_last_snapshot() {
    open_the_story("1", &[]);
}

#[test]
fn format_1_opens_from_its_entries() {
    open_the_story("1", &["00000002.snapshot"]);
}
