use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use heddle_core::{SetupError, Swap};
use heddle_sdk::*;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::rig::*;
use super::scripted::Scripted;

fn newest_first() -> Scripted {
    Scripted::ordering(|app, _| Key::new([-f64::from(app.id.0)]))
}

#[test]
fn the_next_allocation_follows_the_new_order_and_names_its_policy() {
    let mut rig = Rig::new(&[]);
    let apps = [(); 3].map(|()| rig.submit("a", "ann", 1));
    let number = rig.swap(&[], "a", false, newest_first());
    rig.place();
    assert_eq!(rig.served(), [apps[2], apps[1], apps[0]]);
    let orderers = rig.scheduler.orderers(rig.scheduler.queue_of(apps[0]).unwrap(), PartitionId::DEFAULT);
    let orderers: Vec<_> = orderers.map(|policy| (policy.name.as_str(), policy.revision)).collect();
    assert_eq!(orderers, [("scripted", Some(number)), ("utilization", None)]);

    let later = [(); 2].map(|()| rig.submit("a", "ann", 1));
    rig.scheduler.swap(Swap::new(vec![number], Vec::new())).unwrap();
    rig.place();
    assert_eq!(rig.served()[3..], later);
}

#[test]
fn a_swap_that_fails_changes_nothing() {
    let mut rig = Rig::new(&[]);
    let apps = [(); 2].map(|()| rig.submit("a", "ann", 1));
    let number = rig.swap(&[], "a", false, newest_first());
    let add = vec![rig.revise("b", false, newest_first()), rig.revise("b", false, newest_first())];
    assert!(matches!(rig.scheduler.swap(Swap::new(vec![number], add)), Err(SetupError::Conflict { .. })));
    rig.place();
    assert_eq!(rig.served(), [apps[1], apps[0]]);
}

#[test]
fn a_warned_container_dies_only_if_the_new_policy_chooses_it_too() {
    let (mut rig, borrowers) = Rig::with_borrower(&[]);
    let held = rig.containers(borrowers[0]);
    let old = rig.swap(&[], "root", false, Scripted::evicting(&held[..2]));
    rig.run_until(WAIT - ROUND);
    let new = rig.swap(&[old], "root", false, Scripted::evicting(&held[1..3]));
    rig.run_until(4 * WAIT);
    assert_eq!(rig.kills(), [(WAIT, held[1], Some(new)), (2 * WAIT, held[2], Some(new))]);
}

#[test]
fn a_condemned_container_is_pardoned_by_a_swap() {
    for swaps in [false, true] {
        let mut rig = Rig::new(&[(LAZY, "true")]);
        let borrower = rig.submit("b", "bob", 16);
        rig.place();
        let old = rig.swap(&[], "root", false, Scripted::evicting(&rig.containers(borrower)[..1]));
        rig.run_until(WAIT);
        if swaps {
            rig.swap(&[old], "root", false, Scripted::evicting(&[]));
        }
        rig.submit("a", "ann", 1);
        rig.place();
        assert_eq!(rig.kills().len(), usize::from(!swaps));
    }
}

#[test]
fn preemption_is_on_for_as_long_as_a_policy_for_it_is() {
    let (mut rig, borrowers) = Rig::with_borrower(&[(MONITOR, "false")]);
    assert_eq!(rig.scheduler.round_interval(), None);
    let held = rig.containers(borrowers[0]);
    let number = rig.swap(&[], "root", false, Scripted::evicting(&held[..1]));
    assert_eq!(rig.scheduler.round_interval(), Some(ROUND));
    rig.run_until(0);
    assert_eq!(rig.scheduler.cluster().container(held[0]).unwrap().warned, Some(0));
    rig.scheduler.swap(Swap::new(vec![number], Vec::new())).unwrap();
    assert_eq!(rig.scheduler.round_interval(), None);
    assert_eq!(rig.scheduler.cluster().container(held[0]).unwrap().warned, None);
}

#[test]
fn thousands_of_swaps_leave_no_instance_behind() {
    let (mut rig, _) = Rig::with_borrower(&[]);
    let mut number = rig.swap(&[], "root", false, newest_first());
    let before = rig.scheduler.policies().count();
    for _ in 0..2000 {
        number = rig.swap(&[number], "root", false, newest_first());
        rig.place();
    }
    assert_eq!(rig.scheduler.policies().count(), before);
}

/// Between the freeze and the swap, apps come, go and are served.
#[test]
fn keys_made_beforehand_give_the_same_order_and_are_not_asked_for_again() {
    for seed in 0..40 {
        let play = |beforehand: bool| {
            // Each active app counts one minimum allocation against the limit on masters.
            let small = [("yarn.scheduler.minimum-allocation-mb", "16")];
            let (mut rig, mut dice, asked) =
                (Rig::new(&small), SmallRng::seed_from_u64(seed), Arc::new(AtomicUsize::new(0)));
            let counter = asked.clone();
            let mut policy = Scripted::ordering(move |app, _| {
                counter.fetch_add(1, Relaxed);
                Key::new([app.used_memory as f64, -app.pending_memory as f64, f64::from(app.id.0 * 7 % 11)])
            });
            policy.needs.by_user = seed % 2 == 1;
            let mut apps: Vec<_> =
                (0..300).map(|n| rig.submit("a", ["ann", "al", "amy"][n % 3], dice.random_range(1..4))).collect();
            rig.place();
            let (revision, policy) = rig.revise("root", false, policy);
            let prepared =
                rig.planner().prepare(&rig.scheduler.freeze(), &[], std::slice::from_ref(&revision)).unwrap();
            for _ in 0..5 {
                rig.scheduler.end_app(apps.remove(dice.random_range(0..20)));
                apps.push(rig.submit("a", "ann", dice.random_range(1..4)));
                rig.place();
            }
            asked.store(0, Relaxed);
            let swap = Swap::new(Vec::new(), vec![(revision, policy)]);
            rig.scheduler.swap(if beforehand { swap.with_keys(prepared) } else { swap }).unwrap();
            rig.run_until(0);
            let asked = asked.load(Relaxed);
            for app in apps.drain(..100) {
                rig.scheduler.end_app(app);
                rig.place();
            }
            (rig.served(), asked)
        };
        let ((served, asked), (expected, asked_afresh)) = (play(true), play(false));
        assert_eq!(served, expected, "seed {seed}");
        assert!(seed % 2 == 1 || (asked <= 21 && asked_afresh == 300), "seed {seed}: {asked} and {asked_afresh}");
    }
}
