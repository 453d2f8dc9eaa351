"""What the tags of a map mean for a car, in OpenStreetMap, GraphML and SUMO files."""

import math
import tempfile
from pathlib import Path
from xml.sax.saxutils import quoteattr

import networkx as nx
import numpy as np
import osmium
import pytest
from pytest import approx

import vecsim
from tests.formats.test_formats import FAST, net, on_map
from tests.helpers import simple
from tests.world.test_world import snapshots
from vecsim.world.layout import lay_out

MPH = 1.609344


def tagged(tags):
    return "".join(f"<tag k={quoteattr(k)} v={quoteattr(v)}/>" for k, v in tags.items())


def way(number, nodes, tags=(), extra=""):
    inside = "".join(f'<nd ref="{node}"/>' for node in nodes)
    return (
        f'<way id="{number}" {extra}>{inside}{tagged({"highway": "primary", **dict(tags)})}</way>'
    )


def osm(*objects, centre=(), encoding="utf-8"):
    """Node 5 is the centre; 4 lies west of it, 6 east, 8 north and 2 south."""
    nodes = [
        f'<node id="{n}" lon="{(n - 1) % 3}e-3" lat="{(n - 1) // 3}e-3">'
        f"{tagged(dict(centre)) if n == 5 else ''}</node>"
        for n in range(1, 10)
    ]
    return on_map("\n".join(['<osm version="0.6">', *nodes, *objects, "</osm>"]).encode(encoding))


def graphml(graph):
    return on_map("\n".join(nx.generate_graphml(graph)))


def left_out(scenario):
    return vecsim.check(scenario)["inputs"]["road.path"]["left_out"]


@pytest.fixture(params=["osm", "graphml"])
def street(request):
    """A way from 4 to 5 with some tags, beside a plain one; the same in either format."""

    def scenario(tags):
        if request.param == "osm":
            return osm(way(1, [4, 5], tags), way(2, [7, 8]))
        graph = nx.Graph(crs="epsg:4326")
        graph.add_nodes_from((n, {"x": n % 3 / 1e3, "y": n // 3 / 1e3}) for n in (4, 5, 7, 8))
        graph.add_edges_from([(4, 5, {"highway": "primary"} | tags), (7, 8, {})])
        return graphml(graph)

    return scenario


def limits(scenario):
    """In km/h, by the node at which an edge of the way from 4 to 5 starts."""
    edges = lay_out(scenario).road.edges
    return {edge.start: edge.speed_limit * 3.6 for edge in edges if edge.start in "45"}


@pytest.mark.parametrize(
    ("tags", "starts"),
    [
        *(({"oneway": each}, "4") for each in ("yes", "Yes", "true", "True", "1", "F")),
        *(({"oneway": each}, "5") for each in ("-1", "reverse", "T")),
        *(({"oneway": each}, "45") for each in ("no", "False", "0", "alternating")),
        ({"oneway": "reversible"}, ""),
        ({"junction": "roundabout"}, "4"),
        ({"highway": "motorway"}, "4"),
        ({"highway": "motorway", "oneway": "no"}, "45"),
        ({"oneway:motor_vehicle": "yes"}, "4"),
        ({"oneway:bicycle": "yes", "hgv": "no"}, "45"),
        ({"oneway": "yes", "oneway:motorcar": "no"}, "45"),
        ({"motor_vehicle:forward": "no"}, "5"),
        ({"access": "no", "motorcar": "yes"}, "45"),
        ({"motor_vehicle": "delivery; agricultural"}, ""),
        ({"area": "yes"}, ""),
    ],
)
def test_the_directions_open_to_a_car(street, tags, starts):
    assert set(limits(street(tags))) == set(starts)


@pytest.mark.parametrize(
    ("tags", "limit"),
    [
        ({"maxspeed": "DE:rural"}, 100),
        ({"maxspeed": "FR:rural"}, 80),
        ({"maxspeed": "RU:urban"}, 60),
        ({"maxspeed": "BE-BRU:urban"}, 30),
        ({"maxspeed": "BE-VLG:urban"}, 50),
        ({"maxspeed": "DE:motorway"}, math.inf),
        ({"maxspeed": "DE:zone:30"}, 30),
        ({"maxspeed": "GB:zone20"}, 20 * MPH),
        ({"maxspeed": "UK:nsl_single"}, 60 * MPH),
        ({"maxspeed": "70;DE:urban"}, 50),
        ({"maxspeed": "60 km/h", "maxspeed:hgv": "40", "source:maxspeed": "DE:rural"}, 60),
        ({"maxspeed": "80", "maxspeed:motorcar": "90"}, 90),
        ({"maxspeed:type": "sign", "zone:traffic": "FI:urban"}, 50),
        ({"maxspeed": "none", "zone:traffic": "DE:rural"}, math.inf),
    ],
)
def test_speed_limits(street, tags, limit):
    scenario = street(tags)
    assert limits(scenario) == approx({"4": limit, "5": limit}) and not left_out(scenario)


def test_each_direction_has_its_own_limit(street):
    assert limits(street({"maxspeed": "50", "maxspeed:backward": "30"})) == approx(
        {"4": 50, "5": 30}
    )


def test_tags_that_are_not_understood_are_counted(street):
    tags = {"maxspeed": "XX:rural", "oneway": "perhaps", "motorcar:conditional": "no @ (Su)"}
    assert limits(street(tags)) == {"4": math.inf, "5": math.inf}
    assert left_out(street(tags)) == {
        "unknown values of maxspeed": 1,
        "unknown values of oneway": 1,
        "conditional rules of ways": 1,
    }


CROSS = [way(arm, [arm, 5]) for arm in (4, 6, 8, 2)]


def restriction(tags, to=8, via=("node", 5), start=(4,), extra=""):
    members = [*(("from", "way", each) for each in start), ("via", *via), ("to", "way", to)]
    inside = "".join('<member role="{}" type="{}" ref="{}"/>'.format(*each) for each in members)
    return f'<relation id="1" {extra}>{inside}{tagged({"type": "restriction"} | tags)}</relation>'


def ways_on(scenario):
    """Where a car can go that reaches the centre from the west."""
    road = lay_out(scenario).road
    turns = [(road.edges[before], road.edges[after]) for before, after in road.turns]
    return {after.end for before, after in turns if (before.start, before.end) == ("4", "5")}


NO_LEFT = {"restriction": "no_left_turn"}


@pytest.mark.parametrize(
    ("relation", "ends", "reason"),
    [
        (restriction(NO_LEFT), "26", None),
        (restriction(NO_LEFT | {"except": "bus;taxi"}), "26", None),
        (restriction({"restriction:motor_vehicle": "no_left_turn"}), "26", None),
        (restriction({"restriction": "no_entry"}, start=(4, 2)), "26", None),
        (restriction({"restriction": "only_left_turn"}), "8", None),
        (restriction({"restriction": "only_u_turn"}, to=4), "4", None),
        (restriction(NO_LEFT | {"type": "restriction:hgv"}), "268", "not for cars"),
        (restriction({"restriction:bus": "no_left_turn"}), "268", "not for cars"),
        (restriction(NO_LEFT | {"except": "psv; motor_vehicle"}), "268", "not for cars"),
        (restriction(NO_LEFT | {"hour_on": "7"}), "268", "conditional"),
        (restriction({"restriction:conditional": "no_left_turn @ (Su)"}), "268", "conditional"),
        (restriction(NO_LEFT, via=("way", 6)), "268", "along a way"),
        (restriction({"restriction": "only_left_turn"}, to=77), "268", "absent"),
        (restriction(NO_LEFT, extra='action="delete"'), "268", "deleted"),
    ],
)
def test_a_turn_restriction_binds_cars_or_is_counted(relation, ends, reason):
    scenario = osm(*CROSS, relation)
    assert ways_on(scenario) == set(ends)
    assert [reason in each for each in left_out(scenario)] == ([True] if reason else [])


@pytest.mark.parametrize(
    ("tags", "ends"),
    [
        ({"barrier": "bollard"}, {"4"}),
        ({"barrier": "gate", "access": "private"}, {"4"}),
        ({"barrier": "bollard", "motor_vehicle": "yes"}, {"6", "8", "2"}),
        ({"barrier": "toll_booth"}, {"6", "8", "2"}),
    ],
)
def test_a_car_turns_back_at_a_barrier(tags, ends):
    assert ways_on(osm(*CROSS, centre=tags)) == ends


def test_a_barrier_cuts_a_way_between_junctions():
    assert ways_on(osm(way(1, [4, 5, 6]), centre={"barrier": "block"})) == {"4"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_way_deleted_in_josm_is_no_road(encoding):
    square = [way(n, ends) for n, ends in enumerate([(1, 2), (2, 5), (5, 4), (4, 1)], 1)]
    scenario = osm(*square, way(9, [1, 5], extra="action='delete'"), encoding=encoding)
    assert vecsim.check(scenario)["road"]["edges"] == 8
    assert left_out(scenario) == {"objects marked as deleted": 1}


def line(**keys):
    """Four nodes 100 m apart."""
    graph = nx.MultiDiGraph(**keys)
    graph.add_nodes_from((n, {"x": 500_000 + 100 * n, "y": 0}) for n in range(4))
    return graph


def test_of_osmnx_edges_only_highways_are_roads():
    graph = line(crs="epsg:32632")
    graph.add_edge(0, 1, osmid="7", highway="primary", maxspeed="['FR:rural', '90']", oneway="True")
    graph.add_edge(1, 2, osmid="8", name="the town wall")
    graph.add_edge(2, 3, osmid="[9, 10]", highway="primary", motor_vehicle="['yes', 'no']")
    scenario = graphml(graph)
    [edge] = lay_out(scenario).road.edges
    assert (edge.length, edge.speed_limit) == approx((100, 80 / 3.6))
    assert left_out(scenario) == {"ways not open to cars": 2}


def test_an_osmnx_edge_against_its_way_takes_the_backward_tags():
    graph = line(crs="epsg:32632")
    tags = {"highway": "primary", "oneway": False, "maxspeed:backward": "36", "maxspeed": "72"}
    graph.add_edges_from([(0, 1, tags | {"reversed": False}), (1, 0, tags | {"reversed": True})])
    assert [edge.speed_limit for edge in lay_out(graphml(graph)).road.edges] == approx([20, 10])


@pytest.mark.parametrize("u", ["", "u"])  # as Python 3 and Python 2 wrote it
def test_the_crs_of_osmnx_0_9(u):
    import pyproj

    graph = line(crs=f"{{{u}'datum': 'WGS84', 'proj': {u}'utm', 'zone': 32, 'units': 'm'}}")
    graph.add_edge(0, 1)
    crs = vecsim.check(graphml(graph))["frame"]["crs"]
    assert pyproj.Proj(crs)(9, 0) == approx((500_000, 0), abs=1e-6)  # zone 32's central meridian


def test_lengths_in_another_unit_than_the_nodes_stop_with_a_question():
    graph = line(crs="epsg:32632")
    graph.add_edges_from([(0, 1), (1, 2), (2, 3)], length=0.1)
    with pytest.raises(vecsim.ScenarioError, match=r"about 0\.001 times their drawn lengths"):
        vecsim.check(graphml(graph))


@pytest.mark.parametrize(
    ("permission", "edges"),
    [
        ('allow="all"', 2),
        ('allow=""', 2),
        ('allow="bus passenger"', 2),
        ('disallow="all"', 1),
        ('allow="bus" disallow="truck"', 1),
    ],
)
def test_a_sumo_lane_is_open_as_sumo_reads_it(permission, edges):
    scenario = on_map(net({"ab": FAST, "bc": f"{FAST} {permission}"}, "abc"))
    assert vecsim.check(scenario)["road"]["edges"] == edges


def test_a_sumo_turn_for_buses_is_closed_to_cars():
    content = net(dict.fromkeys(["ab", "bc", "be"], FAST), "abc abe")
    scenario = on_map(content.replace('to="bc"', 'to="bc" allow="bus"'))
    road = lay_out(scenario).road
    assert [(road.edges[a].name, road.edges[b].name) for a, b in road.turns] == [("ab", "be")]
    assert left_out(scenario) == {"turns closed to cars": 1}


def test_an_edge_takes_the_time_of_its_stated_length():
    on_map(net({"be": 'speed="10"'}, "").replace('length="90"', 'length="2000"'))
    fleet = {"count": 1, "speed": 20}
    scenario = simple(road={"path": "map.net.xml"}, vehicles__mobility=fleet, duration=600)
    seen = [each.rows("vehicle", "x", "vx")[0] for each in snapshots(scenario)]
    vehicle, x, vx = np.array(seen).T
    assert np.unique(vehicle, return_counts=True)[1][1:3].tolist() == [200, 200]
    assert vx == approx(1) and np.diff(x)[np.diff(vehicle) == 0] == approx(1)  # 200 m are drawn


def test_osmium_is_given_no_path_with_the_users_name(monkeypatch):
    """On Windows it cannot open a path that is not ASCII."""
    (temporary := Path("用户").resolve()).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    names, reader, here = [], osmium.io.Reader, Path.cwd()
    monkeypatch.setattr(
        osmium.io, "Reader", lambda *given: names.append(given[0]) or reader(*given)
    )
    assert vecsim.check(osm(way(1, [4, 5, 6])))["road"]["edges"] == 2
    assert names and all(name.isascii() for name in names) and Path.cwd() == here
