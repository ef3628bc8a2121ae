use heddle_api::v1::container::Ending;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::*;

/// Returns the app and its task's supervisor, once the task runs.
fn begin(host: &Host, then: &str) -> (String, Pid) {
    let app = host.submit(&[], &format!("{HOLD_LOCK}; echo $PPID > supervisor; {then}"));
    (app, Pid::from_raw(wait_for_line(host, "supervisor").parse().unwrap()))
}

fn endings(host: &Host, app: &str) -> Vec<Ending> {
    host.app(app).containers.iter().map(|container| container.ending()).collect()
}

#[test]
fn output_and_the_exit_code_are_kept_while_there_is_no_agent() {
    let host = listening(&[]);
    let mut agent = host.agent("one", FOUR, &[]);
    let (app, _) = begin(&host, &format!("echo before; {UNTIL_GO}; echo after >&2; exit 7"));
    agent.kill();
    host.write("go", "");
    wait_until("the task to end", || !is_alive(&host));
    agent.restart();
    assert_eq!(host.heddle(&["wait", &app]).code, Some(7));
    let logs = host.heddle(&["logs", &app]);
    assert_eq!((&*logs.stdout, &*logs.stderr), ("before\n", "after\n"));
}

#[test]
fn an_adopted_task_gets_the_orders_that_its_node_missed() {
    let host = listening(&[]);
    let mut agent = host.agent("one", FOUR, &[]);
    let (app, _) = begin(&host, "sleep 1000");
    agent.kill();
    host.heddle(&["resize", &app, "--resources", "memory=512Mi", "--detach"]).success();
    agent.restart();
    host.wait_for_app(&app, "the new size", |app| app.containers[0].resources["memory-mb"] == 512);

    agent.kill();
    host.heddle(&["kill", &app]).success();
    assert!(is_alive(&host));
    agent.restart();
    wait_until("the task to end", || !is_alive(&host));
}

#[test]
fn the_lease_ends_a_task_whose_agent_is_dead_or_hangs_and_it_runs_again() {
    for signal in [Signal::SIGKILL, Signal::SIGSTOP] {
        let host = listening(&["heddle.host.lease-ms=6000"]);
        let mut agent = host.agent("one", FOUR, &[]);
        let (app, _) = begin(&host, &format!("trap '' TERM; {UNTIL_GO}"));
        agent.process.signal(signal);
        host.wait_for_app(&app, "to be given up", |app| app.containers[0].ending() == Ending::Lost);
        assert!(!is_alive(&host));
        host.write("go", "");
        match signal {
            Signal::SIGSTOP => agent.process.signal(Signal::SIGCONT),
            _ => agent.restart(),
        }
        host.heddle(&["wait", &app]).success();
    }
}

#[test]
fn a_task_does_not_outlive_its_supervisor_even_with_no_agent_and_no_cgroup() {
    let host = listening(&[]);
    let mut agent = host.agent("one", FOUR, UNENFORCED);
    let (app, supervisor) = begin(&host, "sleep 1000 & sleep 1000");
    agent.kill();
    kill(supervisor, Signal::SIGKILL).unwrap();
    wait_until("the task to end", || !is_alive(&host));
    agent.restart();
    assert_eq!(host.heddle(&["wait", &app]).code, Some(137));
    assert_mentions(&host.app(&app).containers[0].reason, &["supervisor was killed"]);
}

#[test]
fn a_task_that_a_shutdown_stops_is_queued_again() {
    let host = Host::local(FOUR, &[]);
    let (app, supervisor) = begin(&host, "[ $HEDDLE_CONTAINER = app-1.2 ] || sleep 1000");
    kill(supervisor, Signal::SIGTERM).unwrap();
    host.heddle(&["wait", &app]).success();
    assert_eq!(endings(&host, &app), [Ending::Lost, Ending::Exited]);
}
