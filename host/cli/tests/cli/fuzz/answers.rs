//! A policy that answers at random, mostly with ids that exist, on random clusters.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use heddle_core::{Fault, Identity, Policy, Revision, Role, Swap};
use heddle_lab::{Event, Observer, Pace, Scene, Setup};
use heddle_sdk::*;
use heddle_trial::{Features, random_cluster};
use heddle_workload::{Trace, Workload};

use super::{Dice, cases};
use crate::support::catalog;

const NAME: &str = "wild";

struct Wild {
    identity: Arc<Identity>,
    dice: RefCell<Dice>,
    needs: Needs,
}

impl Wild {
    fn new(mut dice: Dice) -> Self {
        let half_life = *dice.pick(&[None, Some(1), Some(60_000), Some(Millis::MAX)]);
        let needs = Needs { by_user: dice.one_in(2), usage: dice.one_in(2), half_life, ..Needs::EVERYTHING };
        Self { identity: Identity::new(NAME, "1", "").into(), dice: dice.into(), needs }
    }

    fn key(&self) -> Result<Key, Fault> {
        let dice = &mut *self.dice.borrow_mut();
        let odd = if dice.one_in(2000) { f64::NAN } else { f64::MIN_POSITIVE };
        let key =
            Key::new([(); 3].map(|()| *dice.pick(&[0.0, -0.0, 1.0, f64::MAX, f64::INFINITY, -f64::INFINITY, odd])));
        Ok(Key { expires: time(dice), ..key })
    }
}

fn time(dice: &mut Dice) -> Option<Millis> {
    *dice.pick(&[None, None, Some(0), Some(20_000), Some(Millis::MAX / 2), Some(Millis::MAX)])
}

/// Usually below `likely`.
fn number(dice: &mut Dice, likely: usize) -> u32 {
    if dice.one_in(60) { *dice.pick(&[likely as u32, 1 << 31, u32::MAX]) } else { dice.below(likely) as u32 }
}

/// A few of the containers, and seldom an id that is not among them.
fn some(dice: &mut Dice, containers: &[Container], wanted: impl Fn(&Container) -> bool) -> Vec<ContainerId> {
    let picked = containers.iter().filter(|it| dice.one_in(if wanted(it) { 3 } else { 500 }));
    let mut ids: Vec<_> = picked.map(|container| container.id).collect();
    if dice.one_in(100) {
        let guess = ContainerId((dice.below(40) << 27 | dice.below(40)) as u64);
        ids.push(*dice.pick(&[guess, guess, ContainerId(0), ContainerId(u64::MAX)]));
    }
    ids
}

/// Imports must take any id.
fn read_at_random(dice: &mut Dice, cluster: &dyn Cluster) {
    let [id, other] = [(); 2].map(|()| if dice.one_in(4) { dice.roll() as u32 } else { dice.below(8) as u32 });
    let (queue, app, partition) = (QueueId(id), AppId(id), PartitionId(other));
    drop((cluster.queue(queue), cluster.apps(queue, partition), cluster.users(queue, partition)));
    drop((cluster.app(app, partition), cluster.tags(app), cluster.requests(app), cluster.finished_tasks(app, other)));
    drop((cluster.user_name(UserId(id)), cluster.nodes(partition), cluster.containers_on(NodeId(id))));
    drop((cluster.container(ContainerId(dice.roll())), cluster.containers_of(app), cluster.reserved_nodes()));
    let subject = *dice.pick(&[Subject::Queue(queue), Subject::User(UserId(id)), Subject::App(app)]);
    assert!(!cluster.past_usage(subject, time(dice).unwrap_or(1)).is_nan());
}

impl Policy for Wild {
    fn identity(&self) -> &Arc<Identity> {
        &self.identity
    }

    fn fills(&self, _: Role) -> bool {
        true
    }

    fn needs(&self) -> Needs {
        self.needs
    }

    fn queue_key(&self, _: &QueueFacts, _: &dyn Cluster) -> Result<Key, Fault> {
        self.key()
    }

    fn app_key(&self, _: &AppFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        read_at_random(&mut Dice::new(self.dice.borrow_mut().roll()), cluster);
        self.key()
    }

    fn user_key(&self, _: &UserFacts, _: &dyn Cluster) -> Result<Key, Fault> {
        self.key()
    }

    fn protects(&self, containers: &[Container], _: &dyn Cluster) -> Result<Vec<bool>, Fault> {
        let dice = &mut *self.dice.borrow_mut();
        Ok((0..containers.len() + usize::from(dice.one_in(500))).map(|_| dice.one_in(8)).collect())
    }

    fn plan(&self, round: &Round, cluster: &dyn Cluster, _: u64) -> Result<Plan, Fault> {
        // Reading containers calls `protects`, which needs the dice too.
        let dice = &mut Dice::new(self.dice.borrow_mut().roll());
        read_at_random(dice, cluster);
        let apps: Vec<_> = round.queues.iter().flat_map(|queue| cluster.apps(queue.id, PartitionId::DEFAULT)).collect();
        let all: Vec<_> = apps.iter().flat_map(|app| cluster.containers_of(app.id)).collect();
        let is_reserved = |container: &Container| container.state == ContainerState::Reserved && !container.protected;
        let nodes = cluster.nodes(PartitionId::DEFAULT).len();

        let mut eviction = Eviction::new(some(dice, &all, |it| !it.protected), "é".repeat(dice.below(400)));
        (eviction.beneficiary, eviction.wait) = (Some(AppId(number(dice, 12))), time(dice));
        let mut plan = Plan { evictions: vec![eviction], drops: some(dice, &all, is_reserved), ..Plan::default() };
        for reservation in some(dice, &all, is_reserved) {
            plan.moves.push(ReservationMove { reservation, to: NodeId(number(dice, nodes)) });
        }
        for app in &apps {
            for request in cluster.requests(app.id).iter().flat_map(|request| [request; 2]) {
                let (node, count) = (NodeId(number(dice, nodes)), number(dice, 2));
                plan.holds.extend(dice.one_in(12).then_some(Hold { node, app: app.id, request: request.id, count }));
            }
        }
        Ok(plan)
    }
}

#[derive(Default)]
struct Promises {
    case: u64,
    scope: String,
    kills: u64,
    refusals: u64,
}

impl Observer for Promises {
    fn event(&mut self, event: &Event, scene: &Scene) {
        match *event {
            Event::Warn { run, cause, .. } | Event::Preempt { run, cause, .. } if cause.policy.name == NAME => {
                let (case, queue) = (self.case, &scene.scheduler.config().queues[run.queue.index()]);
                assert!(format!("{}.", queue.path).starts_with(&format!("{}.", self.scope)), "case {case} reaches out");
                assert!(
                    queue.preemptable || scene.scheduler.config().emulate_hadoop,
                    "case {case} hits a protected queue"
                );
                assert!(cause.reason.chars().count() <= 300, "case {case} has a long reason");
                self.kills += u64::from(matches!(event, Event::Preempt { .. }));
            }
            Event::Fault(record) => {
                assert_eq!(record.policy.name, NAME, "case {} makes another policy fault", self.case);
                self.refusals += 1;
            }
            _ => {}
        }
    }

    fn tick(&mut self, scene: &Scene) {
        assert_eq!(scene.scheduler.check_invariants(), Ok(()), "case {} at {} ms", self.case, scene.now);
    }
}

impl Promises {
    fn try_case(&mut self, case: u64) {
        let mut dice = Dice::new(case);
        let workload = Workload { until: Some(240_000), ..random_cluster(dice.roll(), Features::ALL) };
        let trace = Trace { workload, ..Trace::default() };
        let (mut scheduler, _) = Setup::default().scheduler(&trace, "fuzz", &catalog().native()).unwrap();
        let queue = if dice.one_in(3) { "root".into() } else { dice.pick(&scheduler.config().queues).path.clone() };
        (self.case, self.scope) = (case, queue.clone());
        let revision = Revision { number: 1, confined: queue != "root" && !dice.one_in(3), queue };
        scheduler.swap(Swap::new(Vec::new(), vec![(revision, Box::new(Wild::new(dice)))])).unwrap();
        heddle_lab::simulate(&trace.workload, &mut scheduler, Pace::SkipIdleTicks, self).unwrap();
    }
}

#[test]
fn answers() {
    let mut promises = Promises::default();
    let fails = |&case: &u64| catch_unwind(AssertUnwindSafe(|| promises.try_case(case))).is_err();
    let failed: Vec<_> = cases(150).filter(fails).collect();
    let Promises { case, kills, refusals, .. } = promises;
    println!("answers: {} clusters, {kills} kills, {refusals} answers refused", case + 1);
    assert!(failed.is_empty(), "cases {failed:?}");
    assert!(kills > 0 && refusals > 0);
}
