"""Turns seeds into cases: workloads with Hadoop's decisions beside them.

Some of Hadoop's ties are broken by hash order. So each workload is run again with its queues renamed, and once more,
renamed again, with ties in the config's order. It is kept only if Hadoop decides the same all three times.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import generate
import same

ORACLE = Path(__file__).with_name("oracle")
PLAIN, RENAMED, ORDERED = "abcd", "fjqw", "ikoz"
# A JVM's memory grows with each ResourceManager that it has run, and a command line has a limit.
BATCH = 500


class Case(NamedTuple):
    family: str
    seed: int

    def workload(self, folder: Path) -> Path:
        return folder / f"{self.family}-{self.seed}.json"

    def log(self, folder: Path, scheduler: str = "hadoop") -> Path:
        return self.workload(folder).with_suffix(f".{scheduler}.jsonl")


def family(name: str) -> str:
    """An argparse type."""
    if name not in generate.FAMILIES:
        raise argparse.ArgumentTypeError(f"no family {name!r}; choose from {', '.join(generate.FAMILIES)}")
    return name


def cases_in(folder: Path) -> list[Case]:
    names = [log.name.removesuffix(".hadoop.jsonl").rpartition("-") for log in folder.glob("*.hadoop.jsonl")]
    return sorted(Case(name, int(seed)) for name, _, seed in names if name and seed.isdecimal())


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ordered", action="store_true", help="drop no seed: record Hadoop with its ties ordered")


def record(folder: Path, families: Iterable[str], first_seed: int, count: int, *, ordered: bool) -> list[Case]:
    """Writes the cases that Hadoop accepts and, unless `ordered`, that do not hang on hash order. Returns them."""
    wanted = [Case(name, seed) for name in families for seed in range(first_seed, first_seed + count)]
    folder.mkdir(parents=True, exist_ok=True)
    # The oracle fails for any workload that Hadoop refuses, so a broken build has to be told apart first.
    subprocess.run(["bash", "-e", ORACLE.with_name("build.sh")], check=True)
    record_some = record_ordered if ordered else record_batch
    return [case for start in range(0, len(wanted), BATCH) for case in record_some(folder, wanted[start:][:BATCH])]


def record_ordered(folder: Path, cases: list[Case]) -> list[Case]:
    with tempfile.TemporaryDirectory() as name:
        play(Path(name), cases, [PLAIN], ties="ordered")
        return keep([case for case in cases if case.log(Path(name, PLAIN)).exists()], Path(name, PLAIN), folder)


def record_batch(folder: Path, cases: list[Case]) -> list[Case]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        play(scratch, cases, [PLAIN, RENAMED], ties="")
        cases = [case for case in cases if agree(scratch, case, RENAMED)]
        play(scratch, cases, [ORDERED], ties="ordered")
        return keep([case for case in cases if agree(scratch, case, ORDERED)], scratch / PLAIN, folder)


def keep(cases: list[Case], source: Path, folder: Path) -> list[Case]:
    for case in cases:
        shutil.copy(case.workload(source), folder)
        shutil.copy(case.log(source), folder)
    return cases


def play(scratch: Path, cases: list[Case], spellings: list[str], ties: str) -> None:
    files = []
    for letters in spellings:
        (scratch / letters).mkdir()
        for case in cases:
            files.append(case.workload(scratch / letters))
            files[-1].write_text(json.dumps(generate.workload(case.family, case.seed, letters), indent=1))
    if files:
        subprocess.run([ORACLE, "events", *files], env=os.environ | {"ORACLE_TIES": ties}, check=False)


def agree(scratch: Path, case: Case, spelling: str) -> bool:
    logs = [case.log(scratch / letters) for letters in [PLAIN, spelling]]
    if not all(log.exists() for log in logs):
        return False
    # Only `accept` names a queue.
    plain, other = ([d for d in same.decisions(log.read_text().splitlines()) if d[1] != "accept"] for log in logs)
    return plain == other
