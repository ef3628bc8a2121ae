use std::io::Read;
use std::process::Stdio;

use heddle_api::v1::app::State;
use nix::sys::signal::Signal;

use super::*;

#[test]
fn a_task_prints_and_exits_as_it_would_here() {
    let host = Host::local(FOUR, &[]);
    let done = host.heddle(&["run", "--", "sh", "-c", "printf 'out\\nno newline'; echo err >&2; exit 7"]);
    assert_eq!((done.code, &*done.stdout, &*done.stderr), (Some(7), "out\nno newline", "err\n"));
    assert_eq!(host.heddle(&["wait", "app-1"]).code, Some(7));
    let logs = host.heddle(&["logs", "app-1"]);
    assert_eq!((logs.code, logs.stdout, logs.stderr), (Some(0), done.stdout, done.stderr));

    assert_eq!(host.heddle(&["run", "--", "sh", "-c", "kill -SEGV $$"]).code, Some(128 + 11));
    let arguments = ["two words", "$HOME", "--queue", "", "*"];
    let printed = host.heddle(&[&["run", "printf", "[%s]"], &arguments[..]].concat()).success();
    assert_eq!(printed, "[two words][$HOME][--queue][][*]");

    let missing = host.heddle(&["run", "--", "no-such-program"]);
    assert_eq!(missing.code, Some(127));
    assert_mentions(&missing.stderr, &["could not start", "no-such-program"]);
}

#[test]
fn a_host_that_is_just_starting_is_waited_for() {
    let scratch = Scratch::new();
    let mut early = Process::start(&mut scratch.command(&["run", "echo", "in time"]));
    // On a loaded machine the host may take longer to start than `run` waits.
    let began = std::time::Instant::now();
    let _host = Host::serve_in(scratch, &["--local"]);
    let done = early.finish();
    assert!(done.stdout == "in time\n" || began.elapsed().as_secs() >= 2, "{done:?}");
}

#[test]
fn much_binary_output_arrives_byte_for_byte() {
    let host = Host::local(FOUR, &[]);
    let bytes: Vec<u8> = (0..6_000_000u32).flat_map(u32::to_le_bytes).collect();
    host.write("data", &bytes);
    let printed = host.command(&["run", "--", "cat", "data"]).output().unwrap();
    assert!(printed.status.success() && printed.stdout == bytes, "{}", String::from_utf8_lossy(&printed.stderr));
}

#[test]
fn several_tasks_never_cut_into_each_others_lines() {
    let host = Host::local(FOUR, &[]);
    let script = r#"printf "$HEDDLE_TASK of "; sleep 0.2; echo $HEDDLE_TASKS; printf "last $HEDDLE_TASK""#;
    let expected: Vec<_> = (0..6).map(|n| format!("{n} of 6")).chain((0..6).map(|n| format!("last {n}"))).collect();
    for arguments in [&["run", "--count", "6", "--", "sh", "-c", script][..], &["logs", "app-1"]] {
        let mut lines: Vec<_> = host.heddle(arguments).success().lines().map(String::from).collect();
        lines.sort();
        assert_eq!(lines, expected);
    }
    assert_eq!(host.heddle(&["logs", "app-1.1"]).success(), "0 of 6\nlast 0");
    assert_mentions(&host.heddle(&["logs", "app-1.7"]).refusal(), &["no container app-1.7"]);
}

#[test]
fn long_and_short_logs_are_shown_in_their_containers_order() {
    let host = Host::local(FOUR, &[]);
    let app = host.submit(&["--count", "40"], "yes $HEDDLE_TASK | head -n $((HEDDLE_TASK % 8 ? 1 : 1000000))");
    host.heddle(&["wait", &app]).success();
    let expected: String = (0..40).map(|n| format!("{n}\n").repeat(if n % 8 == 0 { 1_000_000 } else { 1 })).collect();
    assert!(host.heddle(&["logs", &app]).success() == expected);
}

#[test]
fn a_task_gets_this_folder_and_only_the_variables_that_were_meant_for_it() {
    let host = Host::local(FOUR, &[]);
    let token = host.heddle(&["user", "add", "ada", "--admin"]).line();
    let mut command = host.command(&["run", "--env", "GIVEN=a=b", "--env", "PASSED", "--", "sh", "-c", "pwd; env"]);
    command.envs([("HEDDLE_TOKEN", &*token), ("SECRET", "hush"), ("PASSED", "on"), ("LC_TIME", "C"), ("TZ", "UTC")]);
    let printed = run(&mut command).success();
    assert_eq!(printed.lines().next(), host.path("").canonicalize().unwrap().to_str());
    assert_mentions(&printed, &["GIVEN=a=b\n", "PASSED=on\n", "LC_TIME=C\n", "TZ=UTC\n", "HEDDLE_APP=app-1\n"]);
    assert!(!printed.contains("hush") && !printed.contains(&token), "{printed}");

    assert_eq!(host.heddle(&["run", "--directory", "/", "pwd"]).line(), "/");
    let astray = host.heddle(&["run", "--directory", "nowhere", "echo", "ran"]);
    assert!(astray.code > Some(0) && astray.stdout.is_empty() && astray.stderr.contains("nowhere"), "{astray:?}");
    assert_eq!(host.heddle(&["run", "--scratch", "ls", "-A"]).success(), "");
    assert_mentions(&host.heddle_as(&token, &["run", "--env", "HEDDLE_TOKEN", "true"]).refusal(), &["never"]);
    assert_mentions(&host.heddle(&["run", "--env", "NOT_SET_HERE", "true"]).refusal(), &["NOT_SET_HERE"]);
}

#[test]
fn where_the_current_folder_is_missing_a_task_says_so_and_runs_in_its_own() {
    let host = Host::local(ONE, &[]);
    host.wait_for_running(&host.submit(&[], UNTIL_GO), 1);
    host.write("here/file", "");
    let app = run(host.command(&["run", "--detach", "ls", "-A"]).current_dir(host.path("here"))).line();
    std::fs::remove_dir_all(host.path("here")).unwrap();
    host.write("go", "");
    let logs = host.heddle(&["logs", "--follow", &app]);
    assert_mentions(&logs.stderr, &["cannot enter", "here"]);
    assert_eq!((&*logs.stdout, host.app(&app).state()), ("", State::Succeeded));
}

#[test]
fn a_signal_cancels_the_app_and_its_last_words_are_shown() {
    let host = Host::local(FOUR, &["yarn.nodemanager.sleep-delay-before-sigkill.ms=60000"]);
    for (app, signal, code) in [("app-1", Signal::SIGINT, 130), ("app-2", Signal::SIGTERM, 143)] {
        let script = format!("trap 'echo tidied; exit 1' TERM; echo started; {UNTIL_GO}");
        let mut running = host.spawn(&["run", "--", "sh", "-c", &script]);
        running.wait_for_stdout("started");
        running.signal(signal);
        let done = running.finish();
        assert_eq!((done.code, &*done.stdout), (Some(code), "started\ntidied\n"));
        assert_eq!(host.app(app).state(), State::Killed);
    }
}

#[test]
fn a_closed_pipe_cancels_the_app() {
    let host = Host::local(FOUR, &[]);
    let mut running = host.command(&["run", "yes"]).stdout(Stdio::piped()).spawn().unwrap();
    running.stdout.take().unwrap().read_exact(&mut [0; 2]).unwrap();
    assert_eq!(wait_for("run to end", || running.try_wait().unwrap()).code(), Some(128 + 13));
    assert_eq!(host.app("app-1").state(), State::Killed);
}

#[test]
fn a_reader_that_has_stalled_does_not_keep_a_signal_from_cancelling() {
    let host = Host::local(FOUR, &[]);
    let mut running = host.command(&["run", "yes"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    running.stdout.as_mut().unwrap().read_exact(&mut [0; 2]).unwrap();
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(running.id() as i32), Signal::SIGINT).unwrap();
    host.wait_for_running("app-1", 0);
    assert_eq!(host.app("app-1").state(), State::Killed);
    drop(running.stdout.take());
    assert_eq!(running.wait().unwrap().code(), Some(130));
}

#[test]
fn a_task_that_has_to_wait_says_why() {
    let host = Host::local(ONE, &[]);
    host.submit(&[], UNTIL_GO);
    let mut second = host.spawn(&["run", "echo", "at last"]);
    second.wait_for_stderr("app-2 waits: ");
    assert_mentions(&second.stderr(), &[&host.app("app-2").reason[..12]]);
    host.write("go", "");
    assert_eq!(second.finish().success(), "at last\n");
}

#[test]
fn a_task_is_killed_at_its_time_limit() {
    let host = Host::local(FOUR, &[]);
    let done = host.heddle(&["run", "--time-limit", "300ms", "--", "sleep", "600"]);
    assert_eq!(done.code, Some(128 + 15));
    assert_mentions(&done.stderr, &["app-1.1 reached its time limit"]);
    assert_eq!(host.app("app-1").state(), State::Failed);
    host.heddle(&["run", "--time-limit", "1h30m", "--deadline", "2h", "true"]).success();
}

#[test]
fn lost_and_out_of_memory_tasks_are_told_of() {
    use heddle_api::v1::container::Ending;
    let host = Host::serve(&[]);
    let agent = FakeAgent::join(&host, "far", FOUR);
    let app = host.submit(&[], "true");
    for (container, ending) in [("app-1.1", Ending::Lost), ("app-1.2", Ending::OutOfMemory)] {
        wait_until("the task to start", || agent.running() == [container]);
        agent.end(container, ending, 137);
    }
    let done = host.heddle(&["wait", &app]);
    assert_eq!(done.code, Some(137));
    assert_mentions(&done.stderr, &["app-1.1 was lost with far", "app-1.2 ran out of memory"]);
}

#[test]
fn a_mistake_is_refused_in_a_line_that_names_it() {
    let host = Host::local(FOUR, &[]);
    for (flag, value, named) in [
        ("--queue", "nowhere", "nowhere"),
        ("--resources", "memory=10G", "Gi"),
        ("--resources", "memory=8Gi", "memory"),
        ("--resources", "widgets=1", "widgets"),
        ("--label", "unheard-of", "unheard-of"),
        ("--warning-signal", "LOUD", "LOUD"),
        ("--time-limit", "0", "--time-limit"),
    ] {
        let refusal = host.heddle(&["run", flag, value, "true"]).refusal();
        assert!(refusal.contains(named) && refusal.lines().count() == 1, "{flag} {value}: {refusal}");
    }
    assert_eq!(host.heddle(&["apps", "--json"]).json()["apps"], serde_json::json!([]));
    for command in ["wait", "kill", "logs", "apps"] {
        assert_mentions(&host.heddle(&[command, "app-99"]).refusal(), &["app-99"]);
    }
}
