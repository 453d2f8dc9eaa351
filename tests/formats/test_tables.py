"""Tables of tasks, sites and GPS samples, as people really save them."""

import bz2
import gzip
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import vecsim
from tests.helpers import cli, parked, simple, tasks_of, write_fcd
from tests.world.test_world import snapshots
from vecsim.world.layout import lay_out

TASKS = "time,vehicle,size,cycles,deadline\n0.5,1,1.5,2.25,300\n2,0,4,1,\n"
UNITS = {"size": "Mbit", "cycles": "Gcycles", "deadline": "ms"}


def write(content, name="table.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def workload(content, name="table.csv", job=(), **keys):
    arrivals = {"file": write(content, name), "units": UNITS} | keys
    return simple(duration=None, parked=parked(2), tasks=[{"arrivals": arrivals, **dict(job)}])


def semicolons(text):
    return text.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "content",
    [
        TASKS,
        "\ufeff" + TASKS.replace("\n", "\r\n"),
        TASKS.replace("\n", "\r"),
        "sep=;\n" + semicolons(TASKS),
        TASKS.replace(",", "\t").replace(".", ","),
        TASKS.upper().replace(",", " , "),
        "Arrival time, of each task\n,,,,\n\n" + TASKS.replace("\n", "\n,,,,\n\n"),
        "# " + TASKS + "# the end\n" + TASKS.splitlines()[0],
        "\n".join(",".join(f'"{c}"' for c in row.split(",")) for row in TASKS.splitlines()),
        "note,Deadline,Cycles,Size,Vehicle ID,Time\nZoë,NA,1,4,0,2\né,300,2.25,1.5,1,0.5".encode(
            "cp1252"
        ),
        TASKS.replace("1.5", "1500 kbit").replace("300", "0.3 s"),
        TASKS + "Total,,5.5,3.25,",
        gzip.compress(TASKS.encode(), mtime=0),
        bz2.compress(TASKS.encode()),
    ],
)
def test_a_table_of_tasks_however_it_is_saved(content):
    tasks = tasks_of(workload(content, "tâches été.csv"), "local").fillna({"deadline": 0})
    rows = tasks[["created", "vehicle", "size", "cycles", "deadline"]].values.tolist()
    assert rows == [[0.5, 1, 1.5e6, 2.25e9, 0.3], [2, 0, 4e6, 1e9, 0]]


def test_columns_by_name_by_position_and_with_units_in_the_header():
    expected = tasks_of(workload(TASKS))
    positions = {"time": 1, "vehicle": 2, "size": 3, "cycles": 4, "deadline": 5}
    renamed = TASKS.replace("time", "Wann").replace("size", "Größe")
    header = "time (s),vehicle,size_Mbit,cycles [Gcycles],deadline (ms)"
    pd.read_csv(write(TASKS)).to_parquet("table.parquet")
    for make in (
        lambda: workload(TASKS.partition("\n")[2], columns=positions),
        lambda: workload(renamed, columns=positions),
        lambda: workload(renamed, columns={"time": "wann", "size": "Größe"}),
        lambda: workload(header + TASKS[TASKS.index("\n") :], units={}),
        lambda: workload(Path("table.parquet").read_bytes()),
    ):
        assert tasks_of(make()).equals(expected)


@pytest.mark.parametrize(
    ("first", "second", "keys"),
    [
        ("2024-02-29 23:59:59", "2024-03-01 00:00:01.5", {}),
        ("2024-02-29T23:59:59Z", "2024-03-01T05:30:01.500+05:30", {}),
        ("2024/02/29 19:29:59 -0330", "2024/02/29 23:00:01.5 UTC", {}),
        ("29.02.2024 23:59:59", "01.03.2024 00:00:01,5", {}),
        ("29/02/2024 23:59:59", "01/03/2024 00:00:01.5", {}),
        ("2/29/2024 11:59:59 PM", "3/1/2024 12:00:01.5 AM", {}),
        ("01/02/2024 23:59:59", "02/02/2024 00:00:01.5", {"date_order": "day_first"}),
        ("01/02/2024 10:00:00", "01/02/2024 10:00:02.5", {}),
        ("29-Feb-24 23:59:59", "1 March 2024 0:00:01.5", {}),
        ("Thu Feb 29 23:59:59 2024", "Fri Mar 1 00:00:01.5 2024", {}),
        ("20240229235959", "20240301000001.5", {}),
        ("23:59:59", "1:00:00:01.5", {}),
        ("1709251199", "1709251201.5", {}),
        ("1709251199000", "1709251201500", {}),
        ("0", "2500", {"units": {"time": "ms"}}),
    ],
)
def test_times_in_the_usual_spellings(first, second, keys):
    job = {"size": 1, "cycles": 1}
    scenario = workload(f"time;note\n{first};\n{second};\n", job=job, **{"units": {}} | keys)
    assert tasks_of(scenario).created.tolist() == [0, 2.5]


@pytest.mark.parametrize(
    "rows", ["0;1.250,5\n1;4.000", "0;1 250,5\n1;4\N{NO-BREAK SPACE}000", "0;1,250.5\n1;4,000"]
)
def test_thousands_are_told_from_decimals(rows):
    scenario = workload(f"time;size\n{rows}", job={"cycles": 1}, units={"size": "bit"})
    assert tasks_of(scenario)["size"].tolist() == [1250.5, 4000]


def test_a_row_with_no_time_is_left_out_aloud():
    with pytest.warns(UserWarning, match="left out 1 row with no time, first line 4"):
        assert len(tasks_of(workload(TASKS + ",1,1,1,1"))) == 2


def workbook():
    with zipfile.ZipFile("book.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
    return Path("book.xlsx").read_bytes()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: workload(workbook()), "table.csv is cut short or damaged"),
        (lambda: workload(TASKS.encode("utf-16")), "UTF-16"),
        (lambda: workload(""), "it is empty"),
        (lambda: workload(TASKS.splitlines()[0]), "no rows"),
        (lambda: workload(TASKS.replace("time", "when")), "no columns for time among when, v"),
        (lambda: workload(TASKS, columns={"time": "tim"}), "did you mean 'time'"),
        (lambda: workload(TASKS, columns={"time": 0}), "counted from 1"),
        (lambda: workload(TASKS.replace("deadline", "size")), "two columns named 'size'"),
        (lambda: workload(TASKS, units={}), "'size' has no unit; .*arrivals.units"),
        (lambda: workload(TASKS, units=UNITS | {"size": "Mb"}), "bits or bytes"),
        (lambda: workload(TASKS, job={"size": 1}), "remove one of the two"),
        (lambda: workload(TASKS.replace(",4,", ",four,")), "line 3, column 'size': 'four'"),
        (lambda: workload(TASKS.replace(",4,", ",,")), "line 3, column 'size'.* blank"),
        (lambda: workload(TASKS.replace("1.5", '"1,500"')), "line 2.*'1,500' is ambiguous"),
        (lambda: workload(TASKS.replace("1.5", "1,5")), "line 2: 6 cells"),
        (lambda: workload(TASKS + "#REF!,,5.5,3.25,"), "line 4.*'#REF!'"),
        (lambda: workload("time;size;cycles\n0;1.500;1\n1;800;1"), "'1.500' is ambiguous"),
        (lambda: workload("time,size,cycles\n45425.333449,1,1"), "spreadsheet's date"),
        (lambda: workload(TASKS + "3,7,1,1,1"), "names 3 vehicles"),
        (
            lambda: workload(TASKS.replace("0.5", "1/2/24 9:00").replace("\n2,", "\n2/2/24 9:00,")),
            "line 3.*day or its month first; set tasks.0.arrivals.date_order",
        ),
    ],
)
def test_what_cannot_be_read_is_named(make, message):
    with pytest.raises(vecsim.ScenarioError, match=message):
        vecsim.check(make())


def test_rows_go_to_vehicles_that_are_on_the_map():
    tracks = {"a": [(100, 0, 0), (110, 9, 0)], "b": [(105, 0, 0), (110, 5, 0), (120, 9, 0)]}
    times = np.arange(100, 120, 0.01).round(2)
    table = "time,vehicle\n101,b\n107,b\n" + "".join(f"{time},\n" for time in times)
    job = {"arrivals": {"file": write(table)}, "size": 0, "cycles": 1}
    scenario = simple(vehicles__mobility=write_fcd(tracks), duration=None, tasks=[job])
    tasks = tasks_of(scenario, "local")
    to_b = tasks.groupby(tasks.created // 5).vehicle.mean().tolist()
    assert len(tasks) == 2001 and to_b == [0, approx(0.5, abs=0.09), 1, 1]
    left_out = vecsim.check(scenario)["inputs"]["tasks.0.arrivals.file"]["left_out"]
    assert left_out == {"rows at a time when their vehicle is off the map": 1}


GPS = """taxi_id,timestamp,longitude,latitude
7,2024-05-01 08:00:00,10.000,60.000
7,2024-05-01 08:00:10,10.000,60.001
7,2024-05-01 08:00:10,10.000,60.001
7,2024-05-01 08:00:15,0,0
7,2024-05-01 08:00:20,10.002,60.001
7,2024-05-01 08:00:30,10.002,60.101
7,2024-05-01 09:00:00,10.000,60.000
7,2024-05-01 09:00:10,10.000,60.001
"""


def gps(content=GPS, **changes):
    mobility = {"path": write(content, "gps.csv")}
    return simple(**{"vehicles__mobility": mobility, "duration": None, "slot": 5} | changes)


def test_gps_lands_in_metres_and_never_drives_across_a_gap():
    seen = list(snapshots(gps(duration=45)))
    # At 60 degrees north, a degree is 111,412 m of latitude and 55,800 m of longitude.
    speeds = [each.rows("vx", "vy") for each in seen]
    assert [*speeds[0][0], *speeds[2][0]] == approx([0, 11.141, 11.160, 0], abs=0.002)
    assert speeds[4:] == [[]] * 5
    found = vecsim.check(gps())["inputs"]["vehicles.mobility.path"]
    assert (found["read"]["gaps"], found["read"]["jumps"]) == (1, 0)
    assert found["left_out"] == dict.fromkeys(
        ["samples with no valid position", "samples that repeat a time", "stray fixes"], 1
    )


def test_a_window_of_a_trace():
    window = gps(vehicles__mobility__start="3605 s", vehicles__mobility__end="3609 s", slot=1)
    whole, part = list(snapshots(gps(duration=6)))[1], list(snapshots(window))
    assert len(part) == 4 and part[0].y == approx(whole.y)
    with pytest.raises(vecsim.ScenarioError, match=r"start: .* over after 3610 s"):
        vecsim.check(gps(vehicles__mobility__start="8 h"))


def with_sites(content, **keys):
    return gps(rsus__placement={"path": write(content), **keys}, duration=5)


def test_sites_have_their_own_servers_and_far_ones_are_counted():
    table = "Name;Lat;Lon;Radius (km);Cores;CPU\nHøj;60,000;10,000;0,2;1;8 GHz\n"
    table += "b;60,001;10;;;\nc;59;10;;;"
    scenario = with_sites(table)
    servers = vecsim.Simulation(scenario).observe().servers
    assert servers.rows("radius", "cores", "cpu") == [(200, 1, 8e9), (100, 2, 2e9)]
    assert np.diff(servers.y) == approx(111.41, abs=0.01)
    assert tasks_of(scenario).t_compute[0] == approx(4e9 / 8e9)
    facts = vecsim.check(scenario)
    assert facts["inputs"]["rsus.placement.path"]["left_out"] == {"sites far from the map": 1}
    assert facts["capacity"]["edge"] == 12e9


def test_projected_sites_land_in_the_same_frame():
    # UTM zone 32's central meridian is 9 degrees east, and its northing at the equator is 0.
    trace = "time,lon,lat\n0,9.0,0.0\n10,9.001,0.0"
    sites = {"path": write("easting,northing\n500000,0"), "coordinates": "EPSG:32632"}
    layout = lay_out(gps(trace, rsus__placement=sites))
    assert layout.sites.points[0] == approx(layout.script.points[0], abs=1e-3)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: with_sites("lon,lat\n60.001,10.001"), "swapped.*rsus.placement.columns"),
        (lambda: with_sites("lon,lat\n30.001,40.001"), "no site is near"),
        (lambda: with_sites("x,y\n10.001,60.001"), "degrees or metres.*placement.coordinates"),
        (lambda: with_sites("x,y\n10,60"), "no common origin"),
        (lambda: with_sites("lon,lat,cpu\n10,60,2.5"), "line 2, column 'cpu'.*5 GHz"),
        (lambda: gps(GPS.replace("longitude,latitude", "x,y")), "degrees or metres"),
        (lambda: gps("time,lon,lat\n0,39.9,116.4\n1,39.9,116.4"), "swapped"),
        (lambda: gps("time,lon,lat\n0,500000,4000000\n1,500001,4000000"), "EPSG"),
        (lambda: gps(road="grid"), "does not say where on Earth"),
        (lambda: gps("id,time,x,y\n1,0,0,0\n2,1,5,0\n3,2,9,0"), "columns.vehicle"),
        (lambda: gps("time,x,y\n0,0,0\n0,900,0\n1,5,0\n1,905,0"), "two samples"),
    ],
)
def test_inputs_that_do_not_fit_together_are_refused(make, message):
    with pytest.raises(vecsim.ScenarioError, match=message):
        vecsim.check(make())


def test_check_reports_coverage_and_load():
    changes = {"road": {"length": 1000}, "vehicles__mobility": {"count": 2000}, "duration": 20}
    facts = vecsim.check(simple(**changes, sites=[[500, 0]], job__arrivals={"poisson": 0.001}))
    # A fifth of the road is in range; 2 tasks a second need 8 GHz and 20 Mbit/s.
    assert facts["coverage"] == {"road": approx(0.2, abs=0.002), "driving": approx(0.2, abs=0.02)}
    load = [facts["load"][tier] for tier in ("local", "edge", "uplink")]
    assert load == approx([8 / 2000, 0.2 * 8 / 4, 0.2 * 20 / 10], rel=0.1)


def test_init_writes_a_scenario_that_runs_from_anywhere(monkeypatch):
    write(GPS, "détours: 1.csv"), write("lon,lat\n10,60", "sites.csv")
    assert cli("init", "mine", "--trace", "détours: 1.csv", "--sites", "sites.csv").exit_code == 0
    monkeypatch.chdir("mine")
    checked = cli("check", "mine.yaml", "--plot")
    assert "samples that repeat a time: 1" in checked.stdout and Path("mine-map.png").exists()
    assert cli("check", "mine.yaml", "--plot").exit_code == 2
    assert cli("run", "mine.yaml", "--policy", "policy.py:MyPolicy", "--out", "run").exit_code == 0
    assert cli("run", "run", "--policy", "greedy").exit_code == 0
