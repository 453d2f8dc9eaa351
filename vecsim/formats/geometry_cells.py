"""Columns that hold a whole point, or a whole track, in each cell."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vecsim.columns import Array, spans
from vecsim.errors import ScenarioError
from vecsim.formats.cells import Cells
from vecsim.formats.headers import GEOMETRIES, Table
from vecsim.scenario import units

_NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
_POINT = (
    rf"(?i)^(?:srid=\d+;)?(?:point)?[\sz(\[]*(?P<first>{_NUMBER})[\s,;]+(?P<second>{_NUMBER})"
    rf"(?:[\s,]+{_NUMBER})?[\s)\]]*$"
)
_PORTO = {"taxi_id", "polyline"}  # headers of that city's taxis, which have a fix every 15 s


def spread_geometries(cells: Table) -> Array | float:
    """Put two columns in place of such a one, unless the table has two already. A polyline becomes
    a row for each point, and the result is each row's seconds since the start of its polyline."""
    elapsed: Array | float = 0.0
    if not (cells.keys() >= {"x", "y"} or cells.keys() >= {"lon", "lat"}):
        if "polyline" in cells:
            elapsed = _one_row_per_point(cells)
        for role, names in (
            ("polyline", ("lon", "lat")),
            ("lat_lon", ("lat", "lon")),
            ("point", "xy"),
        ):
            if role in cells:
                cells.update(zip(names, _split(cells[role]), strict=True))
                break
    cells.discard(*GEOMETRIES)
    return elapsed


def _split(points: Cells) -> list[Cells]:
    found = pc.extract_regex(points.text, _POINT)
    points.refuse(
        found.is_null().to_numpy() & ~points.matches(r"(?i)^(|point empty)$"),
        "is not a point",
        "write it like POINT (9.19 45.46)",
    )
    plain = replace(points, has_semicolons=False, has_decimal_commas=False)
    return [
        replace(plain, values=pc.struct_field(found, each), unit="") for each in ("first", "second")
    ]


def _one_row_per_point(cells: Table) -> Array:
    lines = cells["polyline"]
    if not (lines.unit or {each.lower() for each in cells.headers} >= _PORTO):
        raise ScenarioError(
            f"{lines.path}: the points of '{lines.header}' have no times; give the time between "
            f"two of them under {lines.key}.units, like {{polyline: 15 s}}."
        )
    try:
        interval = units.TIME.parse(lines.unit or "15 s")
    except ValueError as error:
        raise ScenarioError(f"{lines.key}.units.polyline: {error}.") from None
    points = pc.split_pattern_regex(pc.utf8_trim(lines.text, "[] "), r"\]\s*,\s*\[")
    counts = pc.list_value_length(points).to_numpy().astype(int)
    row = np.arange(len(counts)).repeat(counts)
    for role, each in cells.items():
        values = pc.list_flatten(points) if role == "polyline" else each.values.take(pa.array(row))
        cells[role] = replace(each, values=values, lines=each.lines[row])
    return interval * spans(0 * counts, counts)
