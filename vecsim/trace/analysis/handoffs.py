"""Counting handoffs among the changes of serving RSU."""

from vecsim.columns import Columns
from vecsim.model.tolerance import INSTANT


def count_handoffs(changes: Columns, until: float) -> int:
    """The changes straight from one RSU to another, up to the time `until` (s)."""
    direct = (changes.rsu >= 0) & (changes.previous >= 0)
    return int((direct & (changes.time <= until + INSTANT)).sum())
