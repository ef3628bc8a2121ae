"""How `check` and `benchmark` call Heddle."""

import argparse
import shutil
from pathlib import Path

TARGET = Path(__file__).resolve().parents[2] / "target"


def add_option(parser: argparse.ArgumentParser, profile: str) -> None:
    default = str(TARGET / profile / "heddle")
    parser.add_argument(
        "--heddle", metavar="PATH", type=program, default=default, help=f"default: target/{profile}/heddle"
    )


def program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise argparse.ArgumentTypeError(f"{name} is not a program; build Heddle first")


def command(heddle: str, workload: Path, *options: str) -> list[str]:
    return [heddle, "simulate", str(workload), "--set", "heddle.emulate-hadoop=true", *options]
