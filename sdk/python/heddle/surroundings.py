"""Fits Python to the sandbox. Common slips would trap without a word, so here they become exceptions with a line."""

import builtins
import importlib.machinery
import inspect
import io
import sys
import time
from collections.abc import Callable
from typing import Any, NoReturn

from wit_world.imports import cluster


def adapt() -> None:
    sys.stdout = sys.stderr = _Log()
    sys.meta_path[:] = [importlib.machinery.BuiltinImporter, importlib.machinery.FrozenImporter]
    for module, name in [(builtins, "open"), (time, "time"), (time, "monotonic"), (time, "perf_counter")]:
        setattr(module, name, _unavailable)
    for name, function in inspect.getmembers(cluster, inspect.isfunction):
        if function.__module__ == cluster.__name__ and function.__code__.co_argcount:
            setattr(cluster, name, _checked(function))


def whole(value: Any) -> int:
    if not isinstance(value, int) or value < 0:
        raise TypeError(f"expected an id or a time, which is an int of zero or more, not {value!r:.60}")
    return value


def _checked(function: Callable[..., Any]) -> Callable[..., Any]:
    if function.__name__ == "log":
        return lambda line: function(str(line))
    if function.__name__ == "past_usage":
        return lambda subject, half_life: function(type(subject)(whole(subject.value)), whole(half_life))
    return lambda *ids, **named: function(*map(whole, ids), **{name: whole(it) for name, it in named.items()})


def _unavailable(*_: Any, **__: Any) -> NoReturn:
    raise OSError("a running policy has no files, and no clock but cluster.now()")


class _Log(io.StringIO):
    """Sends what `print` writes to the policy's log."""

    unfinished = ""

    def write(self, text: str) -> int:
        *lines, self.unfinished = (self.unfinished + text).split("\n")
        for line in lines:
            cluster.log(line)
        return len(text)
