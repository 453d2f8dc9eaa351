"""A table is read right, or vecsim asks; and what it does not use, it names."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import vecsim
from tests.formats.test_tables import write
from tests.helpers import CELLULAR, cli, parked, simple, tasks_of
from vecsim.world.layout import lay_out


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def trace(content, changes=(), **keys):
    mobility = {"path": write(content, "trace.csv"), **keys}
    return simple(vehicles__mobility=mobility, duration=None, **dict(changes))


def facts(scenario, key="vehicles.mobility.path"):
    return vecsim.check(scenario)["inputs"][key]


def asks(scenario, question):
    with pytest.raises(vecsim.ScenarioError, match=question):
        vecsim.check(scenario)


def speeds(scenario):
    legs = lay_out(scenario).script.all_legs
    return np.hypot(legs.vx, legs.vy)[np.isfinite(legs.end) & (legs.end > legs.start)]


def fleet(header, count=20, period=10, apart=40, together=False):
    """Cars on parallel streets, at 10 m/s, each reporting 12 times."""
    dice = np.random.default_rng(1)
    street = dice.permutation(count) * apart
    return table(
        f"status,{header},time,x,y",
        (
            (dice.integers(2), f"B-{car}", time, 10 * time + street[car], street[car])
            for fix in range(12)
            for car in range(count)
            for time in [period * (fix + (0 if together else car / count))]
        ),
    )


@pytest.mark.parametrize(
    ("header", "keys"),
    [
        ("plate", {}),
        ("cab_id", {"count": 2, "apart": 500}),
        ("Kennzeichen", {"count": 3, "period": 60, "apart": 600}),  # no step is too fast
        ("vin", {"count": 3, "apart": 5, "together": True}),  # nor far from the last
    ],
)
def test_the_column_of_the_vehicle_is_found_by_evidence(header, keys):
    content, count = fleet(header, **keys), keys.get("count", 20)
    asks(trace(content), f"column '{header}' tell {count} vehicles apart.*columns.vehicle")
    answered = trace(content, columns={"vehicle": header})
    assert facts(answered)["read"]["vehicles"] == count and speeds(answered) == approx(10)


def test_it_is_found_in_parquet_and_without_a_header():
    frame = pd.read_csv(write(fleet("device")))
    asks(trace(frame.assign(status=[[1]] * len(frame)).to_parquet()), "column 'device'")
    bare = fleet("device").partition("\n")[2]
    asks(trace(bare, columns={"time": 3, "x": 4, "y": 5}), "'column 2' tell 20")


def test_a_wrong_column_of_the_vehicle_is_contradicted():
    asks(trace(fleet("plate").replace("status", "id")), r"many places at once.*\(plate\)")


def test_a_vehicle_that_stands_and_jitters_is_one_vehicle():
    dice = np.random.default_rng(2)
    rows = [(t, *dice.normal(500, 3, 2).round(1), dice.integers(4, 9)) for t in range(300)]
    assert facts(trace(table("time,x,y,satellites", rows)))["read"]["vehicles"] == 1


def test_what_is_really_fast_may_be_declared():
    content = table("time,x,y", ((t, 200 * t, 0) for t in range(20)))
    asks(trace(content), "about 200 m/s.*max_speed")
    assert speeds(trace(content, max_speed="900 km/h")) == approx(200)


def eastwards(strays, count=21):
    return table("time,x,y", ((5 * n, 50 * n, strays.get(n, 0)) for n in range(count)))


@pytest.mark.parametrize(
    "strays",
    [
        {10: 700_000},
        {10: 900},  # 180 m/s
        {0: 5000},
        {20: 5000},
        {9: 5000, 10: -9000, 11: 20_000},
        dict.fromkeys(range(8, 13), 5000),
    ],
)
def test_stray_fixes_are_left_out_and_draw_no_mast(strays):
    scenario = trace(eastwards(strays), {"rsus__placement": "cover", "cellular": CELLULAR})
    assert facts(scenario)["left_out"] == {"stray fixes": len(strays)}
    layout = lay_out(scenario)
    assert speeds(scenario) == approx(10)
    assert layout.base_station == approx((500, 0), abs=25) and not layout.sites.points[:, 1].any()


def test_a_track_that_goes_on_from_elsewhere_has_jumped():
    found = facts(trace(eastwards(dict.fromkeys(range(15, 21), 5000))))
    assert (found["read"]["jumps"], found["left_out"]) == (1, {})


def test_distance_alone_makes_no_stray():
    # Madrid, and two days later Warsaw.
    rows = [(t, -3.7 + t / 1e4, 40.4) for t in range(9)]
    rows += [(172_800 + t, 21 + t / 1e4, 52.2) for t in range(4)]
    found = facts(trace(table("time,lon,lat", rows), {"slot": 1000}))
    assert (found["read"]["samples"], found["left_out"]) == (13, {})


def test_a_lone_fix_after_a_silence_draws_no_mast():
    scenario = trace(eastwards({}) + "9000,500,80000", {"cellular": CELLULAR})
    assert lay_out(scenario).base_station == (500, 0)


def test_the_mark_of_no_fix_is_no_place_however_often_it_comes():
    rows = [(t, *((10 + t / 1e4, 50) if t % 2 else (0, 0))) for t in range(40)]
    left_out = facts(trace(table("time,lon,lat", rows)))["left_out"]
    assert left_out == {"samples with no valid position": 20}


def clock(times, vehicles=None):
    rows = [(vehicles[n] if vehicles else "a", t, n, n) for n, t in enumerate(times.split())]
    return table("vehicle,time,x,y", rows)


@pytest.mark.parametrize(
    ("times", "vehicles", "seconds"),
    [
        ("23:59:50 23:59:55 00:00:00 00:00:05", None, 15),
        ("00:00:05 00:00:00 23:59:55 23:59:50", None, 15),
        ("00:00:10 00:00:20 23:59:50 00:00:05", "bbaa", 30),
        ("22:00:00 22:00:10 06:00:00 06:00:10", "aabb", 16 * 3600 + 10),
        ("06:00:00 06:00:10 22:00:00", None, 16 * 3600),
    ],
)
def test_a_clock_may_pass_midnight(times, vehicles, seconds):
    assert lay_out(trace(clock(times, vehicles))).script.length == seconds


@pytest.mark.parametrize(
    ("times", "question"),
    [
        ("08:00 15:00 22:00 08:01 15:01 22:01", "line 5.*sets the clock back.*dates"),
        ("12:59:50 12:59:55 01:00:00", "line 4.*sets the clock back"),
        ("00:00:00 00:00:05 23:59:50 23:59:55", "before or after"),
        ("86390 86395 0 5", "line 4.*just before midnight"),
    ],
)
def test_a_clock_whose_day_is_in_doubt_is_asked_about(times, question):
    asks(trace(clock(times)), question)


def test_plain_seconds_on_several_dates_are_asked_about():
    content = "date,time,x,y\n2024-01-01,5,0,0\n2024-01-02,9,5,0"
    asks(trace(content), "line 3, column 'date'.*second date")
    assert facts(trace(content, columns={"date": "none"}))["unused_columns"] == ["date"]


def test_tasks_after_midnight_keep_the_clock_of_a_trace_that_began_before():
    job = {"arrivals": {"file": write("time\n00:00:02\n")}, "size": 0, "cycles": 1}
    scenario = trace(clock("23:59:50 00:00:05"), {"tasks": [job]})
    assert tasks_of(scenario, "local").created.tolist() == [12]


# As NGSIM writes it: ten frames a second, milliseconds, feet, and 50 ft/s.
NGSIM = table(
    "Vehicle_ID,Frame_ID,Global_Time,Local_X,Local_Y,v_Vel",
    ((1, n, 1_200_000_000 + 100 * n, 12, 5 * n, 50) for n in range(101)),
)
COLUMNS = {"x": "Local_X", "y": "Local_Y", "speed": "v_Vel"}
FEET = {"x": "ft", "y": "feet", "speed": "ft/s"}


@pytest.mark.parametrize(("time", "unit"), [("Global_Time", "ms"), ("Frame_ID", "10 fps")])
def test_feet_milliseconds_and_frames(time, unit):
    scenario = trace(NGSIM, columns=COLUMNS | {"time": time}, units=FEET | {"time": unit})
    assert lay_out(scenario).duration == approx(10) and speeds(scenario) == approx(15.24)


@pytest.mark.parametrize(
    ("time", "units", "question"),
    [
        ("Global_Time", {}, "give about 0.05 m/s, and the speed column says 50. What are the"),
        ("Global_Time", {"time": "ms", "speed": "ft/s"}, "about 50 m/s.*says 15.2 m/s"),
        ("Global_Time", {"time": "ms", "x": "ft"}, "only one of 'Local_X' and 'Local_Y'"),
        ("Frame_ID", FEET | {"time": "5 fps"}, "about 7.62 m/s"),
        ("Frame_ID", FEET, "counts frames.*25 fps"),
        ("Frame_ID", FEET | {"time": "0 fps"}, "no rate of frames"),
        ("Frame_ID", FEET | {"time": "0.1"}, "no rate of frames"),
    ],
)
def test_units_that_do_not_fit_are_asked_about(time, units, question):
    asks(trace(NGSIM, columns=COLUMNS | {"time": time}, units=units), question)


@pytest.mark.parametrize(("header", "speed"), [("speed", 36), ("speed", 22.4), ("speed_ms", 10)])
def test_speeds_in_any_usual_unit_agree(header, speed):
    content = table(f"time,x,y,{header}", ((t, 10 * t, 0, speed) for t in range(9)))
    assert speeds(trace(content)) == approx(10)


def test_a_straight_road_shows_no_swap_of_latitude_and_longitude():
    # At 50 degrees north, a degree is 71,696 m of longitude.
    rows = [(v, t, 10 + t * 1.4e-4, 50 + v / 1e3, 10) for v in range(5) for t in range(40)]
    assert speeds(trace(table("id,time,lon,lat,speed", rows))) == approx(10.04, abs=0.01)


@pytest.mark.parametrize(
    ("content", "keys", "question"),
    [
        ("time,x,y,speed\n0,0,0,9\n1,0,9\n2,18,0,9", {}, "line 3: 3 cells, and the header has 4"),
        ("0,0,0\n1,7,9,0\n", {"columns": {"time": 1, "x": 2, "y": 3}}, "line 2: 4 cells"),
    ],
)
def test_a_row_of_another_shape_is_asked_about(content, keys, question):
    asks(trace(content, **keys), question)


def sumo(columns, person):
    """A car at 10 m/s, and a person of a type of the user's own."""
    cells = {"type": ("car", "adult"), "lane": ("e_0", ""), "edge": ("", "e")}
    return table(
        ",".join(
            ["timestep_time,vehicle_id,vehicle_x,vehicle_y", *(f"vehicle_{c}" for c in columns)]
        ),
        (
            (time, name, x, 0, *(cells[c][name == "ann"] for c in columns))
            for time in range(30)
            for name, x in (("car", 10 * time), ("ann", person * time))
        ),
    )


@pytest.mark.parametrize("column", ["lane", "edge"])
def test_one_column_tells_persons_from_vehicles(column):
    found = facts(trace(sumo([column], 1.3)))
    assert found["left_out"] == {"samples of persons and containers": 30}
    assert lay_out(trace(sumo([column], 1.3))).script.names == ["car"]


@pytest.mark.parametrize(("speed", "sign"), [(1.3, "walking pace"), (10, "rides along")])
@pytest.mark.parametrize("columns", [[], ["type"]])
def test_a_likely_person_that_no_column_tells_is_asked_about(columns, speed, sign):
    asks(trace(sumo(columns, speed)), f"is 'ann' a person.*{sign}")
    assert facts(trace(sumo(columns, speed), columns={"type": "none"}))["read"]["vehicles"] == 2
    assert "persons" in facts(trace(sumo(columns, 8)))["read"]


JOBS = "time,size (MB),cycles (Gcycles),deadline (s)\n0.5,50,20,9\n1.5,60,30,9\n"


def jobs(content, *classes, **keys):
    arrivals = {"file": write(content), **keys}
    tasks = [{"arrivals": arrivals, **each} for each in classes or [{}]]
    return simple(duration=None, parked=parked(2), tasks=tasks)


def test_a_quantity_that_class_and_table_both_give_is_asked_about():
    asks(jobs(JOBS, {"size": "1 Mbit"}), r"both give size.*columns to \{size: none\}")
    assert tasks_of(jobs(JOBS))["size"].tolist() == [4e8, 4.8e8]
    answered = jobs(JOBS, {"size": "1 Mbit"}, columns={"size": "none"})
    assert tasks_of(answered)["size"].tolist() == [1e6, 1e6]
    assert facts(answered, "tasks.0.arrivals.file")["unused_columns"] == ["size (MB)"]


CLASSES = """time,class,size_kB,cycles,result (kB)
10:00:00,map,1,5,2
10:00:01,Video,,6,
10:00:03,map,3,7,4
"""


def test_rows_go_to_their_class_on_one_clock_and_with_their_results():
    scenario = jobs(CLASSES, {"name": "map"}, {"name": "video", "size": 9})
    for each in scenario, vecsim.Scenario(**scenario.to_dict()):
        rows = tasks_of(each)[["created", "class", "size", "cycles", "result"]].values.tolist()
        assert rows == [[0, "map", 8e3, 5, 16e3], [1, "video", 9, 6, 0], [3, "map", 24e3, 7, 32e3]]


def test_the_classes_of_table_and_scenario_must_agree():
    asks(jobs(CLASSES, {"name": "map"}), r"line 3.*'Video' is none of the classes.*task_class")
    video = {"name": "video", "size": 9}
    asks(jobs(CLASSES, {"name": "map"}, video, {"name": "chat"}), "no row of the class 'chat'")
    asks(jobs(CLASSES, {"name": "map", "result": 8}, video), "both give result")
    as_one = jobs(CLASSES, {"size": 9}, columns={"task_class": "none", "size": "none"})
    assert len(tasks_of(as_one)) == 3


def test_a_unit_in_wide_brackets_is_read():
    wide = JOBS.replace("(", "\N{FULLWIDTH LEFT PARENTHESIS}")
    assert tasks_of(jobs(wide)).deadline.tolist() == [9, 9]


def test_a_result_in_words_is_no_size():
    scenario = jobs("time,result\n1,done\n", {"size": 1, "cycles": 1})
    assert facts(scenario, "tasks.0.arrivals.file")["unused_columns"] == ["result"]


def test_a_task_before_time_0_is_counted_as_left_out():
    scenario = jobs("time\n-5\n1\n2\n", {"size": 1, "cycles": 1})
    assert tasks_of(scenario).created.tolist() == [1, 2]
    assert facts(scenario, "tasks.0.arrivals.file")["left_out"] == {"rows before the start": 1}


@pytest.mark.parametrize("road", [None, "grid"])
def test_a_generated_road_is_laid_among_far_sites(road):
    sites = [[500_100, 5_500_100], [500_600, 5_500_100], [500_350, 5_500_500]]
    changes = {"rsus__placement": {"path": write(table("x,y", sites))}, "rsus__radius": 300}
    scenario = simple(road=road, vehicles__mobility={"count": 50}, **changes)
    assert lay_out(scenario).sites.points.tolist() == sites
    assert vecsim.run(scenario, "edge").trace.tasks.to_pandas().t_upload.gt(0).any()


def test_init_and_check_name_all_that_they_leave_out():
    write("My drive\ntime,lon,lat,x,y,type,odd\n0,10,50,1,1,bus,\n# stop\n9,10.001,50,2,1,bus,\n")
    Path("masts.csv").write_text("lon,lat,owner\n10,50,30\n")
    started = cli("init", "town", "--trace", "table.csv", "--sites", "masts.csv")
    for result in started, cli("check", "town/town.yaml"):
        assert "titles, comments and totals: 2; columns: x, y, type, odd\n" in result.stdout
        assert "left out  columns: owner\n" in result.stdout
