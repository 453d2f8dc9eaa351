"""Where vehicles are during one window of time."""

from dataclasses import dataclass
from typing import Annotated, Protocol

import numpy as np

from vecsim.columns import (
    Array,
    Column,
    Columns,
    Table,
    flag,
    last_up_to,
    order_by,
    run_starts,
    whole,
)
from vecsim.model.tolerance import INSTANT
from vecsim.world.shared import Shared


@dataclass(frozen=True)
class Window:
    """The times from `start` up to, but not including, `end`."""

    start: float
    end: float


class Legs(Table):
    """Straight stretches of driving, each at one speed."""

    vehicle: Annotated[Array, whole("Who drives it.")]
    start: Annotated[Array, Column("s", "When it begins.")]
    end: Annotated[Array, Column("s", "When it ends; infinite if it never does.")]
    x: Annotated[Array, Column("m", "The position at the start, to the east.")]
    y: Annotated[Array, Column("m", "The position at the start, to the north.")]
    odometer: Annotated[Array, Column("m", "The distance that was driven before the start.")]
    vx: Annotated[Array, Column("m/s", "The velocity to the east.")]
    vy: Annotated[Array, Column("m/s", "The velocity to the north.")]
    leaves: Annotated[Array, flag("Whether the vehicle leaves the map at the end.")]


class WindowLegs(Legs):
    """The legs that touch a window, by vehicle and then by start."""

    speed: Annotated[Array, Column("m/s", "The length of the velocity.")]


class Visits(Table):
    """The unbroken stays of vehicles on the map within a window, by vehicle and then by start."""

    vehicle: Annotated[Array, whole("Who stays.")]
    start: Annotated[Array, Column("s", "When the vehicle enters, or else the window's start.")]
    end: Annotated[Array, Column("s", "When the vehicle leaves, or else the window's end.")]
    enters: Annotated[Array, flag("Whether the vehicle enters the map at the start.")]
    leaves: Annotated[Array, flag("Whether the vehicle leaves the map at the end.")]
    first_leg: Annotated[Array, whole("The row of its first leg among the window's legs.")]
    last_leg: Annotated[Array, whole("The row of its last leg.")]


class MobilitySource(Protocol):
    """One of your own also has `mean_count`, about how many vehicles are on the map."""

    def legs(self, window: Window) -> Legs:
        """The straight, even-paced legs that touch the window; windows come in order from 0.

        One of your own returns `Columns`: `vehicle`, `start`, `end`; `x`, `y` and `odometer` at
        the start; `vx`, `vy`; and `leaves`, true if the vehicle leaves the map at the end.
        """


def time_within(dx: Array, dy: Array, moving: Columns, radius: Array | float) -> Array:
    """Until what is at this offset from a centre, and has a vx and vy, passes the radius."""
    outward = dx * moving.vx + dy * moving.vy
    speed_squared = moving.vx**2 + moving.vy**2
    room = (radius**2 - dx * dx - dy * dy).clip(min=0)
    time = np.full(len(dx), np.inf)
    ahead = np.sqrt(outward * outward + speed_squared * room) - outward
    return np.divide(ahead, speed_squared, out=time, where=speed_squared > 0)


def sample_legs(legs: Legs, end: float, count: int) -> Columns:
    """Where vehicles are at evenly spread moments of their time on the map, up to `end`."""
    spent = np.cumsum(np.minimum(legs.end, end) - legs.start)
    moments = (np.arange(count) + 0.5) / count * spent[-1] if spent.any() else np.empty(0)
    row = spent.searchsorted(moments)
    legs = legs.take(row)
    time = np.minimum(legs.end, end) - (spent[row] - moments)
    elapsed = time - legs.start
    return Columns(
        vehicle=legs.vehicle,
        time=time,
        x=legs.x + legs.vx * elapsed,
        y=legs.y + legs.vy * elapsed,
        speed=(speed := np.hypot(legs.vx, legs.vy)),
        driven=legs.odometer + speed * elapsed,
    )


class Motion(Shared):
    """A window's legs, and its visits: the unbroken stays of a vehicle on the map."""

    def __init__(self, unsorted: Legs, window: Window) -> None:
        self.window = window
        ordered = unsorted.take(order_by(unsorted.vehicle, unsorted.start))
        self.legs = legs = WindowLegs.of(dict(ordered))
        legs.speed = np.hypot(legs.vx, legs.vy)
        opens = run_starts(legs.vehicle)
        opens[1:] |= legs.leaves[:-1]
        first = opens.nonzero()[0]
        last = np.append(first[1:], len(legs))[: len(first)] - 1
        start, end = legs.start[first], legs.end[last]
        self.visits = Visits(
            vehicle=legs.vehicle[first],
            start=np.maximum(start, window.start),
            end=np.minimum(end, window.end),
            enters=start >= window.start,
            leaves=legs.leaves[last] & (end < window.end),
            first_leg=first,
            last_leg=last,
        )

    def leg_at(self, visit: Array, time: Array) -> Array:
        """The row of each visit's leg at its time; outside the visit, its first or last."""
        visits = self.visits
        return last_up_to(self.legs.start, time, visits.first_leg[visit], visits.last_leg[visit])

    def state(self, visit: Array, time: Array) -> Columns:
        """The vehicle, position and velocity of each visit at its time (s). A turn within an
        instant of that time has been made."""
        leg = self.leg_at(visit, time + INSTANT)
        x, y, driven = self.position(leg, time)
        return Columns(
            vehicle=self.visits.vehicle[visit],
            time=time,
            x=x,
            y=y,
            vx=self.legs.vx[leg],
            vy=self.legs.vy[leg],
            driven=np.maximum(driven, 0),
        )

    def position(self, leg: Array, time: Array) -> tuple[Array, Array, Array]:
        """x, y and the distance driven."""
        legs = self.legs
        elapsed = time - legs.start[leg]
        return (
            legs.x[leg] + legs.vx[leg] * elapsed,
            legs.y[leg] + legs.vy[leg] * elapsed,
            legs.odometer[leg] + legs.speed[leg] * elapsed,
        )
