"""Capacities other than plain percentages and weights."""

from .draft import CS, Draft


def vector(d: Draft, percent: int, parent_share: float) -> str:
    def part(resource: str) -> str:
        absolute = max(1, int(d.total(resource) * parent_share * percent / 100))
        return d.rng.choice([f"{percent}%", f"{d.rng.randint(1, 5)}w", str(absolute)])

    gpu = f",yarn.io/gpu={part('yarn.io/gpu')}" if d.gpus else ""
    return f"[memory={part('memory-mb')},vcores={part('vcores')}{gpu}]"


def make_absolute(d: Draft) -> None:
    """Restates every capacity as amounts, which may promise less or more than the cluster has."""
    for label in [None, "x"] if "labels" in d.features else [None]:
        scale = d.rng.choice([0.7, 1, 1, 1.4])
        resources = ["memory-mb", "vcores", *(["yarn.io/gpu"] if d.gpus else [])]
        whole = {resource: int(d.total(resource, label) * scale) for resource in resources}
        divide(d, "root", f"accessible-node-labels.{label}." if label else "", whole)


def divide(d: Draft, parent: str, partition: str, whole: dict[str, int]) -> None:
    for child in d.children.get(parent, []):
        q = f"{CS}{child}.{partition}"
        percent = int(d.settings[q + "capacity"].rstrip("w"))
        part = {resource: amount * percent // 100 for resource, amount in whole.items()}
        d.settings[q + "capacity"] = amounts(part)
        d.settings.pop(q + "maximum-capacity", None)
        # Within the parent's guarantee, so within any maximum of the parent's too.
        d.maybe(0.4, q + "maximum-capacity", amounts({r: d.rng.randint(part[r], whole[r]) for r in whole}))
        divide(d, child, partition, part)


def amounts(resources: dict[str, int]) -> str:
    return "[" + ",".join(f"{name.removesuffix('-mb')}={amount}" for name, amount in resources.items()) + "]"


def add_zero_capacity(d: Draft) -> None:
    """Takes the guarantee from one leaf of a parent, or from all of them."""
    for parent, children in d.children.items():
        leaves = [child for child in children if child in d.leaves]
        unit = "w" if d.settings[f"{CS}{children[0]}.capacity"].endswith("w") else ""
        if parent != "root" and leaves == children and d.chance(0.4):
            d.settings[f"{CS}{parent}.allow-zero-capacity-sum"] = "true"
            emptied = leaves
        elif leaves:
            emptied = [d.rng.choice(leaves)]
            heir = d.rng.choice([child for child in children if child not in emptied])
            both = sum(int(d.settings[f"{CS}{queue}.capacity"].rstrip("w")) for queue in [heir, *emptied])
            d.settings[f"{CS}{heir}.capacity"] = f"{both}{unit}"
            d.settings.pop(f"{CS}{heir}.maximum-capacity", None)
        else:
            continue
        for leaf in emptied:
            d.settings[f"{CS}{leaf}.capacity"] = f"0{unit}"
            # Otherwise the limit follows from the capacity, and the queue rejects every app.
            d.maybe(0.85, f"{CS}{leaf}.maximum-applications", 100)


def add_unusual_capacities(d: Draft) -> None:
    d.rng.choice([make_absolute] if "labels" in d.features else [make_absolute, add_zero_capacity, add_zero_capacity])(
        d
    )
