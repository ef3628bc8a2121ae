//! The host is closed by default.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;

use heddle_api::v1::apps_client::AppsClient;
use heddle_api::v1::cluster_client::ClusterClient;
use heddle_api::v1::{AppName, Command, StatusRequest, SubmitRequest, Tasks, app};
use nix::unistd::{User, geteuid};
use tonic::Code;
use walkdir::WalkDir;

use crate::support::{FakeAgent, Host, assert_mentions, block_on, run};

const SIZE: &str = "memory=4Gi,vcores=4";

fn add_user(host: &Host, name: &str, flags: &[&str]) -> String {
    host.heddle(&[&["user", "add", name], flags].concat()).line()
}

fn submit_as(host: &Host, token: &str, flags: &[&str]) -> crate::support::Output {
    host.heddle_as(token, &[&["run", "--detach"], flags, &["--", "true"]].concat())
}

#[test]
fn a_wrong_token_is_refused_even_from_the_hosts_own_account() {
    let (host, other) = (Host::serve(&[]), Host::serve(&[]));
    assert_mentions(
        &host.heddle_as(&add_user(&other, "alice", &[]), &["status"]).refusal(),
        &["does not know that token"],
    );
    assert_mentions(&host.heddle_as("", &["status"]).refusal(), &["HEDDLE_TOKEN"]);
}

#[test]
fn the_network_is_served_only_when_asked_for_and_only_to_a_token_of_this_host() {
    let (closed, open) = (Host::serve(&[]), Host::serve(&["--listen", "127.0.0.1:0"]));
    assert_eq!((listens_on_tcp(&closed), listens_on_tcp(&open)), (false, true));

    let status = ["status", "--json", "--address", open.address.as_deref().unwrap()];
    assert_eq!(open.heddle_as(&add_user(&open, "alice", &[]), &status).json()["user"], "alice");
    assert_mentions(&open.heddle(&status).refusal(), &["needs a token"]);
    assert_mentions(&open.heddle_as(&add_user(&closed, "alice", &[]), &status).refusal(), &["not issued by the host"]);
}

fn listens_on_tcp(host: &Host) -> bool {
    let tables =
        ["tcp", "tcp6"].map(|kind| fs::read_to_string(format!("/proc/net/{kind}")).unwrap_or_default()).concat();
    let sockets: Vec<_> =
        tables.lines().filter_map(|row| Some(format!("socket:[{}]", row.split_whitespace().nth(9)?))).collect();
    let open = fs::read_dir(format!("/proc/{}/fd", host.daemon.process.id())).unwrap();
    open.flatten().flat_map(|file| file.path().read_link()).any(|link| sockets.iter().any(|it| link == Path::new(it)))
}

#[test]
fn another_account_is_refused_until_it_is_admitted_and_then_runs_as_itself() {
    let Some(nobody) = User::from_name("nobody").unwrap().filter(|_| geteuid().is_root()) else {
        return eprintln!("skipped: only root can act as another account");
    };
    let host = Host::local(SIZE, &[]);
    fs::copy(crate::support::Scratch::binary(), host.path("heddle")).unwrap();
    let who = || {
        let mut command = host.program(host.path("heddle"));
        run(command.args(["run", "--", "id", "-u"]).uid(nobody.uid.as_raw()).gid(nobody.gid.as_raw()))
    };
    assert_mentions(&who().refusal(), &["nobody is not admitted"]);
    add_user(&host, "guest", &["--account", "nobody"]);
    assert_eq!(who().line(), nobody.uid.to_string());
    assert_eq!(host.app("app-1").user, "guest");

    // A token that is mapped to no account gets none, however it is named.
    let namesake = add_user(&host, "nobody", &[]);
    let id: u32 = host.heddle_as(&namesake, &["run", "--", "id", "-u"]).line().parse().unwrap();
    assert!(User::from_uid(id.into()).unwrap().is_none());
    host.heddle(&["user", "remove", "guest"]).success();
    assert_mentions(&who().refusal(), &["nobody is not admitted"]);
}

#[test]
fn only_an_administrator_is_mapped_to_root_or_to_the_hosts_account() {
    let host = Host::serve(&[]);
    assert_mentions(&host.heddle(&["user", "add", "alice", "--account", "root"]).refusal(), &["--admin"]);
    add_user(&host, "alice", &["--account", "root", "--admin"]);
}

#[test]
fn a_submitter_manages_their_own_apps_and_nothing_else() {
    let host = Host::serve(&[]);
    let _node = FakeAgent::join(&host, "n1", SIZE);
    let (alice, bob) = (add_user(&host, "alice", &[]), add_user(&host, "bob", &[]));
    let app = submit_as(&host, &alice, &[]).line();
    assert_eq!(host.wait_for_running(&app, 1).user, "alice");
    for command in [&["kill", &app][..], &["priority", &app, "1"], &["resize", &app, "--resources", "vcores=2"]] {
        assert_mentions(&host.heddle_as(&bob, command).refusal(), &["belongs to alice"]);
    }
    assert_mentions(&host.heddle_as(&bob, &["logs", &app]).stderr, &["belongs to alice"]);
    for command in [&["user", "add", "carol"][..], &["drain", "n1"], &["reload"]] {
        assert_mentions(&host.heddle_as(&bob, command).refusal(), &["administrators"]);
    }
    assert_mentions(&submit_as(&host, &add_user(&host, "node", &["--agent"]), &[]).refusal(), &["agent's token"]);

    // Whoever is given her name later is somebody else.
    host.heddle(&["user", "remove", "alice"]).success();
    host.heddle_as(&add_user(&host, "alice", &[]), &["kill", &app]).refusal();
    assert_eq!(host.app(&app).state(), app::State::Running);
}

#[test]
fn access_lists_apply_on_top() {
    let lists =
        ["root.acl_submit_applications= ", "root.acl_administer_queue= ", "root.default.acl_submit_applications=alice"];
    let lists = lists.into_iter().chain(["root.default.acl_administer_queue= operators"]);
    let flags: Vec<_> = lists.map(|list| format!("--set=yarn.scheduler.capacity.{list}")).collect();
    let host = Host::serve(&flags.iter().map(String::as_str).collect::<Vec<_>>());
    let app = submit_as(&host, &add_user(&host, "alice", &[]), &[]).line();
    assert_mentions(&submit_as(&host, &add_user(&host, "bob", &[]), &[]).refusal(), &["bob", "root.default"]);
    host.heddle_as(&add_user(&host, "carol", &["--group", "operators"]), &["kill", &app]).success();
}

#[test]
fn removing_a_user_ends_their_open_streams() {
    let host = Host::serve(&[]);
    let alice = add_user(&host, "alice", &[]);
    let app = submit_as(&host, &alice, &[]).line();
    let mut client = AppsClient::new(block_on(host.target(Some(&alice)).connect()).unwrap());
    let mut changes = block_on(client.watch(AppName { app })).unwrap().into_inner();
    assert!(block_on(changes.message()).unwrap().is_some());
    host.heddle(&["user", "remove", "alice"]).success();
    assert_eq!(block_on(changes.message()).unwrap_err().code(), Code::Unauthenticated);
}

#[test]
fn a_token_is_nowhere_on_the_host_and_its_files_are_private() {
    let host = Host::local(SIZE, &[]);
    let token = add_user(&host, "alice", &["--admin", "--account", &User::from_uid(geteuid()).unwrap().unwrap().name]);
    let secret = token.split('_').nth(1).unwrap();
    assert!(!host.heddle_as(&token, &["run", "--", "env"]).success().contains(secret));
    assert!(!host.log().contains(secret));
    for file in WalkDir::new(host.home().join("host")).into_iter().flatten() {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", file.path().display());
        assert!(!String::from_utf8_lossy(&fs::read(file.path()).unwrap_or_default()).contains(secret));
    }
}

#[test]
fn what_is_too_large_is_refused_with_its_limit() {
    let host = Host::serve(&[]);
    let submit = |arguments: Vec<String>, count| {
        let tasks = Tasks { command: Some(Command { arguments, ..Command::default() }), count, ..Tasks::default() };
        let request = SubmitRequest { tasks: Some(tasks), ..SubmitRequest::default() };
        block_on(AppsClient::new(host.connect()).submit(request)).unwrap_err()
    };
    assert_eq!(submit(vec!["x".repeat(5 << 20)], 1).code(), Code::OutOfRange);
    assert_mentions(submit(vec!["x".repeat(2 << 20)], 1).message(), &["limit is 1048576"]);
    assert_mentions(submit(vec!["true".into()], u32::MAX).message(), &["limit is 1000000"]);
    assert_mentions(submit(vec!["a\0b".into()], 1).message(), &["NUL"]);
    assert_eq!(host.heddle(&["status", "--json"]).json()["apps_waiting"], 0);
}

#[test]
fn one_users_flood_is_refused_and_others_are_served() {
    let host = Host::serve(&["--set", "heddle.host.calls-per-second=1"]);
    let (alice, bob) = (add_user(&host, "alice", &[]), add_user(&host, "bob", &[]));
    let mut client = ClusterClient::new(block_on(host.target(Some(&alice)).connect()).unwrap());
    let refusal = (0..1000).find_map(|_| block_on(client.status(StatusRequest {})).err());
    assert_eq!(refusal.unwrap().code(), Code::ResourceExhausted);
    host.heddle_as(&bob, &["status"]).success();
}
