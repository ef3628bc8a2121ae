use std::fs;

use super::*;

fn stored_files(cluster: &Cluster) -> Vec<std::path::PathBuf> {
    fs::read_dir(cluster.home().join("host/policies")).unwrap().map(|file| file.unwrap().path()).collect()
}

#[test]
fn a_promotion_changes_who_goes_first_in_its_subtree_until_it_is_rolled_back() {
    let cluster = Cluster::new(1, &[NO_PREEMPTION]);
    let revision = cluster.policy(&["push", "deadline", "--queue", "a"]).line();
    assert!(!cluster.serves_deadlines_in("a1"));
    cluster.policy(&["promote", &revision]).success();
    assert!(cluster.serves_deadlines_in("a1") && !cluster.serves_deadlines_in("b"));

    cluster.deploy(&["fifo", "--queue", "root.a"]);
    assert!(!cluster.serves_deadlines_in("a1"));
    assert_eq!(cluster.revision(&revision).state(), State::Standby);
    assert_mentions(&cluster.policy(&["rollback"]).line(), &["rev-2", "live again: rev-1"]);
    assert!(cluster.serves_deadlines_in("a1"));
    cluster.policy(&["rollback"]).success();
    assert!(!cluster.serves_deadlines_in("a1"));
    assert_mentions(&cluster.policy(&["rollback"]).refusal(), &["nothing to roll back"]);
}

#[test]
fn a_push_that_fails_changes_nothing() {
    let cluster = Cluster::new(1, &[]);
    let whole = fs::read(repository("policies/built/aging.wasm")).unwrap();
    cluster.write("text.wasm", "hello").write("cut.wasm", &whole[..whole.len() / 2]).write("empty.wasm", "");
    cluster.write("loop.wasm", Guest::named("foreign-import").component).write("idle.wasm", component(IDLE));
    for (arguments, cause) in [
        (&["nothing"][..], "no policy named"),
        (&["missing.wasm"], "missing.wasm"),
        (&["text.wasm"], "not WebAssembly"),
        (&["empty.wasm"], "not WebAssembly"),
        (&["cut.wasm"], "damaged"),
        (&["loop.wasm"], "imports something"),
        (&["aging", "--set", "step=soon"], "aging.step"),
        (&["aging", "--set", "aging.stride=1m"], "aging.stride"),
        (&["idle.wasm", "--queue", "c"], "no queue"),
        (&["utilization", "--queue", "b"], "no queues under it"),
    ] {
        assert_mentions(&cluster.policy(&[&["push"], arguments].concat()).refusal(), &[cause]);
    }
    assert_mentions(&cluster.policy(&["promote", "rev-1"]).refusal(), &["no revision rev-1"]);
    assert_eq!((cluster.status().revisions, stored_files(&cluster)), (vec![], vec![]));
    assert_eq!(cluster.policy(&["push", "aging", "--set", "aging.step=1m"]).line(), "rev-1");
}

#[test]
fn revisions_and_the_way_back_survive_a_kill_without_their_files() {
    let mut cluster = Cluster::new(1, &[NO_PREEMPTION]);
    // With a custom section at its end, it is no longer the one that the binary ships.
    let own = [&fs::read(repository("policies/built/deadline.wasm")).unwrap()[..], b"\0\x02\x01x"].concat();
    let first = cluster.deploy(&[cluster.guest(&own)]);
    fs::remove_file(cluster.path("guest.wasm")).unwrap();
    cluster.deploy(&["fifo"]);
    let before = cluster.status();

    cluster.restart();
    assert_eq!(cluster.status(), before);
    cluster.policy(&["rollback"]).success();
    cluster.restart();
    assert_eq!(cluster.status().live, [first]);
    assert!(cluster.serves_deadlines_in("b"));
}

#[test]
fn a_host_starts_without_a_revision_whose_bytes_are_damaged() {
    let mut cluster = Cluster::new(1, &[NO_PREEMPTION]);
    let good = cluster.deploy(&["deadline"]);
    let spared = stored_files(&cluster);
    let damaged = cluster.deploy(&["aging"]);
    cluster.kill();
    stored_files(&cluster).iter().filter(|file| !spared.contains(file)).for_each(|file| fs::write(file, "").unwrap());
    cluster.restart();
    assert_mentions(&cluster.wait_for_rollback(&damaged), &["damaged"]);
    assert_eq!(cluster.status().live, [good]);
    assert!(cluster.serves_deadlines_in("b"));
}

#[test]
fn a_reload_keeps_revisions_and_rolls_back_one_whose_queue_has_gone() {
    let cluster = Cluster::new(1, &[NO_PREEMPTION]);
    let (kept, lost) = (cluster.deploy(&["deadline"]), cluster.deploy(&["aging", "--queue", "a2"]));
    cluster.write("queues.yaml", format!("{QUEUES}yarn.scheduler.capacity.root.a.a2.state: STOPPED"));
    cluster.heddle(&["reload"]).success();
    let without = QUEUES.replace("a1,a2", "a1").replace("a1.capacity: 50", "a1.capacity: 100");
    cluster.write("queues.yaml", without.replace("yarn.scheduler.capacity.root.a.a2.capacity: 50\n", ""));
    cluster.heddle(&["reload"]).success();
    assert_mentions(&cluster.wait_for_rollback(&lost), &["root.a.a2"]);
    assert_eq!(cluster.status().live, [kept]);
    assert!(cluster.serves_deadlines_in("a1"));
}

#[test]
fn removing_a_revision_frees_its_files_unless_another_shares_them() {
    let cluster = Cluster::new(1, &[]);
    let file = cluster.guest(&component(IDLE));
    let (live, twin) = (cluster.deploy(&[file]), cluster.policy(&["push", file]).line());
    assert_mentions(&cluster.policy(&["remove", &live]).refusal(), &["is live"]);
    cluster.policy(&["remove", &twin]).success();
    assert_eq!(stored_files(&cluster).len(), 2);
    cluster.policy(&["rollback"]).success();
    cluster.policy(&["remove", &live]).success();
    wait_until("its files to go", || stored_files(&cluster).is_empty());
}

#[test]
fn a_warned_container_dies_only_if_the_new_policy_chooses_it_too() {
    let cluster = Cluster::new(4, &[&wait_before_kill(5000)]);
    let [idle, capacity] = [cluster.guest(&component(IDLE)), "capacity"].map(|it| cluster.policy(&["push", it]).line());
    let borrower = cluster.fill("b", 4);
    let owner = cluster.start("a1", 1, None);
    wait_until("a warning", || !cluster.warned(&borrower).is_empty());
    cluster.policy(&["promote", &idle, "--unguarded"]).success();
    wait_until("the warning to lapse", || cluster.warned(&borrower).is_empty());
    assert_eq!((cluster.app(&borrower).running, cluster.preempted(&borrower)), (4, vec![]));

    cluster.policy(&["rollback"]).success();
    let warned = wait_for("another warning", || cluster.warned(&borrower).pop());
    cluster.policy(&["promote", &capacity]).success();
    cluster.wait_for_running(&owner, 1);
    let [victim] = &cluster.preempted(&borrower)[..] else { panic!("{:?}", cluster.app(&borrower)) };
    assert_eq!(victim.id, warned);
    assert_mentions(&victim.reason, &[&capacity]);
}

#[test]
fn past_usage_outlasts_a_swap_and_a_kill() {
    let mut cluster = Cluster::new(1, &[NO_PREEMPTION]);
    cluster.deploy(&["fair-share", "--set", "half-life=1h"]);
    let [heavy, light] = ["heavy", "light"].map(|name| cluster.heddle(&["user", "add", name]).line());
    let start = |cluster: &Cluster, token| cluster.heddle_as(token, &["run", "--detach", "--queue=b", "true"]).line();
    let past = start(&cluster, &heavy);
    cluster.wait_for_running(&past, 1);
    pause(500);
    cluster.finish_one(&past);

    cluster.deploy(&["fifo"]);
    let holder = cluster.fill("b", 1);
    cluster.restart();
    cluster.policy(&["rollback"]).success();
    let (earlier, later) = (start(&cluster, &heavy), start(&cluster, &light));
    cluster.finish_one(&holder);
    cluster.wait_for_running(&later, 1);
    assert_eq!(cluster.app(&earlier).running, 0);
}
