"""A second partition, `x`, and the ways of keeping apps in it or out of it."""

from .draft import CS, Draft


def add_labels(d: Draft) -> None:
    d.settings["yarn.node-labels.enabled"] = "true"
    d.settings[f"{CS}root.accessible-node-labels.x.capacity"] = "100"
    for children in d.children.values():
        weighted = d.settings[f"{CS}{children[0]}.capacity"].endswith("w")
        for child, percent in zip(children, d.split(len(children)), strict=True):
            d.settings[f"{CS}{child}.accessible-node-labels"] = "x"
            d.settings[f"{CS}{child}.accessible-node-labels.x.capacity"] = f"{percent}w" if weighted else str(percent)
    d.maybe(0.3, f"{CS}{d.leaves[0]}.default-node-label-expression", "x")


def label_apps(d: Draft) -> None:
    """Whole apps, masters included, ask for the partition."""
    for app in d.some_apps(0.35):
        app["label"] = "x"
    for leaf in d.leaves:
        d.maybe(0.5, f"{CS}{leaf}.accessible-node-labels.x.maximum-am-resource-percent", 0.5, 1)
        d.maybe(0.2, f"{CS}{leaf}.accessible-node-labels.x.maximum-capacity", 95, 100)


def add_partition_rules(d: Draft) -> None:
    if d.chance(0.6):
        d.maybe(0.8, "yarn.node-labels.exclusive-enforced-partitions", "x")
        for leaf in d.leaves:
            if d.chance(0.7):
                d.settings[f"{CS}{leaf}.ordering-policy"] = "fifo-with-partitions"
                d.maybe(0.9, f"{CS}{leaf}.ordering-policy.exclusive-enforced-partitions", "x")
    else:
        d.nodes[-1]["exclusive"] = False
        d.settings["yarn.resourcemanager.node-labels.am.allow-non-exclusive-allocation"] = "true"
        # A master borrows only after the default partition has turned it away, so keep that one small.
        for group in d.nodes[:-1]:
            group["count"] = 1
