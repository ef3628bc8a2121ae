//! The host's config as a file carries it: whole, or for one subtree with all else folded into one queue.

use heddle_config::catalog::SECTIONS;
use heddle_config::{Config, PREEMPTION, SCHEDULER, Share};
use heddle_sdk::Resources;
use heddle_workload::Settings;

use crate::Refusal;
use crate::ledger::{Ledger, lineage};
use crate::settings::properties_of;

pub const OTHERS: &str = "others";

/// Keys that only a live host reads.
const LIVE: [&str; 4] = ["heddle.host.", "heddle.node.", "heddle.yarn.", "yarn.nodemanager."];
/// The file's apps were admitted and placed already. These keys would do that again, and they name users.
const ADMISSION: [&str; 7] = [
    "yarn.acl.enable",
    "yarn.admin.acl",
    "yarn.scheduler.queue-placement-rules",
    "yarn.scheduler.capacity.queue-mappings",
    "yarn.scheduler.capacity.mapping-rule-",
    "yarn.scheduler.capacity.workflow-priority-mappings",
    "yarn.workflow-id.",
];
const ADMISSION_TO_A_QUEUE: [&str; 4] =
    ["state", "acl_submit_applications", "acl_administer_queue", "acl_application_max_priority"];
/// What a queue takes from those above it.
const INHERITED: [&str; 10] = [
    "accessible-node-labels",
    "default-node-label-expression",
    "maximum-allocation",
    "maximum-allocation-mb",
    "maximum-allocation-vcores",
    "maximum-application-lifetime",
    "default-application-lifetime",
    "disable_preemption",
    "intra-queue-preemption.disable_preemption",
    "heddle.fair-share-preemption",
];
/// `auto-create-child-queue` makes a leaf only for a mapping rule.
const AS_SPECIFIED: &str = r#"{"rules": [{"type": "user", "matches": "*", "policy": "specified", "create": true}]}"#;

/// Hadoop starts one container on a node in a heartbeat. A host fills the node at once, and with these the lab does too.
const ALL_AT_ONCE: [(&str, &str); 3] = [
    ("multiple-assignments-enabled", "true"),
    ("maximum-container-assignments", "-1"),
    ("maximum-offswitch-assignments", "1000000"),
];

/// Each partition's name and size, the default one first.
pub type Partitions<'a> = [(&'a str, Resources)];

/// Under which the lab behaves as this cluster does.
pub fn in_effect(ledger: &Ledger) -> crate::Settings {
    let pace = ALL_AT_ONCE.iter().filter(|_| !ledger.mirror.is_on());
    let pace = pace.map(|(key, value)| (format!("{SCHEDULER}per-node-heartbeat.{key}"), value.to_string()));
    ledger.settings.iter().cloned().chain(pace).collect()
}

pub fn portable(stored: &crate::Settings, top: &str, partitions: &Partitions) -> Result<Settings, Refusal> {
    let mut settings: Settings = stored.iter().filter(|(key, _)| is_carried(key)).cloned().collect();
    if top != "root" {
        let config = Config::new(&properties_of(stored)).map_err(Refusal::invalid)?;
        settings = confined(&settings, &config, top, partitions)?;
    }
    if settings.keys().any(|key| key.ends_with(".auto-create-child-queue.enabled")) {
        let rule = [("mapping-rule-format", "json"), ("mapping-rule-json", AS_SPECIFIED)];
        let keys = rule.into_iter().chain([("queue-mappings-override.enable", "true")]);
        settings.extend(keys.map(|(key, value)| (format!("{SCHEDULER}{key}"), value.into())));
    }
    settings.sort_keys();
    Ok(settings)
}

/// The queue that stands for all that is outside the subtree at `top`.
pub fn others(top: &str) -> String {
    let path = format!("root.{OTHERS}");
    if lineage(top).any(|above| above == path) { format!("root.the-{OTHERS}") } else { path }
}

fn is_carried(key: &str) -> bool {
    let last = key.rsplit('.').next().unwrap_or_default();
    let guards_a_queue = key.starts_with(SCHEDULER) && ADMISSION_TO_A_QUEUE.contains(&last);
    !guards_a_queue && !LIVE.iter().chain(&ADMISSION).any(|start| key.starts_with(start))
}

/// Whether a key names no queue, user or policy.
fn is_common(key: &str) -> bool {
    let is_listed = |section: &heddle_config::catalog::Section| {
        key.strip_prefix(section.prefix).is_some_and(|rest| section.keys().any(|(listed, _)| listed == rest))
    };
    key.starts_with(PREEMPTION) || key.starts_with("yarn.resource-types") || SECTIONS.iter().any(is_listed)
}

fn confined(all: &Settings, config: &Config, top: &str, partitions: &Partitions) -> Result<Settings, Refusal> {
    let created = || Refusal::Invalid(format!("{top} is created on demand: name a queue that the config lists"));
    let index = config.find_queue(top).ok_or_else(created)?;
    let own = [format!("{SCHEDULER}{top}."), format!("heddle.{top}.")];
    let is_kept = |key: &str| match own.iter().find_map(|start| key.strip_prefix(start)) {
        Some(rest) => !is_capacity(rest),
        None => !key.starts_with(&format!("{SCHEDULER}root.")) && is_common(key),
    };
    let mut kept: Settings = all.iter().filter(|(key, _)| is_kept(key)).map(|(a, b)| (a.clone(), b.clone())).collect();

    let ordering = (!config.queues[index].is_leaf).then_some("ordering-policy");
    let keys = INHERITED.into_iter().chain(ordering).map(|key| (SCHEDULER, key));
    for (start, key) in keys.chain([("heddle.", "fair-share-preemption")]) {
        let nearest = lineage(top).find_map(|path| all.get(&format!("{start}{path}.{key}")));
        kept.extend(nearest.map(|value| (format!("{start}{top}.{key}"), value.clone())));
    }

    let is_vector = all.get(&format!("{SCHEDULER}legacy-queue-mode.enabled")).is_some_and(|on| is_false(on));
    let is_absolute = all.get(&format!("{}capacity", own[0])).is_some_and(|value| value.contains('['));
    let mut trunk = Trunk { settings: &mut kept, config, top, in_amounts: is_vector || is_absolute };
    trunk.list_queues();
    let shares = config.entitlements(partitions).queues.swap_remove(index).shares;
    partitions.iter().zip(shares).for_each(|(&(label, total), share)| trunk.divide(label, total, share));
    Ok(kept)
}

fn is_false(flag: &str) -> bool {
    flag.trim().eq_ignore_ascii_case("false")
}

/// Of the queue itself, in any partition.
fn is_capacity(key: &str) -> bool {
    let by_label = key.strip_prefix("accessible-node-labels.").and_then(|rest| rest.split_once('.'));
    matches!(by_label.map_or(key, |(_, key)| key), "capacity" | "maximum-capacity")
}

/// The queues from root down to `top`, each now its parent's only child, and the one queue beside them.
struct Trunk<'a> {
    settings: &'a mut Settings,
    config: &'a Config,
    top: &'a str,
    /// Hadoop does not let percentages stand above or below amounts.
    in_amounts: bool,
}

impl Trunk<'_> {
    fn set(&mut self, path: &str, key: &str, value: impl ToString) {
        self.settings.insert(format!("{SCHEDULER}{path}.{key}"), value.to_string());
    }

    fn list_queues(&mut self) {
        let others = others(self.top);
        for (parent, name) in lineage(self.top).filter_map(|path| path.rsplit_once('.')) {
            let beside = others.strip_prefix("root.").filter(|_| parent == "root");
            self.set(parent, "queues", [name].into_iter().chain(beside).collect::<Vec<_>>().join(","));
        }
        self.set(&others, "user-limit-factor", -1);
    }

    fn divide(&mut self, label: &str, total: Resources, share: Share) {
        // A maximum of nothing reads as no maximum. A label that no queue is given stays out of reach.
        if self.in_amounts && !label.is_empty() && share.maximum == Resources::ZERO {
            return;
        }
        let start = if label.is_empty() { String::new() } else { format!("accessible-node-labels.{label}.") };
        let (least, most) = (format!("{start}capacity"), format!("{start}maximum-capacity"));
        let (config, others) = (self.config, others(self.top));
        let amounts = |amounts| {
            let named = config.resource_types.named(amounts).map(|(name, amount)| format!("{name}={amount}"));
            format!("[{}]", named.collect::<Vec<_>>().join(",").replacen("memory-mb", "memory", 1))
        };
        let percent = (share.absolute_capacity * 100.0).clamp(0.0, 100.0);
        for path in lineage(self.top).filter(|path| *path != "root") {
            let is_highest = lineage(path).count() == 2;
            if self.in_amounts {
                self.set(path, &least, amounts(share.guarantee));
                self.set(path, &most, amounts(share.maximum));
            } else if is_highest {
                self.set(path, &least, percent);
                self.set(path, &most, (share.absolute_maximum * 100.0).clamp(0.0, 100.0));
            } else {
                self.set(path, &least, 100);
            }
            let has_children = path != self.top || self.settings.contains_key(&format!("{SCHEDULER}{path}.queues"));
            if has_children && !self.in_amounts {
                self.set(path, "allow-zero-capacity-sum", true);
            }
        }
        let rest = (total - share.guarantee).at_least_zero();
        self.set(&others, &least, if self.in_amounts { amounts(rest) } else { (100.0 - percent).to_string() });
        if !label.is_empty() {
            self.set("root", &least, 100);
        }
    }
}

#[cfg(test)]
mod tests;
