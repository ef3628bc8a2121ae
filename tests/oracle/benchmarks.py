#!/usr/bin/env python3
"""Writes the large workloads that speed is measured on: benchmarks.py FOLDER [SEED]"""

import json
import random
import sys
from pathlib import Path
from typing import Any, NamedTuple

CS = "yarn.scheduler.capacity."


class Shape(NamedTuple):
    nodes: int
    fanout: list[int]
    apps: int
    tasks: int
    seconds: tuple[int, int]
    until: int
    preempt: bool = False


SHAPES = {
    "small": Shape(nodes=100, fanout=[4], apps=100, tasks=1500, seconds=(2, 10), until=200),
    "large": Shape(nodes=5000, fanout=[5, 6, 8], apps=3000, tasks=200, seconds=(2, 10), until=16),
    "wide": Shape(nodes=1000, fanout=[1000], apps=3000, tasks=60, seconds=(2, 10), until=6),
    "preempt": Shape(nodes=3000, fanout=[5, 6, 8], apps=2000, tasks=150, seconds=(600, 900), until=60, preempt=True),
}


def workload(seed: int, shape: Shape) -> dict[str, Any]:
    """With `preempt`, half of the queues fill the cluster and the others arrive after 10 seconds."""
    nodes, fanout, apps, tasks, seconds, until, preempt = shape
    rng = random.Random(seed)
    settings = {
        CS + "resource-calculator": "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
        CS + "per-node-heartbeat.maximum-offswitch-assignments": "100",
        CS + "maximum-am-resource-percent": "1",
        CS + "maximum-applications": "1000000",
        CS + "user-limit-factor": "-1",
        "yarn.resourcemanager.scheduler.monitor.enable": str(preempt).lower(),
    }
    leaves = ["root"]
    for width in fanout:
        parents, leaves = leaves, []
        for parent in parents:
            settings[f"{CS}{parent}.queues"] = ",".join(f"q{i}" for i in range(width))
            for i, weight in enumerate(rng.sample(range(10, 30 + 2 * width), width)):
                settings[f"{CS}{parent}.q{i}.capacity"] = f"{weight}w"
                leaves.append(f"{parent}.q{i}")
    for leaf in leaves:
        settings[f"{CS}{leaf}.ordering-policy"] = rng.choice(["fifo", "fair"])
    early = set(rng.sample(leaves, len(leaves) // 2)) if preempt else set(leaves)
    made = []
    for i in range(apps):
        queue, size = rng.choice(leaves), rng.choice([1, 1, 2, 4])
        group = {
            "count": rng.randint(tasks // 2, tasks * 3 // 2),
            "duration": rng.randint(*seconds),
            "resources": {"memory-mb": size * 2048, "vcores": size},
        }
        made.append(
            {
                "name": f"app{i}",
                "queue": queue,
                "user": f"u{rng.randrange(50)}",
                "tasks": [group],
                "submit": (0 if queue in early else 10) + i / 1000,
                "master": {"memory-mb": 2048, "vcores": 1},
            }
        )
    machine = {"count": nodes, "resources": {"memory-mb": 131072, "vcores": 64}}
    return {"settings": settings, "nodes": [machine], "apps": made, "until": until}


def write(folder: Path, name: str, seed: int, shrink: int = 1) -> Path:
    """`shrink` divides the number of nodes and of apps."""
    shape = SHAPES[name]
    made = workload(seed, shape._replace(nodes=shape.nodes // shrink, apps=shape.apps // shrink))
    path = folder / (f"{name}.json" if shrink == 1 else f"{name}-shrunk-{shrink}.json")
    path.write_text(json.dumps(made) + "\n")
    return path


if __name__ == "__main__":
    folder, seed = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1
    folder.mkdir(parents=True, exist_ok=True)
    for name in SHAPES:
        write(folder, name, seed)
