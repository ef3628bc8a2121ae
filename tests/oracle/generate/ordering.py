"""The order of queues and apps, and where an app's priority comes from."""

from .draft import CS, Draft, primary_group


def add_ordering(d: Draft) -> None:
    d.settings["yarn.cluster.max-application-priority"] = "5"
    for leaf in d.leaves:
        d.maybe(0.5, f"{CS}{leaf}.ordering-policy", "fair")
        d.maybe(0.3, f"{CS}{leaf}.ordering-policy.fair.enable-size-based-weight", "true")
        d.maybe(0.2, f"{CS}{leaf}.default-application-priority", 1, 3)
    for parent, children in d.children.items():
        d.maybe(0.5, f"{CS}{parent}.ordering-policy", "priority-utilization")
        for child in children:
            d.maybe(0.5, f"{CS}{child}.priority", 1, 2, 3)


def add_priority_rules(d: Draft) -> None:
    """Access lists that cap priorities and give defaults, and priorities by workflow."""
    d.settings["yarn.cluster.max-application-priority"] = "5"
    d.maybe(0.8, "yarn.acl.enable", "true")
    for leaf in d.leaves:
        entries = [priority_acl(d, who) for who in ["user=u1,u2", "user=u3 group=g4", "user=*"] if d.chance(0.8)]
        if entries:
            d.maybe(0.6, f"{CS}{leaf}.acl_application_max_priority", " ".join(entries))
    workflows = ["etl", "report"]
    mapped = [(workflow, queue) for workflow in workflows for queue in d.queues() if d.chance(0.6)]
    d.settings[f"{CS}workflow-priority-mappings"] = ",".join(f"{w}:{q}:{d.rng.randint(0, 6)}" for w, q in mapped)
    d.maybe(0.8, f"{CS}workflow-priority-mappings-override.enable", "true")
    for app in d.apps:
        app["groups"] = [primary_group(app["user"])]
    for app in d.some_apps(0.4):
        app["priority"] = d.rng.randint(0, 6)
    for app in d.some_apps(0.5):
        app["tags"] = ["nightly", "workflowid:" + d.rng.choice([*workflows, "ETL", "other"])]


def priority_acl(d: Draft, who: str) -> str:
    highest = d.rng.randint(2, 6)
    return f"[{who} max_priority={highest} default_priority={d.rng.randint(0, highest)}]"


def add_bursts(d: Draft) -> None:
    """Apps of `fair` queues arrive together, so that their start times tie."""
    for leaf in d.leaves:
        d.settings[f"{CS}{leaf}.ordering-policy"] = "fair"
        d.maybe(0.3, f"{CS}{leaf}.ordering-policy.fair.enable-size-based-weight", "true")
    instants = [0, d.rng.randint(1, 60), d.rng.randint(1, 60) + 0.5]
    for app in d.apps:
        app["submit"] = d.rng.choice(instants)
