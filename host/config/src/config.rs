use std::collections::HashMap;
use std::sync::Arc;

use heddle_resource::{Calculator, ResourceTypes, Resources};

use crate::placement::Admission;
use crate::queue::{Defaults, Names};
use crate::reader::{Keys, Report, Setting, Value, count};
use crate::{Allocation, Diagnostic, Labels, Preemption, Properties, Queue, Refusal, SCHEDULER, Upkeep};
use crate::{audit, cluster, monitors};

/// A checked configuration, and the queues created under it since.
#[derive(Clone, Debug)]
pub struct Config {
    pub resource_types: ResourceTypes,
    pub calculator: Calculator,
    pub emulate_hadoop: bool,
    pub heartbeat_ms: u64,
    pub minimum_allocation: Resources,
    pub maximum_allocation: Resources,
    /// For the whole cluster.
    pub maximum_applications: u32,
    pub allocation: Allocation,
    pub labels: Labels,
    pub preemption: Preemption,
    /// Root is 0. A queue's index never changes; `place` appends the queues that it creates.
    pub queues: Vec<Queue>,
    pub warnings: Vec<Diagnostic>,
    /// Capacities are percentages, weights or absolute amounts, rather than vectors.
    pub(crate) is_legacy: bool,
    pub(crate) defaults: Defaults,
    pub(crate) names: Names,
    pub(crate) admission: Admission,
    /// Kept for the templates of queues yet to be created.
    pub(crate) settings: Arc<[Setting]>,
    upkeep: Upkeep,
    parallel_apps_by_user: HashMap<String, u32>,
    parallel_apps_per_user: u32,
}

impl Config {
    pub fn new(properties: &Properties) -> Result<Self, Refusal> {
        let (settings, report) = (Setting::gather(properties), Report::default());
        let all = Keys::new(&settings, &report);
        report.emulate_hadoop.set(all.is_on("heddle.emulate-hadoop"));
        let mut config = Self::without_queues(&all, settings.clone());
        config.read_tree(&all);
        config.admission = Admission::read(&config, &all, properties.is_confined);
        audit::warn_of_unread_keys(&config, &all);
        let (faults, warnings) = report.finish();
        config.warnings = [properties.warnings.clone(), warnings].concat();
        if faults.is_empty() { Ok(config) } else { Err(Refusal(faults)) }
    }

    fn without_queues(all: &Keys, settings: Arc<[Setting]>) -> Self {
        let (scheduler, users) = (all.under(SCHEDULER), all.under(SCHEDULER).of("user"));
        let resource_types = cluster::resource_types(all);
        let (minimum_allocation, maximum_allocation) = cluster::container_sizes(all, &resource_types);
        let (preemption, upkeep) = monitors::read(all);
        let parallel_apps = |value: Value| all.report.excusing("it is ignored", || value.read()?.integer().map(count));
        let user_limit =
            |(key, value): (&str, _)| Some((key.strip_suffix(".max-parallel-apps")?.into(), parallel_apps(value)?));
        Self {
            calculator: cluster::calculator(all, &resource_types),
            resource_types,
            emulate_hadoop: all.report.emulate_hadoop.get(),
            heartbeat_ms: monitors::period(all, "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms")
                .unwrap_or(1000),
            minimum_allocation,
            maximum_allocation,
            maximum_applications: scheduler.integer("maximum-applications").map_or(10_000, count),
            allocation: Allocation::read(&scheduler),
            labels: Labels::read(all),
            preemption,
            queues: Vec::new(),
            warnings: Vec::new(),
            is_legacy: scheduler.flag("legacy-queue-mode.enabled").unwrap_or(true),
            defaults: Defaults::read(all),
            names: Names::default(),
            admission: Admission::default(),
            settings,
            upkeep,
            parallel_apps_by_user: users.all().filter_map(user_limit).collect(),
            parallel_apps_per_user: users.get("max-parallel-apps").and_then(parallel_apps).unwrap_or(u32::MAX),
        }
    }

    pub fn max_parallel_apps_of(&self, user: &str) -> u32 {
        self.parallel_apps_by_user.get(user).copied().unwrap_or(self.parallel_apps_per_user)
    }

    /// A full path, or a short name that is not ambiguous.
    pub fn find_queue(&self, name: &str) -> Option<usize> {
        self.names.find(name)
    }

    pub fn upkeep(&self) -> Upkeep {
        self.upkeep
    }

    /// The queue, its parent, and so on up to root.
    pub(crate) fn lineage(&self, queue: usize) -> impl Iterator<Item = &Queue> {
        std::iter::successors(Some(&self.queues[queue]), |queue| Some(&self.queues[queue.parent?]))
    }
}
