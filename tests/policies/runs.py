"""Runs the `heddle` binary: the one that $HEDDLE names, or else the debug build."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
HEDDLE = os.environ.get("HEDDLE", str(REPOSITORY / "target/debug/heddle"))
CS = "yarn.scheduler.capacity."


def heddle(*arguments: str | Path) -> str:
    done = subprocess.run([HEDDLE, *arguments], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return done.stdout


def events(workload: dict[str, Any], *arguments: str) -> list[str]:
    """The lines of the workload's event log."""
    with tempfile.TemporaryDirectory() as folder:
        path, log = Path(folder, "workload.json"), Path(folder, "events.jsonl")
        path.write_text(json.dumps(workload))
        heddle("simulate", path, "--events", log, *arguments)
        return log.read_text().splitlines()
