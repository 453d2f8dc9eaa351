"""The `uavs` section: RSUs that a policy flies."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import ValidationInfo, model_validator

from vecsim.scenario import units
from vecsim.scenario.fields import (
    MAP_SIZE,
    Height,
    Kinds,
    Length,
    Measure,
    Point,
    Reader,
    Section,
    Watts,
    Weight,
    error_at,
    setting,
)
from vecsim.scenario.links import LinkSpec, RadioLink
from vecsim.scenario.network import A3, Rsus, Server

MAX_UAVS = 1000

_RotorSpeed = Annotated[float, Measure(units.SPEED, low=1e-3, positive=True)]


class _Area(Reader):
    def read(self, value: Any, info: ValidationInfo) -> Any:
        if str(value).strip().lower() == "unlimited":
            return "unlimited"
        if np.shape(np.array(value, object)) != (2, 2):
            raise ValueError("give two opposite corners, as [[0, 0], [600, 400]], or unlimited")
        length = Measure(units.LENGTH, low=-MAP_SIZE, high=MAP_SIZE)
        xs, ys = (sorted(map(length.number, axis)) for axis in zip(*value, strict=True))
        return tuple(zip(xs, ys, strict=True))


class FlightPower(Section):
    """The power of a rotary-wing UAV in level flight. The model and its defaults are those of Zeng,
    Xu and Zhang (IEEE Trans. Wireless Commun., 2019), for a UAV that weighs 20 N."""

    blade_profile: Watts = setting(
        "79.86 W", description="P0: the power against the blades' drag while the UAV hovers."
    )
    induced: Watts = setting(
        "88.63 W", description="Pi: the power that holds the UAV up while it hovers."
    )
    tip_speed: _RotorSpeed = setting("120 m/s", description="Utip: the speed of a blade's tip.")
    induced_velocity: _RotorSpeed = setting(
        "4.03 m/s", description="v0: the speed of the air through the rotor while the UAV hovers."
    )
    drag_ratio: Weight = setting(0.6, description="d0: the fuselage's drag ratio.")
    solidity: Weight = setting(0.05, description="s: the blades' share of the rotor's disc.")
    disc_area: Weight = setting(
        0.503, description="A: the area of the rotor's disc, in square metres."
    )
    air_density: Weight = setting(
        1.225, description="rho: the density of the air, in kilograms per cubic metre."
    )


class Uav(Section):
    """A flying RSU with a server. It hovers until a policy gives it a velocity."""

    at: Point = setting(description="The place where the UAV starts, as `[x, y]`.")
    height: Height = setting(
        "100 m", description="The UAV's height above the ground, which never changes."
    )
    speed: Annotated[float, Measure(units.SPEED, high=1000)] = setting(
        "20 m/s", description="The fastest that it flies."
    )
    radius: Length | None = setting(
        None, description="How far it reaches over the ground; by default `rsus.radius`."
    )
    area: Annotated[tuple[Point, Point] | Literal["unlimited"], _Area()] | None = setting(
        None,
        description="The rectangle that it stays in, as two opposite corners `[[x, y], [x, y]]`, "
        "or `unlimited`. By default it is the least one that holds the road or the trace, the RSUs "
        "and its start. Without a road or a trace there is no limit.",
    )
    link: Annotated[LinkSpec, Kinds(LinkSpec)] | None = setting(
        None, description="A link on a band of its own. By default it uses `rsus.link`."
    )
    server: Server | None = setting(
        None, description="The UAV's server. By default it is like `rsus.server`."
    )
    power: FlightPower = setting({}, description="The constants of its flight power.")
    battery: Annotated[float, Measure(units.ENERGY, positive=True)] | None = setting(
        None,
        description="The energy for its flight; by default unlimited. "
        "Once that is spent, it lands and serves no more.",
    )

    @model_validator(mode="after")
    def _one_height(self) -> Self:
        if isinstance(link := self.link, RadioLink):
            usual = units.LENGTH.parse(type(link).model_fields["station_height"].default)
            if link.station_height not in (usual, self.height):
                raise error_at("link.station_height", "a UAV's antenna is at its height; set that")
        return self

    @model_validator(mode="after")
    def _starts_in_its_area(self) -> Self:
        if isinstance(self.area, tuple):
            (west, south), (east, north) = self.area
            if not (west <= self.at[0] <= east and south <= self.at[1] <= north):
                raise error_at("at", "is outside the UAV's area; move it, or widen the area")
        return self

    def link_in_the_air(self, rsus: Rsus) -> LinkSpec:
        """Its link, or else that of the RSUs, with the antenna at its height."""
        link = self.link or rsus.link
        if isinstance(link, RadioLink):
            return link.model_copy(update={"station_height": self.height})
        return link


def check_uavs(uavs: tuple[Uav, ...], rsus: Rsus) -> None:
    """Refuse UAVs that do not fit the RSUs."""
    if len(uavs) > MAX_UAVS:
        raise error_at("uavs", f"give at most {MAX_UAVS:,}")
    for index, uav in enumerate(uavs):
        if isinstance(rsus.handoff, A3) and uav.link and not isinstance(uav.link, RadioLink):
            raise error_at(
                f"uavs.{index}.link",
                f"a3 compares signal strengths, and a {uav.link.kind} link has none; "
                "use a radio link, or rsus.handoff: nearest",
            )
