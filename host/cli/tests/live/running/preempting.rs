use std::{env, fs};

use heddle_api::v1::app::State;
use heddle_api::v1::container::Ending;

use super::*;

const QUICK_ROUNDS: &str = "yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval=200";

#[test]
fn the_manuals_first_commands_show_a_preemption() {
    let page = fs::read_to_string(repository("docs/running.md")).unwrap();
    let commands = page.split("```sh\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let (serve, rest) = commands.split_once('\n').unwrap();
    let flags: Vec<_> =
        serve.strip_prefix("heddle serve").unwrap().split(['&', '#']).next().unwrap().split_whitespace().collect();
    let scratch = Scratch::new();
    scratch.write("examples/two-queues.yaml", fs::read(repository("examples/two-queues.yaml")).unwrap());
    let host = Host::serve_in(scratch, &flags);

    fs::create_dir(host.path("bin")).unwrap();
    std::os::unix::fs::symlink(Scratch::binary(), host.path("bin/heddle")).unwrap();
    let path = format!("{}:{}", host.path("bin").display(), env::var("PATH").unwrap());
    let printed = run(host.program("sh").args(["-ec", rest]).env("PATH", path)).success();
    assert_mentions(&printed, &["my turn\nmy turn\n", "2 preempted"]);
    assert_eq!(host.app("app-2").state(), State::Succeeded);
}

#[test]
fn a_preempted_task_is_warned_killed_and_run_again() {
    let host = two_queues("memory=2Gi,vcores=2", &[QUICK_ROUNDS]);
    let script = format!("trap 'echo warned $HEDDLE_TASK' USR1; echo started $HEDDLE_TASK; {UNTIL_GO}");
    let mut batch = host.spawn(&["run", "--queue=batch", "--count=2", "--warning-signal=USR1", "sh", "-c", &script]);
    wait_until("both tasks to start", || batch.stdout().lines().count() == 2);

    assert_eq!(host.heddle(&["run", "--queue", "analytics", "echo", "my turn"]).line(), "my turn");
    let app = host.wait_for_running("app-1", 2);
    let victims: Vec<_> = app.containers.iter().filter(|it| it.ending() == Ending::Preempted).collect();
    let [victim] = victims[..] else { panic!("{app:?}") };
    assert_eq!(app.containers[2].task, victim.task);

    host.write("go", "");
    let done = batch.finish();
    assert_mentions(&done.stderr, &[&format!("{} was preempted", victim.id), "root.batch holds more than its share"]);
    let told: Vec<_> = done.stdout.lines().filter_map(|line| line.strip_suffix(&format!(" {}", victim.task))).collect();
    assert_eq!((done.code, told), (Some(0), vec!["started", "warned", "started"]));
}

#[test]
fn a_task_that_leaves_when_warned_makes_way_at_once_and_runs_again() {
    let long_wait = "yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill=600000";
    let host = two_queues("memory=2Gi,vcores=2", &[QUICK_ROUNDS, long_wait]);
    let script = format!("trap 'exit 1' USR1; echo >> started; {UNTIL_GO}");
    let batch = host.submit(&["--queue=batch", "--count=2", "--warning-signal=USR1"], &script);
    wait_until("both tasks to start", || host.read("started").len() == 2);
    host.heddle(&["run", "--queue", "analytics", "true"]).success();
    host.write("go", "");
    host.heddle(&["wait", &batch]).success();
    assert_eq!((host.app(&batch).preempted, host.read("started").len()), (1, 3));
}
