"""The keys that say how to read a table or a map."""

from typing import Annotated, Any, Literal, Protocol

from pydantic import BeforeValidator

from vecsim.scenario.fields import AnyCase, Section, setting


def _column(value: Any) -> str:
    if isinstance(value, dict | list) or not (name := str(value).strip()) or not name.strip("-0"):
        raise ValueError("give a header's name, or a position counted from 1")
    return name


def _coordinates(value: Any) -> str:
    word = str(value).strip().lower()
    word = {"meters": "metres", "m": "metres", "epsg:4326": "degrees"}.get(word, word)
    if word not in ("degrees", "metres") and not word.removeprefix("epsg:").isdecimal():
        raise ValueError("give degrees, metres, or a code such as EPSG:32632")
    return f"epsg:{word}" if word.isdecimal() else word


Coordinates = Annotated[
    Annotated[str, BeforeValidator(_coordinates)] | None,
    setting(
        description="What x and y are, if the file does not tell: `degrees`, `metres`, "
        "or a code such as `EPSG:32632`."
    ),
]


DateOrder = Annotated[
    Annotated[Literal["day_first", "month_first"], AnyCase] | None,
    setting(description="`day_first` or `month_first`, for dates such as 01/02/2024."),
]
Label = Annotated[
    str, BeforeValidator(lambda each: str(each).strip() if type(each) in (str, int) else each)
]
Layer = Annotated[
    Label | None,
    setting(description="The layer of a GIS file or the sheet of a workbook, if several fit."),
]
_Column = Annotated[str, BeforeValidator(_column)] | None


class ByRole(Section):
    """Some text for each of the roles that a table's columns have."""


class TraceColumns(ByRole):
    vehicle: _Column = None
    time: _Column = None
    date: _Column = None
    x: _Column = None
    y: _Column = None
    lon: _Column = None
    lat: _Column = None
    point: _Column = None
    lat_lon: _Column = None
    polyline: _Column = None
    speed: _Column = None
    type: _Column = None


class TraceUnits(ByRole):
    time: str | None = None
    x: str | None = None
    y: str | None = None
    polyline: str | None = None
    speed: str | None = None


class SiteColumns(ByRole):
    x: _Column = None
    y: _Column = None
    lon: _Column = None
    lat: _Column = None
    point: _Column = None
    lat_lon: _Column = None
    name: _Column = None
    type: _Column = None
    radius: _Column = None
    height: _Column = None
    band: _Column = None
    cores: _Column = None
    cpu: _Column = None


class SiteUnits(ByRole):
    x: str | None = None
    y: str | None = None
    radius: str | None = None
    height: str | None = None
    cpu: str | None = None


class TaskColumns(ByRole):
    time: _Column = None
    date: _Column = None
    vehicle: _Column = None
    task_class: _Column = None
    service: _Column = None
    size: _Column = None
    cycles: _Column = None
    result: _Column = None
    deadline: _Column = None


class TaskUnits(ByRole):
    time: str | None = None
    size: str | None = None
    cycles: str | None = None
    result: str | None = None
    deadline: str | None = None


class SeriesColumns(ByRole):
    time: _Column = None
    date: _Column = None
    value: _Column = None


class SeriesUnits(ByRole):
    time: str | None = None
    value: str | None = None


class RoadColumns(ByRole):
    highway: _Column = None
    oneway: _Column = None
    maxspeed: _Column = None
    lanes: _Column = None
    access: _Column = None
    bridge: _Column = None
    tunnel: _Column = None
    layer: _Column = None


class BuildingColumns(ByRole):
    building: _Column = None
    height: _Column = None
    min_height: _Column = None
    levels: _Column = None


class TableFile(Protocol):
    @property
    def columns(self) -> ByRole: ...
    @property
    def units(self) -> ByRole: ...
    @property
    def layer(self) -> str | None: ...


COLUMNS_HELP = (
    "For each role in a table: its header, its position from 1, or `none` to leave it out."
)
TAGS_HELP = "For a GIS layer: the attribute that has each OpenStreetMap tag, or `none` for none."
UNITS_HELP = "For a table: the unit of a column's bare numbers."
TIMED_UNITS_HELP = f"{UNITS_HELP} A time in frames takes their rate, such as `25 fps`."
