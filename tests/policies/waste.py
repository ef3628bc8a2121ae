#!/usr/bin/env python3
"""Waste against waiting on the reclaim workload, under Hadoop and under least-waste: waste.py FOLDER [CHART.svg]

Hadoop's logs are kept in FOLDER, and the oracle is run only for those that are missing. The chart needs matplotlib.
The exit code is 1 unless least-waste wastes 30% less than Hadoop with owners waiting no longer.
"""

import importlib
import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from runs import REPOSITORY, events

sys.path.append(str(REPOSITORY / "tests/oracle"))
import reclaim

# The policy's constants were chosen on seeds 1 to 10.
SEEDS = range(101, 111)
PATIENCES = ["0", "30s", "1m", "2m", "5m", "10m"]
DEFAULT_PATIENCE = "5m"


class Point(NamedTuple):
    wait: float
    waste: float

    def beats(self, other: "Point") -> bool:
        return self.waste <= 0.7 * other.waste and self.wait <= other.wait


def point(scores: Iterable[dict[str, float]]) -> Point:
    """The mean of the seeds' waits, and the sum of their waste."""
    every = list(scores)
    return Point(mean(it["owner_wait_seconds"] for it in every), sum(it["waste_gib_hours"] for it in every))


def hadoop(folder: Path, tuned: bool) -> Point:
    workloads = {folder / f"{'tuned' if tuned else 'plain'}-{it}.json": reclaim.workload(it, tuned) for it in SEEDS}
    missing = [path for path in workloads if not path.with_suffix(".hadoop.jsonl").exists()]
    for path in missing:
        path.write_text(json.dumps(workloads[path]))
    if missing:
        subprocess.run([REPOSITORY / "tests/oracle/oracle", "events", *missing], check=True)
    logs = (path.with_suffix(".hadoop.jsonl").read_text().splitlines() for path in workloads)
    return point(map(reclaim.score, workloads.values(), logs))


def least_waste(patience: str, tuned: bool = False) -> Point:
    settings = [] if patience == DEFAULT_PATIENCE else ["--set", f"least-waste.patience={patience}"]
    workloads = (reclaim.workload(seed, tuned) for seed in SEEDS)
    return point(reclaim.score(it, events(it, "--policy", "least-waste", *settings)) for it in workloads)


def draw(chart: Path, theirs: dict[str, Point], ours: dict[str, Point]) -> None:
    pyplot = importlib.import_module("matplotlib.pyplot")
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "heddle", "font.family": "sans-serif"})
    figure, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    axes.plot(*zip(*theirs.values(), strict=True), "s", color="#c4501b", label="Hadoop 3.5.0")
    axes.plot(*zip(*ours.values(), strict=True), "o-", color="#1f66b3", label="least-waste, by patience")
    for name, at in (theirs | ours).items():
        axes.annotate(name, at, xytext=(5, 6), textcoords="offset points")
    axes.set(xlabel="Owners' mean wait (s)", ylabel="Waste over ten seeds (GiB-hours)")
    axes.margins(0.1)
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower left", frameon=False)
    figure.savefig(chart, metadata={"Date": None, "Creator": None})


def main(folder: Path, chart: Path | None = None) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    theirs = {"default": hadoop(folder, tuned=False), "tuned": hadoop(folder, tuned=True)}
    ours = {patience: least_waste(patience) for patience in PATIENCES}
    on_tuned = least_waste("0", tuned=True)
    rows = [(f"Hadoop, {name}", at) for name, at in theirs.items()]
    rows += [(f"patience={name}", at) for name, at in ours.items()] + [("patience=0, tuned settings", on_tuned)]
    for name, at in rows:
        print(f"{name:28}{at.waste:7.1f} GiB-hours{at.wait:7.1f} s")
    if chart:
        draw(chart, theirs, ours)
    pairs = [(ours[DEFAULT_PATIENCE], "default"), (ours["0"], "tuned"), (on_tuned, "tuned")]
    return all(at.beats(theirs[name]) for at, name in pairs)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.exit(not main(*map(Path, sys.argv[1:])))
