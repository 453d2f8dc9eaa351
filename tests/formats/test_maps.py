"""OpenStreetMap, graphs and ns-2 files; and what any damaged file gets."""

import bz2
import gzip
import io
import math
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import vecsim
from tests.formats.test_formats import FCD, RING, on_map
from tests.formats.test_tables import GPS, TASKS, UNITS, write
from tests.helpers import simple
from tests.world.test_world import snapshots
from vecsim.formats import opening, readers
from vecsim.world.layout import lay_out

# Node n stands at (n // 10, n % 10) thousandths of a degree from where the equator meets 0 degrees.
WAYS = {
    1: ("11 21 31", "highway=primary maxspeed=30_mph"),
    2: ("21 22", "highway=residential oneway=-1 maxspeed=DE:urban"),
    3: ("31 32 22 31", "highway=tertiary junction=roundabout"),
    4: ("11 12", "highway=footway"),
    5: ("11 10 99 20 30", "highway=service oneway=yes"),
    6: ("12 22", "highway=residential access=no bus=yes"),
}
OSM = "\n".join(
    [
        '<osm version="0.6">',
        *(
            f'<way id="{way}">'
            + "".join(f'<nd ref="{node}"/>' for node in nodes.split())
            + "".join(
                '<tag k="{}" v="{}"/>'.format(*t.replace("_", " ").split("=")) for t in tags.split()
            )
            + "</way>"
            for way, (nodes, tags) in WAYS.items()
        ),
        *(f'<node id="{n}" lon="{n // 10}e-3" lat="{n % 10}e-3"/>' for n in range(10, 33)),
        '<relation id="1"><member type="way" ref="2" role="from"/>'
        '<member type="node" ref="21" role="via"/><member type="way" ref="1" role="to"/>'
        '<tag k="type" v="restriction"/><tag k="restriction" v="no_left_turn"/></relation>',
        "</osm>",
    ]
)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress])
def test_openstreetmap_keeps_what_a_car_may_drive(pack):
    scenario = on_map(pack(OSM.encode()), "Köln.osm")
    road = lay_out(scenario).road
    found = {f"{e.start} {e.end}": e for e in road.edges}
    assert set(found) == {
        "11 21",
        "21 11",
        "21 31",
        "31 21",
        "22 21",
        "31 22",
        "22 31",
        "11 10",
        "20 30",
    }
    # At the equator a degree is 111,319 m of longitude and 110,574 m of latitude.
    assert [found[each].length for each in ("11 21", "31 22")] == approx([111.32, 221.89], abs=0.01)
    limits = [found[each].speed_limit for each in ("21 11", "22 21", "31 22")]
    assert limits == approx([13.4112, 50 / 3.6, math.inf])
    turns = {(road.edges[a].start, road.edges[a].end, road.edges[b].end) for a, b in road.turns}
    assert {("11", "21", "31"), ("21", "31", "22")} <= turns
    assert not {("22", "21", "11"), ("11", "21", "11")} & turns
    assert sum(vecsim.check(scenario)["inputs"]["road.path"]["left_out"].values()) == 3


def test_a_missing_library_gets_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "osmium", None)
    with pytest.raises(vecsim.ScenarioError, match="python -m pip install osmium"):
        vecsim.check(on_map(OSM, "map.osm"))


def osmnx_graph(crs="+init=epsg:4326"):
    graph = nx.MultiDiGraph(crs=crs)
    graph.add_nodes_from((n, {"x": str(n / 1000), "y": "0.0"}) for n in range(3))
    bend = "LINESTRING (0 0, 0 0.001, 0.001 0)"
    graph.add_edge(0, 1, highway="['primary', 'secondary']", maxspeed="['60', '40']", geometry=bend)
    graph.add_edge(1, 0, highway="residential", length="120.5", geometry=bend)
    graph.add_edge(1, 2, highway="['residential', 'footway']")
    return graph


GRAPHML = "\n".join(nx.generate_graphml(osmnx_graph()))


def test_graphml_and_the_same_graph_from_python():
    from_python = simple(road=osmnx_graph("EPSG:4326"), vehicles__mobility={"count": 3})
    for scenario in on_map(GRAPHML, "map.graphml"), from_python:
        there, back = lay_out(scenario).road.edges
        assert (there.length, there.speed_limit) == approx((110.574 + 156.903, 40 / 3.6), abs=0.01)
        assert back.length == 120.5 and np.allclose(back.shape, there.shape[::-1])
    first = vecsim.run(from_python, out="run")
    assert vecsim.rerun("run").trace.tasks.equals(first.trace.tasks)


def test_a_plain_graph_is_two_way_and_nobody_strands_in_its_cut_off_part():
    graph = nx.Graph([(0, 1), (1, 2), (3, 4)])
    places = [(0, 0), (100, 0), (100, 100), (500, 0), (520, 0)]
    nx.set_node_attributes(graph, dict(enumerate(places)), "pos")
    scenario = simple(road=graph, vehicles__mobility={"count": 9}, duration=200, slot=20)
    assert vecsim.check(scenario)["road"] == {"edges": 6, "length": 440}
    for vehicles in snapshots(scenario):
        assert len(vehicles) == 9 and vehicles.x.max() < 101
        assert np.hypot(vehicles.vx, vehicles.vy) == approx(50 / 3.6)
    with pytest.raises(vecsim.ScenarioError, match=r"road.graph: the node 0 needs .*x and y"):
        simple(road=nx.path_graph(2))


NS2 = """# comments, and lines in any order
$ns_ at 4.0 "$node_(3) setdest 20.0 50.0 10.0" ;# turns before it has arrived
$ns_ at 0.0 "$node_(3) setdest 100.0 10.0 5.0"
#$ns_ at 5.0 "$node_(3) setdest 999 999 1"
$ns_ at 2 "$god_ set-dist 3 7 1"
$ns_ at 10.0 "$node_(3) switch OFF"
$ns_ at 11.0 "$node_(3) setdest 500 0 1000000000.0"
$ns_ at 14.0 "$node_(3) switch ON"
$ns_ at 16.0 "$node_(3) set Y_ 70"
$ns_ at 18.0 "$node_(3) setdest 0 0 0"
$node_(3) set X_ 0.0
$node_(3) set Y_ 10.0
$node_(3) set Z_ 0.0
"""


def test_ns2_orders_by_hand():
    scenario = simple(vehicles__mobility={"path": write(NS2, "a.tcl")}, duration=None, slot=2)
    places = [each.rows("x", "y") for each in snapshots(scenario)]
    driving = [[(0, 10)], [(10, 10)], [(20, 10)], [(20, 30)], [(20, 50)]]
    assert places == [*driving, [], [], [(500, 0)], [(500, 70)]]


@pytest.mark.parametrize(
    "start", [b"<fcd-export>", b"<net version='1.9'>", b"<osm>", b"time,x,y\n"]
)
def test_a_file_that_unpacks_without_end_is_refused(start, monkeypatch):
    monkeypatch.setattr(opening, "_ANY_RATIO_BELOW", 10**5)
    name = write(gzip.compress(start + (b" " * 999 + b"\n") * 10_000), "bomb.gz")
    key = "road" if start[:4] in (b"<net", b"<osm") else "vehicles__mobility"
    with pytest.raises(vecsim.ScenarioError, match=r"bomb.gz unpacks to over"):
        vecsim.check(simple(**{key: {"path": name}}))


def test_a_file_is_parsed_once_however_many_runs_and_windows_use_it(monkeypatch):
    calls = []
    monkeypatch.setattr(
        "vecsim.world.mobility.replay.read_trace",
        lambda s: calls.append(s) or readers.read_trace(s),
    )
    mobility = {"path": write(NS2, "a.tcl")}
    for start in range(6):
        vecsim.run(simple(vehicles__mobility=mobility | {"start": start}), seed=start, trace=False)
    assert len(calls) == 1


SAMPLES = {
    "road": [RING, OSM, GRAPHML],
    "vehicles__mobility": [FCD, NS2, GPS, gzip.compress(FCD.encode(), mtime=0)],
    "rsus__placement": ["x;y;radius;cores;cpu\n1,5;2;30;4;2 GHz\n50;0;;;\n"],
    "job": [TASKS, pd.read_csv(io.StringIO(TASKS)).to_parquet()],
}
STRAYS = [
    b"",
    b"-",
    b"9e99",
    b"nan",
    b"0",
    b'"',
    b",",
    b";",
    b"\n",
    b"<",
    b"\0",
    b"\xff",
    b":",
    b".",
]


@pytest.mark.filterwarnings("ignore:No key type")
@settings(max_examples=5 * settings().max_examples)
@given(
    st.sampled_from([(key, each) for key, samples in SAMPLES.items() for each in samples]),
    st.randoms(use_true_random=False),
)
@pytest.mark.filterwarnings("ignore:.*left out")
def test_a_damaged_file_gives_a_result_or_our_own_error(sample, random):
    key, content = sample
    content = bytearray(content.encode() if isinstance(content, str) else content)
    dice = np.random.default_rng(random.getrandbits(32))
    for _ in range(dice.integers(1, 4)):
        at = dice.integers(len(content) + 1)
        content[at : at + dice.choice([0, 1, 1, 3, 20, 10**6])] = STRAYS[dice.integers(len(STRAYS))]
    with tempfile.TemporaryDirectory() as folder, suppress(vecsim.VecsimError):
        (path := Path(folder, "file")).write_bytes(content)
        section = {"arrivals": {"file": path, "units": UNITS}} if key == "job" else {"path": path}
        fleet = {"vehicles__mobility": {"count": 2}} if key != "vehicles__mobility" else {}
        scenario = simple(**fleet, **{key: section})
        vecsim.check(scenario)
        assert vecsim.run(scenario, trace=False).summary["status"] == "complete"
