#!/usr/bin/env python3
"""Says whether two event logs hold the same decisions: same.py EXPECTED.jsonl ACTUAL.jsonl"""

import json
import sys
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

# The fields that are compared. Other events and other fields are free.
COMPARED = {
    "accept": ["queue"],
    "reject": [],
    "allocate": ["container", "group", "node", "resources"],
    "reserve": ["node"],
    "warn": ["container"],
    "preempt": ["container"],
    "reclaim": ["container"],
    "finish": [],
    "fail": [],
    "expire": [],
}


def decisions(lines: Iterable[str]) -> list[tuple[Any, ...]]:
    """Order within an instant does not count, beyond what container numbers already say."""
    found = []
    for event in map(json.loads, lines):
        if event["event"] in COMPARED:
            if "resources" in event:
                event["resources"] = sorted((name, n) for name, n in event["resources"].items() if n)
            fields = [event.get(name) for name in COMPARED[event["event"]]]
            found.append((round(event["t"] * 1000) / 1000, event["event"], event["app"], json.dumps(fields)))
    return sorted(found)


def first_difference(expected: Iterable[str], actual: Iterable[str]) -> str | None:
    for i, (want, got) in enumerate(zip_longest(decisions(expected), decisions(actual))):
        if want != got:
            return f"after {i} equal decisions: expected {want}, got {got}"
    return None


if __name__ == "__main__":
    with open(sys.argv[1]) as left, open(sys.argv[2]) as right:
        sys.exit(first_difference(left, right))
