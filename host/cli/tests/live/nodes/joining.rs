use std::os::unix::fs::MetadataExt;
use std::process::Command;

use heddle_api::v1::node::State;

use super::*;

/// The node is called `far`, and its agent's home `folder`.
fn agent(host: &Host, folder: &str, flags: &[&str]) -> Command {
    let mut command = host.command(&["agent", "--join", host.address.as_ref().unwrap(), "--name", "far"]);
    command.args(UNENFORCED).arg("--allow-unenforced").args(flags).env("HEDDLE_HOME", host.path(folder));
    command
}

fn agents_token(host: &Host) -> String {
    host.heddle(&["user", "add", "nodes", "--agent"]).line()
}

#[test]
fn a_token_is_needed_once_and_reaches_no_log_and_no_task() {
    let host = listening(&[]);
    let token = agents_token(&host);
    let mut first = Daemon::start({
        let mut command = agent(&host, "far", &["--node-size", "vcores=3", "--rack", "/east"]);
        command.env("HEDDLE_TOKEN", &token).env("PRIVATE", "the agent's own");
        command
    });
    first.process.wait_for_stderr("joined as far");
    let node = host.node("far").unwrap();
    assert_eq!((node.state(), node.total["vcores"], &*node.rack), (State::Ready, 3, "/east"));

    let seen = host.heddle(&["run", "--", "sh", "-c", "env; cat /proc/$PPID/environ /proc/$PPID/cmdline"]).success();
    let stopped = first.stop();
    assert_eq!(stopped.code, Some(0));
    assert_mentions(&seen, &["HEDDLE_CONTAINER=app-1.1", "supervise"]);
    for text in [seen, stopped.stderr, host.log()] {
        assert!(!text.contains(&token[8..40]) && !text.contains("PRIVATE"), "{text}");
    }
    let mode = |path| host.path(path).metadata().unwrap().mode() & 0o777;
    assert_eq!((mode("far/agents/far"), mode("far/agents/far/token")), (0o700, 0o600));

    let _second = Daemon::start(agent(&host, "far", &[]));
    assert_eq!(host.heddle(&["run", "echo", "again"]).line(), "again");
}

#[test]
fn a_token_file_is_read_as_editors_save_it() {
    let host = listening(&[]);
    let text = format!("\u{feff} {} \r\n\r\n", agents_token(&host));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        host.write("token", bytes);
        Process::start(&mut agent(&host, "far", &["--token-file", "token"])).wait_for_stderr("joined as far");
    }
    host.write("token", "");
    let refusal = run(&mut agent(&host, "far", &["--token-file", "token"])).refusal();
    assert_mentions(&refusal, &["token: that is not a Heddle token"]);
}

#[test]
fn a_token_that_will_never_work_ends_the_agent() {
    let (host, stranger) = (listening(&[]), listening(&[]));
    let (removed, submitters) = (agents_token(&host), host.heddle(&["user", "add", "ada"]).line());
    host.heddle(&["user", "remove", "nodes"]).success();
    for token in [removed, submitters, agents_token(&stranger)] {
        let refusal = run(agent(&host, "far", &[]).env("HEDDLE_TOKEN", token)).refusal();
        assert_mentions(&refusal, &["the host refused this node"]);
    }
    assert_mentions(&run(&mut agent(&host, "far", &[])).refusal(), &["needs a token"]);
    assert_eq!(host.node("far"), None);
}

#[test]
fn an_agent_that_cannot_enforce_limits_joins_only_when_told_to() {
    let host = listening(&[]);
    let socket = heddle_api::socket_path(&host.home());
    let join = [&["agent", "--join", socket.to_str().unwrap(), "--name", "far"], UNENFORCED].concat();
    assert_mentions(&host.heddle(&join).refusal(), &["cannot enforce limits", "--allow-unenforced"]);
    assert_eq!(host.node("far"), None);

    let told = host.spawn(&[&join[..], &["--allow-unenforced"]].concat());
    told.wait_for_stderr("joined as far");
    assert_mentions(&told.stderr(), &["limits are not enforced"]);
    assert_mentions(&host.heddle(&["nodes"]).success(), &["not enforced"]);
}

#[test]
fn a_name_and_a_folder_serve_one_agent_at_a_time() {
    let host = listening(&[]);
    let _first = host.agent("far", FOUR, &[]);
    let token = host.read("far/agents/far/token");
    assert_mentions(&run(&mut agent(&host, "far", &[])).refusal(), &["another agent is using"]);
    assert_mentions(&run(agent(&host, "twin", &[]).env("HEDDLE_TOKEN", token)).refusal(), &["refused", "far"]);
    assert_eq!(host.heddle(&["run", "echo", "still here"]).line(), "still here");
}

#[test]
fn an_agent_waits_for_its_host() {
    let mut host = listening(&[]);
    let token = agents_token(&host);
    host.kill();
    let early = Process::start(agent(&host, "far", &[]).env("HEDDLE_TOKEN", token));
    early.wait_for_stderr("trying again");
    host.restart();
    early.wait_for_stderr("joined as far");
}

#[test]
fn a_mistaken_flag_is_named() {
    let scratch = Scratch::new();
    for (flags, named) in [
        (&["--join", "nowhere"][..], "neither HOST:PORT nor"),
        (&["--join", "./socket", "--name", "../up"], "cannot name a node"),
        (&["--join", "./socket", "--node-size", "memory=lots"], "lots"),
        (&["--join", "./socket", "--set", "heddle.node.max-processes=many"], "heddle.node.max-processes"),
        (&["--join", "./socket", "--set", "yarn.nodemanager.resource.memory-mb=8192"], "--node-size"),
    ] {
        assert_mentions(&run(scratch.command(&["agent"]).args(flags)).refusal(), &[named]);
    }
}
