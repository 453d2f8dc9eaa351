"""Where the RSUs stand."""

import math
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from vecsim.columns import Array, Columns, spans
from vecsim.errors import ScenarioError
from vecsim.scenario.placement import MAX_RSUS
from vecsim.world.roads.road import Road

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ROADSIDE = 10.0  # m from the centre line
_MOST_SAMPLES = 500_000
_FAIR_SHARES = 1.25  # that one site may serve; with just one, the thin traffic would get no site
_MOVES = 12
_UNCOVERED = 2.0  # times as strongly as a covered place, one that is not pulls at its nearest site


def along_highway(length: float, every: float) -> Array:
    count = max(1, math.ceil(length / every - 0.5))
    _check_count(count)
    x = min(every, length) / 2 + every * np.arange(count)
    return np.column_stack([x, np.full(count, ROADSIDE)])


def along_streets(road: Road, every: float) -> Array:
    """Walk all edges, and place an RSU wherever none is within `every`."""
    samples = road.sample(max(every / 20, road.length / _MOST_SAMPLES))
    by_cell: dict[tuple[int, int], list[tuple[float, float]]] = {}
    sites = []
    for x, y, ux, uy in samples.rows("x", "y", "ux", "uy"):
        column, row = int(x // every), int(y // every)
        around = product(range(column - 1, column + 2), range(row - 1, row + 2))
        others = (other for cell in around for other in by_cell.get(cell, ()))
        if all(math.dist((x, y), other) > every - 1e-6 for other in others):
            by_cell.setdefault((column, row), []).append((x, y))
            sites.append((x - uy * ROADSIDE, y + ux * ROADSIDE))
            _check_count(len(sites))
    return np.array(sites)


def along(road: Road, radius: float) -> Columns:
    """Points of the road that are close enough together to judge a coverage of this radius."""
    return road.sample(max(min(radius / 10, 25), road.length / _MOST_SAMPLES))


def covering_road(road: Road, radius: float, count: int | None) -> Array:
    samples = along(road, radius)
    return covering(np.column_stack([samples.x, samples.y]), samples.length, radius, count)


def covering(points: Array, weights: Array, radius: float, count: int | None) -> Array:
    """Greedily pick the points that cover most of the weight not yet covered.

    Once all is covered, any further RSUs cover it a second time.
    """
    if count == 0 or (count is None and not len(points)):
        return np.empty((0, 2))
    points, weights = _merged(points, weights, radius / 10, count or 0)
    covers = _within_reach(points, radius)
    first, reached_count = covers.indptr[:-1], np.diff(covers.indptr)
    least_gain = weights.min() / 2
    picked: list[int] = []
    while True:
        uncovered, gain = np.ones(len(points), bool), covers @ weights
        gain[picked] = -np.inf
        while uncovered.any() and gain.max() > least_gain:
            best = _best(gain, uncovered)
            picked.append(best)
            if len(picked) == count:
                return points[picked]
            _check_count(len(picked))
            reached = covers.indices[covers.indptr[best] : covers.indptr[best + 1]]
            newly = reached[uncovered[reached]]
            uncovered[newly] = False
            losers = covers.indices[spans(first[newly], reached_count[newly])]
            np.subtract.at(gain, losers, weights[newly].repeat(reached_count[newly]))
            gain[best] = -np.inf
        if count is None:
            return points[picked]


def sharing_demand(places: Array, radius: float, count: int | None) -> Array:
    """For `places` that each stand for an equal demand: sites that serve about equal shares.

    Each pick goes where most unserved demand is in reach, and serves the nearest of it up to a fair
    share, so a busy place gets several. Each site then moves to the middle of what is nearest to it
    (Lloyd's method), since that is what it will really serve.
    """
    if not (count and len(places)):
        return covering(places, np.ones(len(places)), radius, count)
    from scipy.spatial import KDTree

    points, weights = _merged(places, np.ones(len(places)), radius / 10, count)
    covers, unserved, picked = _within_reach(points, radius), weights.copy(), list[int]()
    first, reached_count, gain = covers.indptr[:-1], np.diff(covers.indptr), covers @ weights
    for _ in range(count):
        picked.append(best := _best(gain, unserved > 0))
        reached = covers.indices[covers.indptr[best] : covers.indptr[best + 1]]
        reached = reached[np.hypot(*(points[reached] - points[best]).T).argsort(kind="stable")]
        room = _FAIR_SHARES * weights.sum() / count - (
            unserved[reached].cumsum() - unserved[reached]
        )
        served = np.minimum(unserved[reached], room.clip(min=0))
        unserved[reached] -= served
        losers = covers.indices[spans(first[reached], reached_count[reached])]
        np.subtract.at(gain, losers, served.repeat(reached_count[reached]))
        gain[best] = -np.inf
    sites, tree = np.array(picked), KDTree(points)
    for _ in range(_MOVES):
        distance, site = KDTree(points[sites]).query(points)
        pull = weights * np.where(distance > radius, _UNCOVERED, 1)
        sums = np.array([np.bincount(site, pull * each, count) for each in (*points.T, 1)])
        moved = tree.query((sums[:2] / sums[2]).T)[1]
        is_free = (np.bincount(moved)[moved] == 1) & ~np.isin(moved, sites)
        sites = np.where(is_free, moved, sites)
    return points[sites]


def _within_reach(points: Array, radius: float) -> "csr_array":
    """A matrix of ones for the pairs of points within `radius`, each point with itself too."""
    from scipy.sparse import coo_array
    from scipy.spatial import KDTree

    one, other = KDTree(points).query_pairs(radius, output_type="ndarray").T
    itself = np.arange(len(points))
    rows = np.concatenate([one, other, itself], dtype=np.int32)
    columns = np.concatenate([other, one, itself], dtype=np.int32)
    pairs = coo_array((np.ones(len(rows), np.int8), (rows, columns)))
    pairs.has_canonical_format = True  # no pair comes twice, so SciPy need not sort them to look
    return pairs.tocsr()


def _best(gain: Array, uncovered: Array) -> int:
    """A tie goes to a point in the gap, or RSUs would stand side by side; then to the first."""
    leading = (gain >= gain.max() - 2e-6).nonzero()[0]  # only these can tie, once rounded
    return int(leading[(gain[leading].round(6) + 1e-7 * uncovered[leading]).argmax()])


def _merged(points: Array, weights: Array, cell: float, at_least: int) -> tuple[Array, Array]:
    """One point for all in the same small cell, which keeps the pairs of neighbours few."""
    while True:
        cells = np.floor(points / cell) @ [1, 1j]
        _, first, group = np.unique(cells, return_index=True, return_inverse=True)
        if len(first) >= at_least:
            return points[first], np.bincount(group, weights)
        if cell < 1:
            raise ScenarioError(
                f"rsus.placement.count: there are only {len(first)} places to put {at_least} RSUs; "
                "lower the count, or use kind: points."
            )
        cell /= 2


def _check_count(count: int) -> None:
    if count > MAX_RSUS:
        raise ScenarioError(
            f"rsus.placement: this takes more than {MAX_RSUS:,} RSUs, which is the limit; "
            "put them further apart, or give them a larger radius."
        )
