"""SUMO's traces in their less usual forms: ns-2 exports, mesoscopic runs, unknown positions."""

import hashlib
from pathlib import Path

import pytest
from pytest import approx

import vecsim
from tests.helpers import simple, write_fcd
from tests.world.test_world import snapshots


def written(name, lines):
    Path(name).write_text("\n".join(lines))
    return name


def replaying(mobility, **changes):
    return simple(vehicles__mobility=mobility, duration=None, **changes)


def left_out(scenario):
    return vecsim.check(scenario)["inputs"]["vehicles.mobility.path"]["left_out"]


def export():
    """Three vehicles, 20 s apart, that each drive 10 s at 10 m/s."""
    lines = []
    for node in range(3):
        lines += [f"$node_({node}) set {axis}_ 0.0" for axis in "XYZ"]
        order = f"$node_({node}) setdest"
        lines += [f'$ns_ at {20 * node + t}.0 "{order} {10 * t} 0.0 10.00"' for t in range(11)]
    return written("mobility.tcl", lines)


def activity(*spans):
    lines = [
        f'$ns_ at {time} "$g({node}) {verb}"; # SUMO-ID: car{node}'
        for node, span in enumerate(spans)
        for verb, time in zip(("start", "stop"), span, strict=True)
    ]
    return written("activity.tcl", lines)


def tasks_made(mobility):
    scenario = replaying(mobility, job__arrivals={"periodic": 1}, job__cycles=1e8)
    return len(vecsim.run(scenario, "local").trace.tasks)


def test_a_vehicle_of_an_ns2_export_exists_only_while_it_drives():
    assert tasks_made({"path": export()}) == 30
    places = [each.x.tolist() for each in snapshots(replaying({"path": export()}))]
    assert (places[3], places[15], places[27]) == ([30], [], [70])


def test_an_activity_file_says_when_each_node_exists():
    # SUMO writes a stop at 0 for a vehicle that still drives at the end.
    mobility = {"path": export(), "activity": activity((0, 0), (20, 31), (40, 0))}
    assert tasks_made(mobility) == 30
    activity((0, 11), (24, 27), (40, 0.0))  # the samples at 24, 25 and 26 s
    assert tasks_made(mobility) == 22
    assert left_out(replaying(mobility)) == {"samples of nodes that are not active": 8}


def test_activity_also_goes_with_other_ns2_files_and_is_an_input():
    orders = ["$node_(0) set X_ 5", "$node_(0) set Z_ 2", "set opt(nn) 1"]
    orders += ['$ns_ at 0 "$node_(0) setdest 105 0 10"']
    scenario = replaying({"path": written("a.tcl", orders), "activity": activity((2, 4))})
    assert [each.x.tolist() for each in snapshots(scenario)][:4] == [[], [], [25], [35]]
    assert left_out(scenario) == {"lines that name no node": 1, "heights of nodes": 1}
    stored = vecsim.run(scenario, out="run").trace.manifest["inputs"]["vehicles.mobility.activity"]
    assert stored["sha256"] == hashlib.sha256(Path("activity.tcl").read_bytes()).hexdigest()
    activity((2, 5.5))
    with pytest.raises(vecsim.VecsimError, match=r"activity\.tcl .* has changed"):
        vecsim.rerun("run")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: {"path": export(), "activity": export()}, "not an activity file"),
        (lambda: {"path": export(), "activity": activity((0, 5))}, "node 1 is in only one"),
        (lambda: write_fcd({"v": [(0, 0, 0)]}) | {"activity": activity()}, "goes with ns-2"),
    ],
)
def test_an_activity_file_that_does_not_fit_is_refused(make, message):
    with pytest.raises(vecsim.ScenarioError, match=message):
        vecsim.check(replaying(make()))


def as_table(tracks):
    rows = [f"{t};{name};{x};{y};{v};e_0" for name in tracks for t, x, y, v in tracks[name]]
    header = "timestep_time;vehicle_id;vehicle_x;vehicle_y;vehicle_speed;vehicle_lane"
    return {"path": written("fcd.csv", [header, *rows])}


@pytest.mark.parametrize("write", [write_fcd, as_table])
def test_the_mark_for_an_unknown_position_is_left_out(write):
    unknown = -1073741824.0, -1073741824.0, 10
    track = [(t, *unknown) if t == 3 else (t, 10 * t, 0, 10) for t in range(7)]
    scenario = replaying(write({"lost": [(0, *unknown)], "v": track}))
    found = vecsim.check(scenario)["inputs"]["vehicles.mobility.path"]
    assert found["left_out"] == {"samples with no known position": 2}
    assert (found["read"]["vehicles"], found["read"]["samples"]) == (1, 6)
    assert [each.x.tolist() for each in snapshots(scenario)][3:] == [[], [40], [50]]


@pytest.mark.parametrize("write", [write_fcd, as_table])
def test_mesoscopic_steps_are_driven_evenly(write):
    # Segments of 100 m at 20 m/s. At 14 s it is in a junction, and shown at its edge's start.
    track = [(t, 0 if t == 14 else 100 * (t // 5), 0, 20) for t in range(24)]
    other = [(t, 900, 50 * (t // 5), 10) for t in range(3, 14)]
    scenario = replaying(write({"v": track, "w": other}))
    assert [each.x[0] for each in snapshots(scenario)] == approx([*range(0, 401, 20), 400, 400])
    assert "stepwise positions, which are interpolated" in left_out(scenario)


def test_a_mesoscopic_vehicle_is_not_put_back_while_it_crosses_a_junction():
    places = [(0, "a"), (10, "a"), (20, "a"), (2, ":j_0"), (40, "b"), (50, "b")]
    steps = [
        f'<timestep time="{t}"><vehicle id="v" x="{x}" y="0" speed="10" edge="{edge}"/></timestep>'
        for t, (x, edge) in enumerate([*places, *((10 * t, "b") for t in range(6, 12))])
    ]
    scenario = replaying({"path": written("fcd.xml", ["<fcd-export>", *steps, "</fcd-export>"])})
    assert [each.x[0] for each in snapshots(scenario)][:6] == [0, 10, 20, 20, 40, 50]
    assert left_out(scenario) == {"mesoscopic positions inside junctions": 1}
