//! The host's config: Hadoop's keys, and its own under `heddle.host.`.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use heddle_config::{Config, Properties};
use heddle_lab::Catalog;
use heddle_sdk::Millis;

use crate::ledger::Retention;
use crate::{Refusal, Settings};

const OWN: &str = "heddle.host.";
const DAY: Millis = 86_400_000;
/// In memory, even in a burst.
pub const MOST_EVENTS: usize = 500_000;

/// A live host's defaults, where they are not Hadoop's.
const DEFAULTS: &[(&str, &str)] = &[
    // In Hadoop, access lists do nothing until this is set. Whoever writes one for a host that runs commands means it.
    ("yarn.acl.enable", "true"),
    // No app here has a master in a container. Held back as if it had, a backlog would be hidden from ordering policies.
    ("yarn.scheduler.capacity.maximum-am-resource-percent", "1000000"),
];

/// For a host with no `--conf`.
const BUILT_IN: &[(&str, &str)] = &[
    ("yarn.resource-types", "yarn.io/gpu"),
    ("yarn.scheduler.capacity.resource-calculator", "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"),
    ("yarn.resourcemanager.scheduler.monitor.enable", "true"),
    // On one machine a task is often more than Hadoop's tenth of the cluster, and could then never be preempted.
    ("yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round", "1"),
    ("yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor", "1"),
    // Only the nodes' sizes limit a container or a user.
    ("yarn.scheduler.minimum-allocation-mb", "1"),
    ("yarn.scheduler.maximum-allocation-mb", "1073741824"),
    ("yarn.scheduler.maximum-allocation-vcores", "1048576"),
    ("yarn.scheduler.capacity.user-limit-factor", "-1"),
    // Hadoop's default holds every priority to zero.
    ("yarn.cluster.max-application-priority", "1000"),
];

/// Where the config is read from, at the start and on every reload.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub conf: Vec<PathBuf>,
    /// These beat `conf`.
    pub set: Settings,
}

impl Sources {
    /// The settings as they are stored, and warnings about them.
    pub fn read(&self) -> Result<(Settings, Vec<String>), Refusal> {
        let mut properties = Properties::default();
        let built_in = if self.conf.is_empty() { BUILT_IN } else { &[] };
        DEFAULTS.iter().chain(built_in).for_each(|(key, value)| properties.set(key, value, "the built-in config"));
        self.conf.iter().try_for_each(|path| properties.load(path)).map_err(Refusal::invalid)?;
        self.set.iter().for_each(|(key, value)| properties.set(key, value, "--set"));
        let config = Config::new(&properties).map_err(Refusal::invalid)?;
        HostSettings::read(&properties)?;
        Catalog::names().for_each(|policy| properties.keep_settings_of(policy));
        Ok((properties.resolved(), config.warnings.iter().map(ToString::to_string).collect()))
    }
}

/// Stored settings name no file and no variable, so they mean the same whenever they are read.
pub fn properties_of(settings: &Settings) -> Properties {
    let mut properties = Properties::confined();
    settings.iter().for_each(|(key, value)| properties.set(key, value, "the host's config"));
    properties
}

#[derive(Clone, Debug)]
pub struct HostSettings {
    pub lease: Millis,
    pub retention: Retention,
    pub retained_events: usize,
    pub segment_bytes: u64,
    /// For each user who is neither an administrator nor an agent.
    pub calls_per_second: NonZeroU32,
    pub shared_labels: BTreeSet<String>,
}

impl HostSettings {
    pub fn read(properties: &Properties) -> Result<Self, Refusal> {
        let mut own: BTreeMap<_, _> = properties.with_prefix(OWN).into_iter().collect();
        let labels = own.remove("shared-labels").unwrap_or_default();
        let mut number = |key: &str, default: u64, least: u64, most: u64| {
            let Some(text) = own.remove(key) else { return Ok(default) };
            let wrong = || Refusal::Invalid(format!("{OWN}{key}: {text:?} is not a number from {least} to {most}"));
            text.trim().parse().ok().filter(|number| (least..=most).contains(number)).ok_or_else(wrong)
        };
        let settings = Self {
            lease: number("lease-ms", 600_000, 500, 30 * DAY)?,
            retention: Retention {
                age: number("retention-ms", 7 * DAY, 1000, 3650 * DAY)?,
                apps: number("retained-apps", 10_000, 1, 10_000_000)? as usize,
                containers: number("retained-containers", 200_000, 1, 100_000_000)? as usize,
            },
            retained_events: number("retained-events", 20_000, 1, MOST_EVENTS as u64)? as usize,
            segment_bytes: number("segment-bytes", 64 << 20, 4096, 1 << 30)?,
            calls_per_second: NonZeroU32::MIN
                .saturating_add(number("calls-per-second", 1000, 1, 1_000_000)? as u32 - 1),
            shared_labels: labels.split(',').map(|label| label.trim().into()).collect(),
        };
        own.pop_first()
            .map_or(Ok(settings), |(key, _)| Err(Refusal::Invalid(format!("{OWN}{key}: there is no such key"))))
    }

    pub fn ping_interval(&self) -> Duration {
        Duration::from_millis((self.lease / 10).min(2000))
    }

    /// An agent that says nothing for this long is hung up on.
    pub fn silence(&self) -> Duration {
        Duration::from_millis((self.lease / 2).min(15_000))
    }
}

/// How long after a node was last answered its tasks are certainly dead. The margin allows for a clock that runs slow,
/// and for the killing itself.
pub fn lease_and_margin(lease: Millis) -> Duration {
    Duration::from_millis(lease + (lease / 10).max(2000))
}

/// What agents need of the host's config.
pub fn for_nodes(settings: &Settings) -> BTreeMap<String, String> {
    let is_theirs = |key: &str| key.starts_with("yarn.nodemanager.") || key.starts_with("heddle.node.");
    settings.iter().filter(|(key, _)| is_theirs(key)).cloned().collect()
}

/// What a reload would change, one line each.
pub fn changes(old: (&Settings, &Config), new: (&Settings, &Config)) -> Vec<String> {
    let paths = |config: &Config| config.queues.iter().map(|queue| queue.path.clone()).collect::<BTreeSet<_>>();
    let (before, after) = (paths(old.1), paths(new.1));
    let mut lines: Vec<_> = after.difference(&before).map(|path| format!("add the queue {path}")).collect();
    lines.extend(before.difference(&after).map(|path| format!("remove the queue {path}")));

    let mut values = BTreeMap::<_, (Option<_>, Option<_>)>::new();
    old.0.iter().for_each(|(key, value)| values.entry(key).or_default().0 = Some(value));
    new.0.iter().for_each(|(key, value)| values.entry(key).or_default().1 = Some(value));
    lines.extend(values.into_iter().filter_map(|(key, values)| match values {
        (Some(old), Some(new)) if old != new => Some(format!("change {key} from {old} to {new}")),
        (None, Some(new)) => Some(format!("set {key} to {new}")),
        (Some(old), None) => Some(format!("unset {key}, which was {old}")),
        _ => None,
    }));
    lines
}
