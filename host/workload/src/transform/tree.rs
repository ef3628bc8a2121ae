//! Makes queues for a trace that has no config.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::work::{By, Load, loads};
use crate::{Settings, Workload};

/// Beyond this many leaves, those with the least work share one called `other`.
pub const MAX_MADE_QUEUES: usize = 1000;
const MAX_DEPTH: usize = 8;
const LONGEST_NAME: usize = 48;
/// Capacities are whole thousandths of a percent, so that siblings add up to exactly 100.
const PARTS: u64 = 100_000;
/// Hadoop charges even an unmanaged app for a master. Under a `user-limit-factor` of -1, a user's masters must fit in the
/// queue's guarantee, so a small queue would run one app at a time on an idle cluster. A vast factor lifts that too.
const FACTOR_WITHOUT_MASTERS: &str = "1000000";

/// Sends each app to a leaf for its user, group or queue, and adds those queues to the workload's settings.
/// A queue's capacity is its share of the work, and one user may take all that the queue can get.
pub fn make_queue_tree(workload: &mut Workload, by: By) {
    let loads = loads(workload, by);
    let kept = if loads.len() > MAX_MADE_QUEUES { MAX_MADE_QUEUES - 1 } else { loads.len() };
    let mut root = Queue::default();
    for (rank, (key, &load)) in loads.iter().enumerate() {
        let depth = if by == By::Queue { MAX_DEPTH } else { 1 };
        root.add(if rank < kept { key.as_str() } else { "other" }.splitn(depth, '.'), key, load);
    }
    if !loads.is_empty() {
        let mut leaves = HashMap::new();
        let has_masters = workload.apps.iter().any(|app| app.master.is_some());
        let user_limit_factor = if has_masters { "-1" } else { FACTOR_WITHOUT_MASTERS };
        root.write("root", user_limit_factor, &mut workload.settings, &mut leaves);
        workload.apps.iter_mut().for_each(|app| app.queue = leaves[by.key(app)].clone());
    }
}

#[derive(Default)]
struct Queue<'a> {
    /// By the name in the trace.
    children: IndexMap<&'a str, Queue<'a>>,
    /// The users, groups or queues whose apps come here.
    keys: Vec<(&'a str, Load)>,
    work: f64,
}

impl<'a> Queue<'a> {
    fn add(&mut self, mut path: impl Iterator<Item = &'a str>, key: &'a str, load: Load) {
        self.work += load.work;
        match path.next() {
            Some(name) => self.children.entry(name).or_default().add(path, key, load),
            None => self.keys.push((key, load)),
        }
    }

    fn write(mut self, path: &str, factor: &str, settings: &mut Settings, leaves: &mut HashMap<&'a str, Arc<str>>) {
        let mut set =
            |suffix: &str, value: String| settings.insert(format!("yarn.scheduler.capacity.{path}.{suffix}"), value);
        if self.children.is_empty() {
            set("user-limit-factor", factor.into());
            // Hadoop would scale this by capacity, and a small queue would turn its apps away.
            set("maximum-applications", self.keys.iter().map(|(_, load)| load.apps).sum::<u64>().to_string());
            let path = Arc::<str>::from(path);
            leaves.extend(self.keys.iter().map(|&(key, _)| (key, path.clone())));
            return;
        }
        // Only a leaf may hold apps.
        for (key, load) in self.keys {
            self.children.entry("default").or_default().add(std::iter::empty(), key, load);
        }
        let names = safe_names(self.children.keys().copied());
        let parts = apportion(&self.children.values().map(|child| child.work).collect::<Vec<_>>());
        set("queues", names.join(","));
        for ((name, parts), child) in names.iter().zip(parts).zip(self.children.into_values()) {
            let path = format!("{path}.{name}");
            settings.insert(format!("yarn.scheduler.capacity.{path}.capacity"), (parts as f64 / 1000.0).to_string());
            child.write(&path, factor, settings, leaves);
        }
    }
}

/// Every sibling gets a part, since Hadoop treats a queue with none differently. The rest go by work.
fn apportion(works: &[f64]) -> Vec<u64> {
    let (total, free) = (works.iter().sum::<f64>(), PARTS - works.len() as u64);
    let share = |work: f64| if total > 0.0 { work / total } else { 1.0 / works.len() as f64 };
    let (mut reached, mut given) = (0.0, 0);
    let next = |&work: &f64| {
        reached += share(work);
        let upto = (reached * free as f64).round() as u64;
        1 + upto - std::mem::replace(&mut given, upto)
    };
    works.iter().map(next).collect()
}

/// Names that Hadoop takes, and that differ.
fn safe_names<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut safe = IndexSet::new();
    for name in names {
        let plain = |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
        let stem: String = name.chars().take(LONGEST_NAME).map(plain).collect();
        let mut name = stem.clone();
        let mut number = 1;
        while name.is_empty() || name == "root" || safe.contains(&name) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        safe.insert(name);
    }
    safe.into_iter().collect()
}
