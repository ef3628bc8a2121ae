//! Makes a workload smaller, one edit at a time, for as long as it still shows the same misbehaviour.

use std::collections::BTreeSet;

use heddle_config::SCHEDULER;
use heddle_workload::{App, DEFAULT_RACK, TaskGroup, Workload};

use crate::Sighting;
use crate::lineup::MONITOR;

/// An edit may make the misbehaviour show this much later.
const SLACK: u64 = 120_000;
/// Even the shortest hunt may try this many edits.
const LEAST_EFFORT: u32 = 150;

type Edit = Box<dyn Fn(&mut Workload)>;

/// Tries about twice as many edits as the hunt had `runs`, so that a slow policy's short hunt stays short.
pub(super) fn shrink(
    mut workload: Workload,
    mut sighting: Sighting,
    runs: u32,
    shows: impl Fn(&Workload) -> Option<Sighting>,
) -> (Workload, Sighting) {
    let (mut effort, longest) = (runs.saturating_mul(2).max(LEAST_EFFORT), workload.until);
    let mut has_shrunk = true;
    while std::mem::take(&mut has_shrunk) {
        for edit in edits(&workload) {
            if effort == 0 {
                break;
            }
            let mut smaller = workload.clone();
            edit(&mut smaller);
            if smaller == workload || smaller.check().is_err() {
                continue;
            }
            effort -= 1;
            smaller.until = Some(longest.unwrap_or(u64::MAX).min(sighting.time + SLACK));
            if let Some(again) = shows(&smaller) {
                (workload, sighting, has_shrunk) = (smaller, again, true);
            }
        }
    }
    let cut_short = Workload { until: Some(sighting.time), ..workload.clone() };
    shows(&cut_short).map_or((workload, sighting), |again| (cut_short, again))
}

/// The boldest come first. Lists are edited from the back, and an edit whose target has gone does nothing.
fn edits(workload: &Workload) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    let apps = || (0..workload.apps.len()).rev();
    edits.extend(apps().map(|app| edit(move |it| remove(&mut it.apps, app))));
    edits.extend((0..workload.nodes.len()).rev().map(|group| edit(move |it| remove(&mut it.nodes, group))));
    edits.push(edit(drop_idle_queues_keys));
    edits.push(edit(|it| it.settings.retain(|key, _| !key.contains("node-labels"))));
    edits.push(edit(|it| it.nodes.iter_mut().for_each(|group| group.rack = DEFAULT_RACK.into())));

    let app_edits: [fn(&mut App); 8] = [
        |app| (app.tags, app.deadline, app.priority) = Default::default(),
        |app| app.master = None,
        |app| app.label = None,
        |app| app.submit = 0,
        |app| app.user = App::new("", Vec::new()).user,
        |app| remove(&mut app.tasks, 1),
        |app| remove(&mut app.tasks, 0),
        |app| app.tasks.iter_mut().for_each(plain),
    ];
    for change in app_edits {
        edits.push(edit(move |it| it.apps.iter_mut().for_each(change)));
        edits.extend(apps().map(|app| edit(move |it| it.apps.get_mut(app).into_iter().for_each(change))));
    }
    let is_optional = |key: &&String| *key != MONITOR && !key.ends_with(".queues") && !key.ends_with(".capacity");
    let optional = workload.settings.keys().filter(is_optional).cloned();
    edits.extend(optional.map(|key| edit(move |it| drop(it.settings.shift_remove(&key)))));

    edits.push(edit(|it| {
        it.nodes.iter_mut().for_each(|group| halve(&mut group.count));
        it.apps.iter_mut().flat_map(|app| &mut app.tasks).for_each(|tasks| halve(&mut tasks.count));
    }));
    edits.push(edit(|it| it.nodes.iter_mut().for_each(|group| halve(&mut group.count))));
    for app in apps() {
        let tasks = move |it: &mut Workload| {
            it.apps.get_mut(app).into_iter().flat_map(|app| &mut app.tasks).for_each(|tasks| halve(&mut tasks.count));
        };
        edits.push(edit(tasks));
    }
    edits
}

fn edit(change: impl Fn(&mut Workload) + 'static) -> Edit {
    Box::new(change)
}

/// Never the last one.
fn remove<T>(items: &mut Vec<T>, index: usize) {
    if items.len() > index.max(1) {
        items.remove(index);
    }
}

fn halve(count: &mut u32) {
    *count = count.div_ceil(2);
}

fn plain(tasks: &mut TaskGroup) {
    *tasks = TaskGroup::new(tasks.count, tasks.resources.clone(), tasks.duration);
}

/// A queue with no app under it keeps only its capacities, and loses its children.
fn drop_idle_queues_keys(workload: &mut Workload) {
    let lineage = |app: &App| {
        let path = format!("{SCHEDULER}{}.", app.queue);
        path.match_indices('.').map(|(dot, _)| path[..=dot].to_owned()).collect::<Vec<_>>()
    };
    let busy: BTreeSet<_> = workload.apps.iter().flat_map(lineage).collect();
    let queues = workload.settings.iter().filter_map(|(key, names)| Some((key.strip_suffix("queues")?, names)));
    let queues = queues.flat_map(|(parent, names)| names.split(',').map(move |name| format!("{parent}{name}.")));
    for idle in queues.filter(|queue| !busy.contains(queue)).collect::<Vec<_>>() {
        let is_capacity = |own: &str| own == "capacity" || own.starts_with("accessible-node-labels.");
        workload.settings.retain(|key, _| key.strip_prefix(&idle).is_none_or(is_capacity));
    }
}
