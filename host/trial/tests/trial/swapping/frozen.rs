use heddle_core::{Choice, Decision, Seated};
use heddle_sdk::*;

use super::rig::*;
use super::scripted::{Scripted, evict};

#[test]
fn a_round_in_three_steps_decides_as_one_in_a_single_step() {
    let play = |apart: bool| {
        let (mut rig, borrowers) = Rig::with_borrower(&[]);
        rig.swap(&[], "b", true, Scripted::evicting(&rig.containers(borrowers[0])[..1]));
        let mut planner = rig.planner();
        while apart && rig.now <= 2 * WAIT {
            let frozen = rig.scheduler.begin_round();
            let mut plan = planner.plan(&frozen);
            plan.briefs().to_vec().iter().for_each(|brief| plan.accept(planner.answer(&frozen, brief)));
            rig.scheduler.conclude_round(&plan);
            rig.place();
            rig.pass(ROUND);
        }
        rig.run_until(2 * WAIT);
        assert_eq!(rig.kills().len(), 2);
        format!("{:?}", rig.log)
    };
    assert_eq!(play(true), play(false));
}

#[test]
fn what_has_ended_since_the_plan_is_left_out() {
    let (mut rig, borrowers) = Rig::with_borrower(&[]);
    let (waiting, victims) = (AppId(4), rig.containers(borrowers[0]));
    let named = victims.clone();
    let holds = vec![Hold { node: NodeId(0), app: waiting, request: Some(0), count: 1 }];
    let plan = move |_: &Round, _: &dyn Cluster| Plan { holds: holds.clone(), ..evict(named[..2].to_vec()) };
    rig.swap(&[], "root", false, Scripted::preemption(plan));
    let plan = rig.planner().plan(&rig.scheduler.begin_round());
    rig.scheduler.container_ended(victims[0]);
    rig.scheduler.end_app(waiting);
    rig.place();
    rig.log.clear();
    rig.scheduler.conclude_round(&plan);
    rig.place();
    assert!(matches!(rig.log[..], [(_, Decision::Warn { container, .. })] if container == victims[1]), "{:?}", rig.log);
}

#[test]
fn a_plan_is_void_once_its_policy_is_swapped_out_but_a_tenants_swap_voids_only_its_own() {
    for (queue, confined, kills) in [("root", false, 0), ("b", true, 2)] {
        let (mut rig, borrowers) = Rig::with_borrower(&[]);
        let old = rig.swap(&[], queue, confined, Scripted::evicting(&rig.containers(borrowers[3])[2..]));
        rig.run_until(WAIT - ROUND);
        let (frozen, mut planner) = (rig.scheduler.begin_round(), rig.planner());
        let mut plan = planner.plan(&frozen);
        plan.briefs().to_vec().iter().for_each(|brief| plan.accept(planner.answer(&frozen, brief)));
        rig.swap(&[old], queue, confined, Scripted::evicting(&[]));
        rig.scheduler.conclude_round(&plan);
        rig.place();
        assert_eq!(rig.kills().iter().map(|kill| kill.2).collect::<Vec<_>>(), vec![None; kills]);
    }
}

#[test]
fn a_rehearsal_tells_whom_it_would_have_killed_or_spared_and_applies_nothing() {
    let (mut rig, borrowers) = Rig::with_borrower(&[]);
    let (oldest, newest) = (rig.containers(borrowers[0]), rig.containers(borrowers[3]));
    let (frozen, mut planner) = (rig.scheduler.begin_round(), rig.planner());
    let live = planner.plan(&frozen);
    let ids = |choices: &[Choice]| choices.iter().map(|choice| choice.container.id).collect::<Vec<_>>();
    let last = newest[3];
    for (queue, confined, shadow, would_kill) in [
        ("root", false, Scripted::evicting(&[oldest[0], newest[2]]), oldest[0]),
        ("b", true, Scripted::evicting(&[oldest[0], newest[2]]), oldest[0]),
        ("root", false, Scripted::protection(move |container| Ok(container.id == last)), newest[1]),
    ] {
        let rehearsal = planner.rehearse(&frozen, &live, &[], &[rig.revise(queue, confined, shadow).0]).unwrap();
        let found = (ids(&rehearsal.would_kill), ids(&rehearsal.would_spare), ids(&rehearsal.agreed));
        assert_eq!(found, (vec![would_kill], vec![newest[3]], vec![newest[2]]));
    }
    rig.run_until(WAIT);
    assert_eq!(rig.kills(), [(WAIT, newest[2], None), (WAIT, newest[3], None)]);
}

#[test]
fn a_rehearsal_tells_where_a_line_would_differ() {
    let mut rig = Rig::new(&[]);
    let apps = [(); 3].map(|()| rig.submit("a", "ann", 1));
    let (frozen, mut planner) = (rig.scheduler.begin_round(), rig.planner());
    let (live, second_last) =
        (planner.plan(&frozen), Scripted::ordering(|app, _| Key::new([f64::from(app.id.0 == 1)])));
    let rehearsal = planner.rehearse(&frozen, &live, &[], &[rig.revise("root", false, second_last).0]).unwrap();
    let found: Vec<_> = rehearsal.reordered.iter().map(|it| (it.place, it.live, it.rehearsed)).collect();
    assert_eq!((rehearsal.lines, found), (1, vec![(1, Seated::App(apps[1]), Seated::App(apps[2]))]));
}
