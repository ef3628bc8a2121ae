//! The present moment as a scenario. It is read from a frozen copy, through the view that policies have.

use std::collections::{BTreeMap, HashMap};

use heddle_core::Frozen;
use heddle_sdk::{
    AppId, Cluster, Container, ContainerState, Millis, Node, NodeId, Overview, PartitionId, QueueId, Request, Resources,
};
use serde_json::json;

use super::scenario::{App, Group, MOST_IN_A_GROUP, Nodes, Scenario};
use super::{File, revisions_in_force, settings, unique_names};
use crate::engine::Engine;
use crate::insight::reader::{Containers, Reader, Visitor};
use crate::insight::sight::Sight;
use crate::insight::{counted, seconds};
use crate::ledger::{self, is_within};
use crate::{Refusal, Settings};

/// What the scheduler does not keep of each app: its name and its label.
struct Named(Vec<(AppId, String, Option<String>)>);

impl Visitor for Named {
    fn app(&mut self, _: &Engine, id: AppId, app: &ledger::App) -> Containers {
        self.0.push((id, app.submission.name.clone(), app.submission.label.clone()));
        Containers::Skip
    }
}

pub async fn snapshot(reader: &Reader, sight: Sight) -> Result<File, Refusal> {
    let top = sight.top.clone();
    let freeze = reader.turn(move |host| {
        let (now, engine) = (host.clock.now(), &host.engine);
        let notes = revisions_in_force(&engine.ledger, &sight);
        Ok((engine.scheduler.freeze(), now, settings::in_effect(&engine.ledger), notes))
    });
    let (frozen, now, stored, notes) = freeze.await?;
    let named = reader.walk("root", Named(Vec::new())).await?;
    tokio::task::block_in_place(move || {
        Moment::new(&frozen, &frozen.cluster().overview(), now, &top).write(named, &stored, notes)
    })
}

struct Moment<'a> {
    frozen: &'a Frozen,
    cluster: &'a dyn Cluster,
    overview: &'a Overview,
    now: Millis,
    top: &'a str,
    /// In the file's order. What is free counts only the containers that are in the file.
    nodes: Vec<Node>,
    places: HashMap<NodeId, usize>,
}

impl<'a> Moment<'a> {
    fn new(frozen: &'a Frozen, overview: &'a Overview, now: Millis, top: &'a str) -> Self {
        let all = overview.partition_ids().flat_map(|partition| frozen.cluster().nodes(partition));
        let mut nodes: Vec<_> = all.filter(|it| !it.total.is_zero()).map(|it| Node { free: it.total, ..it }).collect();
        nodes.sort_by_key(|node| node.id);
        let places = nodes.iter().enumerate().map(|(place, node)| (node.id, place)).collect();
        Self { frozen, cluster: frozen.cluster(), overview, now, top, nodes, places }
    }

    fn write(mut self, Named(mut named): Named, stored: &Settings, revisions: Vec<String>) -> Result<File, Refusal> {
        named.retain(|(id, ..)| self.facts(*id).is_some_and(|app| self.is_inside(app.queue)));
        let outside = self.seat_all();
        let names = unique_names(named.iter().map(|(id, name, _)| (*id, name.as_str())));
        let app = |((id, _, label), name)| Some(App { name, label, ..self.app(id)? });
        let mut apps: Vec<_> = named.into_iter().zip(names).filter_map(app).collect();

        let (live, size) = (counted(apps.len(), "app"), counted(self.nodes.len(), "node"));
        let mut notes = vec![format!("A moment in {}: {live}, on {size}.", self.top)];
        if self.top != "root" {
            notes.push(format!("All other queues are {}, which has their totals.", settings::others(self.top)));
            apps.push(self.others(outside));
        }
        notes.extend(revisions);
        let partitions: Vec<_> = self.overview.partitions.iter().map(|it| (it.name.as_str(), it.total)).collect();
        let alike = self.nodes.chunk_by(|one, other| (one.partition, one.total) == (other.partition, other.total));
        let scenario = Scenario {
            description: notes.join(" "),
            settings: settings::portable(stored, self.top, &partitions)?,
            nodes: alike.map(|group| self.nodes(group)).collect(),
            apps,
            // A scenario must expect something.
            expect: json!([{"never": {"fault": "any"}}]),
        };
        File::new(&scenario, notes)
    }

    fn facts(&self, id: AppId) -> Option<heddle_sdk::App> {
        self.cluster.app(id, PartitionId::DEFAULT)
    }

    fn path(&self, queue: QueueId) -> &str {
        &self.frozen.config().queues[queue.index()].path
    }

    fn is_inside(&self, queue: QueueId) -> bool {
        is_within(self.path(queue), self.top)
    }

    fn show(&self, size: Resources) -> String {
        self.frozen.config().resource_types.show(size)
    }

    fn label(&self, partition: PartitionId) -> Option<&'a str> {
        Some(&*self.overview.partitions[partition.index()].name).filter(|name| !name.is_empty())
    }

    fn node_name(&self, node: NodeId) -> Option<String> {
        self.places.get(&node).map(|place| format!("n{}", place + 1))
    }

    fn age(&self, since: Millis) -> f64 {
        seconds(self.now.saturating_sub(since))
    }

    /// One that is stopping is as good as gone.
    fn runs(&self, container: &Container) -> bool {
        matches!(container.state, ContainerState::Running | ContainerState::Killable)
            && self.places.contains_key(&container.node)
    }

    /// Equal containers that hold at most `total`, with the size of each.
    fn evenly(&self, total: Resources, count: u64, partition: PartitionId) -> (Group<'a>, Resources) {
        let config = self.frozen.config();
        let size = config.calculator.round_down(total.map(|amount| amount / count as i64), config.minimum_allocation);
        let (count, label) = (count.min(MOST_IN_A_GROUP), self.label(partition));
        (Group { count, resources: self.show(size), label, ..Group::default() }, size)
    }

    /// Takes what runs off each node's room, and returns the groups that stand for what runs outside the subtree.
    fn seat_all(&mut self) -> Vec<Group<'a>> {
        let (mut groups, held) = (Vec::new(), |all: &[Container]| all.iter().map(|it| it.size).sum::<Resources>());
        for place in 0..self.nodes.len() {
            let Node { id, partition, .. } = self.nodes[place];
            let running = self.cluster.containers_on(id).into_iter().filter(|container| self.runs(container));
            let (own, foreign): (Vec<_>, Vec<_>) = running.partition(|container| self.is_inside(container.queue));
            self.nodes[place].free -= held(&own);
            if !foreign.is_empty() {
                let (group, size) = self.evenly(held(&foreign), foreign.len() as u64, partition);
                self.nodes[place].free -= size.times(group.count);
                groups.push(Group { node: self.node_name(id), ..group });
            }
        }
        groups
    }

    fn others(&self, running: Vec<Group<'a>>) -> App<'a> {
        let mut wanted = BTreeMap::<PartitionId, (u64, Resources)>::new();
        let leaves = self.frozen.busy_queues().into_iter().filter(|queue| queue.is_leaf && !self.is_inside(queue.id));
        let apps = leaves.flat_map(|leaf| self.cluster.apps(leaf.id, PartitionId::DEFAULT)).filter(|app| app.active);
        for request in apps.flat_map(|app| self.cluster.requests(app.id)).filter(|request| request.count > 0) {
            let (count, total) = wanted.entry(request.partition).or_default();
            (*count, *total) = (*count + u64::from(request.count), *total + request.size.times(request.count.into()));
        }
        let waiting = wanted.into_iter().map(|(partition, (count, total))| self.evenly(total, count, partition).0);
        App {
            name: settings::OTHERS.into(),
            queue: settings::others(self.top),
            user: settings::OTHERS.into(),
            running: Some(running),
            waiting: waiting.collect(),
            ..App::default()
        }
    }

    fn nodes(&self, group: &[Node]) -> Nodes<'a> {
        let Node { partition, total, .. } = group[0];
        let label = self.label(partition);
        let exclusive = label.map(|_| !self.overview.partitions[partition.index()].shared);
        Nodes { count: group.len(), resources: self.show(total), label, exclusive }
    }

    fn app(&self, id: AppId) -> Option<App<'a>> {
        let (app, containers, requests) = (self.facts(id)?, self.cluster.containers_of(id), self.cluster.requests(id));
        let running = || containers.iter().filter(|container| self.runs(container));
        let master = running().find(|container| container.is_master());
        let wanted_master = requests.iter().find(|request| request.id.is_none()).map(|request| request.size);
        let tasks: Vec<_> = running().filter(|it| !it.is_master()).map(|it| self.running(it, app.submitted)).collect();
        let merged = tasks.chunk_by(Group::eq).map(|alike| Group { count: alike.len() as u64, ..alike[0].clone() });
        let of_tasks = requests.iter().filter(|request| request.id.is_some());
        Some(App {
            queue: self.path(app.queue).into(),
            user: self.cluster.user_name(app.user),
            priority: app.priority,
            age: self.age(app.submitted),
            tags: self.cluster.tags(id),
            deadline: app.deadline.map(|deadline| seconds(deadline.saturating_sub(app.submitted))),
            master: master.map(|master| master.size).or(wanted_master).map(|size| self.show(size)),
            master_node: master.and_then(|master| self.node_name(master.node)),
            running: running().next().map(|_| merged.collect()),
            waiting: of_tasks.flat_map(|request| self.waiting(request, &containers, app.submitted)).collect(),
            ..App::default()
        })
    }

    fn running(&self, container: &Container, submitted: Millis) -> Group<'a> {
        let saved_after = container.last_checkpoint.map(|time| time.saturating_sub(container.started).max(1));
        Group {
            count: 1,
            resources: self.show(container.size),
            age: self.age(container.started.max(submitted)),
            node: self.node_name(container.node),
            priority: container.request_priority,
            label: self.label(container.partition).filter(|_| !container.borrowed),
            checkpoint_interval: saved_after.map(seconds),
            time_limit: container.time_limit.map(seconds),
            times_preempted: container.times_preempted,
        }
    }

    /// Each reservation is a group of its own. It has no age, since only now is its node known to be full.
    fn waiting(&self, request: &Request, containers: &[Container], submitted: Millis) -> Vec<Group<'a>> {
        let (resources, label) = (self.show(request.size), self.label(request.partition));
        let one = Group { count: 1, resources, priority: request.priority, label, ..Group::default() };
        let is_full = |&place: &usize| !self.overview.calculator().has_room(self.nodes[place].free, request.size);
        let is_its = |it: &&Container| {
            (it.state, it.request, it.size) == (ContainerState::Reserved, request.id, request.size)
                && self.places.get(&it.node).is_some_and(is_full)
        };
        let reservations = containers.iter().filter(is_its).take(request.reserved.min(request.count) as usize);
        let mut groups: Vec<_> =
            reservations.map(|it| Group { node: self.node_name(it.node), ..one.clone() }).collect();
        let count = (u64::from(request.count) - groups.len() as u64).min(MOST_IN_A_GROUP);
        groups.extend((count > 0).then(|| Group { count, age: self.age(request.since.max(submitted)), ..one }));
        groups
    }
}
