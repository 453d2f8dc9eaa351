"""Counting handoffs among the changes of serving RSU."""

from vecsim.columns import Table
from vecsim.model.tolerance import INSTANT
from vecsim.trace.storage.schema import Serving


def count_handoffs(changes: Table, until: float) -> int:
    """The changes straight from one RSU to another, up to the time `until` (s)."""
    serving = Serving.of(dict(changes))
    direct = (serving.rsu >= 0) & (serving.previous >= 0)
    return int((direct & (serving.time <= until + INSTANT)).sum())
