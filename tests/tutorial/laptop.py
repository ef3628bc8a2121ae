"""An empty folder outside the checkout, with `heddle` on the PATH and nothing cached."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
LANGUAGES = ["rust", "python", "javascript"]
WASM = "wasm32-unknown-unknown"


class Laptop:
    def __init__(self, home: Path, heddle: Path) -> None:
        (home / "bin").mkdir()
        shutil.copy(heddle, home / "bin/heddle")
        self.folder = home / "work"
        self.folder.mkdir()
        path = f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"
        self.environment = {**os.environ, "PATH": path, "XDG_CACHE_HOME": str(home / "cache")}

    def run(self, command: str, *mentions: str, code: int = 0) -> str:
        """Stops the test unless the command exits with `code` and prints each of `mentions`."""
        print(f"$ {command}", flush=True)
        began = time.monotonic()
        done = subprocess.run(
            ["bash", "-ec", command],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        print(f"{done.stdout}[{time.monotonic() - began:.1f} s]\n", flush=True)
        if done.returncode != code:
            sys.exit(f"FAILED: it exited with {done.returncode}, not {code}")
        if missing := [words for words in mentions if words not in done.stdout]:
            sys.exit(f"FAILED: it did not print {missing}")
        return done.stdout

    def edit(self, file: str, old: str, new: str) -> None:
        text = (self.folder / file).read_text()
        if text.count(old) != 1:
            sys.exit(f"FAILED: {file} has {text.count(old)} of {old!r}")
        (self.folder / file).write_text(text.replace(old, new))

    def install_wasm_target(self) -> None:
        if Path(self.run(f"rustc --print target-libdir --target {WASM}").strip()).is_dir():
            self.environment.pop("HEDDLE_WASM_RUST", None)
        elif "HEDDLE_WASM_RUST" not in self.environment:
            self.run(f"rustup target add {WASM}")


def in_each_language(purpose: str | None, test: Callable[[Laptop, str], None]) -> None:
    parser = argparse.ArgumentParser(description=purpose)
    parser.add_argument("heddle", nargs="?", default="heddle", help="the binary; by default, the one on the PATH")
    parser.add_argument("--lang", action="append", choices=LANGUAGES, help="by default, all three")
    arguments = parser.parse_args()
    heddle = shutil.which(arguments.heddle) or parser.error(f"there is no program {arguments.heddle}")
    for language in arguments.lang or LANGUAGES:
        with tempfile.TemporaryDirectory() as home:
            laptop = Laptop(Path(home), Path(heddle))
            if language == "rust":
                laptop.install_wasm_target()
            test(laptop, language)
        print(f"ok: {language}\n")
