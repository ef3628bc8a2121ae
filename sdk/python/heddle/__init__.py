"""Write a Heddle policy: a class in `policy.py` that extends the class of each role that it fills.

The records, and the functions of `cluster`, are generated from the contract in `wit/`. Times are milliseconds.
"""

from wit_world.imports import cluster
from wit_world.imports.types import (
    App,
    AppFacts,
    Container,
    ContainerState,
    Debt,
    Eviction,
    Hold,
    Needs,
    Node,
    Plan,
    Queue,
    QueueFacts,
    Request,
    ReservationMove,
    Resources,
    Round,
    Share,
    Subject_App,
    Subject_Queue,
    Subject_User,
    UserFacts,
)

from .amounts import Scale, each_min, minus, total
from .containers import evict, is_master, is_preemptable, tasks_in, unsaved_work
from .roles import AppOrder, Key, Preemption, Protection, QueueOrder, Until, needs
from .settings import period, setting

__all__ = [
    "App", "AppFacts", "AppOrder", "Container", "ContainerState", "Debt", "Eviction", "Hold", "Key", "Needs", "Node",
    "Plan", "Preemption", "Protection", "Queue", "QueueFacts", "QueueOrder", "Request", "ReservationMove", "Resources",
    "Round", "Scale", "Share", "Subject_App", "Subject_Queue", "Subject_User", "Until", "UserFacts", "cluster",
    "each_min", "evict", "is_master", "is_preemptable", "minus", "needs", "period", "setting", "tasks_in", "total",
    "unsaved_work",
]  # fmt: skip
