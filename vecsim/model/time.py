"""When two times count as the same."""

import math

INSTANT = 1e-9  # s


def first_tick(time: float, step: float) -> int:
    """The index of the first multiple of `step` that is not before `time`."""
    return math.ceil((time - INSTANT) / step)
