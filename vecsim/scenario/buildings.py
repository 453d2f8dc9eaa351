"""The `buildings` section: what stands between a vehicle and a station."""

from typing import Annotated, Literal

from vecsim.scenario.fields import InputFile, Length, Section, setting
from vecsim.scenario.tables import TAGS_HELP, BuildingColumns, Coordinates, Layer

_Height = Annotated[
    Length, setting(description="The height of a building whose own height is not known.")
]


class MapBuildings(Section):
    """The buildings of the road's OpenStreetMap file or of the SUMO project. If that has none,
    `streets` takes their place."""

    kind: Literal["map"] = "map"
    height: _Height = setting("15 m")


class BuildingFile(Section):
    """The buildings in a file."""

    kind: Literal["file"] = "file"
    path: InputFile = setting(
        description="The file: OpenStreetMap, a SUMO `.poly.xml`, or a GIS file of polygons."
    )
    layer: Layer = None
    columns: BuildingColumns = setting({}, description=TAGS_HELP)
    coordinates: Coordinates = None
    height: _Height = setting("15 m")


class StreetBlocks(Section):
    """All ground that is not a street is built on."""

    kind: Literal["streets"] = "streets"
    width: Length = setting(
        "20 m",
        description="The width of a street, from wall to wall. A street is wider if its lanes "
        "need that.",
    )
    height: _Height = setting("15 m")


BuildingSpec = MapBuildings | BuildingFile | StreetBlocks
