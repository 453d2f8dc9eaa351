"""Where the RSUs stand."""

import math
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from vecsim.columns import Array, spans
from vecsim.errors import ScenarioError
from vecsim.scenario.network import MAX_RSUS
from vecsim.world.roads.road import Road

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ROADSIDE = 10.0  # m from the centre line
_MOST_SAMPLES = 500_000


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


def covering_road(road: Road, radius: float, count: int | None) -> Array:
    samples = road.sample(max(min(radius / 10, 25), road.length / _MOST_SAMPLES))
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
