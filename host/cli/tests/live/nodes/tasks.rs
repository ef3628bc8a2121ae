use std::path::Path;
use std::process::Stdio;

use heddle_api::v1::container::Ending;

use super::*;

/// In a session of its own, and without its parent. It notes TERM, and goes on.
const STUBBORN: &str =
    r#"(setsid sh -c 'trap "echo TERM > noted" TERM; echo > began; while :; do sleep 0.05; done' &)"#;

#[test]
fn a_kill_is_term_and_then_kill_for_every_process() {
    for flags in [&[], UNENFORCED] {
        let host = listening(&["yarn.nodemanager.sleep-delay-before-sigkill.ms=3000"]);
        let _agent = host.agent("one", FOUR, flags);
        let app = host.submit(&[], &format!("{HOLD_LOCK}; {STUBBORN}; sleep 1000"));
        wait_for_line(&host, "began");
        host.heddle(&["kill", &app]).success();
        let ended = host.wait_for_app(&app, "its container's end", |app| app.containers[0].ended.is_some());
        assert_eq!((ended.containers[0].ending(), &*host.read("noted")), (Ending::Killed, "TERM\n"));
        assert!(!is_alive(&host));
    }
}

#[test]
fn a_command_takes_its_processes_and_its_scratch_folder_with_it() {
    let host = listening(&[]);
    let _agent = host.agent("one", FOUR, UNENFORCED);
    let script = format!("{HOLD_LOCK}; {STUBBORN}; until [ -e began ]; do sleep 0.02; done; exit 4");
    assert_eq!(host.heddle(&["run", "--", "sh", "-c", &script]).code, Some(4));
    assert!(!is_alive(&host));

    let script = format!("mkdir -p a/b; ln -s {} a/b/link; chmod 0 a/b a; pwd", host.path("").display());
    let scratch = host.heddle(&["run", "--scratch", "--", "sh", "-c", &script]).line();
    assert!(scratch.contains("app-2.1") && !Path::new(&scratch).exists(), "{scratch}");
    assert!(host.path("lock").exists());
}

#[test]
fn a_command_that_cannot_start_fails_as_in_a_shell() {
    let host = Host::local(FOUR, &[]);
    host.write("plain", "");
    for (program, code) in [("./absent", 127), ("./plain", 126)] {
        let failed = host.heddle(&["run", program]);
        assert_eq!(failed.code, Some(code));
        assert_mentions(&failed.stderr, &["cannot run", program]);
    }
}

#[test]
fn tasks_see_only_the_gpus_that_they_were_granted_also_after_a_restart() {
    let host = listening(&[]);
    let mut agent = host.agent("one", "memory=4Gi,vcores=4,gpu=3", &[]);
    agent.command.env("CUDA_VISIBLE_DEVICES", "4,6,7");
    agent.restart();
    agent.process.wait_for_stderr("joined");
    host.submit(&["--resources", "gpu=2"], &format!("echo $CUDA_VISIBLE_DEVICES > first; {UNTIL_GO}"));
    assert_eq!(wait_for_line(&host, "first"), "4,6");

    agent.restart();
    let visible = |flags: &[&str]| host.heddle(&[&["run"], flags, &["printenv", "CUDA_VISIBLE_DEVICES"]].concat());
    assert_eq!(visible(&["--resources", "gpu=1"]).success(), "7\n");
    assert_eq!(visible(&["--env", "CUDA_VISIBLE_DEVICES=4"]).success(), "\n");
    host.write("go", "");
    assert_eq!(visible(&["--resources", "gpu=3"]).success(), "4,6,7\n");
}

/// Of `seq 2000000`: nine numbers of one digit, ninety of two, and so on, each with its newline.
const PRINTED: usize = 9 * 2 + 90 * 3 + 900 * 4 + 9000 * 5 + 90_000 * 6 + 900_000 * 7 + 1_000_001 * 8;

#[test]
fn a_log_keeps_its_end_within_the_bound_though_run_misses_nothing() {
    let host = Host::local(FOUR, &["heddle.node.task-output-mb=1"]);
    assert_eq!(host.heddle(&["run", "seq", "2000000"]).success().len(), PRINTED);
    let kept = host.heddle(&["logs", "app-1"]);
    assert!(kept.stdout.ends_with("1999999\n2000000\n") && (1 << 19..=1 << 20).contains(&kept.stdout.len()));
    assert_mentions(&kept.stderr, &[&format!("{} bytes", PRINTED - kept.stdout.len()), "dropped"]);
}

#[test]
fn a_stalled_reader_of_the_log_does_not_stall_the_task() {
    let host = Host::local(FOUR, &["heddle.node.task-output-mb=1"]);
    let app = host.submit(&[], &format!("echo; {UNTIL_GO}; head -c 50000000 /dev/zero"));
    let mut reader = host.command(&["logs", "--follow", &app]).stdout(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(reader.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    host.write("go", "");
    host.heddle(&["wait", &app]).success();
    reader.kill().unwrap();
    reader.wait().unwrap();
}

#[test]
fn the_oldest_logs_go_when_the_node_has_too_many() {
    let host = Host::local(FOUR, &["heddle.node.kept-output-mb=1"]);
    for _ in 0..3 {
        host.heddle(&["run", "head", "-c", "400000", "/dev/zero"]).success();
    }
    wait_until("the first log to go", || host.heddle(&["logs", "app-1"]).stderr.contains("keeps no output of app-1.1"));
    assert_eq!(host.heddle(&["logs", "app-3"]).success().len(), 400_000);
}
