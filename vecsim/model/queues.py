"""Queue disciplines. Each gives a waiting part a key, and the least goes first."""

from collections.abc import Callable
from typing import Any, NamedTuple

from vecsim.plugins import model_named


class Queued(NamedTuple):
    """What a discipline knows of a part as it joins the queue. Equal keys go by arrival."""

    work: float  # seconds on this core
    due: float  # the time of its task's deadline; inf if none
    priority: float
    task_class: int


Discipline = Callable[[Queued], Any]

_BUILT_IN: dict[str, Discipline] = {
    "edf": lambda part: part.due,
    "priority": lambda part: -part.priority,
}
UNORDERED = "fifo", "ps", "reserved"


def discipline(name: str) -> Discipline:
    return _BUILT_IN.get(name) or model_named("queue", name, (*UNORDERED, *_BUILT_IN))
