//! `HEDDLE_KILLS=100` runs this at full length, and `HEDDLE_SEED` chooses other moments.

use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use heddle_api::v1::node;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::*;

const AGENTS: [&str; 3] = ["one", "two", "three"];
const TASKS: usize = 2;

/// Holds its task's lock while `$1` runs, so that a second copy would know of it.
const TASK: &str = r#"
    task=$HEDDLE_APP.$HEDDLE_TASK
    exec 9> lock.$task
    flock --nonblock --conflict-exit-code 75 9
    [ $? = 75 ] && echo $task >> twice && exit 1
    echo $task >> started
    eval "$1"
    echo $task >> finished
"#;

#[test]
fn random_kills_lose_no_app_and_never_run_a_task_twice_at_once() {
    let mut random = SmallRng::seed_from_u64(setting("HEDDLE_SEED", 1));
    let flags =
        ["--listen", "127.0.0.1:0", "--set", "heddle.host.lease-ms=3000", "--set", "heddle.host.segment-bytes=30000"];
    let mut host = Host::serve(&flags);
    let mut agents = AGENTS.map(|name| host.agent(name, FOUR, &[]));
    let state = |host: &Host, agent: usize| host.node(AGENTS[agent]).unwrap().state();
    host.write("task", TASK);
    // These outlast every lease, so a copy that was left running would still be there when the next one starts.
    let lasting = ["run", "--detach", "--count=2", "--name=lasting", "--resources=vcores=2", "sh", "task", UNTIL_GO];
    let lasting = host.heddle(&lasting).line();

    let mut submissions = Vec::new();
    for kill in 0..setting("HEDDLE_KILLS", 10) {
        for _ in 0..3 {
            let (name, work) =
                (format!("--name=n{}", submissions.len()), format!("sleep 0.{}", random.random_range(0..5)));
            submissions.push(host.spawn(&["run", "--detach", "--count=2", &name, "sh", "task", &work]));
            thread::sleep(Duration::from_millis(random.random_range(0..50)));
        }
        if kill % 10 == 5 {
            // This one stays away until its tasks have been given to another.
            let is_running = |container: &heddle_api::v1::Container| container.ended.is_none();
            let node = host.wait_for_running(&lasting, TASKS).containers.into_iter().find(is_running).unwrap().node;
            let agent = AGENTS.iter().position(|&name| name == node).unwrap();
            agents[agent].kill();
            wait_until("the node to be lost", || state(&host, agent) == node::State::Lost);
            agents[agent].restart();
        } else if random.random_bool(0.5) {
            host.restart();
        } else {
            agents[random.random_range(0..AGENTS.len())].restart();
        }
    }

    let mut acknowledged = vec![(lasting.clone(), "lasting".to_owned())];
    for (number, answer) in submissions.iter_mut().map(Process::finish).enumerate() {
        match answer.code {
            Some(0) => acknowledged.push((answer.line(), format!("n{number}"))),
            _ => assert_mentions(&answer.refusal(), &["no host answers"]),
        }
    }
    host.write("go", "");
    wait_until("every app to end", || listed(&host, "ended").iter().all(|ended| !ended.is_null()));

    assert_eq!(host.read("twice"), "", "these ran twice at once");
    let text = |value: Value| value.as_str().unwrap().to_owned();
    let known = listed(&host, "id").into_iter().map(text).zip(listed(&host, "name").into_iter().map(text));
    assert_eq!(known.collect::<BTreeSet<_>>(), acknowledged.iter().cloned().collect());
    let tasks = acknowledged.iter().flat_map(|(app, _)| (0..TASKS).map(move |task| format!("{app}.{task}")));
    assert_eq!(host.read("finished").lines().map(String::from).collect::<BTreeSet<_>>(), tasks.collect());
    assert!(listed(&host, "state").iter().all(|state| state == "SUCCEEDED"), "{}", host.heddle(&["apps"]).stdout);
    assert!(host.app(&lasting).containers.len() > TASKS, "no task was ever queued again");
    host.daemon.stop().success();
    assert_mentions(&host.heddle(&["replay"]).success(), &["recorded decisions again"]);
    println!(
        "{} apps acknowledged; {} starts of their tasks",
        acknowledged.len(),
        host.read("started").lines().count()
    );
}

#[test]
fn the_tasks_would_notice_running_twice_at_once() {
    let scratch = Scratch::new();
    scratch.write("task", TASK);
    let mut task = scratch.program("sh");
    task.args(["task", UNTIL_GO]).envs([("HEDDLE_APP", "app-1"), ("HEDDLE_TASK", "0")]);
    let _first = Process::start(&mut task);
    wait_until("the first copy to start", || !scratch.read("started").is_empty());
    assert_eq!((run(&mut task).code, &*scratch.read("twice")), (Some(1), "app-1.0\n"));
}
