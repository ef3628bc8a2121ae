//! Replays a moment's past: each app and container arrives as long ago as its age says.

use std::cmp::Reverse;
use std::collections::HashMap;

use heddle_core::AppSpec;
use heddle_lab::{Event, Observer};
use heddle_resource::Amounts;
use heddle_sdk::{AppId, ContainerState, Millis, Node, NodeId, Resources};
use heddle_workload::Fault;

use super::FrozenApp;
use super::play::Stage;
use crate::scenario::fault;

/// An app, and one of its groups or else its master.
type Part = (usize, Option<usize>);

impl<O: Observer> Stage<'_, O> {
    pub(super) fn rebuild(&mut self, apps: &[FrozenApp]) -> Result<(), Fault> {
        let blame = |(app, group): Part| move |cause: String| fault(apps[app].place(app, group), cause);
        let mut seats = self.find_seats(apps).map_err(|(part, cause)| blame(part)(cause))?;

        // Of equal ages, what waits comes last, so that a reservation finds its node full.
        let mut arrivals: Vec<(Reverse<Millis>, bool, Part)> = Vec::new();
        for (index, app) in apps.iter().enumerate() {
            let arrival = |(at, group): (usize, &super::Group)| {
                (Reverse(group.age), at >= app.running_groups(), (index, Some(at)))
            };
            arrivals.push((Reverse(app.age()), false, (index, None)));
            arrivals.extend(app.groups().enumerate().map(arrival));
        }
        arrivals.sort();
        self.origin = arrivals.first().map_or(0, |(Reverse(age), ..)| *age);

        let mut ids = vec![None; apps.len()];
        for (Reverse(age), is_waiting, part @ (app, group)) in arrivals {
            self.scheduler.advance_to(self.origin - age);
            if group.is_none() {
                ids[app] = self.submit(app).map_err(blame(part))?;
            }
            let Some(id) = ids[app] else { continue };
            let nodes = seats.remove(&part).unwrap_or_default();
            self.arrive(id, &apps[app], group, &nodes, is_waiting).map_err(blame(part))?;
        }
        Ok(())
    }

    fn submit(&mut self, index: usize) -> Result<Option<AppId>, String> {
        let app = &self.workload.apps[index];
        let submitted = self.scheduler.submit(&AppSpec {
            name: &app.name,
            queue: &app.queue,
            user: &app.user,
            priority: app.priority,
            label: app.label.as_deref(),
            master: app.master.as_deref().map(|size| self.resolve(size)).transpose()?,
            tags: &app.tags,
            deadline: app.deadline,
            ..AppSpec::default()
        });
        match &submitted {
            Ok(id) => self.accept(index, *id),
            Err(rejection) => self.emit(Event::Reject { app: index, reason: &rejection.to_string() }),
        }
        Ok(submitted.ok())
    }

    fn arrive(
        &mut self,
        id: AppId,
        app: &FrozenApp,
        group: Option<usize>,
        nodes: &[NodeId],
        is_waiting: bool,
    ) -> Result<(), String> {
        if let Some((index, frozen)) = group.and_then(|index| Some((index, app.groups().nth(index)?))) {
            let count = frozen.count.unwrap_or(1);
            self.want(id, index, count)?;
            self.scheduler.recall_preemptions(id, index as u32, count, frozen.times_preempted);
        }
        for &node in nodes {
            let placed = self.scheduler.place(id, group.map(|index| index as u32), node);
            let state = placed.and_then(|container| self.scheduler.cluster().container(container)).map(|it| it.state);
            if state != Some(if is_waiting { ContainerState::Reserved } else { ContainerState::Running }) {
                let needs = if is_waiting { "be full at that age, with no other reservation" } else { "have room" };
                return Err(format!("n{} must {needs}", node.0 + 1));
            }
        }
        self.follow_decisions();
        Ok(())
    }

    /// A node for each running container and reservation: first where the file names one, then the first with room.
    fn find_seats(&self, apps: &[FrozenApp]) -> Result<HashMap<Part, Vec<NodeId>>, (Part, String)> {
        let (cluster, config) = (self.scheduler.cluster(), self.scheduler.config());
        let overview = cluster.overview();
        let mut nodes: Vec<Node> = overview.partition_ids().flat_map(|partition| cluster.nodes(partition)).collect();
        nodes.sort_by_key(|node| node.id);

        let mut parts: Vec<(Part, Option<&str>)> = Vec::new();
        for (index, app) in apps.iter().enumerate() {
            let master = ((index, None), app.master_node.as_deref());
            parts.extend((app.master.is_some() && app.running.is_some()).then_some(master));
            let seated =
                app.groups().enumerate().filter(|(at, group)| *at < app.running_groups() || group.node.is_some());
            parts.extend(seated.map(|(at, group)| ((index, Some(at)), group.node.as_deref())));
        }
        parts.sort_by_key(|(_, node)| node.is_none());

        // For each size and label, the nodes before this one are full.
        let mut full = HashMap::new();
        let mut seat = |(index, group): Part, named: Option<&str>| {
            let (app, total) = (&self.workload.apps[index], nodes.len());
            let numbered = |name: &str| {
                let number = name.strip_prefix('n').and_then(|number| number.parse::<usize>().ok());
                let known = number.filter(|number| (1..=total).contains(number)).map(|number| number - 1);
                known.ok_or_else(|| format!("there is no node {name:?}: the nodes are n1 to n{total}"))
            };
            let named = named.map(numbered).transpose()?;
            if group.is_some_and(|group| group >= apps[index].running_groups()) {
                return Ok(named.iter().map(|&node| nodes[node].id).collect());
            }
            let tasks = group.map(|group| &app.tasks[group]);
            let asked = tasks.map(|tasks| &tasks.resources).or(app.master.as_ref());
            let asked = asked.map_or(Ok(Resources::ZERO), |asked| self.resolve(asked))?;
            let size = config.calculator.normalize(asked, config.minimum_allocation, config.maximum_allocation);
            let label = tasks.and_then(|tasks| tasks.label.as_deref()).or(app.label.as_deref()).unwrap_or("");

            let (count, mut seats) = (tasks.map_or(1, |tasks| tasks.count as usize), Vec::new());
            let first = full.entry((size, label)).or_insert(0);
            for at in named.map_or(*first..total, |node| node..node + 1) {
                let node = &mut nodes[at];
                let is_eligible = named.is_some() || overview.partitions[node.partition.index()].name == label;
                while is_eligible && seats.len() < count && config.calculator.has_room(node.free, size) {
                    node.free -= size;
                    seats.push(node.id);
                }
                if seats.len() == count {
                    *first = if named.is_none() { at } else { *first };
                    return Ok(seats);
                }
            }
            Err(format!("there is room for only {} of {count} at {}", seats.len(), config.resource_types.show(size)))
        };
        parts.into_iter().map(|(part, named)| Ok((part, seat(part, named).map_err(|cause| (part, cause))?))).collect()
    }

    pub(super) fn resolve(&self, amounts: &Amounts) -> Result<Resources, String> {
        self.scheduler.config().resource_types.resolve(amounts).map_err(|cause| cause.to_string())
    }
}
