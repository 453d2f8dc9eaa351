"""Which kind of core a scenario's `queue` asks for."""

from collections.abc import Callable
from functools import partial

from vecsim.engine.compute.core import Core
from vecsim.engine.compute.fifo import FifoCore
from vecsim.engine.compute.ordered import OrderedCore
from vecsim.engine.compute.processor_sharing import SharedCore
from vecsim.engine.compute.reserved import ReservedCore
from vecsim.model.queues import discipline

_UNORDERED = {"fifo": FifoCore, "ps": SharedCore, "reserved": ReservedCore}


def scheduler(queue: str, preempts: bool) -> Callable[..., Core]:
    """What makes a core from a clock, the lifecycle and an index."""
    return _UNORDERED.get(queue) or partial(OrderedCore, order=discipline(queue), preempts=preempts)
