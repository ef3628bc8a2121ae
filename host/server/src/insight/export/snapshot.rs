//! The present moment as a scenario. It is read from a frozen copy, through the view that policies have.

use std::collections::{BTreeMap, HashMap};

use heddle_core::Frozen;
use heddle_sdk::{AppId, Cluster, Container, ContainerState, Node, NodeId, Overview, PartitionId, QueueId, Resources};
use serde_json::{Map, Value, json};

use super::{File, revisions_in_force, settings, unique_names};
use crate::engine::Engine;
use crate::insight::reader::{Containers, Reader, Visitor};
use crate::insight::sight::Sight;
use crate::insight::{counted, seconds};
use crate::ledger::{App, is_within};
use crate::{Refusal, Settings};

/// What the scheduler does not keep of each app: its name and its label.
struct Named(Vec<(AppId, String, Option<String>)>);

impl Visitor for Named {
    fn app(&mut self, _: &Engine, id: AppId, app: &App) -> Containers {
        self.0.push((id, app.submission.name.clone(), app.submission.label.clone()));
        Containers::Skip
    }
}

pub async fn snapshot(reader: &Reader, sight: Sight) -> Result<File, Refusal> {
    let top = sight.top.clone();
    let freeze = reader.turn(move |host| {
        let (now, engine) = (host.clock.now(), &host.engine);
        let notes = revisions_in_force(&engine.ledger, &sight);
        Ok((engine.scheduler.freeze(), now, engine.ledger.settings.clone(), notes))
    });
    let (frozen, now, stored, notes) = freeze.await?;
    let Named(apps) = reader.walk("root", Named(Vec::new())).await?;
    tokio::task::block_in_place(move || Moment::new(&frozen.at(now), &top).write(apps, &stored, notes))
}

struct Moment<'a> {
    frozen: &'a Frozen,
    cluster: &'a dyn Cluster,
    overview: Overview,
    top: &'a str,
    /// In the file's order. What is free counts only the containers that are in the file.
    nodes: Vec<Node>,
    places: HashMap<NodeId, usize>,
}

impl<'a> Moment<'a> {
    fn new(frozen: &'a Frozen, top: &'a str) -> Self {
        let (cluster, overview) = (frozen.cluster(), frozen.cluster().overview());
        let all = overview.partition_ids().flat_map(|partition| cluster.nodes(partition));
        let mut nodes: Vec<_> = all.filter(|it| !it.total.is_zero()).map(|it| Node { free: it.total, ..it }).collect();
        nodes.sort_by_key(|node| node.id);
        let places = nodes.iter().enumerate().map(|(place, node)| (node.id, place)).collect();
        Self { frozen, cluster, overview, top, nodes, places }
    }

    fn write(
        mut self,
        mut named: Vec<(AppId, String, Option<String>)>,
        stored: &Settings,
        revisions: Vec<String>,
    ) -> Result<File, Refusal> {
        named.retain(|(id, ..)| self.facts(*id).is_some_and(|app| self.is_inside(app.queue)));
        let outside = self.seat_all();
        let names = unique_names(named.iter().map(|(id, name, _)| (*id, name.as_str())));
        let mut apps: Vec<_> =
            named.into_iter().zip(names).flat_map(|((id, _, label), name)| self.app(id, name, label)).collect();

        let (live, size) = (counted(apps.len(), "app"), counted(self.nodes.len(), "node"));
        let mut notes = vec![format!("A moment in {}: {live}, on {size}.", self.top)];
        if self.top != "root" {
            notes.push(format!("All other queues are {}, which has their totals.", settings::others(self.top)));
            apps.push(self.others(outside));
        }
        notes.extend(revisions);
        let partitions: Vec<_> = self.overview.partitions.iter().map(|it| (it.name.as_str(), it.total)).collect();
        let settings = settings::portable(stored, self.top, &partitions)?;
        let groups = self.nodes.chunk_by(|one, other| (one.partition, one.total) == (other.partition, other.total));
        let nodes: Vec<_> = groups.map(|group| self.nodes(group)).collect();
        let description = notes.join(" ");
        let file =
            json!({"description": description, "settings": settings, "nodes": nodes, "apps": apps, "expect": []});
        File::new(&file, notes)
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

    fn label(&self, partition: PartitionId) -> Option<&str> {
        Some(&*self.overview.partitions[partition.index()].name).filter(|name| !name.is_empty())
    }

    fn node_name(&self, node: NodeId) -> Option<String> {
        self.places.get(&node).map(|place| format!("n{}", place + 1))
    }

    fn age(&self, since: u64) -> f64 {
        seconds(self.cluster.now().saturating_sub(since))
    }

    /// One that is stopping is as good as gone.
    fn runs(&self, container: &Container) -> bool {
        matches!(container.state, ContainerState::Running | ContainerState::Killable)
            && self.places.contains_key(&container.node)
    }

    /// The size of each of `count` equal containers that hold at most `total`.
    fn mean(&self, total: Resources, count: u64) -> Resources {
        let config = self.frozen.config();
        let mean = total.map(|amount| amount / count as i64);
        config.calculator.round_down(mean, config.minimum_allocation)
    }

    /// Takes what runs off each node's room, and returns the groups that stand for what runs outside the subtree.
    fn seat_all(&mut self) -> Vec<Value> {
        let mut groups = Vec::new();
        for place in 0..self.nodes.len() {
            let Node { id, partition, .. } = self.nodes[place];
            let running = self.cluster.containers_on(id).into_iter().filter(|container| self.runs(container));
            let (own, foreign): (Vec<_>, Vec<_>) = running.partition(|container| self.is_inside(container.queue));
            let mut held: Resources = own.iter().map(|container| container.size).sum();
            if let count @ 1.. = foreign.len() as u64 {
                let size = self.mean(foreign.iter().map(|container| container.size).sum(), count);
                let (resources, node, label) = (self.show(size), self.node_name(id), self.label(partition));
                groups.push(tidy(json!({"count": count, "resources": resources, "node": node, "label": label})));
                held += size.times(count);
            }
            self.nodes[place].free -= held;
        }
        groups
    }

    fn others(&self, running: Vec<Value>) -> Value {
        let mut wanted = BTreeMap::<PartitionId, (u64, Resources)>::new();
        let leaves = self.frozen.busy_queues().into_iter().filter(|queue| queue.is_leaf && !self.is_inside(queue.id));
        let apps = leaves.flat_map(|leaf| self.cluster.apps(leaf.id, PartitionId::DEFAULT)).filter(|app| app.active);
        for request in apps.flat_map(|app| self.cluster.requests(app.id)).filter(|request| request.count > 0) {
            let (count, total) = wanted.entry(request.partition).or_default();
            (*count, *total) = (*count + u64::from(request.count), *total + request.size.times(request.count.into()));
        }
        let group = |(partition, (count, total)): (_, (u64, _))| {
            let resources = self.show(self.mean(total, count));
            tidy(json!({"count": count.min(MOST_IN_A_GROUP), "resources": resources, "label": self.label(partition)}))
        };
        let (queue, waiting) = (settings::others(self.top), wanted.into_iter().map(group).collect::<Vec<_>>());
        let others = settings::OTHERS;
        tidy(json!({"name": others, "queue": queue, "user": others, "running": running, "waiting": waiting}))
    }

    fn nodes(&self, group: &[Node]) -> Value {
        let Node { partition, total, .. } = group[0];
        let (label, is_shared) = (self.label(partition), self.overview.partitions[partition.index()].shared);
        let exclusive = (label.is_some() && is_shared).then_some(false);
        tidy(json!({"count": group.len(), "resources": self.show(total), "label": label, "exclusive": exclusive}))
    }

    fn app(&self, id: AppId, name: String, label: Option<String>) -> Option<Value> {
        let (app, containers, requests) = (self.facts(id)?, self.cluster.containers_of(id), self.cluster.requests(id));
        let running = containers.iter().filter(|container| self.runs(container)).copied();
        let (masters, tasks): (Vec<Container>, Vec<_>) = running.partition(|container| container.request.is_none());
        let wanted_master = requests.iter().find(|request| request.id.is_none()).map(|request| request.size);
        let master = masters.first().map(|master| master.size).or(wanted_master);

        let groups: Vec<_> = tasks.iter().map(|container| self.running(container, app.submitted)).collect();
        let merge = |group: &[Value]| with_count(&group[0], group.len() as u64);
        let running: Vec<_> = groups.chunk_by(Value::eq).map(merge).collect();
        let of_tasks = requests.iter().filter(|request| request.id.is_some());
        let waiting: Vec<_> = of_tasks.flat_map(|request| self.waiting(request, &containers, app.submitted)).collect();
        let mut fields = tidy(json!({
            "name": name,
            "queue": self.path(app.queue),
            "user": self.cluster.user_name(app.user),
            "priority": app.priority,
            "label": label,
            "tags": self.cluster.tags(id),
            "age": self.age(app.submitted),
            "deadline": app.deadline.map(|deadline| seconds(deadline.saturating_sub(app.submitted))),
            "master": master.map(|size| self.show(size)),
            "master_node": masters.first().and_then(|master| self.node_name(master.node)),
            "waiting": waiting,
        }));
        // An empty list says that the master runs.
        if !masters.is_empty() || !running.is_empty() {
            fields["running"] = running.into();
        }
        Some(fields)
    }

    fn running(&self, container: &Container, submitted: u64) -> Value {
        let saved_after = container.last_checkpoint.map(|time| time.saturating_sub(container.started).max(1));
        tidy(json!({
            "resources": self.show(container.size),
            "age": self.age(container.started.max(submitted)),
            "node": self.node_name(container.node),
            "priority": container.request_priority,
            "label": self.label(container.partition).filter(|_| !container.borrowed),
            "checkpoint_interval": saved_after.map(seconds),
            "time_limit": container.time_limit.map(seconds),
            "times_preempted": Some(container.times_preempted).filter(|&times| times > 0),
        }))
    }

    /// Each reservation is a group of its own. It has no age, since only now is its node known to be full.
    fn waiting(&self, request: &heddle_sdk::Request, containers: &[Container], submitted: u64) -> Vec<Value> {
        let is_full = |node| {
            let has_room = |&place: &usize| self.overview.calculator().has_room(self.nodes[place].free, request.size);
            self.places.get(&node).is_some_and(|place| !has_room(place))
        };
        let group = |node: Option<NodeId>| {
            tidy(json!({
                "resources": self.show(request.size),
                "age": node.is_none().then(|| self.age(request.since.max(submitted))),
                "node": node.and_then(|node| self.node_name(node)),
                "priority": request.priority,
                "label": self.label(request.partition),
            }))
        };
        let is_its = |it: &&Container| {
            it.state == ContainerState::Reserved && (it.request, it.size) == (request.id, request.size)
        };
        let reservations = containers.iter().filter(is_its).filter(|reservation| is_full(reservation.node));
        let reservations = reservations.take(request.reserved.min(request.count) as usize);
        let mut groups: Vec<_> = reservations.map(|reservation| group(Some(reservation.node))).collect();
        let rest = u64::from(request.count) - groups.len() as u64;
        groups.extend((rest > 0).then(|| with_count(&group(None), rest.min(MOST_IN_A_GROUP))));
        groups
    }
}

/// A scenario's limit.
const MOST_IN_A_GROUP: u64 = 2_000_000;

fn with_count(group: &Value, count: u64) -> Value {
    let count = (count > 1).then(|| ("count".into(), count.into()));
    count.into_iter().chain(group.as_object().cloned().unwrap_or_default()).collect::<Map<_, _>>().into()
}

/// Without the fields that say nothing.
fn tidy(mut fields: Value) -> Value {
    let says_something = |value: &Value| !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty());
    fields.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| says_something(value)));
    fields
}
