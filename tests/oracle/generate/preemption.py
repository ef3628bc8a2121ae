"""Preemption's settings and selectors."""

from .draft import CS, PREEMPTION, Draft

UNDERUSED = f"{CS}ordering-policy.priority-utilization.underutilized-preemption."


def add_preemption(d: Draft) -> None:
    d.settings["yarn.resourcemanager.scheduler.monitor.enable"] = "true"
    d.maybe(0.6, PREEMPTION + "natural_termination_factor", 0.5, 1)
    d.maybe(0.6, PREEMPTION + "total_preemption_per_round", 0.25, 1)
    d.maybe(0.5, PREEMPTION + "max_wait_before_kill", 3000, 6000)
    d.maybe(0.3, PREEMPTION + "max_ignored_over_capacity", 0, 0.3)
    d.maybe(0.2, f"{CS}{d.rng.choice(d.leaves)}.disable_preemption", "true")
    if "dominant" in d.features:
        d.maybe(0.3, PREEMPTION + "conservative-drf", "true")
    if "intra" in d.features:
        intra = PREEMPTION + "intra-queue-preemption."
        d.settings[intra + "enabled"] = "true"
        d.maybe(0.5, intra + "max-allowable-limit", 0.5, 1)
        d.maybe(0.4, intra + "preemption-order-policy", "priority_first")
    if "selectors" in d.features:
        d.maybe(0.5, PREEMPTION + "select_based_on_reserved_containers", "true")
        d.maybe(0.3, PREEMPTION + "additional_res_balance_based_on_reserved_containers", "true")
        d.maybe(0.3, PREEMPTION + "preemption-to-balance-queue-after-satisfied.enabled", "true")
        d.settings[PREEMPTION + "preemption-to-balance-queue-after-satisfied.max-wait-before-kill"] = "6000"
        d.maybe(0.3, f"{CS}lazy-preemption-enabled", "true")
        d.maybe(0.4, UNDERUSED + "enabled", "true")
        d.settings[UNDERUSED + "reserved-container-delay-ms"] = "5000"


def add_preemption_switches(d: Draft) -> None:
    """Turns preemption off for part of the tree, perhaps on again below it, or only watches."""
    d.maybe(0.15, PREEMPTION + "observe_only", "true")
    d.maybe(0.5, PREEMPTION + "intra-queue-preemption.minimum-threshold", 0.1, 0.9)
    for flag, probability in [("intra-queue-preemption.disable_preemption", 0.4), ("disable_preemption", 0.2)]:
        d.maybe(probability / 2, f"{CS}root.{flag}", "true")
        for queue in d.queues():
            d.maybe(probability, f"{CS}{queue}.{flag}", "true", "true", "false")


def add_moving_reservations(d: Draft) -> None:
    """The queue of highest priority comes late with large tasks, and reserves on nodes that cannot all be cleared."""
    d.settings |= {
        f"{CS}root.ordering-policy": "priority-utilization",
        PREEMPTION + "total_preemption_per_round": "1",
        UNDERUSED + "enabled": "true",
        UNDERUSED + "reserved-container-delay-ms": str(d.rng.choice([1000, 5000])),
        UNDERUSED + "allow-move-reservation": "true",
        f"{CS}maximum-am-resource-percent": "1",
    }
    for group in d.nodes:
        group["resources"]["memory-mb"] = d.rng.choice([8192, 10240])
    by_guarantee = sorted(d.children["root"], key=lambda queue: int(d.settings[f"{CS}{queue}.capacity"].rstrip("w")))
    for priority, queue in enumerate(by_guarantee):
        d.settings[f"{CS}{queue}.priority"] = str(priority)
    for app in d.apps:
        urgent = f"{app['queue']}.".startswith(f"{by_guarantee[-1]}.")
        app["submit"] = round(app["submit"] / 3 + (50 if urgent else 0), 3)
        for group in app["tasks"]:
            group["resources"]["memory-mb"] = d.rng.choice([6144, 8192] if urgent else [1024, 2048])
