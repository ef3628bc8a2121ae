"""Queues that are created on demand from a template, in Hadoop's legacy (v1) and flexible (v2) ways."""

from .draft import CS, USERS, Draft, primary_group
from .placement import V2, add_top_queue


def add_auto_queues(d: Draft) -> None:
    d.rng.choice([add_legacy_parent, add_flexible_parent])(d, add_top_queue(d, "home", 120.5))
    for app in d.apps:
        app["groups"] = [primary_group(app["user"])]


def add_legacy_parent(d: Draft, home: str) -> None:
    creation = home + "auto-create-child-queue."
    d.settings[creation + "enabled"] = "true"
    d.maybe(0.25, creation + "max-queues", 2, 3)
    d.maybe(0.25, creation + "fail-on-exceeding-parent-capacity", "true")
    template = home + "leaf-queue-template."
    d.settings[template + "capacity"] = str(d.rng.choice([15, 25, 40, 60]))
    # Queues past the parent's guarantee get a capacity of zero, and so a limit of no apps unless one is given.
    d.maybe(0.6, template + "maximum-applications", 2, 100)
    fill_template(d, template)
    d.settings[f"{CS}queue-mappings"] = d.rng.choice(["u:%user:root.home.%user", "u:%user:home.%primary_group"])
    for app in d.some_apps(0.7):
        app["queue"] = "default"


def add_flexible_parent(d: Draft, home: str) -> None:
    d.settings[home + V2 + "enabled"] = "true"
    d.maybe(0.3, home + V2 + "max-queues", 2, 3)
    d.maybe(0.4, home + V2 + "maximum-queue-depth", 1, 3, 3)
    for parent in [home, home + "*."]:
        for kind in ["template.", "leaf-template.", "parent-template."]:
            d.maybe(0.4, parent + V2 + kind + "capacity", "0.5w", "2w", "3w")
        d.maybe(0.3, parent + V2 + "parent-template.maximum-capacity", 40, 70)
        d.maybe(0.3, parent + V2 + "template.maximum-capacity", 50, 80)
        fill_template(d, parent + V2 + "leaf-template.")
    d.settings[f"{CS}queue-mappings"] = "u:u1:root.home.%user,u:%user:root.home.%primary_group.%user"
    for app in d.some_apps(0.8):
        user = d.rng.choice(USERS)
        named = [f"root.home.{user}", f"root.home.team.{user}", f"root.home.team.deep.{user}"]
        app["queue"] = d.rng.choice(["default", "default", *named])


def fill_template(d: Draft, template: str) -> None:
    d.maybe(0.4, template + "maximum-capacity", 60, 80)
    d.maybe(0.5, template + "user-limit-factor", 1, 2, -1)
    d.maybe(0.4, template + "ordering-policy", "fair")
    d.maybe(0.4, template + "maximum-am-resource-percent", 0.1, 0.5)
    d.maybe(0.2, template + "max-parallel-apps", 1, 2)
