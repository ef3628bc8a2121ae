//! Every key that Heddle knows of, and what it does with it. `docs/hadoop-keys.md` shows the same list.

use Support::{Live, Meaningless, Supported, Unsupported};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// With when it applies, for a key that does not always.
    Supported(&'static str),
    /// The live host or its agents read it; the scheduler does not.
    Live,
    /// It tunes a part of Hadoop that Heddle has no need of.
    Meaningless,
    /// With the one value that asks for nothing.
    Unsupported(&'static str),
}

/// Keys that share a prefix. A `*` in a key stands for a name.
#[derive(Clone, Copy, Debug)]
pub struct Section {
    pub prefix: &'static str,
    groups: &'static [(Support, &'static str)],
}

impl Section {
    /// Without the prefix.
    pub fn keys(self) -> impl Iterator<Item = (&'static str, Support)> {
        self.groups.iter().flat_map(|&(support, keys)| keys.split_ascii_whitespace().map(move |key| (key, support)))
    }

    pub(crate) fn support_of(self, key: &str) -> Option<Support> {
        let matches = |pattern: &str| match pattern.split_once('*') {
            Some((start, end)) => {
                key.strip_prefix(start).is_some_and(|rest| rest.len() > end.len() && rest.ends_with(end))
            }
            None => key == pattern,
        };
        self.keys().find(|(pattern, _)| matches(pattern)).map(|(_, support)| support)
    }
}

pub const SECTIONS: [Section; 5] = [QUEUE, SCHEDULER, PREEMPTION, YARN, HEDDLE];

/// Whether the key is one of ours, or is in a namespace that is wholly ours.
pub(crate) fn may_matter(key: &str) -> bool {
    let is_listed = key.strip_prefix(YARN.prefix).is_some_and(|rest| YARN.support_of(rest).is_some());
    is_listed || [SCHEDULER, PREEMPTION, HEDDLE].iter().any(|section| key.starts_with(section.prefix))
}

const ALWAYS: Support = Supported("");

pub(crate) const QUEUE: Section = Section {
    prefix: "yarn.scheduler.capacity.QUEUE.",
    groups: &[
        (
            ALWAYS,
            "queues capacity maximum-capacity state priority ordering-policy max-parallel-apps
             maximum-allocation accessible-node-labels default-node-label-expression
             accessible-node-labels.*.capacity accessible-node-labels.*.maximum-capacity user-settings.*.weight
             acl_submit_applications acl_administer_queue maximum-application-lifetime default-application-lifetime
             disable_preemption intra-queue-preemption.disable_preemption heddle.fair-share-preemption
             auto-create-child-queue.enabled auto-queue-creation-v2.enabled",
        ),
        (Supported("when maximum-allocation is not set"), "maximum-allocation-mb maximum-allocation-vcores"),
        (
            Supported("to a leaf, and is not inherited"),
            "minimum-user-limit-percent user-limit-factor maximum-applications maximum-am-resource-percent
             accessible-node-labels.*.maximum-am-resource-percent default-application-priority
             acl_application_max_priority",
        ),
        (Supported("to a leaf whose ordering-policy is fair"), "ordering-policy.fair.enable-size-based-weight"),
        (
            Supported("to a leaf whose ordering-policy is fifo-with-partitions"),
            "ordering-policy.exclusive-enforced-partitions",
        ),
        (Supported("to a queue that lists children"), "allow-zero-capacity-sum"),
        (
            Supported("with auto-create-child-queue.enabled"),
            "auto-create-child-queue.max-queues auto-create-child-queue.fail-on-exceeding-parent-capacity
             auto-create-child-queue.management-policy leaf-queue-template.*",
        ),
        (
            Supported("with auto-queue-creation-v2.enabled"),
            "auto-queue-creation-v2.max-queues auto-queue-creation-v2.maximum-queue-depth
             auto-queue-creation-v2.template.* auto-queue-creation-v2.leaf-template.*
             auto-queue-creation-v2.parent-template.*",
        ),
        (
            Supported("to a created queue, so it belongs in a template"),
            "auto-queue-creation-v2.queue-auto-removal.enable",
        ),
        (Unsupported("false"), "reservable"),
        (Unsupported(""), "multi-node-sorting.policy"),
        (
            Meaningless,
            "acl_administer_reservations acl_list_reservations acl_submit_reservations average-capacity
             instantaneous-max-capacity reservation-agent reservation-enforcement-window reservation-move-on-expiry
             reservation-planner reservation-policy reservation-window show-reservations-as-queues",
        ),
    ],
};

pub(crate) const SCHEDULER: Section = Section {
    prefix: crate::SCHEDULER,
    groups: &[
        (
            ALWAYS,
            "resource-calculator legacy-queue-mode.enabled maximum-applications global-queue-max-application
             maximum-am-resource-percent minimum-user-limit-percent user-limit-factor max-parallel-apps
             user.max-parallel-apps user.*.max-parallel-apps node-locality-delay rack-locality-additional-delay
             rack-locality-full-reset reservations-continue-look-all-nodes
             per-node-heartbeat.multiple-assignments-enabled per-node-heartbeat.maximum-container-assignments
             per-node-heartbeat.maximum-offswitch-assignments mapping-rule-format queue-mappings-override.enable
             workflow-priority-mappings workflow-priority-mappings-override.enable
             auto-queue-creation-v2.maximum-queue-depth auto-queue-creation-v2.queue-expiration-time
             lazy-preemption-enabled ordering-policy.priority-utilization.underutilized-preemption.enabled
             ordering-policy.priority-utilization.underutilized-preemption.reserved-container-delay-ms
             ordering-policy.priority-utilization.underutilized-preemption.allow-move-reservation",
        ),
        (Supported("when mapping-rule-format is legacy"), "queue-mappings"),
        (Supported("when mapping-rule-format is json"), "mapping-rule-json"),
        (Supported("when mapping-rule-format is json and mapping-rule-json is not set"), "mapping-rule-json-file"),
        (Unsupported("false"), "schedule-asynchronously.enable multi-node-placement-enabled"),
        (Unsupported(""), "multi-node-sorting.policy"),
        (
            Meaningless,
            "schedule-asynchronously.maximum-threads schedule-asynchronously.maximum-pending-backlogs
             schedule-asynchronously.scheduling-interval-ms multi-node-sorting.policy.*
             skip-allocate-on-nodes-with-reserved-containers application.fail-fast user-metrics.enable
             queue.auto.refresh.monitoring-interval",
        ),
    ],
};

pub(crate) const PREEMPTION: Section = Section {
    prefix: crate::PREEMPTION,
    groups: &[(
        ALWAYS,
        "monitoring_interval max_wait_before_kill total_preemption_per_round max_ignored_over_capacity
         natural_termination_factor observe_only conservative-drf select_based_on_reserved_containers
         additional_res_balance_based_on_reserved_containers preemption-to-balance-queue-after-satisfied.enabled
         preemption-to-balance-queue-after-satisfied.max-wait-before-kill intra-queue-preemption.enabled
         intra-queue-preemption.minimum-threshold intra-queue-preemption.max-allowable-limit
         intra-queue-preemption.preemption-order-policy intra-queue-preemption.conservative-drf",
    )],
};

pub(crate) const YARN: Section = Section {
    prefix: "yarn.",
    groups: &[
        (
            ALWAYS,
            "scheduler.minimum-allocation-mb scheduler.minimum-allocation-vcores scheduler.maximum-allocation-mb
             scheduler.maximum-allocation-vcores resource-types resourcemanager.nodemanagers.heartbeat-interval-ms
             resourcemanager.scheduler.monitor.enable resourcemanager.scheduler.monitor.policies
             resourcemanager.monitor.capacity.queue-management.monitoring-interval acl.enable
             cluster.max-application-priority workflow-id.tag-prefix scheduler.queue-placement-rules
             node-labels.enabled node-labels.exclusive-enforced-partitions
             resourcemanager.node-labels.am.allow-non-exclusive-allocation
             resourcemanager.node-labels.am.default-node-label-expression",
        ),
        (Supported("when mapping-rule-format is legacy"), "scheduler.queue-placement-rules.app-name"),
        (
            Supported("to a type listed in yarn.resource-types"),
            "resource-types.*.units resource-types.*.type resource-types.*.minimum-allocation
             resource-types.*.maximum-allocation",
        ),
        (
            Unsupported("org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler"),
            "resourcemanager.scheduler.class",
        ),
        (
            Live,
            "nodemanager.resource.* nodemanager.linux-container-executor.cgroups.*
             nodemanager.sleep-delay-before-sigkill.ms",
        ),
        (Unsupported("file"), "scheduler.configuration.store.class"),
        (Unsupported("disabled"), "resourcemanager.placement-constraints.handler"),
        (Unsupported(""), "authorization-provider node-labels.am.default-node-label-expression"),
        (
            Unsupported("false"),
            "resourcemanager.reservation-system.enable resourcemanager.opportunistic-container-allocation.enabled
             resourcemanager.application-tag-based-placement.enable resourcemanager.resource-profiles.enabled
             resourcemanager.nodemanagers.heartbeat-interval-scaling-enable",
        ),
        (
            Meaningless,
            "admin.acl resource-types.*.tags scheduler.include-port-in-node-name
             resourcemanager.rm.container-allocation.expiry-interval-ms",
        ),
    ],
};

pub(crate) const HEDDLE: Section = Section {
    prefix: "heddle.",
    groups: &[
        (ALWAYS, "emulate-hadoop fair-share-preemption"),
        (Live, "host.* node.* yarn.*"),
        (
            Supported("to a queue's full path, and not beside its heddle.fair-share-preemption"),
            "*.fair-share-preemption",
        ),
    ],
};
