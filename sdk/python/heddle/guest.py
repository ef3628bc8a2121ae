"""The Wasm side of the boundary: turns the class in `policy.py` into the exports that componentize-py looks for."""

import importlib
import inspect
import traceback
from collections.abc import Callable
from typing import Any

from componentize_py_types import Err
from wit_world.imports import cluster
from wit_world.imports import types as wit

from . import surroundings
from .roles import AppOrder, Key, Policy, Preemption, Protection, QueueOrder, Until

_ROLES = {"queue-order": QueueOrder, "app-order": AppOrder, "protection": Protection, "preemption": Preemption}
_KEY_PARTS = 8


def exports(name: str, version: str, roles: list[str]) -> dict[str, type]:
    """Runs during the build, so what it raises stops the build."""
    declared = _find_policy(roles)
    policy: Any = declared()
    fields = {field.replace("_", "-"): field for field in declared.__settings__}

    def describe() -> wit.Description:
        listed = zip(fields, declared.__settings__.values(), strict=True)
        settings = [wit.Setting(key, it.kind, it.default, it.help) for key, it in listed]
        return wit.Description(name, version, " ".join((declared.__doc__ or "").split("\n\n")[0].split()), settings)

    def load(settings: list[tuple[str, str]]) -> wit.Needs:
        surroundings.adapt()
        for key, text in settings:
            if key not in fields:
                raise Err(wit.SettingError(key, f"no such setting; the policy has {', '.join(fields) or 'none'}"))
            try:
                setattr(policy, fields[key], declared.__settings__[fields[key]].parse(text))
            except ValueError as problem:
                raise Err(wit.SettingError(key, str(problem))) from None
        needs: wit.Needs = policy.needs()
        return needs

    def make_plan(round: wit.Round) -> wit.Plan:
        answer = policy.plan(round)
        plan = answer if isinstance(answer, wit.Plan) else wit.Plan(list(answer), [], [], [])
        if not all(isinstance(it, wit.Eviction) for it in plan.evictions):
            raise TypeError("plan must give a Plan, or evictions made by evict()")
        return plan

    return {
        "Manifest": _interface(describe=describe, load=load),
        "QueueOrder": _interface(queue_key=lambda queue: _key(policy.queue_key(queue))),
        "AppOrder": _interface(
            app_key=lambda app: _key(policy.app_key(app)), user_key=lambda user: _key(policy.user_key(user))
        ),
        "Protection": _interface(protects=lambda containers: [bool(policy.protects(it)) for it in containers]),
        "Preemption": _interface(make_plan=make_plan),
    }


def _find_policy(roles: list[str]) -> type[Policy]:
    classes = {it for _, it in inspect.getmembers(importlib.import_module("policy"), inspect.isclass)}
    policies = [it for it in classes if issubclass(it, Policy) and it.__module__ == "policy"]
    final = [it for it in policies if not it.__subclasses__()]
    if len(final) != 1:
        raise TypeError(f"policy.py must define one class that extends a role, but defines {len(final)}")
    filled = sorted(role for role, base in _ROLES.items() if issubclass(final[0], base))
    if filled != roles:
        raise TypeError(f"{final[0].__name__} fills {filled}, but tool.heddle.roles in pyproject.toml lists {roles}")
    return final[0]


def _key(key: Key) -> wit.Key:
    parts, expires = key if isinstance(key, Until) else (key, None)
    if not isinstance(parts, list | tuple) or len(parts) > _KEY_PARTS:
        raise TypeError(f"a key is a list of at most eight numbers, not {parts!r}")
    padded: Any = (*map(float, parts), *(0.0,) * (_KEY_PARTS - len(parts)))
    return wit.Key(padded, None if expires is None else int(expires))


def _interface(**functions: Callable[[Any], Any] | Callable[[], Any]) -> type:
    return type("Interface", (), {name: staticmethod(_reporting(function)) for name, function in functions.items()})


def _reporting(function: Callable[..., Any]) -> Callable[..., Any]:
    """An exception that escapes is a trap, and the host shows the last line logged as its cause."""

    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Err:
            raise
        except BaseException as error:
            cluster.log(f"panicked at {_place(error)}: {type(error).__name__}: {error}")
            raise

    return call


def _place(error: BaseException) -> str:
    """The innermost line of the author's own. The project is the build's first Python path, which it mounts as /0."""
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    own = [f"{file.removeprefix('/0/')}:{line}" for file, line in frames if file.startswith("/0/")]
    return own[-1] if own else "policy.py"
