"""A policy's typed settings, which accept the same text as a Rust policy's."""

import math
import re
from abc import ABCMeta
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar, cast, get_type_hints

T = TypeVar("T")

_UNITS = {"w": 604_800_000, "d": 86_400_000, "h": 3_600_000, "ms": 1, "m": 60_000, "s": 1000}
_TERM = re.compile(rf"([0-9]+\.?[0-9]*|\.[0-9]+) *({'|'.join(_UNITS)}) *")
_LONGEST = 1000 * 366 * _UNITS["d"]


def _period(text: str) -> int:
    text += "s" if text[-1:].isdigit() and not any(map(str.isalpha, text)) else ""
    millis = sum(float(number) * _UNITS[unit] for number, unit in _TERM.findall(text))
    if not text or _TERM.sub("", text) or millis > _LONGEST:
        raise ValueError
    return math.floor(millis + 0.5)


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


_PERIOD = object()
_KINDS: dict[Any, tuple[str, Callable[[str], Any]]] = {
    bool: ("true or false", lambda text: bool(["false", "true"].index(text.lower()))),
    int: ("a whole number", int),
    float: ("a number", _number),
    str: ("text", str),
    list[str]: ("a list with commas", lambda text: [item.strip() for item in text.split(",") if item.strip()]),
    _PERIOD: ("a time such as 90s, 10m or 2h", _period),
}


@dataclass
class Setting:
    default: str
    help: str
    type: Any
    minimum: float | None = None
    maximum: float | None = None

    @property
    def kind(self) -> str:
        return _KINDS[self.type][0]

    def parse(self, text: str) -> Any:
        """Raises a ValueError that says what is wrong."""
        try:
            value = _KINDS[self.type][1](text.strip())
        except ValueError:
            raise ValueError(f'expected {self.kind}, found "{text}"') from None
        if self.minimum is not None and value < self.minimum:
            raise ValueError(f"{text} is below {self.minimum}")
        if self.maximum is not None and value > self.maximum:
            raise ValueError(f"{text} is above {self.maximum}")
        return value


def setting(default: T, help: str, *, minimum: float | None = None, maximum: float | None = None) -> T:
    """A bool, int, float, str or list[str]. `time_slice` is set as `--set NAME.time-slice=...`."""
    if isinstance(default, list):
        return cast(T, Setting(",".join(default), help, list[str]))
    text = str(default).lower() if isinstance(default, bool) else str(default)
    return cast(T, Setting(text, help, type(default), minimum, maximum))


def period(default: str, help: str) -> int:
    """A length of time, written as `90s` or `1h30m`, and read in milliseconds."""
    return cast(int, Setting(default, help, _PERIOD))


class Configurable(metaclass=ABCMeta):  # noqa: B024
    """Gathers a class's settings, and leaves their defaults in their place."""

    __settings__: ClassVar[dict[str, Setting]] = {}

    def __init_subclass__(cls) -> None:
        own = {field: it for field, it in vars(cls).items() if isinstance(it, Setting)}
        for field, it in own.items():
            if it.type is not _PERIOD:
                it.type = get_type_hints(cls).get(field, it.type)
            if it.type not in _KINDS:
                raise TypeError(f"the setting {field} must be a bool, int, float, str or list[str]")
            setattr(cls, field, it.parse(it.default))
        inherited = {field: it for base in cls.__bases__ for field, it in getattr(base, "__settings__", {}).items()}
        cls.__settings__ = inherited | own
