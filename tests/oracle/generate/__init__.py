"""Seeded random workloads, each exercising one family of features."""

import random
from collections.abc import Callable
from typing import Any

from . import allocation, apps, auto_queues, capacities, cluster, labels, limits, ordering, placement, preemption
from .draft import Draft

# The features of each family. One that ends in "?" is on for half of the seeds.
FAMILIES = {
    "basic": "",
    "users": "users",
    "order": "order",
    "dominant": "dominant",
    "vectors": "dominant vectors",
    "labels": "labels",
    "locality": "locality",
    "placement": "placement",
    "preempt": "preempt",
    "preempt-dominant": "preempt dominant",
    "preempt-intra": "preempt intra users order",
    "preempt-selectors": "preempt selectors order",
    "mixed": "users? order? dominant? labels? locality? preempt? intra?",
    "capacities": "capacities labels? dominant? preempt?",
    "rules": "rules",
    "auto-queues": "auto-queues",
    "admission": "crowded wider-limits priority-rules",
    "lifetimes": "lifetimes users? preempt?",
    "allocation": "crowded heartbeats sizes? bursts? locality? dominant?",
    "partitions": "crowded labels labelled-apps partition-rules",
    "preempt-labels": "preempt labels labelled-apps dominant?",
    "preempt-switches": "preempt intra users order switches",
    "preempt-moves": "preempt moves",
}

# Each step runs, in this order, if its feature is on or it names none. The steps draw from one stream of random
# numbers, so a new draw in a step changes the workloads of every family that runs it.
STEPS: list[tuple[str | None, Callable[[Draft], None]]] = [
    (None, cluster.add_scheduler),
    (None, cluster.add_nodes),
    (None, cluster.add_queues),
    ("users", limits.add_limits),
    ("order", ordering.add_ordering),
    ("labels", labels.add_labels),
    ("placement", placement.add_placement),
    ("preempt", preemption.add_preemption),
    (None, apps.add_apps),
    ("capacities", capacities.add_unusual_capacities),
    ("rules", placement.add_json_rules),
    ("auto-queues", auto_queues.add_auto_queues),
    ("wider-limits", limits.add_wider_limits),
    ("priority-rules", ordering.add_priority_rules),
    ("lifetimes", limits.add_lifetimes),
    ("heartbeats", allocation.add_heartbeat_limits),
    ("sizes", allocation.add_sizes),
    ("bursts", ordering.add_bursts),
    ("labelled-apps", labels.label_apps),
    ("partition-rules", labels.add_partition_rules),
    ("switches", preemption.add_preemption_switches),
    ("moves", preemption.add_moving_reservations),
]


def workload(family: str, seed: int, letters: str = "abcd") -> dict[str, Any]:
    """Queue names are spelled with `letters`; nothing else depends on them."""
    rng = random.Random(f"{family}/{seed}")
    features = {f.rstrip("?") for f in FAMILIES[family].split() if not f.endswith("?") or rng.random() < 0.5}
    d = Draft(rng, features, letters, gpus="dominant" in features and rng.random() < 0.4)
    for feature, step in STEPS:
        if feature is None or feature in features:
            step(d)
    return {"settings": d.settings, "nodes": d.nodes, "apps": d.apps, "until": 280}
