"""A layer of points, or of tracks with their times, as a table."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from vecsim.columns import Array
from vecsim.errors import ScenarioError
from vecsim.formats.data import DEGREES
from vecsim.formats.gis.layers import LINES, POINTS, Features, read_features
from vecsim.formats.headers import ColumnFinder, Table
from vecsim.formats.opening import MAX_MAP_BYTES, library, open_bytes, open_zip, parsing_xml

_OF_THE_PLACE = "x", "y", "lon", "lat", "point", "lat_lon", "polyline"
_TIMES = "coordtimes", "times", "timestamps"  # an attribute with a time for each corner of a line


def read_points(finder: ColumnFinder, kind: str) -> Table:
    """The attributes are the columns, and the geometry gives x and y."""
    path, key = finder.path, finder.request.key
    if named := sorted(finder.mapped.keys() & _OF_THE_PLACE):
        raise ScenarioError(f"{key}.columns.{named[0]}: {path} has its own geometry; remove this.")
    if "time" in finder.request.names:
        features = _fixes(path, kind, finder.spec.layer, key)
    else:
        features = read_features(path, kind, POINTS, finder.spec.layer, key, ("waypoints",))
    names = features.attributes.column_names
    places = {role: at for role, at in finder.places(names).items() if role not in _OF_THE_PLACE}
    columns = [features.attributes[names[at]] for at in places.values()]
    places |= {"x": len(names), "y": len(names) + 1}
    if not finder.suffices(places):
        raise finder.refusal(names, "time")
    points = library("shapely", "a GIS file").get_coordinates(features.shapes)
    columns += [pa.chunked_array([each]) for each in points.T]
    header = [*names, "x of the geometry", "y of the geometry"]
    table = finder.cells(
        header, places, columns, features.numbers, features.left_out, row_word="feature"
    )
    table.coordinates = features.coordinates
    return table


def _fixes(path: Path, kind: str, layer: str | None, key: str) -> Features:
    if kind in ("<kml>", "kmz") and not layer and (tracks := _kml_tracks(path, kind)):
        return _as_points(tracks, DEGREES)
    if kind == "<gpx>":
        return _gpx_fixes(path, layer, key)
    timed = []
    with suppress(ScenarioError):
        lines = read_features(path, kind, LINES, layer, key)
        timed = [each for each in lines.attributes.column_names if each.lower() in _TIMES]
    if not timed:
        return read_features(path, kind, POINTS, layer, key)
    shapely, tracks = library("shapely", "a GIS file"), []
    for number, line, row in zip(
        lines.numbers, lines.shapes, lines.attributes.to_pylist(), strict=True
    ):
        corners, times = shapely.get_coordinates(line).tolist(), row[timed[0]]
        times = times if isinstance(times, list) else []
        tracks.append((f"{path}, feature {number}", row.get("name"), times, corners))
    return _as_points(tracks, lines.coordinates)


def _gpx_fixes(path: Path, layer: str | None, key: str) -> Features:
    fixes = read_features(path, "<gpx>", POINTS, layer, key, ("track_points",))
    if "track_fid" not in fixes.attributes.column_names:
        return fixes
    lines = read_features(path, "<gpx>", LINES, "tracks", key)
    named = dict(zip(lines.numbers - 1, (row.get("name") for row in lines.tags({})), strict=True))
    track = fixes.attributes["track_fid"].to_numpy()
    vehicle = _names([named.get(each) for each in range(track.max() + 1)])[track]
    attributes = fixes.attributes.drop_columns("track_fid").append_column("vehicle", [vehicle])
    return replace(fixes, attributes=attributes)


def _names(given: list[Any]) -> Array:
    """Of tracks. One whose name is missing, or is another's too, goes by its index."""
    uses = Counter(given)
    return np.array([str(each if each and uses[each] == 1 else n) for n, each in enumerate(given)])


# Where it is in the file, its name, its times, and its points.
_Track = tuple[str, Any, list[object], list[list[float]]]


def _as_points(tracks: list[_Track], coordinates: str) -> Features:
    for place, _, times, corners in tracks:
        if len(times) != len(corners):
            raise ScenarioError(
                f"{place} has {len(corners)} points and {len(times)} times; give each point a time."
            )
    track = np.repeat(np.arange(len(tracks)), [len(times) for *_, times, _ in tracks])
    moments = [str(each) for *_, times, _ in tracks for each in times]
    table = pa.table({"vehicle": _names([each[1] for each in tracks])[track], "time": moments})
    points = np.array([each for *_, corners in tracks for each in corners]).reshape(-1, 2)
    return Features(
        library("shapely", "a GIS file").points(points), table, track + 1, coordinates, {}
    )


def _kml_tracks(path: Path, kind: str) -> list[_Track]:
    """GDAL reads a `gx:Track` as a plain line, without its times."""
    if kind == "kmz":
        with open_zip(path) as archive:
            first = next(each for each in archive.namelist() if each.lower().endswith(".kml"))
            content = archive.read(first)
    else:
        with open_bytes(path, MAX_MAP_BYTES) as file:
            content = file.read()
    with parsing_xml(path):
        marks = ElementTree.fromstring(content).iterfind(".//{*}Placemark")
    try:
        tracks: list[_Track] = [
            (
                f"{path}, placemark {number}",
                mark.findtext("{*}name"),
                [each.text for each in mark.iterfind(".//{*}Track/{*}when")],
                [_lon_lat(each.text or "") for each in mark.iterfind(".//{*}Track/{*}coord")],
            )
            for number, mark in enumerate(marks, 1)
        ]
    except ValueError as error:
        raise ScenarioError(
            f"{path}: a track has a point that is not two numbers ({error}); mend it."
        ) from None
    return [each for each in tracks if each[-1]]


def _lon_lat(text: str) -> list[float]:
    lon, lat = map(float, text.replace(",", " ").split()[:2] or ["nan", "nan"])
    return [lon, lat]
