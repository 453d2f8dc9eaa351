"""Hit rates against theory, for independent requests with Zipf popularity."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq

import vecsim
from tests.helpers import simple

COUNT, ROOM = 100, 20


def popularity(exponent):
    odds = np.arange(1, COUNT + 1) ** -exponent
    return odds / odds.sum()


def che(shares):
    """An item is a hit if it was asked for within the time in which ROOM different ones are."""
    time = brentq(lambda t: (1 - np.exp(-shares * t)).sum() - ROOM, 1, 1e6)
    return (shares * (1 - np.exp(-shares * time))).sum()


def hit_rate(policy, exponent=0.8, rate=40, slot=0.02, duration=200, on_miss="fetch", **changes):
    scenario = simple(
        duration=duration,
        warmup=duration / 5,
        slot=slot,
        services={"name": "app", "count": COUNT, "zipf": exponent, "size": 1, "on_miss": on_miss},
        tasks={"service": "app", "arrivals": {"poisson": rate}, "size": 0, "cycles": 1},
        rsus__server__storage=ROOM,
        **changes,
    )
    return vecsim.run(scenario, policy, trace=False).summary["features"]["services"]["hit_rate"]


@pytest.mark.parametrize("exponent", [0.0, 0.8, 1.2])
def test_lru_agrees_with_ches_approximation(exponent):
    assert hit_rate("edge", exponent) == approx(che(popularity(exponent)), abs=0.02)


def test_the_most_popular_services_hit_with_their_share():
    policy = vecsim.load_policy("most_popular", offload="edge")
    found = hit_rate(policy, rate=100, slot=1, duration=100, on_miss="local")
    assert found == approx(popularity(0.8)[:ROOM].sum(), abs=0.02)
