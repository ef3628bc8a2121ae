//! What must hold after any series of a live host's operations.

use std::collections::BTreeMap;

use heddle_core::*;
use heddle_sdk::{AppId, Container, ContainerId, ContainerState, NodeId, PartitionId, Resources};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

use crate::support::*;

const NODES: [i64; 5] = [8, 8, 4, 16, 8];
const LEAVES: [&str; 3] = ["root.a", "root.b.x", "root.b.y"];
const USERS: [&str; 2] = ["ann", "bob"];
const TREE: &str = "root.b.queues=x,y; root.b.x.capacity=50; root.b.y.capacity=50; root.b.x.ordering-policy=fair";
const OPTIONS: [&str; 7] = [
    "root.b.maximum-capacity=60",
    "root.b.y.maximum-capacity=50",
    "root.a.max-parallel-apps=2",
    "user.max-parallel-apps=4",
    "maximum-am-resource-percent=0.2",
    "yarn.resourcemanager.monitor.capacity.preemption.select_based_on_reserved_containers=true",
    "reservations-continue-look-all-nodes=false",
];

struct Host {
    dice: Xoshiro256PlusPlus,
    settings: String,
    scheduler: Scheduler,
    /// Each app's user, and whether it has a master.
    apps: BTreeMap<AppId, (&'static str, bool)>,
    /// Its own books, from decisions alone.
    containers: BTreeMap<ContainerId, (NodeId, Resources)>,
    /// Whether each is open, and its account.
    nodes: [(bool, Option<&'static str>); NODES.len()],
    /// Requests may prefer nodes, and nodes may take one account.
    is_choosy: bool,
    growths: u32,
}

impl Host {
    fn new(seed: u64, more: &str) -> Self {
        let mut dice = Xoshiro256PlusPlus::seed_from_u64(seed);
        let options: Vec<_> = OPTIONS.into_iter().filter(|_| dice.random_ratio(1, 3)).collect();
        let settings = format!("{TREE}\n{PREEMPTING}\n{}\n{more}", options.join("\n"));
        let (scheduler, nodes) = (scheduler(&settings, &NODES), [(true, None); NODES.len()]);
        let (apps, containers) = Default::default();
        Self { dice, settings, scheduler, apps, containers, nodes, is_choosy: true, growths: 0 }
    }

    fn size(&mut self) -> Resources {
        Resources::new(1024 * self.dice.random_range(1..=4), self.dice.random_range(1..=4))
    }

    fn step(&mut self) {
        let (size, dice) = (self.size(), &mut self.dice);
        let app = self.apps.keys().copied().choose(dice).unwrap_or_default();
        let container = self.containers.keys().copied().choose(dice).unwrap_or_default();
        let (node, leaf) = (dice.random_range(0..NODES.len()), LEAVES[dice.random_range(0..LEAVES.len())]);
        let (id, user, scheduler) =
            (NodeId(node as u32), USERS[dice.random_range(0..USERS.len())], &mut self.scheduler);
        match dice.random_range(0..100) {
            0..8 => {
                let master = dice.random_ratio(1, 4).then_some(units(1));
                let app = scheduler.submit(&AppSpec { user, account: user, master, ..spec(leaf) });
                self.apps.extend(app.ok().map(|app| (app, (user, master.is_some()))));
            }
            8..28 => {
                let preferred_nodes = &[id][..usize::from(self.is_choosy && dice.random_ratio(1, 5))];
                let (id, count) = (dice.random_range(0..2), dice.random_range(0..6));
                _ = scheduler.ask(app, &RequestSpec { id, count, size, preferred_nodes, ..RequestSpec::default() });
            }
            28..48 => {
                let is_last = |held: &Container| held.is_master() && held.state != ContainerState::Stopping;
                let finished = scheduler.cluster().container(container).filter(is_last);
                scheduler.container_ended(container);
                if let Some(master) = finished {
                    scheduler.end_app(master.app);
                    self.apps.remove(&master.app);
                }
                self.containers.remove(&container);
            }
            48..53 => {
                scheduler.end_app(app);
                self.apps.remove(&app);
            }
            53..63 => _ = scheduler.grow(container, size),
            63..66 => {
                scheduler.set_container_size(container, size);
                let booked = scheduler.cluster().container(container);
                self.containers.extend(booked.map(|booked| (container, (booked.node, booked.size))));
            }
            66 => scheduler.cancel_growth(container),
            67 => scheduler.note_checkpoint(container),
            68..72 => _ = scheduler.move_app(app, leaf, &[]),
            72..74 => _ = scheduler.set_priority(app, dice.random_range(0..3), &[]),
            74..77 => {
                self.nodes[node].0 = dice.random_ratio(2, 3);
                scheduler.set_node_open(id, self.nodes[node].0);
            }
            77..79 => {
                self.nodes[node].1 = (self.is_choosy && dice.random_ratio(1, 3)).then_some(user);
                scheduler.restrict_node(id, self.nodes[node].1);
            }
            79..81 => scheduler.set_node_size(id, units(dice.random_range(0..4) * 4)),
            81..88 => scheduler.heartbeat(),
            _ => {
                scheduler.advance_to(scheduler.cluster().now() + 700);
                scheduler.run_round();
            }
        }
        self.scheduler.settle().into_iter().for_each(|decision| self.follow(decision));
        assert!(self.scheduler.take_faults().is_empty());
    }

    fn follow(&mut self, decision: Decision) {
        let (node, more) = match decision {
            Decision::Allocate(grant) => {
                assert!(self.nodes[grant.node.index()].1.is_none_or(|account| account == self.apps[&grant.app].0));
                self.containers.insert(grant.container, (grant.node, grant.size));
                (grant.node, grant.size)
            }
            Decision::Grow { container, size } => {
                let (node, held) = self.containers.get_mut(&container).unwrap();
                (*node, size - std::mem::replace(held, size))
            }
            _ => return,
        };
        if more.is_zero() {
            return;
        }
        let is_growth = matches!(decision, Decision::Grow { .. });
        self.growths += u32::from(is_growth);
        let held: Resources = self.containers.values().filter(|(on, _)| *on == node).map(|(_, size)| *size).sum();
        let total = self.scheduler.cluster().nodes(PartitionId::DEFAULT)[node.index()].total;
        let may_overlap = !is_growth && self.scheduler.config().preemption.lazy;
        assert!(may_overlap || self.scheduler.config().calculator.has_room(total - (held - more), more));
        assert!(self.nodes[node.index()].0, "{decision:?} on a closed node");
    }

    /// A new scheduler, from what this one shows.
    fn restored(&mut self) -> Scheduler {
        let mut new = scheduler(&self.settings, &NODES);
        let (old, cluster) = (&self.scheduler, self.scheduler.cluster());
        new.advance_to(cluster.now());
        new.set_node_sizes(cluster.nodes(PartitionId::DEFAULT).iter().map(|node| (node.id, node.total)));
        for (&(is_open, account), id) in self.nodes.iter().zip((0..).map(NodeId)) {
            new.set_node_open(id, is_open);
            new.restrict_node(id, account);
        }
        (0..2).for_each(|user| _ = new.user_id(&cluster.user_name(heddle_sdk::UserId(user))));
        for (&id, &(user, has_master)) in &self.apps {
            let Admitted { queue, priority, submitted, expires, active, .. } = old.app_facts(id).unwrap();
            let (master, queue) = (has_master.then_some(units(1)), &old.config().queues[queue.index()].path);
            let spec = AppSpec { user, account: user, priority: Some(priority), master, ..spec(queue) };
            new.restore_app(id, &spec, PastApp { submitted, active, expires }).unwrap();
            for request in cluster.requests(id) {
                let (Some(request_id), heddle_sdk::Request { size, count, since, .. }) = (request.id, &request) else {
                    continue;
                };
                let (size, count, preferred_nodes) = (*size, *count, &request.preferred_nodes[..]);
                let spec = RequestSpec { id: request_id, size, count, preferred_nodes, ..RequestSpec::default() };
                let past = PastRequest {
                    since: *since,
                    finished: cluster.finished_tasks(id, request_id),
                    retries: Vec::new(),
                };
                new.restore_request(id, &spec, past).unwrap();
            }
        }
        for container in self.containers.keys().filter_map(|&id| cluster.container(id)) {
            let Container { app, request, node, size, started, times_preempted, last_checkpoint, .. } = container;
            let warning = container.warned.map(|given| {
                let why = old.explain_container(container.id, &Viewer::default()).unwrap();
                let cause = Cause { policy: why.policy, reason: String::new(), beneficiary: None };
                PastWarning { given, wait: 1000, cause: cause.into() }
            });
            let stopping = container.state == ContainerState::Stopping;
            let past = PastContainer {
                app,
                request,
                node,
                size,
                started,
                times_preempted,
                stopping,
                last_checkpoint,
                warning,
            };
            new.restore_container(past);
        }
        new
    }
}

/// All that a policy can read, less what restoring does not keep: containers' ids, whose the stopping ones were,
/// and when a master was asked for.
fn view(scheduler: &Scheduler) -> Vec<String> {
    let (cluster, partition) = (scheduler.cluster(), PartitionId::DEFAULT);
    let mut lines = vec![format!("{:?}", cluster.overview())];
    lines.extend(scheduler.round().queues.iter().map(|queue| format!("{queue:?}")));
    for node in cluster.nodes(partition) {
        let anonymous = |container: Container| match container.state {
            ContainerState::Stopping => format!("{:?} is stopping on {:?}", container.size, container.node),
            _ => format!("{:?}", Container { id: ContainerId(0), ..container }),
        };
        lines.push(format!("{node:?}"));
        lines.extend(cluster.containers_on(node.id).into_iter().map(anonymous));
    }
    for leaf in LEAVES.map(|leaf| scheduler.queue(leaf)) {
        lines.extend(
            cluster.users(leaf, partition).iter().map(|user| format!("{leaf:?} {:?} {:?}", user.id, user.used)),
        );
        for app in cluster.apps(leaf, partition) {
            lines.push(format!("{app:?}"));
            let tasks = cluster.requests(app.id).into_iter().filter(|request| request.id.is_some());
            lines.extend(
                tasks.map(|request| format!("{request:?} {:?}", cluster.finished_tasks(app.id, request.id.unwrap()))),
            );
        }
    }
    lines.sort();
    lines
}

#[test]
fn the_books_balance_and_no_node_is_overcommitted_or_misused() {
    let growths = (0..200).map(|seed| {
        println!("seed {seed}");
        let mut host = Host::new(seed, ["", "lazy-preemption-enabled=true", "user-limit-factor=1"][seed as usize % 3]);
        (0..600).for_each(|_| host.step());
        for &app in host.apps.keys() {
            assert!(!host.scheduler.explain_app(app, &Viewer::default()).unwrap().to_string().is_empty());
        }
        host.growths
    });
    assert!(growths.sum::<u32>() > 1000, "containers hardly grow");
}

#[test]
fn after_placing_a_heartbeat_of_every_node_starts_nothing() {
    for seed in 0..200 {
        let mut host = Host::new(seed, "reservations-continue-look-all-nodes=true");
        host.is_choosy = false;
        for step in 0..300 {
            host.step();
            host.scheduler.begin_heartbeats();
            (0..NODES.len() as u32).for_each(|node| host.scheduler.offer(NodeId(node)));
            let mut late = Vec::new();
            host.scheduler.take_decisions(&mut late);
            let is_start = |decision: &Decision| matches!(decision, Decision::Allocate(_) | Decision::Grow { .. });
            assert!(!late.first().is_some_and(is_start), "seed {seed}, step {step}: {late:?}");
            late.into_iter().chain(host.scheduler.settle()).for_each(|decision| host.follow(decision));
        }
    }
}

#[test]
fn a_restored_cluster_shows_policies_the_same_view() {
    for seed in 0..300 {
        let mut host = Host::new(seed, "");
        (0..200).for_each(|_| host.step());
        // Reservations and growths are not restored.
        host.containers.keys().for_each(|&container| host.scheduler.cancel_growth(container));
        for (&(is_open, _), id) in host.nodes.iter().zip((0..).map(NodeId)) {
            host.scheduler.set_node_open(id, false);
            host.scheduler.set_node_open(id, is_open);
        }
        let mut restored = host.restored();
        restored.finish_restoring();
        host.scheduler.finish_restoring();
        assert_eq!(restored.check_invariants(), Ok(()));
        let (before, after) = (view(&host.scheduler), view(&restored));
        let first = before.iter().zip(&after).find(|(before, after)| before != after);
        assert!(before == after, "seed {seed}: {first:#?}");
    }
}
