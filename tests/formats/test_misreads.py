"""Files as other programs really write them: what the user names wins, nothing is dropped or
doubled in silence, and the advice of a refusal works."""

import json
import re
import shutil
import sqlite3
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyproj
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyogrio import raw
from pytest import approx

import vecsim
from tests.formats.test_gis import CASES, save
from tests.helpers import cli, simple
from vecsim import ScenarioError
from vecsim.world.layout import lay_out
from vecsim.world.sumo import programs

P, S, TABLE = "vehicles.mobility.path", "rsus.placement.path", "tasks.0.arrivals.file"
needs_sumo = pytest.mark.skipif(not programs.find("sumo"), reason="SUMO is not installed")


@pytest.fixture(autouse=True)
def cases(in_scratch_folder):
    shutil.copytree(CASES, ".", dirs_exist_ok=True)


def load(name, changes=None):
    return vecsim.load_scenario(name, changes or {})


def read(name, key, changes=None):
    return vecsim.check(load(name, changes))["inputs"][key]


def road(path, **keys):
    return vecsim.describe(load("gis/roads.yaml", {"road": {"path": path, **keys}}))["road"]


def tasks(name, changes=None, policy="edge"):
    return vecsim.run(load(name, changes), policy).trace.tasks.to_pandas()


@pytest.mark.parametrize("name", ["one_direction", "both_directions"])
def test_a_street_with_a_row_for_each_direction_is_one_street(name):
    # Four stretches of 143.4 m by 55.6 m, both ways.
    assert road(f"gis/{name}.geojson") == {"edges": 2, "length": approx(8 * 153.8, abs=1)}


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), max_size=5))
def test_lines_that_are_drawn_again_add_nothing(repeats):
    corners = [[(0, 0), (50, 9), (99, 0)], [(50, -50), (50, 9), (50, 50)], [(99, 0), (99, 70)]]
    lines = [*corners, [(50, 9), (99, 0)]]
    again = [lines[index][:: -1 if is_reversed else 1] for index, is_reversed in repeats]
    features = [
        {"type": "Feature", "geometry": {"type": "LineString", "coordinates": each}}
        for each in corners + again
    ]
    name = f"{hash(tuple(repeats))}.geojson"
    Path(name).write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    length = np.hypot(50, 9) + np.hypot(49, 9) + 100 + 70
    assert road(name, coordinates="metres") == {"edges": 10, "length": approx(2 * length)}


@pytest.mark.parametrize("name", ["merged_tags", "real_lists"])
def test_of_a_list_of_tags_the_strictest_holds(name):
    edges = lay_out(load("gis/roads.yaml", {"road.path": f"gis/{name}.geojson"})).road.edges
    assert len(edges) == 4 and edges[-1].speed_limit == approx(30 / 3.6)


@pytest.mark.parametrize(("column", "edges"), [(None, 2), ("Type", 2), ("none", 10)])
def test_the_class_of_a_road_is_found_by_its_values_or_named(column, edges):
    assert road("gis/class_in_type.geojson", columns={"highway": column})["edges"] == edges


def test_a_class_may_be_typed_loosely_but_a_coordinate_must_be_a_number():
    text = Path("gis/class_in_type.geojson").read_text()
    Path("loose.geojson").write_text(text.replace("primary", " Primary "))
    assert road("loose.geojson")["edges"] == 2
    Path("nan.geojson").write_text(text.replace("10.01", "NaN"))
    with pytest.raises(ScenarioError, match="a coordinate is not a number"):
        road("nan.geojson")
    Path("caps.geojson").write_text(text.replace('"Feature"', '"FEATURE"', 1))
    with pytest.raises(ScenarioError, match="a feature lacks"):
        road("caps.geojson")


def test_named_columns_of_a_road_layer_beat_the_usual_ones():
    line = shapely.LineString([(9, 45), (9.005, 45)])
    save("a.gpkg", [line], highway=["A"], maxspeed=["90"], tempo=["30"], einbahn=["yes"])
    with pytest.raises(ScenarioError, match=r"road\.columns\.highway to none"):
        road("a.gpkg")
    columns = {"highway": "none", "maxspeed": "tempo", "oneway": "einbahn"}
    found = lay_out(load("gis/roads.yaml", {"road": {"path": "a.gpkg", "columns": columns}})).road
    assert [edge.speed_limit for edge in found.edges] == approx([30 / 3.6])
    assert found.facts["unused_columns"] == ("highway", "maxspeed")
    with pytest.raises(ScenarioError, match=r"columns\.lanes.*'tempi'.*tempo"):
        road("a.gpkg", columns={"lanes": "tempi"})
    with pytest.raises(ScenarioError, match="not a GIS layer"):
        road("buildings/parts.osm", columns={"lanes": "tempo"})


@pytest.mark.parametrize("name", ["latin1", "gbk"])
def test_a_shapefile_in_any_code_page(name):
    assert road(f"gis/{name}_no_cpg.shp")["edges"] == 2


def test_the_edits_of_a_geopackage_that_is_still_open_count():
    save("sites.gpkg", shapely.points([(10, 50), (10.002, 50), (10.004, 50)]), name=list("abc"))
    changes = {S: "sites.gpkg"}
    assert read("gis/roads.yaml", S, changes)["read"]["sites"] == 3
    gis = sqlite3.connect("sites.gpkg", isolation_level=None)
    gis.executescript("PRAGMA journal_mode=WAL; DELETE FROM sites WHERE name = 'c'")
    assert read("gis/roads.yaml", S, changes)["read"]["sites"] == 2
    assert Path("sites.gpkg-wal").stat().st_size  # and the user's files are as they were
    gis.close()


@pytest.mark.parametrize(("code", "is_own"), [(4087, False), (3857, False), (2056, True)])
def test_a_projection_is_judged_by_its_scale_at_the_map(code, is_own):
    lon, lat = (8, 47) if is_own else (10, 60)
    east = pyproj.Geod(ellps="WGS84").fwd(lon, lat, 90, 500)[:2]
    project = pyproj.Transformer.from_crs(4326, code, always_xy=True).transform
    line = shapely.LineString([project(lon, lat), project(*east)])
    raw.write("a.gpkg", [line.wkb], [], [], crs=f"EPSG:{code}", geometry_type="LineString")
    assert road("a.gpkg")["length"] == approx(1000, rel=1e-3)
    Path("sites.csv").write_text("x,y\n{:.0f},{:.0f}\n".format(*line.coords[0]))
    changes = {"road.path": "a.gpkg", S: "sites.csv"}
    if not is_own:
        with pytest.raises(ScenarioError, match="to a code such as"):
            read("gis/roads.yaml", S, changes)
        changes["rsus.placement.coordinates"] = f"EPSG:{code}"
    assert read("gis/roads.yaml", S, changes)["read"]["sites"] == 1


def test_a_run_says_once_what_it_left_out():
    features = [
        {"type": "Feature", "geometry": shape, "properties": {"owner": "A"}}
        for shape in ({"type": "Point", "coordinates": [10, 50]}, None)
    ]
    Path("s.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    said = cli("run", "gis/roads.yaml", "--set", f"{S}=s.geojson").stderr
    assert said.count("s.geojson. Left out: features that are not points (1); columns (owner)") == 1
    assert said.count("edges that are drawn twice, which are merged (2)") == 1
    assert "Assumed: edges with no speed limit (2)" in said


def test_tracks_keep_their_names():
    fixes = "".join(
        f'<trkpt lat="50" lon="10.00{n}"><time>2024-01-01T00:00:{n}0Z</time></trkpt>'
        for n in (0, 1)
    )
    tracks = [f"<trk><name>{name}</name><trkseg>{fixes}</trkseg></trk>" for name in "ABB"]
    Path("a.gpx").write_text(f'<gpx version="1.1">{"".join(tracks)}</gpx>')
    scenario = simple(vehicles__mobility={"path": "a.gpx"}, rsus__placement=None)
    assert lay_out(scenario).script.names == ["A", "1", "2"]


def test_a_bridge_between_buildings_blocks_nothing_below_it_and_a_part_has_its_own_height():
    scenario = load("buildings/city.yaml")
    assert vecsim.check(scenario)["links"]["rsus"]["blocked"] == 0
    buildings = lay_out(scenario).buildings
    assert buildings.height.tolist() == [18, 90]
    x, y = shapely.get_coordinates(buildings.shapes[0].centroid)[0]
    hidden = [buildings.walls.hide(x - 50, y, z, x + 50, y, z) for z in (11, 13, 17, 19)]
    assert hidden == [False, True, True, False]


@pytest.mark.parametrize(("columns", "count"), [({}, 1), ({"building": "none"}, 2)])
def test_a_roof_is_no_building_in_a_gis_layer_either(columns, count):
    buildings = {"path": "buildings/canopy.geojson", "columns": columns}
    changes = {"road.path": "buildings/street.geojson", "buildings": buildings}
    assert read("buildings/city.yaml", "buildings.path", changes)["read"]["buildings"] == count


def test_named_columns_of_a_building_layer():
    boxes = [shapely.box(10 + n / 1e3, 50.001, 10.0005 + n / 1e3, 50.002) for n in range(2)]
    save("b.gpkg", boxes, hoehe=["12", ""], etagen=["2", "7"], levels=["1", "1"])
    buildings = {"path": "b.gpkg", "columns": {"height": "hoehe", "levels": "etagen"}}
    found = lay_out(load("buildings/city.yaml", {"buildings": buildings})).buildings
    assert found.height.tolist() == [12, 21] and found.facts["unused_columns"] == ("levels",)


@needs_sumo
@pytest.mark.parametrize(
    ("classes", "count", "left_out"),
    [([], 10, [4, 2]), ("all", 16, []), (["Ship", "car"], 10, [4, 2]), ("bicycle", 4, [2, 8, 2])],
)
def test_which_classes_of_a_project_take_part(classes, count, left_out):
    scenario = load("sumo/project.yaml", {"vehicles.mobility.classes": classes})
    facts = vecsim.check(scenario)
    assert facts["vehicles"]["count"] == facts["inputs"][P]["read"]["vehicles"] == count
    assert list(facts["inputs"][P]["left_out"].values()) == left_out


@needs_sumo
@pytest.mark.parametrize(("name", "advice"), [("tram", "to all"), ("buss", "'bus'")])
def test_classes_that_keep_no_vehicle_are_refused(name, advice):
    with pytest.raises(ScenarioError, match=advice):
        vecsim.check(load("sumo/project.yaml", {"vehicles.mobility.classes": name}))


@needs_sumo
def test_a_vehicle_has_the_type_that_is_named_as_its_vtype():
    result = vecsim.run("sumo/types.yaml")
    made, names = result.trace.tasks.to_pandas(), lay_out(load("sumo/types.yaml")).script.names
    assert made.vehicle.nunique() == 10
    assert [names[each].split(".")[0] for each in made.vehicle] == made.vehicle_type.tolist()


def test_the_types_of_a_trace_are_matched_and_chosen_by_name():
    names = "bus1", *(f"van{n}" for n in range(9)), "ship1"
    rows = [f"{time},{name},{time},0,{name[:-1]}" for time in (0, 1, 2) for name in names]
    Path("t.csv").write_text("\n".join(["time,vehicle,x,y,kind", *rows]))
    mobility = {"path": "t.csv", "columns": {"type": "kind"}, "classes": ["bus", "van"]}
    types = [{"name": "other"}, {"name": "Bus"}]
    made = tasks(simple(vehicles__mobility=mobility, vehicles__types=types))
    assert made.vehicle_type.tolist() == ["Bus", *["other"] * 9]


@needs_sumo
def test_the_buildings_of_a_project_pass_the_same_checks():
    assert read("sumo/project.yaml", "buildings.path", {P: "sumo/houses.sumocfg"})["read"] == {
        "buildings": 2,
        "with a known height": 0,
    }
    far = {P: "sumo/far.sumocfg"}
    with pytest.raises(ScenarioError, match=r"far\.poly\.xml: no building is near.*to streets"):
        tasks("sumo/project.yaml", far)
    assert len(tasks("sumo/project.yaml", far | {"buildings": "streets"}))


@needs_sumo
def test_a_project_starts_at_the_state_that_it_loads():
    saving = "--end=601", "--save-state.times=600", "--save-state.files=warm.state.xml"
    files = "--net-file=town.net.xml", "--route-files=cars.rou.xml", "--xml-validation=never"
    subprocess.run([programs.find("sumo"), *files, *saving], cwd="sumo", check=True)
    layout = lay_out(load("sumo/project.yaml", {P: "sumo/state.sumocfg"}))
    assert layout.trace.first_time == 600 and layout.script.all_legs.start.min() == 0


@needs_sumo
def test_vehicles_that_a_project_does_not_log_drive_too():
    assert tasks("sumo/project.yaml", {P: "sumo/unlogged.sumocfg"}).vehicle.nunique() == 12


@needs_sumo
def test_a_project_takes_the_variables_of_the_environment(monkeypatch):
    with pytest.raises(ScenarioError, match="set the variable DEMAND"):
        tasks("sumo/project.yaml", {P: "sumo/variable.sumocfg"})
    monkeypatch.setenv("DEMAND", "cars")
    assert tasks("sumo/project.yaml", {P: "sumo/variable.sumocfg"}).vehicle.nunique() == 12


@needs_sumo
def test_a_late_project_is_told_its_first_departure():
    late = {P: "sumo/late.sumocfg"}
    with pytest.raises(ScenarioError, match=r"set vehicles\.mobility\.start to 25200 s"):
        tasks("sumo/project.yaml", late)
    made = tasks("sumo/project.yaml", late | {"vehicles.mobility.start": "25200 s"})
    assert made.vehicle.nunique() == 12


def test_a_named_column_beats_a_guess():
    found = read("tables/trips.yaml", P)
    assert (found["read"]["samples"], found["read"]["seconds"]) == (8, 55)
    assert found["unused_columns"] == ["latitude", "longitude"]


def rewrite(path, change):
    with zipfile.ZipFile(path) as book:
        members = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile(path, "w") as book:
        for name, content in members.items():
            book.writestr(name, change(content))


@pytest.mark.parametrize("stored", [b"<v/>", b"<v>0</v>"], ids=["openpyxl", "XlsxWriter"])
def test_a_formula_with_no_value_is_no_blank(stored):
    def store(value):
        change = lambda xml: re.sub(rb"</f>(<v ?/>|<v>\d*</v>)", b"</f>" + value, xml)  # noqa: E731
        rewrite("tables/task_formulas.xlsx", change)

    store(stored)
    for name in "tasks", "sites":
        with pytest.raises(ScenarioError, match=r"row 2.*no stored value; open the workbook"):
            tasks(f"tables/{name}.yaml")
    store(b"<v>1e-3</v>")  # as a spreadsheet program would
    assert tasks("tables/tasks.yaml").outcome.tolist() == ["late"] * 4


def test_a_formula_in_a_column_that_is_not_read_does_no_harm():
    book = openpyxl.Workbook()
    for row in ["x", "y", "cost"], [5, 5, "=A2*2"]:
        book.active.append(row)
    book.save("s.xlsx")
    assert read("tables/sites.yaml", S, {S: "s.xlsx"})["unused_columns"] == ["cost"]


def test_a_merged_cell_counts_in_each_of_its_rows():
    made = tasks("tables/tasks.yaml", {TABLE: "tables/task_merged.xlsx"})
    assert sorted(made.vehicle) == [0, 0, 0, 1, 1, 1]
    assert vecsim.describe(load("tables/sites.yaml", {S: "tables/merged.xlsx"}))["capacity"][
        "edge"
    ] == approx(48e9)


@pytest.mark.parametrize(("merge", "count"), [(None, 2), (False, 6)])
def test_the_antennas_of_one_mast_are_one_site(merge, count):
    changes = {S: "tables/sectors.csv", "rsus.placement.merge": merge}
    found = read("tables/sites.yaml", S, changes)
    assert found["read"]["sites"] == count == 6 - sum(found["left_out"].values())


def test_sites_at_one_place_that_differ_stay_apart_and_blanks_are_counted():
    Path("s.csv").write_text("x,y,radius\n5,5,100\n5,5,\n")
    found = read("tables/sites.yaml", S, {S: "s.csv"})
    assert found["read"]["sites"] == 2
    assert found["assumed"] == {"blank cells of 'radius', where the scenario's value holds": 1}


@pytest.mark.parametrize("duration", [None, 10])
def test_a_table_with_a_clock_of_its_own_starts_where_the_key_says(duration):
    with pytest.raises(ScenarioError, match=r"tasks\.0\.arrivals\.start to first_row"):
        tasks("tables/requests.yaml", {"duration": duration})
    for start, first in ("first_row", 0), (3_999_999, 1):
        made = tasks(
            "tables/requests.yaml", {"duration": duration, "tasks.0.arrivals.start": start}
        )
        assert made.created.tolist() == [first, first + 1, first + 2]


def test_a_column_names_each_tasks_service():
    Path("t.csv").write_text("time,Service\n0,maps\n0,APP-2\n0,\n1,maps\n")
    services = [{"name": "app", "count": 2, "size": 1}, {"name": "maps", "size": 1}]
    scenario, seen = simple(services=services, job__arrivals={"file": "t.csv"}, duration=2), []

    def policy(obs):
        seen.extend(obs.tasks.service.tolist())
        return vecsim.Decision(vecsim.EDGE)

    assert vecsim.run(scenario, policy).summary["features"]["services"]["fetches"] == 2
    assert seen == [2, 1, -1, 2]
    unknown = load(scenario, {"services": services[:1]})
    with pytest.raises(ScenarioError, match=r"line 2.*'maps' is none.*columns\.service to none"):
        tasks(unknown)
    assert len(tasks(unknown, {"tasks.0.arrivals.columns.service": "none"})) == 4


def test_init_takes_sites_that_lie_far_apart():
    result = cli("init", "new", "--sites", "tables/towns.csv")
    assert result.exit_code == 0 and "sites far from the map" in result.stdout, result.stderr
    [scenario] = Path("new").glob("*.yaml")
    assert vecsim.run(load(scenario, {"duration": 1})).summary["offloaded_share"] > 0


def test_bonnmotion():
    assert cli("init", "new", "--trace", "tables/waypoints.movements").exit_code == 0
    scenario = simple(vehicles__mobility={"path": "tables/waypoints.movements"}, duration=None)
    sim = vecsim.Simulation(scenario)
    while sim.observe().time < 25:
        sim.step(vecsim.Decision(vecsim.LOCAL))
    assert sim.observe().vehicles.rows("x", "y") == [(100, 100), (80, 200)]
    assert vecsim.describe(scenario)["duration"] == 30
    Path("cut.movements").write_text("0 0 0\n0 5 5 10 7\n")
    with pytest.raises(ScenarioError, match="line 2: give each waypoint"):
        vecsim.check(simple(vehicles__mobility={"path": "cut.movements"}))


def test_wfformat_as_wfcommons_writes_it_today():
    found = read(
        "graphs/long.yaml",
        "tasks.0.subtasks.file",
        {"tasks.0.subtasks.file": "graphs/schema_1_6.json"},
    )
    assert found["read"] == {"format": "WfFormat 1.6", "subtasks": 2, "edges": 1}


def test_a_run_that_ends_with_unfinished_tasks_names_the_drain():
    command = "run", "graphs/long.yaml", "--policy=local", "--set=vehicles.mobility.speed=0"
    cut = cli(*command)
    assert "a longer `drain`" in cut.stdout and "counts of cores" in cut.stderr
    whole = cli(*command, "--set=drain=900")
    assert "2 on time" in whole.stdout and "drain" not in whole.stdout
