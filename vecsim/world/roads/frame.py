"""The one metric frame that all of a scenario's inputs land in."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from vecsim.columns import Array
from vecsim.errors import ScenarioError
from vecsim.formats.data import DEGREES, METRES, UNSTATED
from vecsim.formats.opening import library

METRES_PER_DEGREE = 111_200.0  # of latitude, near enough for telling the two apart
_STRETCH = 0.005  # national grids stay within this
_WIDEST = 5.0  # degrees; the middle of a map is never wider, so a wider one is in metres


@dataclass(frozen=True)
class Frame:
    """Where the frame lies on the Earth: a projection, and an offset that is added after it."""

    crs: str
    offset: tuple[float, float] = (0.0, 0.0)
    is_files_own: bool = False  # so other files may be written in its metres

    def place(self, x: Array, y: Array, coordinates: str) -> tuple[Array, Array]:
        """Inf where a point is too far away to be projected."""
        x, y = _transformer(coordinates, self.crs).transform(x, y)
        return np.asarray(x) + self.offset[0], np.asarray(y) + self.offset[1]

    def degrees(self, x: Array, y: Array) -> tuple[Array, Array]:
        """The longitudes and latitudes of points of the frame."""
        return _transformer(self.crs, DEGREES).transform(x - self.offset[0], y - self.offset[1])

    def describe(self) -> dict[str, Any]:
        """As plain data: a point of the frame is one of the `crs`, plus the `offset`."""
        return {"crs": self.crs, "offset": list(self.offset)}


def frame_around(x: Array, y: Array, coordinates: str, centre: Any = (0.0, 0.0)) -> Frame:
    """A transverse Mercator projection with the points' middle at `centre`. Within 100 km of it,
    distances are right to about 0.01%."""
    lon, lat = _transformer(coordinates, DEGREES).transform(np.median(x), np.median(y))
    if not np.isfinite(lon + lat):
        raise ScenarioError(
            f"the points are no place on Earth in {coordinates}; check coordinates."
        )
    crs = f"+proj=tmerc +lat_0={lat:.3f} +lon_0={lon:.3f} +datum=WGS84 +units=m"
    return Frame(crs, (float(centre[0]), float(centre[1])))


def is_in_metres(crs: str, x: float, y: float) -> bool:
    """Whether a map's own coordinates will do as the frame: around this point of it, a step of one
    unit is a metre on the ground. Many projections stretch the map away from some line."""
    if not _system(crs).is_projected:
        return False
    steps = np.array([[x, x + 1, x, x + 0.6], [y, y, y + 1, y + 0.8]])
    lon, lat = _transformer(crs, DEGREES).transform(*steps)
    metres = np.array(
        _system(DEGREES).get_geod().inv(*(lon[[0] * 3], lat[[0] * 3]), lon[1:], lat[1:])[2]
    )
    return bool((abs(metres - 1) < _STRETCH).all())


def settled(x: Array, y: Array, found: str, given: str | None, source: object, key: str) -> str:
    """What a file's x and y are: as `given` in the scenario, as `found` in the file, or as only
    metres can be."""
    coordinates = given or found
    if coordinates == UNSTATED:
        if could_be_degrees(x, y):
            raise ScenarioError(
                f"{source}: x and y, such as ({x[0]:g}, {y[0]:g}), could be degrees or metres; "
                f"set {key}.coordinates to one of the two."
            )
        return METRES
    if coordinates == DEGREES and (abs(np.median(y)) > 90 or abs(np.median(x)) > 360):
        if abs(np.median(x)) <= 90 and abs(np.median(y)) <= 180:
            raise swapped(source, key, f"no latitude is {np.median(y):g}")
        raise ScenarioError(
            f"{source}: ({x[0]:g}, {y[0]:g}) is no longitude and latitude in degrees; "
            f"set {key}.coordinates to metres, or to a code such as EPSG:32632."
        )
    return coordinates


def could_be_degrees(x: Array, y: Array) -> bool:
    """Degrees lie close together, within their range, and need more than two decimals."""
    points = np.column_stack([x, y])[:: 1 + len(x) // 10_000]
    low, high = np.quantile(points, [0.3, 0.7], axis=0, method="nearest")
    fine = (abs(points - points.round(2)) > 1e-6).any()
    return bool(fine and (high - low).max() < _WIDEST and abs(np.r_[low, high]).max() <= 180)


def swapped(source: object, key: str, evidence: str) -> ScenarioError:
    return ScenarioError(
        f"{source}: latitude and longitude are swapped ({evidence}); name the columns that really "
        f"hold them under {key}.columns, as lon and lat."
    )


@lru_cache(maxsize=16)
def _system(crs: str) -> Any:
    pyproj = library("pyproj", "placing longitudes and latitudes")
    try:
        return pyproj.CRS("epsg:4326" if crs == DEGREES else crs)
    except pyproj.exceptions.CRSError:
        raise ScenarioError(
            f"'{crs[:80]}' is no known coordinate system; set coordinates to degrees, metres, or a "
            "code such as EPSG:32632."
        ) from None


@lru_cache(maxsize=16)
def _transformer(source: str, target: str) -> Any:
    pyproj = library("pyproj", "placing longitudes and latitudes")
    try:
        return pyproj.Transformer.from_crs(_system(source), _system(target), always_xy=True)
    except pyproj.exceptions.ProjError:
        raise ScenarioError(
            f"cannot convert {source[:80]} to {target[:80]}; check coordinates."
        ) from None
