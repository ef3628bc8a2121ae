"""The apps and their tasks."""

from typing import Any

from .draft import USERS, Draft, primary_group


def add_apps(d: Draft) -> None:
    queues = d.leaves[:2] if d.features & {"intra", "crowded"} else d.leaves
    for i, submit in enumerate(sorted(d.rng.sample(range(120_000), d.rng.randint(4, 14)))):
        user = d.rng.choice(USERS)
        app: dict[str, Any] = {
            "name": f"app{i + 1}",
            "queue": d.rng.choice(queues),
            "user": user,
            "submit": submit / 1000,
        }
        if d.chance(0.8):
            app["master"] = {"memory-mb": d.rng.choice([1024, 2048]), "vcores": 1}
        if "order" in d.features and d.chance(0.6):
            app["priority"] = d.rng.randint(0, 6)
        if "placement" in d.features:
            app["groups"] = [primary_group(user)]
            app["queue"] = d.rng.choice([app["queue"], app["queue"].rpartition(".")[2], "default"])
        d.apps.append(app | {"tasks": [task_group(d, g) for g in range(d.rng.randint(1, 3))]})


def task_group(d: Draft, index: int) -> dict[str, Any]:
    rng = d.rng
    size = {"memory-mb": rng.choice([512, 1024, 1024, 2048, 2500, 4096, 8192]), "vcores": rng.choice([1, 1, 2, 4])}
    if d.gpus and d.chance(0.3):
        size["yarn.io/gpu"] = 1
    longest = 240 if "preempt" in d.features else 60
    group = {
        "count": rng.randint(1, 30),
        "resources": size,
        "duration": rng.randint(2, longest),
        "priority": rng.randint(1, 3),
    }
    if index and d.chance(0.4):
        group |= rng.choice([{"stage": 1}, {"delay": rng.randint(1, 30)}])
    if "labels" in d.features and d.chance(0.3):
        group["label"] = "x"
    elif "locality" in d.features and d.chance(0.7):
        hosts = sum(n["count"] for n in d.nodes if "label" not in n)
        group["hosts"] = [f"n{i}" for i in rng.sample(range(1, hosts + 1), rng.randint(1, 2))]
    return group
