"""The features of one kind of geometry in a GIS file."""

import json
import shutil
import tempfile
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from vecsim.columns import Array
from vecsim.errors import ScenarioError, suggest
from vecsim.formats.data import DEGREES, SHAPEFILE, UNSTATED, companions
from vecsim.formats.headers import NO_COLUMN
from vecsim.formats.opening import library, open_text, open_zip, scratch_copy
from vecsim.scenario.tables import ByRole

POINTS, LINES, POLYGONS = 0, 1, 2  # by their dimensions
_WORDS = ("points", "Point"), ("lines", "LineString"), ("polygons", "Polygon")
_SUFFIXES = {"json": "geojson", "gpkg": "gpkg", "<kml>": "kml", "<gpx>": "gpx"}
_BLANK = "", "None", "nan"  # also as pandas writes a missing value
_OF_DRAWING = {"tessellate", "extrude", "visibility", "altitudeMode", "drawOrder", "icon"}  # KML's


@dataclass(frozen=True, eq=False)
class Features:
    """Each of `shapes` is one point, line or polygon of shapely's, with a row of `attributes`."""

    shapes: Array
    attributes: pa.Table
    numbers: Array  # of the feature that each is part of, from 1
    coordinates: str
    left_out: dict[str, int]

    def named(self, columns: ByRole, path: Path, key: str) -> dict[str, str]:
        """For each tag in the scenario's `columns`: its attribute in lower case, or none."""
        named = {role: name.lower() for role, name in columns if name}
        known = [each.lower() for each in self.attributes.column_names]
        for role, name in named.items():
            if name not in (*known, NO_COLUMN):
                raise ScenarioError(
                    f"{key}.columns.{role}: {path} has no values in an attribute '{name}'; "
                    f"{suggest(name, known) if known else 'remove this key'}"
                )
        return named

    def tags(self, named: Mapping[str, str]) -> list[dict[str, str]]:
        """Each row's attributes as text, by their names in lower case, and the `named` ones by
        their tags. Blank ones are left out."""
        found = []
        for row in self.attributes.to_pylist() or [{}] * len(self.shapes):
            tags = {
                key.lower(): normalize("NFKC", str(value)).strip() for key, value in row.items()
            }
            tags |= {role: tags.get(name, "") for role, name in named.items()}
            found.append({key: text for key, text in tags.items() if text not in _BLANK})
        return found

    def unused(self, tags: Collection[str], named: Mapping[str, str]) -> tuple[str, ...]:
        """The attributes that are neither `named` nor one of these `tags`."""
        return tuple(
            each
            for each in self.attributes.column_names
            if each.lower() not in named.values()
            and (each.lower() in named or each.lower().partition(":")[0] not in tags)
        )


def read_features(
    path: Path, kind: str, dimension: int, layer: str | None, key: str, usual: tuple[str, ...] = ()
) -> Features:
    """From the `layer`, or else from the one that has such shapes. In GPX, those that are named
    in `usual` are read together, and in KML all folders are. `key` names the scenario's section."""
    pyogrio, shapely = (library(name, f"{path}, a GIS file,") for name in ("pyogrio", "shapely"))
    plural, type_name = _WORDS[dimension]
    damage = RuntimeError, ValueError, pa.ArrowException, shapely.errors.ShapelyError
    with _copy_of(path, kind) as copy, warnings.catch_warnings(action="ignore"):
        try:
            listed = {name: str(shape) for name, shape in pyogrio.list_layers(copy) if shape}
            if layer is not None and layer not in listed:
                raise ScenarioError(
                    f"{key}.layer: {path} has no '{layer}'; {suggest(layer, listed)}"
                )
            suits = type_name, "Unknown", "Geometry"
            fitting = [n for n, shape in listed.items() if any(each in shape for each in suits)]
            names = [layer] if layer else [n for n in fitting if kind != "<gpx>" or n in usual]
            layers = {name: _read(pyogrio, shapely, copy, name, dimension) for name in names}
        except damage as error:
            reason = str(error).replace(str(copy), path.name).splitlines()[0][:120]
            raise ScenarioError(
                f"{path} is cut short or damaged ({reason}). Export it again."
            ) from None
    layers = {name: each for name, each in layers.items() if len(each.shapes)}
    if not layers:
        raise ScenarioError(
            f"{path} has no {plural}, which {key} needs; give a file or a layer that has some. "
            "Roads are lines, buildings are polygons, and sites and fixes are points."
        )
    if len(layers) > 1 and kind not in ("<kml>", "kmz", "<gpx>"):
        raise ScenarioError(
            f"{path} has several layers of {plural}: {', '.join(layers)}. Name one in {key}.layer."
        )
    return _joined(list(layers.values()))


def _read(pyogrio: Any, shapely: Any, copy: Path, name: str, dimension: int) -> Features:
    encoding = pyogrio.read_info(copy, layer=name)["encoding"]  # UTF-8 if GDAL converts it itself
    about, table = pyogrio.read_arrow(
        copy, name, None if encoding == "UTF-8" else encoding, datetime_as_string=True
    )
    column = about["geometry_name"] or "wkb_geometry"
    whole = shapely.from_wkb(np.array(table[column].to_pylist(), object), on_invalid="fix")
    if not np.isfinite(shapely.get_coordinates(whole)).all():
        raise ValueError("a coordinate is not a number")
    parts, feature = shapely.get_parts(whole, return_index=True)
    parts, part = shapely.get_parts(parts, return_index=True)  # a collection may hold multiples
    kept = (shapely.get_dimensions(parts) == dimension) & ~shapely.is_empty(parts)
    feature = feature[part][kept]
    names = [
        each
        for each in table.column_names
        if each not in (column, *_OF_DRAWING) and table[each].null_count < len(table)
    ]
    others = {f"features that are not {_WORDS[dimension][0]}": len(whole) - len(np.unique(feature))}
    crs = about["crs"] or UNSTATED
    crs = DEGREES if crs.upper() in ("EPSG:4326", "EPSG:4979", "OGC:CRS84") else crs
    attributes = table.select(names).take(feature) if names else pa.table({})
    return Features(parts[kept], attributes, feature + 1, crs, others)


def _joined(layers: list[Features]) -> Features:
    if len(layers) == 1:
        return layers[0]
    rows = [row for each in layers for row in each.tags({})]
    names = dict.fromkeys(name for row in rows for name in row)
    return Features(
        np.concatenate([each.shapes for each in layers]),
        pa.table({name: [row.get(name) for row in rows] for name in names}),
        np.arange(len(rows)) + 1,
        layers[0].coordinates,
        {reason: sum(each.left_out[reason] for each in layers) for reason in layers[0].left_out},
    )


@contextmanager
def _copy_of(path: Path, kind: str) -> Iterator[Path]:
    """Under a name of our own, so that GDAL takes nothing in it for an address or an archive."""
    if kind in _SUFFIXES:
        if kind == "json":
            _check_json(path)
        with scratch_copy(path, f"layer.{_SUFFIXES[kind]}") as copy:
            for each in companions(path) if kind == "gpkg" else ():
                shutil.copyfile(each, f"{copy}-wal")
            yield copy
        return
    with tempfile.TemporaryDirectory(prefix="vecsim-") as scratch:
        folder = Path(scratch)
        if kind == "shp":
            shutil.copyfile(path, folder / f"{path.stem}.shp")
            for part in companions(path):
                shutil.copyfile(part, folder / f"{path.stem}{part.suffix.lower()}")
        else:
            _unpack(path, (".kml",) if kind == "kmz" else SHAPEFILE, folder)
        for shapes in folder.glob("*.shp"):
            if missing := [s for s in SHAPEFILE[1:3] if not shapes.with_suffix(s).exists()]:
                raise ScenarioError(
                    f"{path}: a Shapefile is several files, and its {missing[0]} is missing; "
                    "put all of them in one folder."
                )
        yield min(folder.glob("*.kml"), key=lambda each: each.stem != "doc", default=folder)


def _unpack(path: Path, suffixes: tuple[str, ...], folder: Path) -> None:
    with open_zip(path) as archive:
        for member in archive.namelist():
            name = PurePosixPath(member.replace("\\", "/"))
            if name.suffix.lower() in suffixes and not name.name.startswith("."):
                target = folder / f"{name.stem.replace(':', '-')}{name.suffix.lower()}"
                if target.exists():
                    raise ScenarioError(f"{path} holds {name.name} twice; unpack it, and give one.")
                target.write_bytes(archive.read(member))


def _check_json(path: Path) -> None:
    """GDAL would download a linked coordinate system, and some kinds of JSON are its commands.
    It would also pass over a feature whose type is misspelt."""

    def kind_of(pairs: list[tuple[str, Any]]) -> list[str]:
        if any(
            key.lower() == "crs" and {"link", "url"} & set(map(str, value))
            for key, value in pairs
            if isinstance(value, list)
        ):
            raise ScenarioError(
                f"{path} links to its coordinate system; remove its key crs, and set coordinates."
            )
        if (keys := dict(pairs)).get("type") != "Feature" and {"geometry", "properties"} <= {*keys}:
            raise ScenarioError(f'{path}: a feature lacks "type": "Feature"; correct it.')
        return [str(value).lower() for key, value in pairs if key.lower() == "type"]

    try:
        with open_text(path) as file:
            kinds = json.load(file, object_pairs_hook=kind_of)
    except (ValueError, RecursionError) as error:
        raise ScenarioError(
            f"{path} is cut short, or not JSON ({error}). Give the whole file."
        ) from None
    shapes = {f"{many}{name.lower()}" for many in ("", "multi") for _, name in _WORDS}
    shapes |= {"featurecollection", "feature", "geometrycollection"}
    if len(kinds) != 1 or str(kinds[0]) not in shapes:
        raise ScenarioError(
            f"{path} is JSON, but not GeoJSON. Save it as GeoJSON in a GIS, or a table as CSV."
        )
