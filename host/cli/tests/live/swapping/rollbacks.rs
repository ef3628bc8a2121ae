use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

/// Gives every queue the same key, so the first in the config is always served first.
const UNFAIR: &str = r#"(func $queue-key (export "heddle:policy/queue-order@1.0.0#queue-key")
    (param i32 i32 i32 i32 f32 f32 f32 i64 i64) (result i32) (global.get $key-parts))"#;

#[test]
fn repeated_faults_bring_back_the_last_good_revision() {
    let cluster = Cluster::new(4, &[]);
    let good = cluster.deploy(&["capacity"]);
    let faulty = cluster.deploy(&[cluster.guest(&Guest::named("unknown-victim").component)]);
    let borrower = cluster.fill("b", 4);
    assert_mentions(&cluster.wait_for_rollback(&faulty), &["faulted", "does not exist"]);
    assert_eq!(cluster.status().live, [good.as_str()]);
    cluster.wait_for_running(&cluster.start("a1", 1, None), 1);
    assert_mentions(&cluster.preempted(&borrower)[0].reason, &[&good]);
    assert_mentions(&cluster.policy(&["status"]).success(), &["rev-2 (guest 1) was rolled back", "does not exist"]);
}

#[test]
fn an_ordering_that_faults_is_rolled_back_and_no_later_rollback_returns_to_it() {
    let cluster = Cluster::new(1, &[NO_PREEMPTION]);
    let faulty = cluster.deploy(&[cluster.guest(&Guest::named("nan-key").component)]);
    cluster.deploy(&["deadline"]);
    cluster.policy(&["promote", &faulty]).success();
    wait_until("the rollback", || {
        cluster.serves_deadlines_in("b");
        cluster.revision(&faulty).rollback.is_some()
    });
    assert!(cluster.serves_deadlines_in("b"));
    cluster.policy(&["rollback"]).success();
    assert!(cluster.status().live.is_empty());
}

#[test]
fn a_policy_that_leaves_a_queue_starved_is_rolled_back() {
    let cluster = Cluster::new(4, &[]);
    let idle = cluster.deploy(&[cluster.guest(&component(IDLE))]);
    cluster.fill("b", 4);
    let owner = cluster.start("a1", 1, None);
    assert_mentions(&cluster.wait_for_rollback(&idle), &["root.a.a1", "starved", "preempted"]);
    cluster.wait_for_running(&owner, 1);
}

#[test]
fn a_protection_is_waited_for_if_it_ends_soon_or_the_operator_says_so() {
    let cluster = Cluster::new(4, &[]);
    let (brief, endless) = (cluster.deploy(&["minimum-runtime"]), ["push", "by-tag", "--set=protect-others=true"]);
    let (borrower, endless) = (cluster.fill("b", 4), cluster.policy(&endless).line());
    cluster.start("a1", 1, None);
    // The guard's patience is 5 s here.
    pause(7000);
    cluster.policy(&["promote", &endless, "--patience", "1h"]).success();
    cluster.policy(&["rollback", &brief]).success();
    pause(7000);
    assert_eq!((cluster.status().live, cluster.preempted(&borrower)), (vec![endless.clone()], vec![]));

    cluster.policy(&["promote", &endless]).success();
    assert_mentions(&cluster.wait_for_rollback(&endless), &["starved"]);
}

#[test]
fn an_order_that_keeps_freed_room_from_a_starved_queue_is_rolled_back() {
    let cluster = Cluster::new(4, &[NO_PREEMPTION]);
    let unfair = cluster.deploy(&[cluster.guest(&component(UNFAIR))]);
    let favourite = cluster.start("a1", 10_000, None);
    cluster.wait_for_running(&favourite, 4);
    let owner = cluster.start("b", 1, None);
    wait_until("the starved queue's turn", || {
        cluster.finish_one(&favourite);
        cluster.app(&owner).running == 1
    });
    assert_mentions(&cluster.revision(&unfair).rollback.unwrap().reason, &["root.b", "before root.a"]);
}

#[test]
fn a_policy_that_kills_for_nobody_is_rolled_back() {
    let cluster = Cluster::new(4, &[]);
    let victim = cluster.fill("b", 2);
    let bloody = cluster.deploy(&[cluster.guest(&component(OLDEST)), "--queue", "b"]);
    assert_mentions(&cluster.wait_for_rollback(&bloody), &["kills ran far above"]);
    cluster.wait_for_running(&victim, 2);
    let killed = cluster.preempted(&victim).len();
    pause(1500);
    assert_eq!(cluster.preempted(&victim).len(), killed);
}

#[test]
fn a_need_elsewhere_does_not_excuse_a_subtrees_needless_kills() {
    let cluster = Cluster::new(8, &[]);
    // Between them these keep `b` starved: `a2` cannot be preempted, and what `a1` frees goes back to it.
    for push in [&["push", cluster.guest(&component(UNFAIR))][..], &["push", "minimum-runtime", "--queue=a2"]] {
        cluster.policy(&["promote", &cluster.policy(push).line(), "--unguarded"]).success();
    }
    cluster.fill("a1", 2);
    cluster.fill("a2", 6);
    cluster.start("b", 4, None);
    let bloody = cluster.deploy(&[cluster.guest(&component(OLDEST)), "--queue", "a1"]);
    assert_mentions(&cluster.wait_for_rollback(&bloody), &["kills ran far above"]);
}

/// Queues take turns at flooding the cluster, for several times the guard's patience, and until many have been killed.
#[test]
fn honest_policies_on_a_busy_cluster_are_not_rolled_back() {
    // Hadoop's own defaults, under which the policy that these replace kills a fifth as fast.
    let slowly = "yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor=0.2";
    for settings in [&[slowly], &[NO_PREEMPTION]] {
        let cluster = Cluster::new(16, settings);
        let pushes = [&["least-waste"][..], &["fair-share"], &["minimum-runtime", "--set", "runtime=1s"]];
        let (live, mut random) = (pushes.map(|push| cluster.deploy(push)), SmallRng::seed_from_u64(8));
        let (began, mut apps) = (std::time::Instant::now(), Vec::new());
        let killed = |apps: &[String]| apps.iter().map(|app| cluster.app(app).preempted).sum::<u32>();
        while began.elapsed().as_secs() < 12 || killed(&apps) < 20 {
            assert!(began.elapsed() < PATIENCE, "too few were killed");
            apps.push(cluster.start(["a1", "b", "a2", "b"][apps.len() % 4], random.random_range(16..24), None));
            pause(1800);
            cluster.node.running().sample(&mut random, 2).for_each(|container| cluster.node.finish(container, 0));
            apps.iter().rev().nth(1).into_iter().for_each(|app| drop(cluster.heddle(&["kill", app])));
        }
        assert_eq!(cluster.status().live, live, "{}", cluster.policy(&["status"]).success());
    }
}
