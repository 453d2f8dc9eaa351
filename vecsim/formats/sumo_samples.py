"""What SUMO's samples mean, whichever format they came in."""

from dataclasses import replace

import numpy as np

from vecsim.columns import Array, Columns, run_starts
from vecsim.formats.data import Recording

_NO_POSITION = -(2.0**30)  # SUMO's Position::INVALID
_VEHICLES_JUDGED = 100
_LEAST_MOVE = 0.5  # m; the rounding of positions could hide a shorter one
_CRAWL = 1e-3  # m/s; keeps the distance driven rising


def without_unknown_positions(recording: Recording) -> Recording:
    """Leave out and count the samples with SUMO's mark for a position that it does not know."""
    unknown = recording.samples.x == _NO_POSITION
    return without(recording, unknown, "samples with no known position")


def without(recording: Recording, rows: Array, reason: str) -> Recording:
    """Leave out the samples where `rows` is true, and the vehicles that then have none."""
    if not rows.any():
        return recording
    samples = recording.samples.take(~rows)
    kept, vehicle = np.unique(samples.vehicle, return_inverse=True)
    return replace(
        recording,
        names=[recording.names[index] for index in kept],
        samples=samples.extended(vehicle=vehicle),
        left_out=recording.left_out | {reason: int(rows.sum())},
    )


def smoothed(recording: Recording) -> Recording:
    """Spread each move of the mesoscopic model over the time that it took.

    That model shows a vehicle at the start of a road segment, of about 100 m, until it enters the
    next segment. Any other recording is returned as it is.
    """
    samples = recording.samples
    if recording.steps is None or not _is_stepwise(samples):
        return recording
    samples = _in_order(samples)
    step = recording.steps.searchsorted(samples.time)
    appears = run_starts(samples.vehicle) | (np.diff(step, prepend=0) > 1)
    leaves = np.roll(appears, -1)
    dt = np.where(leaves, 1.0, np.diff(samples.time, append=0.0))
    reach = np.fmax(samples.speed, _CRAWL) * dt
    driven = np.cumsum(reach) - reach
    entries = np.flatnonzero(appears | run_starts(samples.x) | run_starts(samples.y))
    entries = entries[~_falls_back(samples.take(entries), appears[entries])]
    x, y = (samples[axis].copy() for axis in "xy")
    known = np.zeros(len(samples), bool)
    known[entries] = True
    # The file does not say where a last segment ends, so the vehicle stays at its start.
    last_entry = entries[entries.searchsorted(np.flatnonzero(leaves), "right") - 1]
    x[leaves], y[leaves], known[leaves] = x[last_entry], y[last_entry], True
    x, y = (np.interp(driven, driven[known], axis[known]) for axis in (x, y))
    moved = int(((x != samples.x) | (y != samples.y)).sum())
    left_out = recording.left_out | {"stepwise positions, which are interpolated": moved}
    return replace(recording, samples=samples.extended(x=x, y=y), left_out=left_out)


def _in_order(samples: Columns) -> Columns:
    return samples.take(np.lexsort((samples.time, samples.vehicle)))


def _is_stepwise(samples: Columns) -> bool:
    """Whether vehicles often stay in place while their speed says that they drive."""
    some = _in_order(samples.take(samples.vehicle < _VEHICLES_JUDGED))
    reach = np.minimum(some.speed[1:], some.speed[:-1]) * np.diff(some.time)
    driving = (np.diff(some.vehicle) == 0) & (reach > _LEAST_MOVE)
    still = (np.diff(some.x) == 0) & (np.diff(some.y) == 0)
    return bool((driving & still).sum() > driving.sum() / 5 and (driving & ~still).any())


def _falls_back(entries: Columns, appears: Array) -> Array:
    """Inside a junction, the model shows a vehicle at the start of the edge that it has left.

    The XML reader mends that by the edge's name. In a table it shows as a return to an earlier
    place, from which the vehicle goes on differently.
    """
    order = np.lexsort((entries.time, entries.y, entries.x, np.cumsum(appears)))
    place = entries.x + 1j * entries.y
    onward = np.where(np.roll(appears, -1), np.inf, abs(np.roll(place, -1) - place))[order]
    again = ~(run_starts(np.cumsum(appears)[order]) | run_starts(place[order]))
    first_visit = np.maximum.accumulate(np.where(again, 0, np.arange(len(order))))
    falls = np.empty(len(order), bool)
    falls[order] = again & (onward != onward[first_visit])
    return falls
