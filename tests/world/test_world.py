"""Mobility, coverage, shadowing and workloads, against theory or brute force."""

import math
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from pytest import approx
from scipy import stats

import vecsim
from tests.helpers import parked, simple, write_fcd
from tests.strategies import scenarios, seeds
from vecsim.columns import concat
from vecsim.world.propagation.shadowing import Shadowing
from vecsim.world.randomness import Stream
from vecsim.world.roads.routes import plan_routes
from vecsim.world.world import World


def snapshots(scenario, seed=0):
    """The vehicles at every boundary."""
    world = World(scenario, seed)
    for block in iter(world.next_block, None):
        for boundary in block.boundaries:
            if (time := boundary * scenario.slot) >= world.duration:
                return
            yield world.vehicles_at(block, time)


def generated(scenario):
    world, tables = World(scenario, 0), []
    for block in iter(world.next_block, None):
        tables.append(block.tasks)
        if block.motion.window.end > world.duration:
            break
    return concat(tables)


def test_a_highway_keeps_its_count_and_its_speeds():
    mobility = {"count": 2000, "speed": {"uniform": [10, 40]}}
    scenario = simple(road={"length": 1000}, vehicles__mobility=mobility, slot=100, duration=301)
    for vehicles in snapshots(scenario):
        assert len(vehicles) == 2000
        assert stats.kstest(vehicles.x, stats.uniform(0, 1000).cdf).pvalue > 1e-3
        assert stats.kstest(abs(vehicles.vx), stats.uniform(10, 30).cdf).pvalue > 1e-3
        assert set(np.round(-vehicles.y * np.sign(vehicles.vx), 1)) == {1.6, 4.8, 8.0}


def test_a_flow_starts_in_steady_state():
    mobility = {"rate": 40, "speed": {"uniform": [10, 40]}}
    scenario = simple(road={"length": 1000}, vehicles__mobility=mobility, slot=150, duration=151)
    mean = 40 * 1000 * math.log(4) / 30  # rate x length x E[1 / speed]
    for vehicles in snapshots(scenario):
        assert abs(len(vehicles) - mean) < 4 * math.sqrt(mean)
        assert abs(vehicles.vx).mean() == approx(30 / math.log(4), rel=0.04)  # slow ones linger


def test_a_grid_starts_in_steady_state_and_vehicles_keep_to_streets():
    scenario = simple(road="grid", vehicles__mobility={"count": 3000}, slot=600, duration=601)
    first, later = snapshots(scenario)
    assert later.vehicle.tolist() == list(range(3000))
    assert np.minimum(abs(later.x / 250 % 1 - 0), abs(later.y / 250 % 1 - 0)).max() < 1e-9
    from_centre = [np.hypot(each.x - 500, each.y - 500) for each in (first, later)]
    assert stats.ks_2samp(*from_centre).pvalue > 1e-3


def test_routes_are_the_fastest():
    road = World(simple(road={"kind": "grid", "blocks": [3, 2]}), 0).layout.road
    assert (road.graph.number_of_nodes(), road.graph.number_of_edges()) == (12, 34)
    routes = plan_routes(road, 10.0)
    turns = dict(nx.all_pairs_shortest_path_length(road.turn_graph))
    expected = [
        25 * (turns[origin][end] + 1) for origin, end in routes.trips.rows("origin", "destination")
    ]
    assert routes.duration(routes.trips, np.full(len(expected), 10.0)) == approx(expected)


def test_spacing_and_cover():
    def sites(**changes):
        return World(simple(**changes), 0).layout.sites.points

    spaced = sites(road={"length": 1600}, rsus__placement={"every": 500})
    assert spaced.tolist() == [[250, 10], [750, 10], [1250, 10]]
    crowds = [[0, 0]] * 2 + [[1000, 0]] * 5 + [[2000, 0]] * 3
    assert sites(parked=crowds, rsus__placement={"count": 2}).tolist() == [[1000, 0], [2000, 0]]
    everywhere = simple(road="grid", vehicles__mobility={"count": 500}, rsus__placement="cover")
    assert np.mean(next(snapshots(everywhere)).rsu >= 0) > 0.97


def test_cover_closes_a_gap_from_within_it():
    # The first RSU misses only the vehicle at 190 m, which those at 100 m would reach as well.
    line = [[-100, 0]] * 2 + [[0, 0], [100, 0], [190, 0]]
    scenario = simple(parked=line, rsus__placement="cover", rsus__radius=110)
    assert World(scenario, 0).layout.sites.points.tolist() == [[0, 0], [190, 0]]


@given(scenarios(), seeds)
def test_the_nearest_rsu_in_range_serves(scenario, seed):
    scenario = vecsim.load_scenario(
        scenario, {"rsus.handoff": "nearest", "slot": 0.0437, "outages": []}
    )
    sites, radius = World(scenario, seed).layout.sites.points, scenario.rsus.radius
    for vehicles in snapshots(scenario, seed):
        for x, y, rsu in vehicles.rows("x", "y", "rsu"):
            nearest = min((math.dist((x, y), site) for site in sites), default=math.inf)
            if rsu < 0:
                assert nearest > radius - 1e-3
            else:
                assert math.dist((x, y), sites[rsu]) < min(nearest, radius) + 1e-3


def serving(scenario):
    changes = vecsim.run(scenario, "local").trace.table("world/serving").to_pylist()
    return [(round(change["time"], 6), change["rsu"]) for change in changes]


def test_ties_keep_the_present_rsu_or_take_the_lowest():
    sites = [[-50, 0], [50, 0]]
    assert serving(simple(parked=[[0, 0]], sites=sites)) == [(0, 0)]
    onto_the_border = write_fcd({"car": [(0, 30, 0), (3, 0, 0), (6, 0, 30), (9, -30, 30)]})
    assert serving(simple(vehicles__mobility=onto_the_border, sites=sites, duration=9)) == [
        (0, 1),
        (6, 0),
    ]


def in_free_space(sites, hysteresis, time_to_trigger=0.256):
    """One car, at 10 m/s along the x axis for 10 s."""
    return simple(
        duration=10,
        vehicles__mobility=write_fcd({"car": [(0, 0, 0), (10, 100, 0)]}),
        sites=sites,
        rsus__link={"kind": "highway_los", "shadowing": 0, "station_height": 1.5},
        rsus__handoff={"kind": "a3", "hysteresis": hysteresis, "time_to_trigger": time_to_trigger},
    )


def test_a3_waits_for_the_hysteresis_and_the_time_to_trigger():
    # In free space 6.02 dB is twice the distance: at 66.7 m. The next tick is at 6.7 s.
    scenario = in_free_space([[0, 0], [100, 0]], 6.02)
    assert serving(scenario) == [(0, 0), (7.0, 1)]  # 256 ms is three ticks
    assert serving(vecsim.load_scenario(scenario, {"rsus.radius": 55.5})) == [(0, 0), (5.6, 1)]


def test_a3_has_a_timer_for_each_neighbour():
    # With no hysteresis the nearer RSU is the stronger. RSU 1 is nearer than RSU 0 from 50.5 m
    # (the tick at 5.1 s), and RSU 2 from 55.5 m (5.6 s). From 63.2 m, RSU 2 is the nearest.
    # RSU 1's timer goes on, and triggers first. The handoff then restarts that of RSU 2.
    scenario = in_free_space([[0, 0], [60.6, 49.48], [99.9, 33.3]], 0, 4)
    assert serving(scenario) == [(0, 0), (9.1, 1)]
    scenario = in_free_space([[0, 0], [60.6, 49.48], [99.9, 33.3]], 0, 2)
    assert serving(scenario) == [(0, 0), (7.1, 1), (9.2, 2)]


def test_a3_takes_the_strongest_of_those_that_have_triggered():
    # Both are nearer than RSU 0 from 50.5 m. At 71 m, RSU 1 is 50.6 m away and RSU 2 is 30 m.
    scenario = in_free_space([[0, 0], [60.6, 49.48], [101, 0]], 0, 2)
    assert serving(scenario) == [(0, 0), (7.1, 2)]


@pytest.mark.parametrize(
    ("block_tasks", "chunk", "group"), [(8192, 8192, 512), (50, 8192, 512), (8192, 20, 5)]
)
def test_a3_with_shadowing_equals_a_plain_loop(block_tasks, chunk, group, monkeypatch):
    monkeypatch.setattr("vecsim.world.world._BLOCK_TASKS", block_tasks)
    monkeypatch.setattr("vecsim.world.coverage.a3._CHUNK", chunk)
    monkeypatch.setattr("vecsim.world.coverage.a3._GROUP", group)
    overrides = {
        "duration": 30,
        "slot": 0.1,
        "vehicles.mobility.count": 12,
        "tasks.map.arrivals.poisson": 9,
        "rsus.placement": {"every": 100},
        "rsus.radius": 150,
    }
    world = World(vecsim.load_scenario("city", overrides), 3)
    state, handoffs, not_to_the_strongest = {}, 0, 0
    for block in iter(world.next_block, None):
        for time in (boundary * 0.1 for boundary in block.boundaries):
            vehicles = world.vehicles_at(block, time)
            for vehicle, x, y, rsu in vehicles.rows("vehicle", "x", "y", "rsu"):
                snr = {
                    site: world.channels.usual.signal(site, vehicle, time)
                    for site, point in enumerate(world.layout.sites.points.tolist())
                    if math.dist((x, y), point) <= 150
                }
                best = max(snr, key=snr.get, default=-1)
                own, ticks = state.get(vehicle, (-1, {}))
                if own in snr:
                    ticks = {n: ticks.get(n, -1) + 1 for n in snr if snr[n] > snr[own] * 10**0.3}
                    if triggered := [n for n in ticks if ticks[n] == 3]:
                        own, ticks = max(triggered, key=snr.get), {}
                        handoffs += 1
                        not_to_the_strongest += own != best
                else:
                    own, ticks = best, {}
                state[vehicle] = own, ticks
                assert rsu == own
        if time > 30:
            break
    assert handoffs > 20 and not_to_the_strongest


def test_shadowing_has_its_sd_and_its_decorrelation():
    shadowing = Shadowing(4, 25, np.array([[0.0, 0], [100, 0]]), Stream(1, "test"))
    vehicle, station = np.arange(40_000), np.zeros(40_000, int)
    driven = np.random.default_rng(0).uniform(0, 5000, 40_000)

    def levels(further=0, other=0):
        return 10 * np.log10(shadowing.gains(vehicle, station + other, driven + further))

    assert stats.kstest(levels()[:5000], stats.norm(0, 4).cdf).pvalue > 1e-3
    assert np.corrcoef(levels(), levels(25))[0, 1] == approx(1 / math.e, abs=0.02)
    assert np.corrcoef(levels(), levels(other=1))[0, 1] == approx(0, abs=0.02)
    assert 10 * math.log10(shadowing.gain(7, 0, driven[7])) == approx(levels()[7])


SIGMA = math.sqrt(math.log(1 + 0.25))


@pytest.mark.parametrize(
    ("size", "law"),
    [
        ({"uniform": [2, 5]}, stats.uniform(2, 3)),
        ({"exponential": 3}, stats.expon(0, 3)),
        ({"normal": [1, 2]}, stats.truncnorm(-0.5, np.inf, 1, 2)),
        ({"lognormal": [4, 2]}, stats.lognorm(SIGMA, scale=4 / math.sqrt(1.25))),
    ],
)
def test_distributions(size, law):
    job = {
        "arrivals": {"poisson": 100},
        "size": size,
        "cycles": {"choice": ["1 cycles/bit", "3 cycles/bit"]},
    }
    tasks = generated(simple(parked=parked(100), job=job))
    assert stats.kstest(tasks.size, law.cdf).pvalue > 1e-3
    assert np.mean(tasks.cycles / tasks.size) == approx(2, abs=0.04)


def test_arrival_processes():
    def times(arrivals):
        tasks = generated(
            simple(parked=parked(200), duration=100, slot=0.5, job__arrivals=arrivals)
        )
        return [tasks.created[tasks.vehicle == vehicle] for vehicle in range(200)]

    poisson = times({"poisson": 2})
    gaps = np.concatenate([np.diff(each[:100], prepend=0) for each in poisson])
    assert stats.kstest(gaps, stats.expon(0, 0.5).cdf).pvalue > 1e-3

    periodic = times({"periodic": 4})
    assert all(np.diff(each) == approx([4] * 24) for each in periodic)
    assert stats.kstest([each[0] for each in periodic], stats.uniform(0, 4).cdf).pvalue > 1e-3

    tossed = np.concatenate(times({"per_slot": 0.3}))
    assert set(tossed) == {n / 2 for n in range(200)}
    assert stats.binomtest(len(tossed), 200 * 200, 0.3).pvalue > 1e-3
    assert all(len(each) == 200 for each in times({"per_slot": 1}))


def test_a_vehicle_makes_tasks_only_while_it_is_on_the_map():
    track = [(time, 0, 0) for time in (2, 3, 4, 7, 8)]
    mobility = write_fcd({"car": track, "other": [(0, 0, 0)]}, steps=range(10))
    tasks = generated(
        simple(vehicles__mobility=mobility, duration=None, job__arrivals={"periodic": 0.1})
    )
    assert np.histogram(tasks.created, range(9))[0].tolist() == [0, 0, 10, 10, 0, 0, 0, 10]
    assert all(later > earlier for earlier, later in pairwise(tasks.created))
