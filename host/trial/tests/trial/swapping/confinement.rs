//! `b` is a tenant's, and owes `a` two containers.

use std::sync::{Arc, Mutex};

use heddle_core::{Decision, Fault, NodeSpec, RequestSpec};
use heddle_sdk::*;

use super::rig::*;
use super::scripted::{Scripted, evict};

const HOUR: Millis = 3_600_000;

/// All that a policy can learn of the queue `a`, its user and its app, by trying every id.
fn pry(cluster: &dyn Cluster) -> Vec<String> {
    let (queue, partition, user) = (QueueId(1), PartitionId::DEFAULT, UserId(0));
    let mut learnt = Vec::new();
    let mut note = |what: &str, found: bool| learnt.extend(found.then(|| what.to_owned()));
    note("root", cluster.queue(QueueId::ROOT).is_some());
    note("queue", cluster.queue(queue).is_some());
    note("apps", !cluster.apps(queue, partition).is_empty());
    note("users", !cluster.users(queue, partition).is_empty());
    note("name", !cluster.user_name(user).is_empty());
    note("app", cluster.app(AppId(0), partition).is_some());
    note("tags", !cluster.tags(AppId(0)).is_empty());
    note("requests", !cluster.requests(AppId(0)).is_empty());
    note("run times", cluster.finished_tasks(AppId(0), 0).count > 0);
    note("containers", !cluster.containers_of(AppId(0)).is_empty());
    note("container", cluster.container(ContainerId(2 << 27 | 1)).is_some());
    note("on the node", cluster.containers_on(NodeId(0)).iter().any(|container| container.queue == queue));
    note("reservation", cluster.nodes(partition).iter().any(|node| node.reservation.is_some()));
    note("reserved nodes", !cluster.reserved_nodes().is_empty());
    for subject in [Subject::Queue(queue), Subject::User(user), Subject::App(AppId(0))] {
        note("past usage", cluster.past_usage(subject, HOUR) > 0.0);
    }
    learnt
}

#[test]
fn a_tenants_policy_learns_nothing_of_others_where_an_administrators_learns_all() {
    for (confined, by_ordering) in [(false, false), (false, true), (true, false), (true, true)] {
        let (mut rig, learnt) = (Rig::new(&[]), Arc::new(Mutex::new(None)));
        let notes = learnt.clone();
        let look = move |cluster: &dyn Cluster| *notes.lock().unwrap() = Some(pry(cluster));
        let mut policy = match by_ordering {
            true => Scripted::ordering(move |_, cluster| (look(cluster), Key::default().until(0)).1),
            false => Scripted::preemption(move |_, cluster| (look(cluster), Plan::default()).1),
        };
        policy.needs.half_life = Some(HOUR);
        rig.swap(&[], "b", confined, policy);
        let other = rig.submit("a", "ann", 4);
        rig.place();
        rig.submit("b", "bob", 10);
        rig.place();
        rig.scheduler.container_ended(rig.containers(other)[0]);
        let small = NodeSpec { size: Resources::new(1024, 1), rack: "", label: None, exclusive: false };
        rig.scheduler.add_nodes([small]).unwrap();
        let too_large = RequestSpec { id: 1, size: Resources::new(4096, 1), count: 1, ..RequestSpec::default() };
        rig.scheduler.ask(other, &too_large).unwrap();
        rig.place();
        rig.run_until(ROUND);
        let learnt = learnt.lock().unwrap().take().unwrap();
        assert_eq!(learnt.len(), if confined { 0 } else { 17 }, "{learnt:?}");
    }
}

#[test]
fn a_refusal_does_not_tell_anothers_container_from_none() {
    let mut rig = Rig::new(&[]);
    let (other, _) = (rig.submit("a", "ann", 1), rig.submit("b", "bob", 1));
    rig.place();
    let foreign = rig.containers(other)[0];
    rig.swap(&[], "b", true, Scripted::preemption(move |_, _| evict([foreign])));
    rig.run_until(0);
    rig.scheduler.container_ended(foreign);
    rig.run_until(ROUND);
    let faults = rig.faults();
    assert_eq!((faults.len(), &faults[0]), (2, &faults[1]));
}

#[test]
fn a_tenant_chooses_who_pays_and_the_cluster_chooses_the_rest() {
    for named in 0..=2 {
        let (mut rig, borrowers) = Rig::with_borrower(&[]);
        let nominees = &rig.containers(borrowers[0])[..named];
        let number = rig.swap(&[], "b", true, Scripted::evicting(nominees));
        rig.run_until(4 * WAIT);
        let kills = rig.kills();
        assert_eq!(kills[..named], nominees.iter().map(|&id| (WAIT, id, Some(number))).collect::<Vec<_>>());
        assert_eq!(
            kills[named..].iter().map(|kill| (kill.0, kill.2)).collect::<Vec<_>>(),
            vec![(WAIT, None); 2 - named]
        );
    }
}

/// When `a` has both its containers.
fn served_at(policy: impl FnOnce(Vec<ContainerId>) -> Scripted) -> Millis {
    let (mut rig, borrowers) = Rig::with_borrower(&[]);
    rig.swap(&[], "b", true, policy(borrowers.iter().flat_map(|&app| rig.containers(app)).collect()));
    rig.run_until(20 * WAIT);
    let to_a = |(_, decision): &&(_, Decision)| matches!(decision, Decision::Allocate(grant) if grant.app == AppId(4));
    rig.log.iter().filter(to_a).nth(1).expect("the tenant kept its borrowed room").0
}

#[test]
fn protections_faults_and_long_waits_delay_nothing() {
    assert_eq!(served_at(|_| Scripted::protection(|_| Ok(true))), WAIT);
    assert_eq!(served_at(|_| Scripted::protection(|_| Err(Fault::OutOfFuel))), WAIT);
    assert_eq!(served_at(|_| Scripted::preemption(|_, _| evict([ContainerId(7)]))), WAIT);
    let patient = |held: Vec<ContainerId>| {
        let evictions = vec![Eviction { wait: Some(HOUR), ..Eviction::new(held[..2].to_vec(), "") }];
        Scripted::preemption(move |_, _| Plan { evictions: evictions.clone(), ..Plan::default() })
    };
    assert_eq!(served_at(patient), WAIT);
}

#[test]
fn a_tenant_that_keeps_changing_its_mind_loses_its_say() {
    // No container is named again while its warning lasts, except in the rounds before its wait is over.
    let turn = |cluster: &dyn Cluster| (cluster.now() / (WAIT - ROUND)) as usize;
    let victims = move |held: Vec<ContainerId>| {
        Scripted::preemption(move |_, cluster| evict(held[..12].chunks(2).cycle().nth(turn(cluster)).unwrap().to_vec()))
    };
    let order = move |_| {
        Scripted::ordering(move |app, cluster| Key::new([f64::from(app.id.index() == turn(cluster) % 4)]).until(0))
    };
    for at in [served_at(victims), served_at(order)] {
        assert!(WAIT < at && at <= 3 * WAIT + ROUND, "{at}");
    }
}

#[test]
fn a_tenants_protection_is_honoured_while_it_has_others_to_give() {
    let (mut rig, borrowers) = Rig::with_borrower(&[]);
    let next_newest = rig.containers(borrowers[2]);
    rig.swap(&[], "b", true, Scripted::protection(move |container| Ok(container.app == borrowers[3])));
    rig.run_until(4 * WAIT);
    assert_eq!(rig.kills(), [(WAIT, next_newest[2], None), (WAIT, next_newest[3], None)]);
}

#[test]
fn the_clusters_protection_binds_a_tenant() {
    let (mut rig, borrowers) = Rig::with_borrower(&[]);
    let held = rig.containers(borrowers[0]);
    rig.swap(&[], "root", false, Scripted::protection(move |container| Ok(container.app == borrowers[0])));
    rig.swap(&[], "b", true, Scripted::evicting(&held[..2]));
    rig.run_until(WAIT);
    assert!(rig.faults()[0].contains("is protected"));
    assert_eq!((rig.containers(borrowers[0]), rig.kills().len()), (held, 2));
}

#[test]
fn a_tenants_hold_keeps_no_room_from_others() {
    let hold = || {
        Scripted::preemption(|_, _| Plan {
            holds: vec![Hold { node: NodeId(0), app: AppId(5), request: Some(0), count: 4 }],
            ..Plan::default()
        })
    };
    for (confined, served) in [(true, AppId(4)), (false, AppId(5))] {
        let (mut rig, _) = Rig::with_borrower(&[]);
        rig.submit("b", "bob", 4);
        rig.swap(&[], "b", confined, hold());
        rig.run_until(WAIT);
        assert_eq!((rig.faults(), rig.served()[16]), (Vec::new(), served));
    }
}

#[test]
fn a_tenant_cannot_turn_preemption_on_for_the_others() {
    let (mut rig, _) = Rig::with_borrower(&[(MONITOR, "false")]);
    rig.swap(&[], "a", true, Scripted::evicting(&[]));
    rig.run_until(4 * WAIT);
    assert_eq!(rig.kills(), []);
}

#[test]
fn one_tenants_victims_take_nothing_from_anothers_share_of_the_cap() {
    let cap_of_b = |victims_in_a: usize| {
        let (mut rig, seen) = (Rig::new(&[]), Arc::new(Mutex::new(None)));
        let (other, _, cap) = (rig.submit("a", "ann", 8), rig.submit("b", "bob", 8), seen.clone());
        rig.place();
        rig.swap(&[], "a", true, Scripted::evicting(&rig.containers(other)[..victims_in_a]));
        rig.swap(
            &[],
            "b",
            true,
            Scripted::preemption(move |round, _| (cap.lock().unwrap().replace(round.cap), Plan::default()).1),
        );
        rig.run_until(0);
        seen.lock().unwrap().unwrap()
    };
    assert_eq!(cap_of_b(8), cap_of_b(0));
}
