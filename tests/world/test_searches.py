"""The world's quick searches and sorts, against slow and plain ones."""

import math
from bisect import bisect_right

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import simple
from vecsim.columns import last_up_to, order_by, spans
from vecsim.scenario.roads import Grid
from vecsim.world.coverage.placement import covering
from vecsim.world.coverage.sites import SiteIndex, Sites
from vecsim.world.mobility.motion import Window
from vecsim.world.roads.road import grid
from vecsim.world.world import World

digits = st.integers(0, 9)


@given(st.lists(st.tuples(digits, digits), max_size=40), st.sampled_from([int, float]))
def test_order_by_is_a_stable_sort_of_pairs(pairs, kind):
    major, minor = np.array(pairs, kind).reshape(-1, 2).T
    assert order_by(major, minor).tolist() == sorted(range(len(pairs)), key=pairs.__getitem__)


@given(st.lists(st.tuples(st.lists(digits, min_size=1, max_size=20).map(sorted), digits)))
def test_last_up_to_bisects_each_span(searches):
    values, rows, expected = [], [], []
    for span, limit in searches:
        rows.append((limit, len(values), len(values) + len(span) - 1))
        expected.append(len(values) + max(bisect_right(span, limit) - 1, 0))
        values += span
    assert last_up_to(np.array(values), *np.array(rows, int).reshape(-1, 3).T).tolist() == expected


def test_spans():
    assert spans(np.array([7, 3, 0]), np.array([2, 0, 3])).tolist() == [7, 8, 0, 1, 2]


@pytest.mark.parametrize("count", [0, 3, 40])
@pytest.mark.parametrize("look_ahead", [False, True])
def test_the_site_index_misses_no_rsu(count, look_ahead):
    rng = np.random.default_rng(count)
    sites = Sites(rng.uniform(0, [3000, 1000], (count, 2)), rng.uniform(50, 400, count))
    index = SiteIndex(sites, look_ahead)
    x, y = rng.uniform(-600, [3600, 1600], (5000, 2)).T
    listed = [(at, rsu) for at, near in enumerate(index.near(x, y).T) for rsu in near if rsu >= 0]
    assert listed == sorted(set(listed)) == list(zip(*index.pairs(x, y), strict=True))
    gap = np.hypot(x[:, None] - sites.x, y[:, None] - sites.y) - sites.radius
    assert set(zip(*(gap[:, :-1] <= index.margin).nonzero(), strict=True)) <= set(listed)


def test_cover_equals_a_plain_greedy_search():
    rng = np.random.default_rng(0)
    # On a lattice, many gains tie; and no two points are so close that they are merged.
    points = np.unique(rng.integers(0, 20, (150, 2)), axis=0) * 20.0
    weights = rng.integers(1, 3, len(points)).astype(float)
    reach = [{n for n, b in enumerate(points) if math.dist(a, b) <= 70} for a in points]
    left, picked = set(range(len(points))), []
    while left:
        best = max(range(len(points)), key=lambda n: (weights[[*reach[n] & left]].sum(), n in left))
        picked.append(best)
        left -= reach[best]
    assert covering(points, weights, 70, None).tolist() == points[picked].tolist()


@pytest.mark.parametrize("blocks", [(1, 1), (3, 2)])
def test_a_grid_numbers_its_streets_as_networkx_does(blocks):
    # A seed's routes and placements depend on this order.
    streets = nx.grid_2d_graph(blocks[0] + 1, blocks[1] + 1).to_directed().edges
    road = grid(Grid(blocks=blocks, block_length=10))
    assert [(edge.shape / 10).tolist() for edge in road.edges] == np.array(streets).tolist()
    assert nx.is_strongly_connected(road.turn_graph)


def test_each_trip_of_a_long_drive_has_a_destination_of_its_own():
    scenario = simple(road="grid", vehicles__mobility={"count": 40, "speed": 25})
    drivers = World(scenario, 0).mobility
    destinations = [{} for _ in range(40)]  # by trips ended
    for second in range(0, 2000, 5):  # a street takes 10 s, so no trip is missed
        drivers.legs(Window(second, second + 5))
        for vehicle, trips, destination in drivers.fleet.rows("vehicle", "trips", "destination"):
            destinations[vehicle][trips] = destination
    streets = 80
    moves = np.diff([[each[trips] for trips in range(1, 26)] for each in destinations]) % streets
    assert moves.min() > 0
    # Two moves are equal by chance once in 79 times, however many trips lie between them.
    assert max((moves[:, lag:] == moves[:, :-lag]).mean() for lag in range(1, 17)) < 0.05
