"""Clocks that have no dates, and start again at midnight."""

import numpy as np

from vecsim.columns import Array
from vecsim.formats.cells import Cells
from vecsim.formats.data import DAY

_HOUR = 3600
_WRAP = 11 * _HOUR  # a clock that steps back so far has started again, even one of 12 hours
_ADD_DATES = "give the times their dates, in this column or in one called date"


def past_midnight(time: Array, vehicle: Array, cells: Cells) -> Array:
    """Times of day in seconds, with a day added to those that the rows' order puts after midnight.

    Dated times are returned as they are. If the order leaves the day in doubt, this asks.
    """
    if not _spans_a_wrap(time):
        return time
    rows, steps = _steps(time, vehicle)
    forwards = -1 if np.sign(steps[abs(steps) < _WRAP]).sum() < 0 else 1  # or newest first
    wraps = steps * forwards < -_WRAP
    moments = np.unique(time[~np.isnan(time)])
    silences = np.diff(moments)
    dawn = moments[silences.argmax() + 1]  # the recording began after its longest silence
    if not wraps.any():
        if silences.max() > DAY / 2 and moments[-1] - moments[0] > DAY - _HOUR:
            cells.refuse(time < dawn, "may be before or after the times near midnight", _ADD_DATES)
        return time
    time = time + DAY * (time < dawn)
    if (abs(_steps(time, vehicle)[1]) > _WRAP).any():
        raise cells.error(
            rows[wraps].min(), "sets the clock back, so its day is unclear", _ADD_DATES
        )
    return time


def refuse_wrapped_seconds(time: Array, vehicle: Array, cells: Cells) -> None:
    """Ask about plain seconds that fall from the end of a day to its start."""
    if _spans_a_wrap(time) and np.nanmax(time) > DAY - _HOUR:
        rows, steps = _steps(time, vehicle)
        if (wraps := steps < _HOUR / 6 - DAY).any():
            raise cells.error(
                rows[wraps].min(),
                "follows a time just before midnight",
                f"add {DAY} s to the times of the next day, or sort the rows if there is only one",
            )


def _spans_a_wrap(time: Array) -> bool:
    known = time[~np.isnan(time)]
    return bool(len(known) and known.min() >= 0 and known.min() + _WRAP < known.max() <= DAY)


def _steps(time: Array, vehicle: Array) -> tuple[Array, Array]:
    """The rows that follow another of their vehicle, and the time since that one."""
    rows = np.flatnonzero(~np.isnan(time))
    rows = rows[vehicle[rows].argsort(kind="stable")]
    follows = np.diff(vehicle[rows]) == 0
    return rows[1:][follows], np.diff(time[rows])[follows]
