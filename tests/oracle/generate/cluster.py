"""The nodes and the queue tree that every family starts from."""

from .capacities import vector
from .draft import CS, Draft

DOMINANT = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"


def add_scheduler(d: Draft) -> None:
    if "dominant" in d.features:
        d.settings[f"{CS}resource-calculator"] = DOMINANT
    if d.gpus:
        d.settings["yarn.resource-types"] = "yarn.io/gpu"
    if "vectors" in d.features:
        d.settings[f"{CS}legacy-queue-mode.enabled"] = "false"
    d.maybe(0.7, f"{CS}maximum-am-resource-percent", 0.3, 0.5, 1)
    d.maybe(0.6, f"{CS}per-node-heartbeat.maximum-offswitch-assignments", 3, 100)
    d.maybe(0.2, f"{CS}reservations-continue-look-all-nodes", "false")
    if "locality" in d.features:
        d.maybe(0.7, f"{CS}node-locality-delay", 0, 2, 5)
        d.maybe(0.4, f"{CS}rack-locality-additional-delay", 0, 3)


def add_nodes(d: Draft) -> None:
    for rack in range(d.rng.randint(1, 3)):
        size = {"memory-mb": d.rng.choice([8, 12, 16, 32]) * 1024, "vcores": d.rng.choice([8, 12, 16])}
        if d.gpus and (rack == 0 or d.chance(0.5)):
            size["yarn.io/gpu"] = d.rng.choice([2, 4])
        d.nodes.append({"count": d.rng.randint(2, 4), "rack": f"/r{rack}", "resources": size})
    if "labels" in d.features:
        size = dict(d.nodes[0]["resources"])
        d.nodes.append({"count": d.rng.randint(1, 3), "resources": size, "label": "x", "exclusive": d.chance(0.5)})


def add_queues(d: Draft, path: str = "root", depth: int = 0, share: float = 1.0) -> None:
    stem = path.rpartition(".")[2] if depth else ""
    names = [stem + letter for letter in d.letters[: d.rng.randint(2, 3 if depth else 4)]]
    d.settings[f"{CS}{path}.queues"] = ",".join(names)
    d.children[path] = [f"{path}.{name}" for name in names]
    weighted = "vectors" not in d.features and d.chance(0.2)
    for child, percent in zip(d.children[path], d.split(len(names)), strict=True):
        d.settings[f"{CS}{child}.capacity"] = f"{percent}w" if weighted else str(percent)
        if "vectors" in d.features:
            d.settings[f"{CS}{child}.capacity"] = vector(d, percent, share)
        d.maybe(0.3, f"{CS}{child}.maximum-capacity", *range(percent, 101))
        if depth < 2 and d.chance(0.3):
            add_queues(d, child, depth + 1, share * percent / 100)
        else:
            d.leaves.append(child)
            d.maybe(0.9, f"{CS}{child}.user-limit-factor", 2, 4, 100, -1)
