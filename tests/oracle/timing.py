"""Runs a whole process, and says what it took."""

import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    memory_mb: float
    output: str


def output_of(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stderr}{' '.join(command)} exited with {done.returncode}")
    return done.stdout


def run(command: list[str]) -> Run:
    # A child of this process would start with our own peak size as its floor, so GNU time stands between.
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        output = output_of(["time", "--format=%M", f"--output={peak.name}", *command])
        return Run(time.perf_counter() - start, int(peak.read()) / 1024, output)


def number(value: float | None, unit: str = "") -> str:
    """Three digits, or all of the whole ones."""
    return "" if value is None else format(value, ",.0f" if value >= 100 else ".3g") + unit
