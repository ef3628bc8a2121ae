"""Which queue an app lands in: legacy mappings, JSON rules, and queues created on demand."""

import json

from .draft import CS, USERS, Draft, primary_group

V2 = "auto-queue-creation-v2."


def add_top_queue(d: Draft, name: str, weight: float) -> str:
    """Adds a child to the root, whose children all take weights from then on. Returns the prefix of its keys."""
    d.settings[f"{CS}root.queues"] += f",{name}"
    for child in d.children["root"]:
        d.settings[f"{CS}{child}.capacity"] = d.settings[f"{CS}{child}.capacity"].rstrip("w") + "w"
    d.settings[f"{CS}root.{name}.capacity"] = f"{weight}w"
    return f"{CS}root.{name}."


def add_placement(d: Draft) -> None:
    first, last = d.leaves[0], d.leaves[-1]
    d.settings[f"{CS}queue-mappings"] = f"u:u1:{first},g:g2:{last},u:u3:root.home.%user"
    d.maybe(0.5, f"{CS}queue-mappings-override.enable", "true")
    d.settings[add_top_queue(d, "home", 23.5) + V2 + "enabled"] = "true"
    d.maybe(0.3, f"{CS}{d.rng.choice(d.leaves)}.state", "STOPPED")
    if d.chance(0.4):
        d.settings |= {
            "yarn.acl.enable": "true",
            f"{CS}root.acl_submit_applications": "u3",
            f"{CS}root.acl_administer_queue": " ",
        }
        for leaf in d.leaves:
            d.maybe(0.9, f"{CS}{leaf}.acl_submit_applications", "*", "u1,u4", "u1 g2")


def add_json_rules(d: Draft) -> None:
    d.settings[add_top_queue(d, "home", 23.5) + V2 + "enabled"] = "true"
    # A secondary group counts only if a queue has its name.
    teams = add_top_queue(d, "teams", 31.5)
    d.settings |= {teams + "queues": "ops,lab,g1", teams + f"lab.{V2}enabled": "true"}
    d.settings |= {teams + "ops.capacity": "3w", teams + "lab.capacity": "2w", teams + "g1.capacity": "1w"}
    if d.chance(0.6):
        add_top_queue(d, "default", 11.5)
    d.settings[f"{CS}mapping-rule-format"] = "json"
    rules = [json_rule(d) for _ in range(d.rng.randint(3, 7))]
    if d.chance(0.5):
        rules.append({"type": "user", "matches": "*", "policy": d.rng.choice(["specified", "defaultQueue"])})
    d.settings[f"{CS}mapping-rule-json"] = json.dumps({"rules": rules})
    d.maybe(0.7, f"{CS}queue-mappings-override.enable", "true")
    secondary = {user: d.rng.choice([[], ["ops"], ["lab"], ["guests", "lab"]]) for user in USERS}
    for app in d.apps:
        app["groups"] = [primary_group(app["user"]), *secondary[app["user"]]]
        app["queue"] = d.rng.choice([app["queue"], app["queue"].rpartition(".")[2], "default", "root.home.own"])


def json_rule(d: Draft) -> dict[str, object]:
    rng = d.rng
    kind, matches = rng.choice(
        [
            ("user", "*"),
            ("user", rng.choice(USERS)),
            ("user", rng.choice(USERS)),
            ("group", rng.choice(["g1", "g2", "ops", "lab"])),
            ("application", rng.choice(d.apps)["name"]),
        ]
    )
    custom = [
        rng.choice(d.leaves),
        "root.home.%user.%application",
        "root.home.%primary_group",
        "%specified",
        "%default",
    ]
    actions: list[dict[str, object]] = [
        {"policy": "specified"},
        {"policy": "defaultQueue"},
        {"policy": "setDefaultQueue", "value": rng.choice(d.leaves)},
        {"policy": "user", "parentQueue": "root.home"},
        {"policy": "applicationName", "parentQueue": "root.home"},
        {"policy": "primaryGroup", "parentQueue": rng.choice(["root.home", "root.teams"])},
        {"policy": "primaryGroupUser", "parentQueue": "root.home"},
        {"policy": "secondaryGroup", "parentQueue": "root.teams"},
        {"policy": "secondaryGroupUser", "parentQueue": "root.teams"},
        {"policy": "custom", "customPlacement": rng.choice(custom)},
    ]
    if matches != "*":
        actions.append({"policy": "reject"})
    rule = {"type": kind, "matches": matches, **rng.choice(actions)}
    if d.chance(0.5):
        rule["fallbackResult"] = rng.choice(["skip", "skip", "placeDefault", "reject"])
    if d.chance(0.3):
        rule["create"] = d.chance(0.3)
    return rule
