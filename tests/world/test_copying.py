"""A world in mid-run can be copied."""

from copy import deepcopy

import numpy as np
import pytest

import vecsim
from tests.helpers import simple, write_fcd
from vecsim.world.world import World


def tables(block):
    return [dict(each) for each in (block.tasks, block.motion.legs, block.coverage.changes)]


@pytest.mark.parametrize("name", ["highway", "city", "graphs", "v2v", "outages", "todm"])
def test_a_copy_goes_on_as_the_original_does(name, monkeypatch):
    monkeypatch.setattr("vecsim.world.world._BLOCK_TASKS", 40)
    world = World(vecsim.load_scenario(name), 1)
    first = world.next_block()
    copy = deepcopy(world)
    # The original runs on first, so that any state which the two shared would show.
    blocks = [world.next_block() for _ in range(3)]
    assert blocks[0].boundaries.start == first.boundaries.stop
    assert any(len(block.tasks) for block in blocks)
    for block in blocks:
        np.testing.assert_equal(tables(copy.next_block()), tables(block))


def test_a_copy_shares_the_map_the_routes_and_the_trace():
    world = World(vecsim.load_scenario("city"), 0)
    copy = deepcopy(world)
    assert copy.layout is world.layout
    assert copy.mobility is not world.mobility
    assert copy.mobility.routes is world.mobility.routes

    replay = World(simple(vehicles__mobility=write_fcd({"car": [(0, 0, 0), (99, 9, 0)]})), 0)
    assert deepcopy(replay).mobility is replay.mobility
