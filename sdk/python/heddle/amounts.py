"""Arithmetic on resources, type by type, and their comparison."""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import add
from typing import Any

from wit_world.imports.types import Overview, Resources


def _parts(amount: Resources) -> tuple[int, ...]:
    return (amount.memory, amount.vcores, *amount.custom)


def _zip(each: Callable[[int, int], int], left: Resources, right: Resources) -> Resources:
    parts: Any = tuple(map(each, _parts(left), _parts(right)))
    return Resources(parts[0], parts[1], parts[2:])


def total(amounts: Iterable[Resources]) -> Resources:
    return reduce(lambda left, right: _zip(add, left, right), amounts, Resources(0, 0, (0, 0, 0, 0, 0, 0)))


def minus(left: Resources, right: Resources) -> Resources:
    """No type goes below zero."""
    return _zip(lambda have, take: have - take if have > take else 0, left, right)


def each_min(left: Resources, right: Resources) -> Resources:
    return _zip(min, left, right)


class Scale:
    """Compares amounts as the cluster's resource calculator does: by their shares of the types that it counts."""

    def __init__(self, overview: Overview) -> None:
        self._totals = _parts(overview.total)[: overview.counted_types]

    def _shares(self, amount: Resources) -> list[float]:
        shares = [part / whole for part, whole in zip(_parts(amount), self._totals, strict=False) if whole]
        return sorted(shares, reverse=True)

    def share(self, amount: Resources) -> float:
        """The largest fraction of the cluster that it takes in any type."""
        return max([0.0, *self._shares(amount)])

    def exceeds(self, left: Resources, right: Resources) -> bool:
        """By the largest shares, then the next largest, and so on."""
        return self._shares(left) > self._shares(right)

    def fits(self, size: Resources, room: Resources) -> bool:
        return all(part <= free for part, free, _ in zip(_parts(size), _parts(room), self._totals, strict=False))
