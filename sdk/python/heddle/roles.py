"""The four things that a policy can decide. An answer must follow from the settings and the cluster alone."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from wit_world.imports.types import AppFacts, Container, Eviction, Needs, Plan, QueueFacts, Round, UserFacts

from .settings import Configurable


class Until(NamedTuple):
    """A key that depends on the time, and when to ask for it again."""

    parts: Sequence[float]
    expires: int


Key: TypeAlias = list[float] | Until
"""Up to eight numbers, compared from the left. The smallest goes first, and False before True."""


def needs(
    *,
    usage: bool = True,
    demand: bool = True,
    started_reservations: bool = True,
    totals: bool = True,
    by_user: bool = False,
    half_life: int | None = None,
) -> Needs:
    """What a policy's keys depend on. Turn off what they do not read, to be asked less often."""
    return Needs(usage, demand, started_reservations, totals, by_user, half_life)


class Policy(Configurable):
    def needs(self) -> Needs:
        return needs()


class QueueOrder(Policy):
    """Which of a parent's children is offered a node first."""

    @abstractmethod
    def queue_key(self, queue: QueueFacts) -> Key: ...


class AppOrder(Policy):
    """Which of a leaf's apps is offered a node first. Preemption reads the same order."""

    @abstractmethod
    def app_key(self, app: AppFacts) -> Key: ...

    def user_key(self, user: UserFacts) -> Key:
        """Outranks the app's key. It is asked for only when `needs` sets `by_user`."""
        return []


class Protection(Policy):
    """Which containers no preemption policy may name."""

    @abstractmethod
    def protects(self, container: Container) -> bool: ...


class Preemption(Policy):
    """Who gives up room, and for whom. Called once a round."""

    @abstractmethod
    def plan(self, round: Round) -> Plan | Iterable[Eviction]: ...
