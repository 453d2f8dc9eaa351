"""The `vehicles` section."""

from typing import Annotated, Literal

from vecsim.scenario import units
from vecsim.scenario.distributions import Quantity
from vecsim.scenario.fields import InputFile, Kinds, Measure, Point, Random, Section, Whole, setting

MAX_VEHICLES = 1_000_000
_SPEED_HELP = "Drawn per vehicle; a lower speed limit holds it back."


class Drive(Section):
    """A fixed number of vehicles on routes; one that leaves the map is replaced."""

    kind: Literal["drive"] = "drive"
    count: Annotated[int, Whole(0, MAX_VEHICLES)] = setting(description="Vehicles on the road.")
    speed: Annotated[Quantity, Random(units.SPEED, high=1000)] = setting(
        "50 km/h", description=_SPEED_HELP
    )


class Flow(Section):
    """Vehicles enter at random times, drive one route, and leave."""

    kind: Literal["flow"] = "flow"
    rate: Annotated[float, Measure(units.EVENT_RATE, positive=True)] = setting(
        description="Vehicles entering the whole map (a Poisson process)."
    )
    speed: Annotated[Quantity, Random(units.SPEED, high=1000, positive=True)] = setting(
        "50 km/h", description=_SPEED_HELP
    )


class Replay(Section):
    """Vehicles move as a recorded trace says; time starts at its first sample."""

    kind: Literal["trace"] = "trace"
    path: InputFile = setting(description="SUMO FCD output as XML in metres, gzipped or not.")


class Parked(Section):
    """Vehicles that stand still."""

    kind: Literal["parked"] = "parked"
    at: tuple[Point, ...] = setting(description="One `[x, y]` per vehicle.")


Mobility = Drive | Flow | Replay | Parked


class Vehicles(Section):
    """Who makes the tasks."""

    mobility: Annotated[Mobility, Kinds(Mobility)] = setting(description="How vehicles move.")
    cpu: Annotated[Quantity, Random(units.FREQUENCY, positive=True)] = setting(
        "1 GHz", description="The speed of a vehicle's one core, drawn per vehicle."
    )
