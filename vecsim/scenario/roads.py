"""The `road` section."""

from typing import Annotated, Literal

from vecsim.scenario.fields import InputFile, Length, Section, Whole, XYPair, setting

_Blocks = Annotated[int, Whole(1, 200)]


class Highway(Section):
    """A straight two-way road along x from 0, with no speed limit."""

    kind: Literal["highway"] = "highway"
    length: Length = setting("2 km", description="From end to end.")
    lanes: Annotated[int, Whole(1, 20)] = setting(3, description="Each way; a lane is 3.2 m wide.")


class Grid(Section):
    """Two-way streets in squares, with a corner at the origin and no speed limit."""

    kind: Literal["grid"] = "grid"
    blocks: Annotated[tuple[_Blocks, _Blocks], XYPair] = setting(
        [4, 4], description="How many blocks along x and along y."
    )
    block_length: Length = setting("250 m", description="The side of one block.")


class RoadFile(Section):
    """A real map."""

    kind: Literal["file"] = "file"
    path: InputFile = setting(description="A SUMO `.net.xml` file, gzipped or not.")


RoadSpec = Highway | Grid | RoadFile
