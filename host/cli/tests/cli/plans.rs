//! Whatever a preemption policy answers, the host keeps its promises.

use heddle_core::{Assignment, Native};
use heddle_lab::{EventLog, Pace};
use heddle_sdk::*;
use serde_json::Value;

use crate::support::{catalog, events, play};

/// Apps 0 to 2 each hold four containers, one in each queue. App 3 waits in `a`.
const WORKLOAD: &str = "
settings:
  yarn.scheduler.capacity.root.queues: a,b,locked
  yarn.scheduler.capacity.root.a.capacity: 34
  yarn.scheduler.capacity.root.b.capacity: 33
  yarn.scheduler.capacity.root.locked.capacity: 33
  yarn.scheduler.capacity.root.locked.disable_preemption: true
  yarn.scheduler.capacity.user-limit-factor: -1
  yarn.scheduler.capacity.maximum-am-resource-percent: 1
  yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments: 100
  yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 0.25
nodes: [{resources: 'memory=12Gi,vcores=12'}]
apps:
  - {name: in-a, queue: a, tasks: [{count: 4, resources: memory=1Gi, duration: 1h}]}
  - {name: in-b, queue: b, tasks: [{count: 4, resources: memory=1Gi, duration: 1h}]}
  - {name: in-locked, queue: locked, tasks: [{count: 4, resources: memory=1Gi, duration: 1h}]}
  - {name: late, queue: a, submit: 1, tasks: [{resources: memory=1Gi, duration: 1h}]}
until: 20
";

declare! {
    /// Answers as it is told.
    "scripted" => struct Scripted: Preemption {
        script: String = String::new(),
    }
}

impl Preemption for Scripted {
    fn plan(&self, round: &Round, cluster: &dyn Cluster) -> Plan {
        let of = |app| cluster.containers_of(AppId(app)).iter().map(|container| container.id).collect::<Vec<_>>();
        let evict = |containers: Vec<ContainerId>| Plan {
            evictions: vec![Eviction::new(containers, &self.script)],
            ..Plan::default()
        };
        let hold = |node, app| vec![Hold { node: NodeId(node), app: AppId(app), request: Some(0), count: 1 }];
        match self.script.as_str() {
            "unknown" => evict(vec![of(1)[0], ContainerId(7)]),
            "repeated" => evict(vec![of(1)[0], of(1)[0]]),
            "locked" => evict(of(2)),
            "all of b" => evict(of(1)),
            "oldest of b" => evict(of(1)[..1].to_vec()),
            "newest of b, if it owes" => evict(of(1).into_iter().rev().take(round.owed.len()).collect()),
            "at once" => {
                Plan { evictions: vec![Eviction { wait: Some(0), ..Eviction::new([of(1)[0]], "") }], ..Plan::default() }
            }
            "fickle" => evict(of(1).into_iter().take(usize::from(cluster.now() < 10_000)).collect()),
            "drop running" => Plan { drops: of(1), ..Plan::default() },
            "hold nowhere" => Plan { holds: hold(9, 3), ..Plan::default() },
            "hold for late" if cluster.now() > 1000 => Plan { holds: hold(0, 3), ..evict(of(1)[..1].to_vec()) },
            _ => Plan::default(),
        }
    }
}

declare! {
    /// Protects everything.
    "shield" => struct Shield: Protection {}
}

impl Protection for Shield {
    fn protects(&self, _: &Container, _: &dyn Cluster) -> bool {
        true
    }
}

fn scripted(queue: &str, script: &str) -> Assignment {
    Assignment {
        queue: queue.into(),
        policy: Box::new(Native::<Scripted>::load(&[("script".into(), script.into())], "").unwrap()),
    }
}

fn run(policies: Vec<Assignment>) -> Vec<Value> {
    let workload = heddle_workload::read_from(WORKLOAD.as_bytes(), "plans.yaml".as_ref()).unwrap().workload;
    let mut log = EventLog::new(Vec::new());
    play(&workload, &catalog().native(), policies, Pace::SkipIdleTicks, &mut log);
    events(&String::from_utf8(log.finish().unwrap()).unwrap())
}

fn only<'a>(log: &'a [Value], event: &str) -> Vec<&'a Value> {
    log.iter().filter(|line| line["event"] == event).collect()
}

#[test]
fn a_bad_plan_is_refused_whole() {
    let shield = || Assignment { queue: "b".into(), policy: Box::new(Native::<Shield>::load(&[], "").unwrap()) };
    for (policies, cause) in [
        (vec![scripted("root", "unknown")], "does not exist"),
        (vec![scripted("root", "repeated")], "named twice"),
        (vec![scripted("root", "locked")], "is protected"),
        (vec![scripted("root", "all of b"), shield()], "is protected"),
        (vec![scripted("root", "nothing"), scripted("a", "all of b")], "outside its subtree"),
        (vec![scripted("root", "drop running")], "not a reservation"),
        (vec![scripted("root", "hold nowhere")], "does not exist"),
    ] {
        let log = run(policies);
        assert!(
            only(&log, "fault").iter().any(|fault| fault["reason"].as_str().unwrap().contains(cause)),
            "{cause}: {log:?}"
        );
        assert!(only(&log, "warn").is_empty(), "{cause}");
    }
}

#[test]
fn victims_past_the_rounds_cap_are_spared() {
    let log = run(vec![scripted("root", "all of b")]);
    assert_eq!(only(&log, "warn").iter().filter(|warning| warning["t"] == 0.0).count(), 12 / 4);
}

#[test]
fn a_policy_cannot_shorten_the_wait() {
    assert_eq!(only(&run(vec![scripted("root", "at once")]), "preempt")[0]["t"], 15.0);
}

#[test]
fn a_warned_container_lives_unless_it_is_chosen_again() {
    let log = run(vec![scripted("root", "fickle")]);
    assert_eq!((only(&log, "warn").len(), only(&log, "preempt").len()), (1, 0));
}

#[test]
fn held_room_goes_to_its_request_and_not_to_the_head_of_the_line() {
    let successor = |script| only(&run(vec![scripted("root", script)]), "allocate")[12]["app"].clone();
    assert_eq!((successor("oldest of b"), successor("hold for late")), ("in-b".into(), "late".into()));
}

#[test]
fn a_subtree_may_choose_who_pays_but_not_whether() {
    let reasons = |inner| {
        let log = run(vec![scripted("root", "oldest of b"), scripted("b", inner)]);
        only(&log, "preempt").iter().map(|kill| kill["reason"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(reasons("newest of b, if it owes"), ["newest of b, if it owes"]);
    assert_eq!(reasons("nothing"), ["oldest of b"]);
    assert_eq!(reasons("unknown"), ["oldest of b"]);
}
