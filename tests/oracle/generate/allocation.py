"""How much one heartbeat may place, and in what sizes."""

from .draft import CS, Draft


def add_heartbeat_limits(d: Draft) -> None:
    heartbeat = f"{CS}per-node-heartbeat."
    d.maybe(0.8, heartbeat + "maximum-offswitch-assignments", 2, 100)
    d.maybe(0.25, heartbeat + "multiple-assignments-enabled", "false")
    d.maybe(0.5, heartbeat + "maximum-container-assignments", -1, 1, 2, 3)
    d.maybe(0.5, "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", 700, 2000, 2500)
    if "locality" in d.features:
        d.maybe(0.7, f"{CS}rack-locality-full-reset", "false")


def add_sizes(d: Draft) -> None:
    d.maybe(0.6, "yarn.scheduler.minimum-allocation-mb", 256, 512, 1536, 2048)
    d.maybe(0.3, "yarn.scheduler.minimum-allocation-vcores", 2)
    d.maybe(0.6, "yarn.scheduler.maximum-allocation-mb", 6000, 16384, 16384)
    d.maybe(0.5, "yarn.scheduler.maximum-allocation-vcores", 3, 8, 8)
    for app in d.some_apps(0.2):
        d.rng.choice(app["tasks"])["resources"] |= d.rng.choice(
            [{"memory-mb": 300}, {"memory-mb": 12000}, {"vcores": 6}]
        )
