"""A workload in the making, which each step adds to."""

import random
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

CS = "yarn.scheduler.capacity."
PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption."
USERS = ["u1", "u2", "u3", "u4"]


def primary_group(user: str) -> str:
    return "g" + user[1]


@dataclass
class Draft:
    rng: random.Random
    features: set[str]
    letters: str
    gpus: bool
    settings: dict[str, str] = field(default_factory=dict)
    children: dict[str, list[str]] = field(default_factory=dict)
    leaves: list[str] = field(default_factory=list)
    nodes: list[dict[str, Any]] = field(default_factory=list)
    apps: list[dict[str, Any]] = field(default_factory=list)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def maybe(self, probability: float, key: str, *values: object) -> None:
        if self.chance(probability):
            self.settings[key] = str(self.rng.choice(values))

    def split(self, parts: int) -> list[int]:
        """Distinct percentages that sum to 100. Hadoop breaks ties between equal siblings by chance."""
        while True:
            cuts = [0, *sorted(self.rng.sample(range(5, 96), parts - 1)), 100]
            shares = [b - a for a, b in pairwise(cuts)]
            if len(set(shares)) == parts:
                return shares

    def total(self, resource: str, label: str | None = None) -> int:
        return sum(n["count"] * n["resources"].get(resource, 0) for n in self.nodes if n.get("label") == label)

    def queues(self) -> list[str]:
        """Every queue of the random tree but the root."""
        return [child for children in self.children.values() for child in children]

    def some_apps(self, probability: float) -> list[dict[str, Any]]:
        return [app for app in self.apps if self.chance(probability)]
