#!/usr/bin/env python3
"""How cheaply a preemption policy gives a queue its guarantee back.

reclaim.py write WORKLOAD.json SEED [tuned]
    borrowers fill the cluster; owners come and go within their guarantees
reclaim.py score WORKLOAD.json EVENTS.jsonl
    the waste (work that kills destroyed, plus idle memory), and how long the owners waited
"""

import json
import random
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

CS = "yarn.scheduler.capacity."
PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption."
OWNERS_BEGIN, UNTIL = 400, 1800
# What an administrator who knows the Capacity Scheduler would set.
TUNED = {
    PREEMPTION + "natural_termination_factor": "1",
    PREEMPTION + "total_preemption_per_round": "0.25",
    PREEMPTION + "select_based_on_reserved_containers": "true",
}


def workload(seed: int, tuned: bool) -> dict[str, Any]:
    rng = random.Random(seed)
    shares = {"own1": 38, "own2": 31, "borrow1": 17, "borrow2": 14}
    settings = {f"{CS}root.{name}.capacity": str(share) for name, share in shares.items()} | {
        CS + "root.queues": ",".join(shares),
        CS + "user-limit-factor": "-1",
        CS + "maximum-am-resource-percent": "1",
        CS + "per-node-heartbeat.maximum-offswitch-assignments": "100",
        "yarn.scheduler.maximum-allocation-mb": "32768",
        "yarn.resourcemanager.scheduler.monitor.enable": "true",
    }

    def app(name: str, queue: str, submit: float, count: int, gib: int, seconds: int) -> dict[str, Any]:
        tasks = [{"count": count, "resources": {"memory-mb": gib * 1024, "vcores": 1}, "duration": seconds}]
        return {"name": name, "queue": queue, "user": queue, "submit": submit, "tasks": tasks}

    apps = [
        app(
            f"borrower{i}",
            f"borrow{i % 2 + 1}",
            i * 12 + 0.25,
            rng.randint(20, 60),
            rng.choice([1, 2, 2, 4]),
            rng.randint(200, 1200),
        )
        for i in range(120)
    ]
    for i, start in enumerate(range(OWNERS_BEGIN, UNTIL - 300, 70)):
        gib = rng.choice([2, 4, 8, 16])
        apps.append(
            app(
                f"owner{i}",
                f"own{i % 2 + 1}",
                start + rng.randint(0, 40) + 0.5,
                rng.randint(64, 192) // gib,
                gib,
                rng.randint(40, 120),
            )
        )
    nodes = [{"count": 40, "resources": {"memory-mb": 32768, "vcores": 32}}]
    return {"settings": settings | (TUNED if tuned else {}), "nodes": nodes, "apps": apps, "until": UNTIL}


def score(played: dict[str, Any], log: Iterable[str]) -> dict[str, float]:
    """Borrowers always have tasks waiting once the owners begin, so from then on idle memory is waste too."""
    apps = {app["name"]: app for app in played["apps"]}
    started, killed = {}, {}
    for event in map(json.loads, log):
        if event["event"] == "allocate":
            started[event["container"]] = event
        elif event["event"] == "preempt":
            killed[event["container"]] = event["t"]
    lost = used = 0.0
    waits: dict[str, list[float]] = {name: [] for name in apps if name.startswith("owner")}
    for container, event in started.items():
        app, gib = apps[event["app"]], event["resources"]["memory-mb"] / 1024
        end = killed.get(container, min(UNTIL, event["t"] + app["tasks"][0]["duration"]))
        used += gib * max(0, end - max(event["t"], OWNERS_BEGIN))
        if container in killed:
            lost += gib * (end - event["t"])
        elif app["name"] in waits:
            waits[app["name"]].append(event["t"] - app["submit"])
    for name, seen in waits.items():
        seen += [UNTIL - apps[name]["submit"]] * (apps[name]["tasks"][0]["count"] - len(seen))
    idle = sum(n["count"] * n["resources"]["memory-mb"] / 1024 for n in played["nodes"]) * (UNTIL - OWNERS_BEGIN) - used
    every_wait = [wait for seen in waits.values() for wait in seen]
    figures = {
        "waste_gib_hours": (lost + idle) / 3600,
        "lost_gib_hours": lost / 3600,
        "kills": len(killed),
        "owner_wait_seconds": sum(every_wait) / len(every_wait),
    }
    return {name: round(value, 1) for name, value in figures.items()}


if __name__ == "__main__":
    path = Path(sys.argv[2])
    if sys.argv[1] == "write":
        path.write_text(json.dumps(workload(int(sys.argv[3]), sys.argv[4:] == ["tuned"])) + "\n")
    else:
        print(json.dumps(score(json.loads(path.read_text()), Path(sys.argv[3]).read_text().splitlines())))
