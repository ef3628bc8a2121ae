//! What really ran, as a workload. The simulator decides again when each task starts and which is preempted, so a task
//! carries only its work, and not its waits or the runs that it lost.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use heddle_api::v1::ExportRequest;
use heddle_resource::{Amounts, ResourceTypes};
use heddle_sdk::{AppId, Millis, Resources};
use heddle_workload::{self as workload, DEFAULT_RACK, NodeGroup, TaskGroup, Workload};

use super::{File, revisions_in_force, settings, unique_names};
use crate::engine::Engine;
use crate::insight::counted;
use crate::insight::reader::{Containers, Reader, Visitor};
use crate::insight::sight::Sight;
use crate::ledger::{App, Container, ContainerKey, NodeName, Presence, Request, Submission, Wish};
use crate::mirror::MASTER_REQUEST;
use crate::{Refusal, Settings};

/// All but the apps.
struct Stage {
    now: Millis,
    tick: Millis,
    types: ResourceTypes,
    settings: Settings,
    nodes: Vec<(Machine, NodeName)>,
    notes: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Machine {
    label: String,
    exclusive: bool,
    rack: String,
    size: [i64; heddle_resource::MAX_TYPES],
}

struct Past {
    from: Millis,
    apps: Vec<PastApp>,
}

struct PastApp {
    id: AppId,
    submission: Submission,
    submitted: Millis,
    /// Whether or not the ledger still holds their containers.
    tasks_started: usize,
    tasks_unstarted: usize,
    wishes: BTreeMap<u32, Wish>,
    runs: Vec<Run>,
}

struct Run {
    request: u32,
    task: u32,
    size: Resources,
    asked: Millis,
    started: Millis,
    checkpoint: Option<Millis>,
    /// With whether it was interrupted.
    end: Option<(Millis, bool)>,
}

impl Visitor for Past {
    fn app(&mut self, _: &Engine, id: AppId, app: &App) -> Containers {
        if app.submitted < self.from {
            return Containers::Skip;
        }
        let unstarted = |it: &Request| (it.wish.count as usize).saturating_sub(it.retries.len());
        let priority = (app.priority != 0 || app.submission.priority.is_some()).then_some(app.priority);
        self.apps.push(PastApp {
            id,
            submission: Submission { queue: app.queue.clone(), priority, ..app.submission.clone() },
            submitted: app.submitted,
            tasks_started: app.requests.values().map(|request| request.next_task as usize).sum(),
            tasks_unstarted: app.requests.values().map(unstarted).sum(),
            wishes: BTreeMap::new(),
            runs: Vec::new(),
        });
        Containers::Visit
    }

    fn container(&mut self, _: &Engine, _: ContainerKey, app: &App, container: &Container) {
        let Container { request, asked, started, checkpoint, .. } = *container;
        let (Some(past), Some(wanted)) = (self.apps.last_mut(), app.requests.get(&request)) else { return };
        past.wishes.entry(request).or_insert_with(|| wanted.wish.clone());
        let end = container.end.as_ref().map(|(time, exit)| (*time, exit.ending.is_interruption()));
        let (task, size) = (container.task.number, container.size.0);
        past.runs.push(Run { request, task, size, asked, started, checkpoint, end });
    }
}

pub async fn history(reader: &Reader, sight: Sight, request: ExportRequest) -> Result<File, Refusal> {
    let top = sight.top.clone();
    let stage = reader.turn(move |host| Ok(Stage::of(host.clock.now(), &host.engine, &sight))).await?;
    let from = request.within_ms.map_or(0, |within| stage.now.saturating_sub(within));
    let past = reader.walk(&top, Past { from, apps: Vec::new() }).await?;
    tokio::task::block_in_place(|| stage.write(past.apps, &top, !request.without_settings))
}

impl Stage {
    fn of(now: Millis, engine: &Engine, sight: &Sight) -> Self {
        let (ledger, config) = (&engine.ledger, engine.scheduler.config());
        let all_are_lost = ledger.nodes.values().all(|node| node.presence == Presence::Lost);
        let present = ledger.nodes.iter().filter(|(_, node)| all_are_lost || node.presence != Presence::Lost);
        let nodes = present.filter(|(_, node)| !node.facts.size.0.is_zero()).map(|(name, node)| {
            let (label, rack) = (node.facts.label.clone(), node.facts.rack.clone());
            (Machine { label, exclusive: node.facts.exclusive, rack, size: node.facts.size.0.0 }, name.clone())
        });
        Self {
            now,
            tick: config.heartbeat_ms.max(1),
            types: config.resource_types.clone(),
            settings: settings::in_effect(ledger),
            nodes: nodes.collect(),
            notes: revisions_in_force(ledger, sight),
        }
    }

    fn write(mut self, mut apps: Vec<PastApp>, top: &str, with_settings: bool) -> Result<File, Refusal> {
        self.nodes.sort();
        let (never_ran, total) = (apps.iter().filter(|app| app.runs.is_empty()).count(), apps.len());
        apps.retain(|app| !app.runs.is_empty());
        let running = apps.iter().flat_map(|app| &app.runs).filter(|run| run.end.is_none()).count();
        let unstarted = apps.iter().map(|app| app.tasks_unstarted).sum();
        let origin = apps.iter().map(|app| app.submitted).min().unwrap_or(0);
        let names = unique_names(apps.iter().map(|app| (app.id, &*app.submission.name)));
        let hosts = (1..).zip(&self.nodes).map(|(number, (_, name))| (name.clone(), format!("n{number}"))).collect();
        let mut writer = Writer { stage: &self, origin, hosts, sizes: HashMap::new(), forgotten: 0 };
        let apps: Vec<_> = apps.into_iter().zip(names).map(|(app, name)| writer.app(app, name)).collect();
        let nodes = self.nodes.chunk_by(|one, other| one.0 == other.0).map(|group| writer.nodes(group)).collect();

        let (ran, size) = (counted(total - never_ran, "app"), counted(self.nodes.len(), "node"));
        let gaps = [
            (never_ran, "app", "left out: none of their containers has run, or is still remembered"),
            (unstarted, "task", "left out: they have not started, so their length is unknown"),
            (writer.forgotten, "task", "left out: the host no longer remembers them"),
            (running, "task", "still running: each lasts as long as it has so far"),
        ];
        let gaps =
            gaps.into_iter().filter(|gap| gap.0 > 0).map(|(n, noun, why)| format!("{} {why}.", counted(n, noun)));
        let mut notes: Vec<_> = [format!("What ran in {top}: {ran}, on {size}.")].into_iter().chain(gaps).collect();
        let mut workload = Workload { nodes, apps, ..Workload::default() };
        if with_settings {
            workload.settings = settings::portable(&self.settings, top, &self.partitions())?;
            let others = settings::others(top);
            notes.extend((top != "root").then(|| format!("All other queues are {others}, which is idle.")));
        }
        notes.extend(self.notes);
        File::new(&Workload { description: Some(notes.join(" ").into()), ..workload }, notes)
    }

    fn partitions(&self) -> Vec<(&str, Resources)> {
        let mut totals = BTreeMap::from([("", Resources::ZERO)]);
        self.nodes.iter().for_each(|(node, _)| *totals.entry(&node.label).or_default() += Resources(node.size));
        totals.into_iter().collect()
    }
}

struct Writer<'a> {
    stage: &'a Stage,
    origin: Millis,
    hosts: HashMap<NodeName, String>,
    sizes: HashMap<Resources, Arc<Amounts>>,
    forgotten: usize,
}

impl Writer<'_> {
    fn amounts(&mut self, size: Resources) -> Arc<Amounts> {
        let new = || Arc::new(self.stage.types.show(size).parse().expect("what is shown can be read back"));
        self.sizes.entry(size).or_insert_with(new).clone()
    }

    fn nodes(&mut self, group: &[(Machine, NodeName)]) -> NodeGroup {
        let Machine { label, exclusive, rack, size } = &group[0].0;
        NodeGroup {
            count: group.len() as u32,
            resources: Amounts::clone(&self.amounts(Resources(*size))),
            rack: if rack.is_empty() { DEFAULT_RACK } else { rack }.into(),
            label: Some(label.clone()).filter(|label| !label.is_empty()),
            exclusive: *exclusive || label.is_empty(),
        }
    }

    fn app(&mut self, mut app: PastApp, name: String) -> workload::App {
        app.runs.sort_by_key(|run| (run.request, run.task, run.started));
        let tasks = || app.runs.chunk_by(|one, other| (one.request, one.task) == (other.request, other.task));
        self.forgotten += app.tasks_started.saturating_sub(tasks().count());
        let master = app.runs.iter().find(|run| run.request == MASTER_REQUEST);
        let (began, tick) = (master.map_or(app.submitted, |master| master.started), self.stage.tick);

        // Tasks that the simulator could not tell apart share a group, which has their mean duration.
        let mut groups = BTreeMap::<_, (u32, Millis)>::new();
        for runs in tasks().filter(|runs| runs[0].request != MASTER_REQUEST) {
            let (first, work) = (&runs[0], work(runs, self.stage.now));
            let delay = if app.submission.tasks.is_some() { 0 } else { first.asked.saturating_sub(began) };
            let saved = runs.iter().filter_map(|run| Some(run.checkpoint?.saturating_sub(run.started))).min();
            let saved = saved.map(|saved| saved.max(1).next_multiple_of(tick));
            let alike = (delay / tick * tick, first.request, first.size.0, saved, work.div_ceil(tick));
            let (count, sum) = groups.entry(alike).or_default();
            (*count, *sum) = (*count + 1, *sum + work);
        }
        let group = |((delay, request, size, checkpoint_interval, _), (count, sum)): (_, (u32, Millis))| {
            let wish: &Wish = &app.wishes[&request];
            TaskGroup {
                priority: wish.priority,
                label: wish.label.clone().filter(|label| !label.is_empty()),
                hosts: wish.preferred_nodes.iter().filter_map(|name| self.hosts.get(name).cloned()).collect(),
                delay,
                checkpoint_interval,
                time_limit: wish.time_limit,
                ..TaskGroup::new(count, self.amounts(Resources(size)), sum / u64::from(count))
            }
        };
        let mut tasks: Vec<_> = groups.into_iter().map(group).collect();
        // A master that did its work itself must still hold its room for as long.
        if let Some(master) = master.filter(|_| tasks.is_empty()) {
            let work = work(std::slice::from_ref(master), self.stage.now);
            tasks.push(TaskGroup { delay: work, ..TaskGroup::new(1, self.amounts(Resources::ZERO), 0) });
        }
        let master = master.map(|master| self.amounts(master.size));
        let Submission { user, queue, priority, tags, label, deadline, .. } = app.submission;
        let (queue, user, submit) = (queue.into(), user.into(), app.submitted - self.origin);
        workload::App {
            queue,
            user,
            priority,
            label,
            submit,
            master,
            tags,
            deadline,
            ..workload::App::new(name, tasks)
        }
    }
}

/// What its earlier runs saved, and its last run. If that did not come to its end, the furthest that any got.
fn work(runs: &[Run], now: Millis) -> Millis {
    let (mut saved, mut furthest) = (0, 0);
    for run in runs {
        let reached = saved + run.end.map_or(now, |(ended, _)| ended).saturating_sub(run.started);
        if matches!(run.end, Some((_, false))) {
            return reached;
        }
        furthest = furthest.max(reached);
        saved += run.checkpoint.map_or(0, |checkpoint| checkpoint.saturating_sub(run.started));
    }
    furthest
}
