//! What every reader does with its rows: keep or count them, and work out what the trace needs of a scheduler.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use indexmap::IndexMap;

use crate::limits::{MAX_COUNT, MAX_GENERATED, MAX_NODES, MAX_TIME};
use crate::list::AppList;
use crate::size::{GPU, Size};
use crate::{App, Fault, NodeGroup, TaskGroup, Trace};

const CALCULATOR: &str = "yarn.scheduler.capacity.resource-calculator";
const DOMINANT: &str = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator";
/// Hadoop's default for `maximum-applications`.
const DEFAULT_MAX_APPS: usize = 10_000;

/// Why a row is left out.
pub(crate) type Reason = &'static str;
pub(crate) const NO_SUBMIT_TIME: Reason = "no submit time";
pub(crate) const OUT_OF_RANGE: Reason = "a time, count or size past the limits";

#[derive(Default)]
pub(crate) struct Collector {
    pub trace: Trace,
    list: AppList,
    /// How often each name was seen, by its hash. A collision only renames an app.
    names: HashMap<u64, u32>,
    /// The count, and the first line of a damaged row.
    skipped: IndexMap<Reason, (u64, Option<u64>)>,
    node_count: u64,
    /// Hashes of the rows' identities.
    rows: HashSet<u64>,
    generated: u64,
}

impl Collector {
    pub fn add(&mut self, row: Result<App, Reason>) -> Result<(), Fault> {
        match row.and_then(within_limits) {
            Ok(app) => {
                let name = self.unique(app.name);
                self.list.push(App { name, ..app })?;
            }
            Err(reason) => self.skip(reason),
        }
        Ok(())
    }

    pub fn add_nodes(&mut self, nodes: NodeGroup) -> Result<(), Fault> {
        if !Size::of(&nodes.resources).is_possible() {
            self.skip(OUT_OF_RANGE);
            return Ok(());
        }
        self.node_count += u64::from(nodes.count);
        if self.node_count > MAX_NODES {
            return Err(Fault::new(format_args!("more than {MAX_NODES} nodes, which is the limit")));
        }
        append(&mut self.trace.workload.nodes, nodes);
        Ok(())
    }

    /// Skips a row that came before: people join exports whose periods overlap.
    pub fn skip_if_repeated(&mut self, identity: impl Hash) -> bool {
        let repeated = !self.rows.insert(hash(identity));
        if repeated {
            self.skip("a repeat of an earlier row");
        }
        repeated
    }

    /// Accounts for apps or tasks that the file asks for without spelling them out.
    pub fn generate(&mut self, count: u64) -> Result<(), Fault> {
        self.generated = self.generated.saturating_add(count);
        match self.generated {
            ..=MAX_GENERATED => Ok(()),
            _ => Err(Fault::new(format_args!(
                "the file would generate more than the limit of {MAX_GENERATED} jobs and tasks"
            ))),
        }
    }

    pub fn skip(&mut self, reason: Reason) {
        self.skipped.entry(reason).or_default().0 += 1;
    }

    /// Skips a row that the user may want to find and mend.
    pub fn skip_damaged(&mut self, reason: Reason, line: u64) {
        self.skipped.entry(reason).or_insert((0, Some(line))).0 += 1;
    }

    pub fn note(&mut self, sentence: &str) {
        if !self.trace.notes.iter().any(|known| known == sentence) {
            self.trace.notes.push(sentence.into());
        }
    }

    pub fn suggest(&mut self, key: &str, value: impl ToString) {
        self.trace.suggested_settings.insert(key.into(), value.to_string());
    }

    /// A batch system counts processors, and has no masters to limit.
    pub fn suggest_batch_settings(&mut self) {
        self.suggest(CALCULATOR, DOMINANT);
        self.suggest("yarn.scheduler.capacity.maximum-am-resource-percent", 1);
    }

    /// For a trace of what YARN granted: a container below the default minimum shows that the cluster had a lower one.
    pub fn suggest_minimum(&mut self) {
        let least = self.list.sizes.iter().map(|size| Size::of(size).memory_mib).min();
        if let Some(least) = least.filter(|least| (1..Size::MINIMUM.memory_mib).contains(least)) {
            self.suggest("yarn.scheduler.minimum-allocation-mb", least);
        }
    }

    /// The most of each resource that any container asks for.
    pub fn largest(&self) -> Size {
        self.list.sizes.iter().map(|size| Size::of(size)).fold(Size::default(), Size::each_max)
    }

    /// For a trace of calendar times: the first submission becomes time 0.
    pub fn start_at_zero(&mut self) {
        let first = self.list.apps.iter().map(|app| app.submit).min().unwrap_or(0);
        self.list.apps.iter_mut().for_each(|app| app.submit -= first);
    }

    pub fn finish(mut self) -> Result<Trace, Fault> {
        self.suggest_maxima();
        if self.trace.workload.nodes.iter().any(|group| group.label.is_some()) {
            self.suggest("yarn.node-labels.enabled", true);
        }
        let mut nodes = self.trace.workload.nodes.iter().chain(&self.trace.suggested_nodes);
        if self.largest().gpus > 0 || nodes.any(|group| Size::of(&group.resources).gpus > 0) {
            let needed = [("yarn.resource-types", GPU), (CALCULATOR, DOMINANT)];
            self.trace.workload.settings.extend(needed.map(|(key, value)| (key.into(), value.into())));
            self.trace.suggested_settings.shift_remove(CALCULATOR);
        }
        let Self { mut trace, list: AppList { mut apps, .. }, skipped, .. } = self;
        let worded = |(reason, (count, line)): (Reason, (u64, Option<u64>))| match line {
            Some(line) => (format!("{reason} (first on line {line})"), count),
            None => (reason.into(), count),
        };
        trace.skipped = skipped.into_iter().map(worded).collect();
        if apps.is_empty() && trace.workload.nodes.is_empty() {
            let reasons: String =
                trace.skipped.iter().map(|(why, count)| format!("; {count} skipped: {why}")).collect();
            return Err(Fault::new(format_args!("the trace has no job or node that can be used{reasons}")));
        }
        apps.sort_by_cached_key(|app| app.submit);
        trace.workload.apps = apps;
        Ok(trace)
    }

    fn suggest_maxima(&mut self) {
        let largest = self.largest();
        if largest.memory_mib > Size::MAXIMUM.memory_mib {
            self.suggest("yarn.scheduler.maximum-allocation-mb", largest.granted_memory());
        }
        if largest.vcores > Size::MAXIMUM.vcores {
            self.suggest("yarn.scheduler.maximum-allocation-vcores", largest.vcores);
        }
        if self.list.apps.len() > DEFAULT_MAX_APPS {
            self.suggest("yarn.scheduler.capacity.maximum-applications", self.list.apps.len());
        }
    }

    /// A repeated name gets `#2`, `#3`, ...
    fn unique(&mut self, mut name: String) -> String {
        loop {
            match self.names.entry(hash(&name)) {
                Entry::Vacant(entry) => _ = entry.insert(1),
                Entry::Occupied(mut entry) => {
                    *entry.get_mut() += 1;
                    name = format!("{name}#{}", entry.get());
                    continue;
                }
            }
            return name;
        }
    }
}

/// Equal neighbours join one group, so that nodes keep their order.
pub(crate) fn append(groups: &mut Vec<NodeGroup>, nodes: NodeGroup) {
    match groups.last_mut() {
        Some(last) if *last == (NodeGroup { count: last.count, ..nodes.clone() }) => last.count += nodes.count,
        _ => groups.push(nodes),
    }
}

/// Joins equal tasks, in order of first appearance.
pub(crate) fn merged(tasks: impl IntoIterator<Item = TaskGroup>) -> Vec<TaskGroup> {
    let mut counts = IndexMap::<_, u32>::new();
    for group in tasks {
        let more = group.count;
        let count = counts.entry(TaskGroup { count: 0, ..group }).or_default();
        *count = count.saturating_add(more);
    }
    counts.into_iter().map(|(group, count)| TaskGroup { count, ..group }).collect()
}

/// A count too large for the type stays too large for the limit.
pub(crate) fn saturated(count: u64) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

fn within_limits(app: App) -> Result<App, Reason> {
    let possible = |group: &TaskGroup| {
        group.count <= MAX_COUNT
            && group.duration.max(group.delay).max(group.time_limit.unwrap_or(0)) <= MAX_TIME
            && Size::of(&group.resources).is_possible()
    };
    let master = app.master.as_deref().map(Size::of).unwrap_or_default();
    let times = app.submit.max(app.deadline.unwrap_or(0)).max(app.lifetime.unwrap_or(0));
    match times <= MAX_TIME && master.is_possible() && app.tasks.iter().all(possible) {
        _ if app.name.trim().is_empty() => Err("no name or id"),
        true => Ok(app),
        false => Err(OUT_OF_RANGE),
    }
}
