"""The `rsus.placement` section: where the RSUs stand."""

from typing import Annotated, Literal

from vecsim.scenario import units
from vecsim.scenario.fields import (
    AnyCase,
    InputFile,
    Measure,
    OneOrMany,
    Point,
    Section,
    Whole,
    setting,
)
from vecsim.scenario.tables import (
    COLUMNS_HELP,
    UNITS_HELP,
    Coordinates,
    Layer,
    SiteColumns,
    SiteUnits,
)

MAX_RSUS = 20_000
RsuIndex = Annotated[int, Whole(0, MAX_RSUS)]
RsuIndices = Annotated[tuple[RsuIndex, ...], OneOrMany]


class Spacing(Section):
    """RSUs at even distances, 10 m from the road's centre line."""

    kind: Literal["spacing"] = "spacing"
    every: Annotated[float, Measure(units.LENGTH, low=1, positive=True)] = setting(
        "500 m",
        description="The distance between two RSUs. On a highway the first stands at half this "
        "distance.",
    )


class Cover(Section):
    """RSUs on the points of the road (or else of the trajectories) that cover most."""

    kind: Literal["cover"] = "cover"
    count: Annotated[int, Whole(0, MAX_RSUS)] | None = setting(
        None,
        description="The number of RSUs. By default there are as many as it takes to cover all "
        "roads.",
    )
    by: Annotated[Literal["road", "demand"], AnyCase] = setting(
        "road",
        description="With `demand`, a place counts for the time that vehicles spend there, and "
        "the RSUs stand closer together where the traffic is dense.",
    )
    sight: bool = setting(
        False,
        description="Whether each RSU then moves to a place nearby from which it sees more of "
        "its roads past the `buildings`, such as a junction.",
    )


class Points(Section):
    """RSUs at the places that you list."""

    kind: Literal["points"] = "points"
    at: tuple[Point, ...] = setting(
        description="One `[x, y]` for each RSU. With `[]` there are no RSUs."
    )


class SiteFile(Section):
    """RSUs at the sites in a table or a GIS layer. It may give each site a name, a type, a radius,
    a height, a band, cores and a cpu of its own."""

    kind: Literal["file"] = "file"
    path: InputFile = setting(
        description="A table (CSV, Parquet or `.xlsx`), or a GIS file of points."
    )
    layer: Layer = None
    coordinates: Coordinates = None
    columns: SiteColumns = setting({}, description=COLUMNS_HELP)
    units: SiteUnits = setting({}, description=UNITS_HELP)
    merge: bool = setting(
        True,
        description="Whether rows that differ only in their names are one site, as in a table "
        "with a row for each antenna.",
    )


Placement = Spacing | Cover | Points | SiteFile
