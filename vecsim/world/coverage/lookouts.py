"""Moving sites to where they see most of the road."""

import numpy as np
from scipy.spatial import KDTree

from vecsim.columns import Array
from vecsim.world.buildings.footprints import Buildings

_ANTENNAS = 1.5, 5.0  # m; of a vehicle and of an RSU
_TRIED = 80  # junctions for each site, and as many other places
_JUDGED = 80  # places that each is tested against
_LOST = 0.04  # of what only this site covers, a move may give up this share


def to_lookouts(
    sites: Array,
    places: Array,
    junctions: Array,
    radius: float,
    buildings: Buildings,
    may_lose: bool,
) -> Array:
    """Each of `sites` in turn goes to the junction or the place that sees most of the `places`
    nearest to it. Unless it `may_lose` a few, all that were covered stay so."""
    if not (len(sites) and len(places)):
        return sites
    tree, sites, hide = KDTree(places), sites.copy(), buildings.walls.hide
    nearest = KDTree(sites).query(places)[1]
    reached = [np.sort(np.array(each, int)) for each in tree.query_ball_point(sites, radius)]
    times_covered = np.bincount(np.concatenate(reached), minlength=len(places))
    junctions = junctions[buildings.at(junctions) < 0]
    crossings = KDTree(junctions).query_ball_point(sites, radius, return_sorted=True)
    outdoors = buildings.at(places) < 0
    for site, near in enumerate(reached):
        own, alone = near[nearest[near] == site], places[near[times_covered[near] == 1]]
        close = junctions[_some(np.array(crossings[site], int), _TRIED)]
        tried = np.vstack([sites[site], close, places[_some(own[outdoors[own]], _TRIED)]])
        lost = (_distances(tried, alone) > radius).sum(axis=1)
        tried = tried[lost <= lost[0] + may_lose * _LOST * len(own)]
        judged = places[_some(own, _JUDGED)]
        seen = [
            sum(not hide(a, b, _ANTENNAS[0], x, y, _ANTENNAS[1]) for a, b in judged[row].tolist())
            for (x, y), row in zip(tried.tolist(), _distances(tried, judged) <= radius, strict=True)
        ]
        sites[site] = tried[np.argmax(seen)]
        times_covered[near] -= 1
        times_covered[tree.query_ball_point(sites[site], radius)] += 1
    return sites


def _some(rows: Array, most: int) -> Array:
    return np.random.default_rng(0).permutation(rows)[:most]


def _distances(some: Array, others: Array) -> Array:
    return np.hypot(some[:, :1] - others[:, 0], some[:, 1:] - others[:, 1])
