#!/usr/bin/env python3
"""What an ordering changes on a public trace: orderings.py NAME TRACE

fair-share, aging and deadline take KTH-SP2.swf; drf takes Alibaba's openb_pod_list_default.csv. All apps share one
queue that admits them all, so that the ordering alone decides. The exit code is 1 if the promised effect is missing.
"""

import json
import random
import sys
from collections import Counter
from collections.abc import Callable
from statistics import mean
from typing import Any

from runs import CS, events, heddle

Workload = dict[str, Any]
App = dict[str, Any]
HOUR = 3600


def load(trace: str, count: int, *fitting: str) -> Workload:
    """The trace's first apps."""
    workload: Workload = json.loads(heddle("convert", trace, *fitting))
    workload["apps"] = [{"submit": 0} | app for app in workload["apps"][:count]]
    # Each app counts as a master of the minimum size, and those past the limit on masters would be admitted in turn.
    workload["settings"] |= {CS + "maximum-am-resource-percent": "1", "yarn.scheduler.minimum-allocation-mb": "1"}
    return workload


def times(workload: Workload, policy: str, event: str) -> dict[str, float]:
    """For each app, the time from its submission to its last such event."""
    submitted = {app["name"]: app["submit"] for app in workload["apps"]}
    log = map(json.loads, events(workload, "--policy", policy))
    return {line["app"]: line["t"] - submitted[line["app"]] for line in log if line["event"] == event}


def width(app: App) -> int:
    return int(app["tasks"][0].get("count", 1))


def duration(app: App) -> float:
    return float(app["tasks"][0].get("duration", 0))


def fair_share(trace: str) -> bool:
    workload = load(trace, 3000, "--compress", "1.25")
    work: Counter[str] = Counter()
    for app in workload["apps"]:
        work[app["user"]] += round(width(app) * duration(app))
    heavy = {user for user, _ in work.most_common(len(work) // 10)}
    light_waits = []
    for policy in ["fifo", "fair-share"]:
        waits = times(workload, policy, "allocate")
        by_weight = [
            [waits[it["name"]] for it in workload["apps"] if (it["user"] in heavy) == is_heavy]
            for is_heavy in (True, False)
        ]
        of_heavy, of_light = (mean(group) / HOUR for group in by_weight)
        print(
            f"{policy}: the heaviest tenth of users wait {of_heavy:.1f} h on average, and the others {of_light:.1f} h"
        )
        light_waits.append(of_light)
    return light_waits[1] < light_waits[0]


def aging(trace: str) -> bool:
    """The site favours narrow jobs: priority falls by one each time that the width doubles."""
    workload = load(trace, 3000, "--compress", "1.25")
    workload["settings"] |= {"yarn.cluster.max-application-priority": "10", "aging.step": "1h"}
    for app in workload["apps"]:
        app["priority"] = max(0, 8 - width(app).bit_length())
    longest = []
    for policy in ["fifo", "aging"]:
        waits = times(workload, policy, "allocate")
        wide = max(waits[app["name"]] for app in workload["apps"] if width(app) >= 32) / HOUR
        narrow = mean(waits[app["name"]] for app in workload["apps"] if width(app) < 32) / HOUR
        print(f"{policy}: jobs of 32 processors or more wait up to {wide:.1f} h; the others {narrow:.1f} h on average")
        longest.append(wide)
    return longest[1] < longest[0]


def deadline(trace: str) -> bool:
    """The trace has no deadlines, so each job is given its running time and from 1 to 48 hours more."""
    workload, rng = load(trace, 3000, "--compress", "1.25"), random.Random(1)
    for app in workload["apps"]:
        app["deadline"] = duration(app) + rng.randint(1, 48) * HOUR
    missed = []
    for policy in ["fifo", "deadline"]:
        took = times(workload, policy, "finish")
        missed.append(sum(took[app["name"]] > app["deadline"] for app in workload["apps"]))
        print(f"{policy}: {missed[-1]} of {len(took)} deadlines are missed")
    return missed[1] < missed[0]


def drf(trace: str) -> bool:
    """A pod has one task, so pods of one size become one app. The twelve commonest sizes compete from time 0."""
    total = {"memory-mb": 16 * 768 * 1024, "vcores": 16 * 128, "yarn.io/gpu": 16 * 8}
    workload = load(trace, sys.maxsize, "--nodes", "16", "--node-size", "memory=768Gi,vcores=128,gpu=8")
    sizes = Counter(json.dumps(app["tasks"][0]["resources"]) for app in workload["apps"]).most_common(12)
    tasks = [{"count": count, "resources": json.loads(size), "duration": HOUR} for size, count in sizes]
    workload |= {"apps": [{"name": f"size{i}", "tasks": [group]} for i, group in enumerate(tasks)], "until": 600}
    indices = []
    for policy in ["fifo", "fair", "drf"]:
        held: dict[str, Counter[str]] = {app["name"]: Counter() for app in workload["apps"]}
        for line in map(json.loads, events(workload, "--policy", policy)):
            if line["event"] == "allocate":
                held[line["app"]].update(line["resources"])
        shares = [max(amounts[kind] / whole for kind, whole in total.items()) for amounts in held.values()]
        indices.append(sum(shares) ** 2 / (len(shares) * sum(share**2 for share in shares)))
        print(f"{policy}: dominant shares from {min(shares):.1%} to {max(shares):.1%}, Jain's index {indices[-1]:.2f}")
    return indices[2] > max(indices[:2])


EXPERIMENTS: dict[str, Callable[[str], bool]] = {
    "fair-share": fair_share,
    "aging": aging,
    "deadline": deadline,
    "drf": drf,
}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in EXPERIMENTS:
        sys.exit(__doc__)
    sys.exit(not EXPERIMENTS[sys.argv[1]](sys.argv[2]))
