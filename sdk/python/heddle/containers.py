"""What preemption and protection ask about containers."""

from collections.abc import Iterable

from wit_world.imports import cluster
from wit_world.imports.types import Container, ContainerState, Eviction, Queue

from .surroundings import whole


def is_master(container: Container) -> bool:
    """Killing a master ends all of its app's containers."""
    return container.request is None and container.state != ContainerState.RESERVED


def is_preemptable(container: Container) -> bool:
    return container.state == ContainerState.RUNNING and not container.protected


def unsaved_work(container: Container, now: int) -> int:
    """How much running time a kill at `now` would destroy."""
    return max(0, now - (container.started if container.last_checkpoint is None else container.last_checkpoint))


def tasks_in(leaf: Queue, partition: int) -> list[Container]:
    """A leaf's preemptable containers, masters aside: the app that is served last first, and its newest first."""
    held = (it for app in reversed(cluster.apps(leaf.id, partition)) for it in reversed(cluster.containers_of(app.id)))
    return [it for it in held if it.partition == partition and is_preemptable(it) and not is_master(it)]


def evict(
    containers: Iterable[Container], reason: str, beneficiary: int | None = None, wait: int | None = None
) -> Eviction:
    ids = [container.id for container in containers]
    return Eviction(ids, str(reason), beneficiary and whole(beneficiary), wait and whole(wait))
