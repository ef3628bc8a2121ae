"""Workloads that are very large, or shaped to hurt a scheduler."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks import CS, SHAPES, Shape, workload
from generate.draft import PREEMPTION
from generate.preemption import UNDERUSED

Workload = dict[str, Any]


class Case(NamedTuple):
    description: str
    make: Callable[[int], Workload]
    policies: tuple[str, ...] = ()


def huge(seed: int, shrink: int = 1) -> Workload:
    """Every app runs 19 short tasks and then 19 long ones, so that it ends with 20 live containers."""
    shape = Shape(50_000 // shrink, [10, 20, 50 // shrink], 100_000 // shrink, tasks=0, seconds=(2, 6), until=15)
    made = workload(seed, shape)
    for app in made["apps"]:
        short = app["tasks"][0] | {"count": 19}
        app["tasks"] = [short, short | {"stage": 1, "duration": 3600}]
        app["submit"] = 0
    for group in made["nodes"]:
        group["resources"] = {"memory-mb": 262144, "vcores": 128}
    return made


def one_queue(seed: int, ordering: str) -> Workload:
    made = workload(seed, Shape(nodes=2000, fanout=[1], apps=10_000, tasks=60, seconds=(2, 10), until=30))
    made["settings"][f"{CS}root.q0.ordering-policy"] = ordering
    return made


def users_at_limits(seed: int) -> Workload:
    """The cluster has room to spare, but each user may hold only a five-thousandth of it."""
    made = one_queue(seed, "fifo")
    made["settings"] |= {f"{CS}user-limit-factor": "0.0002", f"{CS}maximum-applications": "100000000"}
    for number, app in enumerate(made["apps"]):
        app["user"] = f"u{number % 3000}"
        del app["master"]
    return made


def full(seed: int) -> Workload:
    """Long tasks leave 8 GiB free on every node, and then 3,000 apps want 16 GiB. One small app keeps things moving."""
    made = workload(seed, SHAPES["large"]._replace(until=120))
    made["settings"]["yarn.scheduler.maximum-allocation-mb"] = "131072"

    def task(gib: int, **fields: int) -> dict[str, Any]:
        return {"resources": {"memory-mb": gib * 1024, "vcores": 1}, **fields}

    for app in made["apps"]:
        app |= {"submit": 5, "tasks": [task(16, count=100, duration=60)]}
        del app["master"]
    queue = made["apps"][0]["queue"]
    made["apps"] += [
        {"name": "filler", "queue": queue, "tasks": [task(120, count=5000, duration=3600)]},
        {"name": "ticker", "queue": queue, "tasks": [task(1, stage=stage, duration=1) for stage in range(100)]},
    ]
    return made


def labels_and_locality(seed: int) -> Workload:
    """A fifth of the nodes are a shared partition, and a fifth an exclusive one. Half of other apps prefer nodes."""
    made, rng = workload(seed, SHAPES["large"]), random.Random(seed)
    settings, machine = made["settings"], made["nodes"][0] | {"count": 50}
    labels: list[dict[str, Any]] = [{}, {}, {}, {"label": "shared", "exclusive": False}, {"label": "own"}]
    made["nodes"] = [machine | {"rack": f"/r{rack}"} | labels[rack // 20] for rack in range(100)]
    settings["yarn.node-labels.enabled"] = "true"
    for key, weight in [(f"{CS}root.capacity", "100"), *settings.items()]:
        if key.endswith(".capacity"):
            for label in ["shared", "own"]:
                settings[f"{key.removesuffix('capacity')}accessible-node-labels.{label}.capacity"] = weight
    for app in made["apps"]:
        if rng.random() < 0.3:
            app["tasks"][0]["label"] = rng.choice(["shared", "own"])
        elif rng.random() < 0.5:
            app["tasks"][0]["hosts"] = [f"n{rng.randint(1, 3000)}" for _ in range(3)]
    return made


def every_selector(seed: int) -> Workload:
    made, rng = workload(seed, SHAPES["preempt"]), random.Random(seed)
    switches = [
        PREEMPTION + "intra-queue-preemption.enabled",
        PREEMPTION + "select_based_on_reserved_containers",
        PREEMPTION + "additional_res_balance_based_on_reserved_containers",
        PREEMPTION + "preemption-to-balance-queue-after-satisfied.enabled",
        UNDERUSED + "enabled",
        UNDERUSED + "allow-move-reservation",
    ]
    made["settings"] |= dict.fromkeys(switches, "true") | {
        UNDERUSED + "reserved-container-delay-ms": "5000",
        f"{CS}root.ordering-policy": "priority-utilization",
        **{f"{CS}root.q{number}.priority": str(number) for number in range(5)},
        f"{CS}minimum-user-limit-percent": "25",
        "yarn.cluster.max-application-priority": "3",
    }
    for app in made["apps"]:
        app["priority"] = rng.randrange(4)
    return made


def standard(name: str) -> Callable[[int], Workload]:
    return lambda seed: workload(seed, SHAPES[name])


CASES = [
    Case("50,000 nodes, 10,000 queues, 100,000 apps, 2 million live containers", huge),
    Case("A tenth of that", lambda seed: huge(seed, shrink=10)),
    Case("10,000 apps in one `fair` queue", lambda seed: one_queue(seed, "fair")),
    Case("3,000 users at their limits in one queue", users_at_limits),
    Case("5,000 full nodes where nothing fits, for two minutes", full),
    Case("`large` with labels and locality", labels_and_locality),
    Case("`large` under `fair-share`", standard("large"), ("fair-share",)),
    Case("`preempt` with every selector on", every_selector),
    Case("`preempt` under `least-waste`", standard("preempt"), ("least-waste",)),
]
