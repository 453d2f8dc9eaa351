import gzip
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import vecsim
from tests.helpers import simple, write_fcd
from tests.world.test_world import snapshots


def net(edges, turns):
    corners = {"a": (0, 0), "b": (100, 0), "c": (100, 100), "d": (0, 100), "e": (300, 0)}
    lines = ['<net version="1.9">']
    for name, extra in edges.items():
        shape = " ".join(f"{x},{y},2" for x, y in map(corners.get, name))
        lane = f'<lane id="{name}_0" index="0" length="90" shape="{shape}" {extra}/>'
        lines.append(f'<edge id="{name}" from="{name[0]}" to="{name[1]}">{lane}</edge>')
    for name, (x, y) in corners.items():
        lines.append(
            f'<junction id="{name}" type="priority" x="{x}" y="{y}" incLanes="" intLanes=""/>'
        )
    for turn in turns.split():
        lanes = 'fromLane="0" toLane="0" dir="s" state="M"'
        lines.append(f'<connection from="{turn[:2]}" to="{turn[1:]}" {lanes}/>')
    return "\n".join([*lines, "</net>"])


FAST = 'speed="30"'
# A one-way ring with a slow side, a dead end, a diagonal that no turn leads to, and a bus lane.
RING = net(
    {
        "ab": 'speed="5"',
        **dict.fromkeys(["bc", "cd", "da", "be", "ac"], FAST),
        "bd": FAST + ' allow="bus"',
    },
    "abc bcd cda dab abe acd abd bda",
)


def on_map(content, name="map.net.xml", **changes):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    mobility = {"count": 200, "speed": 20}
    return simple(road={"path": name}, vehicles__mobility=mobility, **changes)


def test_a_sumo_map_counts_the_edges_open_to_cars():
    for scenario in on_map(RING), on_map(gzip.compress(RING.encode()), "map.net.xml.gz"):
        assert vecsim.check(scenario)["road"] == {"edges": 6, "length": 540}


def test_vehicles_keep_to_turns_and_speed_limits():
    on_slow_side = []
    for vehicles in snapshots(on_map(RING, duration=100, slot=7)):
        x, y = vehicles.x.round(6), vehicles.y.round(6)
        assert (np.isin(x, [0, 100]) | np.isin(y, [0, 100])).all() and x.max() <= 100
        assert np.hypot(vehicles.vx, vehicles.vy) == approx(np.where(vehicles.vx > 0, 5, 20))
        on_slow_side.append(np.mean(vehicles.vx > 0))
    assert np.mean(on_slow_side) == approx(20 / 35, abs=0.03)


def test_a_map_with_ends_is_driven_from_end_to_end():
    content = net(dict.fromkeys(["ab", "be"], FAST), "abe")
    content = content.replace('length="90" shape="100,0', 'length="200" shape="100,0')
    scenario = on_map(content, duration=30)
    assert vecsim.run(scenario, "local").summary["vehicles"] == 200 * 3  # 15 s each


def replaying(content):
    Path("trace.xml").write_text(content)
    return simple(vehicles__mobility={"path": "trace.xml"}, duration=None)


FCD = """<fcd-export>
<timestep time="07:00:00"><vehicle id="v" x="0" y="0"/><person id="p" x="1" y="1"/></timestep>
<timestep time="07:00:04"><vehicle id="v" x="40" y="8"/></timestep>
</fcd-export>"""


def test_a_trace_starts_at_its_first_sample_and_persons_are_no_vehicles():
    assert [each.rows("x", "y") for each in snapshots(replaying(FCD))] == [
        [(10 * time, 2 * time)] for time in range(4)
    ]


def test_a_gap_is_an_absence_and_a_teleport_a_jump():
    track = [(t, 10 * t + 500 * (t > 2), 0, 10) for t in (0, 1, 2, 3, 4, 7, 8)]
    scenario = simple(
        vehicles__mobility=write_fcd({"v": track}, steps=range(9)), duration=8, slot=0.5
    )
    places = [each.x.tolist() for each in snapshots(scenario)]
    assert places == [[0], [5], [10], [15], [20], [20], [530], [535], *[[]] * 6, [570], [575]]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: on_map(RING[:400]), r"map.net.xml, line \d+: cut short"),
        (lambda: on_map(gzip.compress(RING.encode())[:200], "m.gz"), "cannot read"),
        (lambda: on_map(b"PK\3\4"), "not a zip file"),
        (lambda: on_map(FCD), "it is a SUMO trace"),
        (lambda: on_map(RING.replace(' length="90"', "")), "damaged SUMO map"),
        (lambda: on_map("<net version='1.9'/>"), "no road"),
        (lambda: replaying(RING), "it is a SUMO map"),
        (lambda: replaying(FCD[:-20]), "cut short"),
        (lambda: replaying(FCD.replace('x="40"', 'x="nan"')), "line 3: the position"),
        (lambda: replaying(FCD.replace('x="40"', "")), "line 3: the attribute 'x'"),
        (lambda: replaying(FCD.replace("07:00:04", "25200")), "two samples"),
        (lambda: replaying('<!DOCTYPE a [<!ENTITY e "x">]>' + FCD), "entities"),
        (lambda: vecsim.load_scenario(replaying(FCD), {"duration": 5}), "longer than the trace"),
    ],
)
def test_bad_files_are_named(make, message):
    with pytest.raises(vecsim.ScenarioError, match=message):
        vecsim.check(make())


def test_the_keys_of_a_table_are_refused_with_another_format():
    mobility = write_fcd({"car": [(0, 0, 0), (1, 10, 0)]}) | {"units": {"time": "ms"}}
    with pytest.raises(vecsim.ScenarioError, match="go with a table"):
        vecsim.check(simple(vehicles__mobility=mobility))
