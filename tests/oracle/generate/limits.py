"""Limits on users, on the number of apps and on how long they live."""

from .draft import CS, USERS, Draft


def add_limits(d: Draft) -> None:
    for leaf in d.leaves:
        q = f"{CS}{leaf}."
        d.maybe(0.7, q + "minimum-user-limit-percent", 20, 25, 33, 50)
        d.maybe(0.3, q + "user-limit-factor", 0.5, 1, 1.5)
        d.maybe(0.3, q + "user-settings.u1.weight", 0.5, 1)
        d.maybe(0.3, q + "maximum-am-resource-percent", 0.1, 0.3, 1)
        d.maybe(0.2, q + "max-parallel-apps", 1, 2, 3)
        d.maybe(0.1, q + "maximum-applications", 2, 4)
        d.maybe(0.1, q + "maximum-allocation-mb", 2048, 4096)


def add_wider_limits(d: Draft) -> None:
    """The limits that are set above the leaves, or by user."""
    d.maybe(0.2, f"{CS}max-parallel-apps", 3, 5)
    d.maybe(0.3, f"{CS}user.max-parallel-apps", 1, 2)
    d.maybe(0.4, f"{CS}user.{d.rng.choice(USERS)}.max-parallel-apps", 1, 1, 3)
    d.maybe(0.25, f"{CS}maximum-applications", 8, 20)
    d.maybe(0.25, f"{CS}global-queue-max-application", 3, 5)
    for parent in d.children:
        d.maybe(0.3, f"{CS}{parent}.max-parallel-apps", 2, 3, 4)
    if d.chance(0.7):
        # A weight may be at most 100 divided by this percentage.
        d.settings[f"{CS}minimum-user-limit-percent"] = str(d.rng.choice([10, 20, 25]))
        for queue in d.queues():
            d.maybe(0.6, f"{CS}{queue}.user-settings.{d.rng.choice(USERS)}.weight", 1.5, 2, 4)


def add_lifetimes(d: Draft) -> None:
    for queue in ["root", *d.queues()]:
        # No default is above any maximum, which Hadoop would refuse.
        d.maybe(0.3, f"{CS}{queue}.maximum-application-lifetime", -1, 0, 60, 90, 150)
        d.maybe(0.3, f"{CS}{queue}.default-application-lifetime", -1, 0, 15, 40, 60)
    for app in d.some_apps(0.5):
        app["lifetime"] = d.rng.randint(1, d.rng.choice([10, 60, 200]))
    for app in d.some_apps(0.03):
        app["lifetime"] = 0  # Hadoop rejects this.
    # Some lifetimes then end exactly on a tick.
    for app in d.some_apps(0.3):
        app["submit"] = int(app["submit"])
