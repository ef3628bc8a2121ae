//! Small seeded clusters, for the hunt and for property tests.

mod apps;
mod queues;

use heddle_config::{PREEMPTION, SCHEDULER};
use heddle_resource::{Amounts, MEMORY, VCORES};
use heddle_workload::{NodeGroup, Settings, Workload};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::lineup::MONITOR;

/// Apps arrive in the first few minutes. The rest gives a policy time to settle, or to show that it does not.
const LENGTH: u64 = 20 * 60_000;
const LABEL: &str = "fast";
const GPU: &str = "yarn.io/gpu";

/// What a random cluster may use. Each one that is allowed appears in some seeds, and not in others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    pub labels: bool,
    pub gpus: bool,
    pub locality: bool,
    pub fair_queues: bool,
    /// Within queues, for fair shares, for reservations, by queue priority and to balance.
    pub every_selector: bool,
    pub lazy_preemption: bool,
}

impl Features {
    pub const NONE: Self = Self {
        labels: false,
        gpus: false,
        locality: false,
        fair_queues: false,
        every_selector: false,
        lazy_preemption: false,
    };
    /// All but the kinds of preemption that an operator must turn on.
    pub const USUAL: Self = Self { labels: true, gpus: true, locality: true, fair_queues: true, ..Self::NONE };
    pub const ALL: Self = Self { every_selector: true, lazy_preemption: true, ..Self::USUAL };
}

/// A valid workload with preemption on, none of whose apps is rejected. It is the same on every machine.
pub fn random_cluster(seed: u64, features: Features) -> Workload {
    let mut maker = Maker {
        dice: Xoshiro256PlusPlus::seed_from_u64(seed),
        features,
        settings: Settings::new(),
        is_calm: false,
        has_label: false,
        has_gpus: false,
    };
    maker.choose_rules();
    let nodes = maker.nodes();
    let leaves = maker.queues("root", 2);
    let apps = maker.apps(&nodes, &leaves);
    Workload { settings: maker.settings, until: Some(LENGTH), nodes, apps, ..Workload::default() }
}

struct Maker {
    dice: Xoshiro256PlusPlus,
    features: Features,
    settings: Settings,
    /// It has room for nearly all of its work, so any kill stands out.
    is_calm: bool,
    has_label: bool,
    has_gpus: bool,
}

impl Maker {
    fn chance(&mut self, percent: u32) -> bool {
        self.dice.random_ratio(percent, 100)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.dice).expect("there is always a choice")
    }

    fn set(&mut self, prefix: &str, key: &str, value: impl ToString) {
        self.settings.insert(format!("{prefix}{key}"), value.to_string());
    }

    /// Returns whether it was set.
    fn sometimes(&mut self, percent: u32, prefix: &str, key: &str, values: &[&str]) -> bool {
        let value = self.chance(percent).then(|| self.pick(values));
        value.map(|value| self.set(prefix, key, value)).is_some()
    }

    fn choose_rules(&mut self) {
        const ON: &[&str] = &["true"];
        const DOMINANT: &[&str] = &["org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"];
        self.set(MONITOR, "", true);
        self.set("yarn.scheduler.", "maximum-allocation-vcores", 8);
        self.set("yarn.cluster.", "max-application-priority", 10);
        self.sometimes(80, SCHEDULER, "maximum-am-resource-percent", &["0.5", "1"]);
        self.sometimes(50, SCHEDULER, "per-node-heartbeat.maximum-offswitch-assignments", &["4", "100"]);
        self.is_calm = self.chance(50);
        let is_dominant =
            self.sometimes(if self.is_calm { 85 } else { 50 }, SCHEDULER, "resource-calculator", DOMINANT);
        self.has_gpus = self.features.gpus && is_dominant && self.sometimes(20, "yarn.", "resource-types", &[GPU]);
        self.has_label = self.features.labels && self.sometimes(25, "yarn.", "node-labels.enabled", ON);

        self.sometimes(70, PREEMPTION, "monitoring_interval", &["5000", "10000"]);
        self.sometimes(30, PREEMPTION, "max_wait_before_kill", &["5000", "30000"]);
        self.sometimes(50, PREEMPTION, "total_preemption_per_round", &["0.25", "1"]);
        self.sometimes(50, PREEMPTION, "natural_termination_factor", &["0.5", "1"]);
        self.sometimes(20, PREEMPTION, "max_ignored_over_capacity", &["0.05", "0.25"]);
        if self.features.lazy_preemption {
            self.sometimes(30, SCHEDULER, "lazy-preemption-enabled", ON);
        }
        if self.features.every_selector {
            let within = format!("{PREEMPTION}intra-queue-preemption.");
            if self.sometimes(50, &within, "enabled", ON) {
                self.sometimes(50, &within, "preemption-order-policy", &["priority_first"]);
                self.sometimes(50, "heddle.", "fair-share-preemption", ON);
            }
            self.sometimes(40, PREEMPTION, "select_based_on_reserved_containers", ON);
            self.sometimes(20, PREEMPTION, "additional_res_balance_based_on_reserved_containers", ON);
            let balance = format!("{PREEMPTION}preemption-to-balance-queue-after-satisfied.");
            if self.sometimes(30, &balance, "enabled", ON) {
                self.set(&balance, "max-wait-before-kill", 20_000);
            }
            let by_priority = format!("{SCHEDULER}ordering-policy.priority-utilization.underutilized-preemption.");
            if self.sometimes(30, &by_priority, "enabled", ON) {
                self.set(SCHEDULER, "root.ordering-policy", "priority-utilization");
                self.sometimes(50, &by_priority, "allow-move-reservation", ON);
            }
        }
    }

    /// The labelled ones, if any, are last.
    fn nodes(&mut self) -> Vec<NodeGroup> {
        let group = |maker: &mut Self, rack| {
            let size = amounts(maker.pick(&[16, 32]), maker.pick(&[16, 32]), if maker.has_gpus { 4 } else { 0 });
            NodeGroup { rack: format!("/rack{rack}"), ..NodeGroup::new(maker.dice.random_range(2..=4), size) }
        };
        let mut nodes: Vec<_> = (0..self.pick(&[1, 2])).map(|rack| group(self, rack)).collect();
        if self.has_label {
            nodes.push(NodeGroup { label: Some(LABEL.into()), exclusive: self.chance(50), ..group(self, 2) });
        }
        nodes
    }
}

pub(crate) fn amounts(gib: u64, vcores: u64, gpus: u64) -> Amounts {
    let given = [(MEMORY, gib * 1024), (VCORES, vcores), (GPU, gpus)].into_iter().filter(|(_, amount)| *amount > 0);
    Amounts(given.map(|(name, amount)| (name.into(), amount.into())).collect())
}
