//! What a tenant's policy may see, and how much of a say it has in giving room back.

use std::cell::RefCell;

use heddle_core::{Native, Policy, Revision, Swap};
use heddle_lab::{EventLog, Pace, Setup};
use heddle_sdk::*;
use serde_json::Value;

use crate::support::{assert_mentions, catalog, events};

/// The team fills the node, and then owes some of it. Left to itself, the cluster takes that from the newer app.
const WORKLOAD: &str = "
settings:
  yarn.scheduler.capacity.root.queues: team,rival
  yarn.scheduler.capacity.root.team.capacity: 50
  yarn.scheduler.capacity.root.rival.capacity: 50
  yarn.scheduler.capacity.user-limit-factor: -1
  yarn.scheduler.capacity.maximum-am-resource-percent: 1
  yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments: 100
  yarn.resourcemanager.scheduler.monitor.enable: true
  yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 1
  yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
nodes: [{resources: 'memory=8Gi,vcores=8'}]
apps:
  - {name: old, queue: team, user: team-user, tags: [team-tag], tasks: [{count: 4, resources: memory=1Gi, duration: 1h}]}
  - {name: new, queue: team, user: team-user, submit: 2, tasks: [{count: 4, resources: memory=1Gi, duration: 1h}]}
  - name: late
    queue: rival
    user: rival-user
    tags: [rival-tag]
    submit: 10
    tasks: [{count: OWED, resources: memory=1Gi, duration: 1h}]
until: 120
";
const LATE: AppId = AppId(2);

thread_local!(static SEEN: RefCell<String> = RefCell::default());

declare! {
    /// Answers as it is told.
    "scripted" => struct Scripted: Preemption {
        script: String = String::new(),
    }
}

impl Preemption for Scripted {
    fn plan(&self, round: &Round, cluster: &dyn Cluster) -> Plan {
        SEEN.with_borrow_mut(|seen| *seen += &format!("{round:?} {}", read_everything(cluster)));
        let of = |app| cluster.containers_of(AppId(app)).into_iter().map(|container| container.id).collect::<Vec<_>>();
        let (mut victims, mut wait) = (of(0), None);
        match self.script.as_str() {
            _ if round.owed.is_empty() => victims.clear(),
            "the old app" => {}
            "the old app, some day" => wait = Some(Period::hours(1).millis()),
            "one of the old app" => victims.truncate(usize::from(victims.len() == 4)),
            // Each for 6 s in every 48. A kill comes 15 s after its warning, which lapses after 30.
            "each in turn" => victims = vec![[of(0), of(1)].concat()[cluster.now() as usize / 6000 % 8]],
            "one that never was" => victims.push(ContainerId(7)),
            _ => victims.clear(),
        }
        Plan { evictions: vec![Eviction { wait, ..Eviction::new(victims, &self.script) }], ..Plan::default() }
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

/// Through every import that takes an id, with each id that there is.
fn read_everything(cluster: &dyn Cluster) -> String {
    let (partition, node) = (PartitionId::DEFAULT, NodeId(0));
    let by_id = (0..4).map(|id| {
        let (queue, app) = (QueueId(id), AppId(id));
        let of_queue = (cluster.queue(queue), cluster.apps(queue, partition), cluster.users(queue, partition));
        let of_app = (cluster.app(app, partition), cluster.tags(app), cluster.containers_of(app));
        format!("{of_queue:?} {of_app:?} {:?} {}", cluster.requests(app), cluster.user_name(UserId(id)))
    });
    format!("{:?} {}", cluster.containers_on(node), String::from_iter(by_id))
}

fn scripted(script: &str) -> Box<dyn Policy> {
    Box::new(Native::<Scripted>::load(&[("script".into(), script.into())], "").unwrap())
}

fn play(policy: Box<dyn Policy>, confined: bool, owed: u32) -> Vec<Value> {
    let workload = WORKLOAD.replace("OWED", &owed.to_string());
    let trace = heddle_workload::read_from(workload.as_bytes(), "team.yaml".as_ref()).unwrap();
    let (mut scheduler, _) = Setup::default().scheduler(&trace, "team", &catalog().native()).unwrap();
    let revision = Revision { number: 1, queue: "team".into(), confined };
    scheduler.swap(Swap::new(Vec::new(), vec![(revision, policy)])).unwrap();
    let mut log = EventLog::new(Vec::new());
    heddle_lab::simulate(&trace.workload, &mut scheduler, Pace::SkipIdleTicks, &mut log).unwrap();
    events(&String::from_utf8(log.finish().unwrap()).unwrap())
}

fn count(log: &[Value], event: &str, app: &str) -> usize {
    log.iter().filter(|line| line["event"] == event && line["app"] == app).count()
}

#[test]
fn a_tenant_chooses_who_is_given_up_and_the_cluster_chooses_the_rest() {
    let shield: Box<dyn Policy> = Box::new(Native::<Shield>::load(&[], "").unwrap());
    for (case, policy, old_and_new) in [
        ("all", scripted("the old app"), [4, 0]),
        ("a long wait", scripted("the old app, some day"), [4, 0]),
        ("too few", scripted("one of the old app"), [1, 3]),
        ("none", scripted("nobody"), [0, 4]),
        ("a fault", scripted("one that never was"), [0, 4]),
        ("a protection", shield, [0, 4]),
    ] {
        let log = play(policy, true, 4);
        assert_eq!(["old", "new"].map(|app| count(&log, "preempt", app)), old_and_new, "{case}");
        assert_eq!(count(&log, "allocate", "late"), 4, "{case}");
    }
}

#[test]
fn a_tenant_that_changes_its_mind_before_each_kill_still_pays() {
    let log = play(scripted("each in turn"), true, 1);
    assert!(count(&log, "warn", "old") + count(&log, "warn", "new") > 4);
    assert_eq!(count(&log, "allocate", "late"), 1);
}

#[test]
fn a_tenants_policy_reads_nothing_of_anothers_that_an_administrators_can() {
    let [administrators, tenants] = [false, true].map(|confined| {
        play(scripted("nobody"), confined, 4);
        SEEN.take()
    });
    let foreign = ["root.rival", "rival-user", "rival-tag", &format!("{LATE:?}")];
    assert_mentions(&administrators, &foreign);
    assert_mentions(&tenants, &["root.team", "team-user", "team-tag"]);
    assert_eq!(foreign.iter().find(|trace| tenants.contains(**trace)), None);
}
