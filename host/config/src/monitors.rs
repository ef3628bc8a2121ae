//! The ResourceManager's periodic tasks: preemption, and the upkeep of auto-created queues.

use crate::reader::Keys;
use crate::{PREEMPTION, SCHEDULER, plug_in};

#[derive(Clone, Copy, Debug)]
pub struct Preemption {
    pub enabled: bool,
    pub interval_ms: u64,
    pub wait_before_kill_ms: u64,
    pub cluster_share_per_round: f32,
    pub observe_only: bool,
    pub lazy: bool,
    pub dead_zone: f64,
    pub termination_factor: f64,
    pub conservative_drf: bool,
    pub for_reservations: bool,
    /// `additional_res_balance_based_on_reserved_containers`
    pub count_reserved_demand: bool,
    /// The wait before a kill, when preemption to balance is on.
    pub balance_wait_ms: Option<u64>,
    /// How old a reservation must be, when preemption by queue priority is on.
    pub priority_delay_ms: Option<u64>,
    pub move_reservations: bool,
    pub within_queue_threshold: f32,
    pub within_queue_limit: f32,
    pub within_queue_priority_first: bool,
    pub within_queue_conservative_drf: bool,
}

/// When auto-created queues need attention, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Upkeep {
    /// How often [`Config::reassign_guarantees`](crate::Config::reassign_guarantees) is due, if Hadoop would run it.
    pub reassign_every_ms: Option<u64>,
    /// How often idle queues are looked for, and how long one must have been idle, if Hadoop would remove them.
    pub expire_every_ms: Option<u64>,
}

const PACKAGE: &str = "org.apache.hadoop.yarn.server.resourcemanager.";
const PREEMPT: &str = "monitor.capacity.ProportionalCapacityPreemptionPolicy";
const REASSIGN: &str = "scheduler.capacity.QueueManagementDynamicEditPolicy";
const EXPIRE: &str = "scheduler.capacity.AutoCreatedQueueDeletionPolicy";

pub(crate) fn read(all: &Keys) -> (Preemption, Upkeep) {
    let running = running(all);
    let preemption = monitor(all, running.contains(&PREEMPT), |enabled| Preemption::read(all, enabled));
    let reassign_every_ms = monitor(all, running.contains(&REASSIGN), |runs| {
        let every = period(all, "yarn.resourcemanager.monitor.capacity.queue-management.monitoring-interval");
        runs.then_some(every.unwrap_or(1500))
    });
    let expire_every_ms = monitor(all, running.contains(&EXPIRE), |runs| {
        let seconds = period(&all.under(SCHEDULER), "auto-queue-creation-v2.queue-expiration-time");
        runs.then_some(seconds.unwrap_or(300).saturating_mul(1000))
    });
    (preemption, Upkeep { reassign_every_ms, expire_every_ms })
}

fn running(all: &Keys) -> Vec<&'static str> {
    let keys = all.of("yarn.resourcemanager.scheduler.monitor");
    let policies = keys.get("policies");
    if !keys.is_on("enable") {
        return Vec::new();
    }
    let Some(policies) = policies else { return vec![PREEMPT] };
    let known = |class: &str| {
        let found = [PREEMPT, REASSIGN, EXPIRE].into_iter().find(|&name| class.strip_prefix(PACKAGE) == Some(name));
        let found = found.or((class == plug_in::PREEMPTION).then_some(PREEMPT));
        if found.is_none() && class != plug_in::OBSERVER {
            policies.warn(format!("the monitor {class} is not supported, and does not run"));
        }
        found
    };
    policies.items().filter_map(known).collect()
}

/// Hadoop checks a monitor's keys only when it runs.
fn monitor<T>(all: &Keys, runs: bool, read: impl FnOnce(bool) -> T) -> T {
    if runs { read(true) } else { all.report.excusing("its monitor is off", || read(false)) }
}

/// The time between two runs of something, which must be above zero.
pub(crate) fn period(keys: &Keys, name: &str) -> Option<u64> {
    let value = keys.get(name)?;
    u64::try_from(value.integer::<i64>()?).ok().filter(|&time| time > 0).or_else(|| value.expected("above zero"))
}

fn wait(keys: &Keys, name: &str, default: u64) -> u64 {
    keys.integer::<i64>(name).map_or(default, |time| time.try_into().unwrap_or(0))
}

impl Preemption {
    fn read(all: &Keys, enabled: bool) -> Self {
        let (keys, scheduler) = (all.under(PREEMPTION), all.under(SCHEDULER));
        let (within, balance) =
            (keys.of("intra-queue-preemption"), keys.of("preemption-to-balance-queue-after-satisfied"));
        let by_priority = scheduler.of("ordering-policy.priority-utilization.underutilized-preemption");
        let balance_wait = wait(&balance, "max-wait-before-kill", 300_000);
        let priority_delay = wait(&by_priority, "reserved-container-delay-ms", 60_000);
        let priority_first =
            within.get("preemption-order-policy").and_then(|value| match value.bare()?.to_ascii_lowercase().as_str() {
                "priority_first" => Some(true),
                "userlimit_first" => Some(false),
                _ => value.expected("userlimit_first or priority_first"),
            });
        Self {
            enabled,
            interval_ms: period(&keys, "monitoring_interval").unwrap_or(3000),
            wait_before_kill_ms: wait(&keys, "max_wait_before_kill", 15_000),
            cluster_share_per_round: keys.decimal("total_preemption_per_round").unwrap_or(0.1),
            observe_only: keys.is_on("observe_only"),
            lazy: scheduler.is_on("lazy-preemption-enabled"),
            dead_zone: keys.decimal("max_ignored_over_capacity").unwrap_or(0.1),
            termination_factor: keys.decimal("natural_termination_factor").unwrap_or(0.2),
            conservative_drf: keys.is_on("conservative-drf"),
            for_reservations: keys.is_on("select_based_on_reserved_containers"),
            count_reserved_demand: keys.is_on("additional_res_balance_based_on_reserved_containers"),
            balance_wait_ms: balance.is_on("enabled").then_some(balance_wait),
            priority_delay_ms: by_priority.is_on("enabled").then_some(priority_delay),
            move_reservations: by_priority.is_on("allow-move-reservation"),
            within_queue_threshold: within.decimal("minimum-threshold").unwrap_or(0.5),
            within_queue_limit: within.decimal("max-allowable-limit").unwrap_or(0.2),
            within_queue_priority_first: priority_first.unwrap_or(false),
            within_queue_conservative_drf: within.flag("conservative-drf").unwrap_or(true),
        }
    }
}
