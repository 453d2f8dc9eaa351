"""GIS files, workbooks, and tables with geometry in their cells."""

import gzip
import json
import zipfile
from datetime import datetime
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
from tests.helpers import simple
from tests.strategies import seeds
from vecsim.world.layout import lay_out

CASES = Path(__file__).with_name("cases")
STREET = shapely.LineString([(9, 45), (9.005, 45)])  # 394.2 m
TO_UTM = pyproj.Transformer.from_crs(4326, 32632, always_xy=True)


def save(name, shapes, /, utm=False, layer=None, **attributes):
    """As a GIS would. The shapes are in degrees."""
    if utm:
        shapes = shapely.transform(shapes, TO_UTM.transform, interleaved=False)
    values = [
        np.array(each, object if isinstance(each[0], str) else None) for each in attributes.values()
    ]
    raw.write(
        name, shapely.to_wkb(shapes), values, list(attributes), layer=layer,
        crs="EPSG:32632" if utm else "EPSG:4326", geometry_type=shapes[0].geom_type,
        driver="LIBKML" if name.endswith("kml") else None,
    )  # fmt: skip
    return {"path": name}


def geojson(name, *features):
    listed = [
        {"type": "Feature", "geometry": shapely.geometry.mapping(shape), "properties": tags}
        for shape, tags in features
    ]
    Path(name).write_text(json.dumps({"type": "FeatureCollection", "features": listed}))
    return {"path": name}


def zipped(name, pattern):
    with zipfile.ZipFile(name, "w") as archive:
        for each in Path().glob(pattern):
            archive.write(each, f"folder/{each}")
    return {"path": name}


def town(**changes):
    changes = {
        "road": {"path": CASES / "roads.geojson"},
        "vehicles__mobility": {"count": 1},
    } | changes
    return lay_out(simple(**changes))


def trace(mobility):
    return lay_out(simple(vehicles__mobility=mobility, duration=None)).trace


@pytest.mark.parametrize(
    ("name", "vehicles", "fixes", "seconds", "speed"),
    [
        ("raw.plt", 1, 6, 25, 44.45 / 5),
        ("wkt_point.txt", 2, 8, 30, 111.13 / 10),  # latitude first, so they drive north
        ("polyline.csv", 1, 3, 30, 78.85 / 15),
        ("track.gpx", 1, 4, 30, 78.85 / 10),
    ],
)
def test_well_known_traces(name, vehicles, fixes, seconds, speed):
    found = trace({"path": CASES / name})
    read, legs = found.facts["read"], found.script.all_legs
    assert (read["vehicles"], read["samples"], read["seconds"]) == (vehicles, fixes, seconds)
    assert np.hypot(legs.vx, legs.vy).max() == approx(speed, rel=1e-3)


@pytest.mark.parametrize("name", ["sites.geojson", "sites.kml"])
def test_sites_and_a_road_share_one_frame(name):
    layout = town(rsus__placement={"path": CASES / name})
    assert [each.length for each in layout.road.edges] == approx([394.2] * 2, abs=0.1)
    assert layout.sites.x[:-1] - layout.road.points[:, 0].min() == approx([0, 236.5, 473], abs=0.1)


@pytest.mark.parametrize(
    "name", ["a.geojson", "a.gpkg", "a.shp", "a.kml", "a.zip", "a.kmz", "a.gz"]
)
def test_every_format_gives_the_same_town(name):
    def written(stem, shapes, **attributes):
        inner = {"a.zip": "a.shp", "a.kmz": "a.kml", "a.gz": "a.geojson"}.get(name, name)
        found = save(stem + inner, shapes, utm=inner in ("a.gpkg", "a.shp"), **attributes)
        if name == "a.gz":
            Path(stem + name).write_bytes(gzip.compress(Path(found["path"]).read_bytes()))
        elif inner != name:
            zipped(stem + name, f"{stem}a.[!z]*" if name == "a.zip" else stem + inner)
        return {"path": stem + name}

    layout = town(
        road=written("r", [STREET], oneway=["yes"], maxspeed=[36]),
        rsus__placement=written("s", shapely.points([(9.001, 45)]), name=["Öl"], cores=[3]),
        buildings=written("b", [shapely.box(9.001, 45.0002, 9.002, 45.0003)], height=[21.5]),
    )
    [edge], [house] = layout.road.edges, layout.buildings.shapes
    assert (edge.length, edge.speed_limit) == (approx(394.2, abs=0.3), approx(10))
    assert layout.sites.points[0] - edge.shape[0] == approx([78.8, 0], abs=0.1)
    assert layout.sites.listed.rows("name", "cores") == [("Öl", 3)]
    assert (house.area, layout.buildings.height[0]) == (approx(78.85 * 11.11, rel=0.002), 21.5)


@pytest.mark.parametrize(
    ("other", "tags", "edges"),
    [
        ([(9.002, 44.999), (9.002, 45.001)], {}, 8),  # a crossing with no corner
        ([(9.002, 44.999), (9.002, 45.001)], {"bridge": "T"}, 4),
        ([(9.002, 45.000005), (9.002, 45.001)], {}, 6),  # it ends half a metre short
        ([(9.002, 45.00005), (9.002, 45.001)], {}, 4),
        ([(9.005, 45), (9.006, 45)], {"bridge": "yes", "oneway": "F"}, 3),
        ([(9.002, 44.999), (9.002, 45.001)], {"fclass": "footway"}, 2),
    ],
)
def test_where_lines_meet(other, tags, edges):
    main = {"fclass": "primary", "maxspeed": 0}
    road = town(
        road=geojson("r.json", (STREET, main), (shapely.LineString(other), main | tags))
    ).road
    assert len(road.edges) == edges
    assert (
        len({each.start for each in road.edges} | {each.end for each in road.edges})
        == {8: 5, 6: 4, 4: 4, 3: 3, 2: 2}[edges]
    )


@given(seeds, st.integers(1, 12))
def test_cutting_lines_keeps_their_length(seed, count):
    lines = shapely.linestrings(np.random.default_rng(seed).uniform(1e3, 9e3, (count, 3, 2)))
    path = geojson(f"{seed}-{count}.json", *((each, {}) for each in lines))
    road = town(road=path | {"coordinates": "metres"}).road
    # Lines that run within a metre of each other are one road.
    merged = road.facts["left_out"]["edges that are drawn twice, which are merged"]
    assert road.length == approx(2 * shapely.length(lines).sum(), rel=1e-3 * (1 + merged))


def test_tracks_with_times():
    times = [f"2024-03-04T11:00:{each}0+01:00" for each in range(3)]
    line = shapely.LineString([(9, 45), (9.001, 45), (9.002, 45)])
    whens = "".join(f"<when>{each}</when>" for each in times)
    coords = "".join(f"<gx:coord>{x} {y} 0</gx:coord>" for x, y in line.coords)
    Path("t.kml").write_text(
        '<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2">'
        f"<Placemark><gx:Track>{whens}{coords}</gx:Track></Placemark></kml>"
    )
    points = shapely.points(line.coords)
    for mobility in (
        {"path": "t.kml"},
        geojson("t.geojson", (line, {"coordTimes": times})),
        save("t.gpkg", points, utm=True, time=times, taxi_id=[7] * 3),
    ):
        assert trace(mobility).script.all_legs.vx[:2] == approx([7.885] * 2, rel=1e-3)


def workbook(name, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return {"path": name}


def test_a_workbook_as_people_save_it():
    rows = [
        ["Masts, 2024"],
        [],
        ["Name", "X", "Y", "Radius (km)"],
        ["A, b", 1.5, 20],
        [],
        ["C", 300, 40, 0.25],
    ]
    sites = workbook("s.xlsx", Notes=[["From the city"]], Masts=rows)
    found = lay_out(simple(rsus__placement=sites)).sites
    assert found.points.tolist() == [[1.5, 20], [300, 40]] and found.radius[:2].tolist() == [
        100,
        250,
    ]
    assert found.listed.name.tolist() == ["A, b", "C"]
    tasks = [["time", "size (Mbit)"], *([datetime(2024, 3, 4, 7, 0, n), n + 1] for n in range(2))]
    arrivals = {"file": workbook("t.xlsx", Tasks=tasks)["path"]}
    rows = lay_out(simple(job__arrivals=arrivals, job__size=None, duration=5)).task_lists[0].rows
    assert rows.rows("time", "size") == [(0, 1e6), (1, 2e6)]


@pytest.mark.parametrize(
    "text", ["WKT,name\nPOINT (9.001 45),a\n", 'name;Lat/Lon\na;"45, 9.001"\n']
)
def test_a_point_in_one_cell(text):
    Path("s.csv").write_text(text)
    layout = town(rsus__placement={"path": "s.csv", "coordinates": "degrees"})
    assert layout.sites.points[0] - layout.road.edges[0].shape[0] == approx([78.8, 0], abs=0.1)


def test_buildings_from_openstreetmap():
    def way(number, nodes, **tags):
        listed = "".join(f'<nd ref="{each}"/>' for each in nodes)
        return (
            f'<way id="{number}">{listed}'
            + "".join(f'<tag k="{k}" v="{v}"/>' for k, v in tags.items())
            + "</way>"
        )

    ways = [
        way(1, [10, 90], highway="primary"),
        way(2, [11, 21, 22, 12, 11], building="yes", **{"building:levels": 4}),
        way(3, [13, 23, 24, 14, 13], building="roof"),
        way(4, [15, 25, 999, 15], building="yes"),
        way(5, [31, 61, 64]), way(6, [64, 34, 31]), way(7, [42, 52, 53, 43, 42]),
    ]  # fmt: skip
    members = "".join(f'<member type="way" ref="{n}" role=""/>' for n in (5, 6, 7))
    tags = '<tag k="type" v="multipolygon"/><tag k="building" v="yes"/><tag k="height" v="100 ft"/>'
    relation = f'<relation id="1">{members}{tags}</relation>'
    nodes = "".join(f'<node id="{n}" lon="{n // 10}e-4" lat="{n % 10}e-4"/>' for n in range(10, 99))
    Path("m.osm").write_text(f'<osm version="0.6">{nodes}{"".join(ways)}{relation}</osm>')
    buildings = town(road={"path": "m.osm"}, rsus__link="urban").buildings
    assert shapely.area(buildings.shapes) == approx(11.132 * 11.057 * np.array([1, 8]), rel=1e-3)
    assert buildings.height == approx([12, 30.48])
    assert list(filter(None, buildings.facts["left_out"].values())) == [1, 1]


def test_what_is_refused_gets_a_next_step():
    def refused(message, **changes):
        with pytest.raises(vecsim.VecsimError, match=message):
            town(**changes)

    point = shapely.points([(9.001, 45)])
    save("two.gpkg", point, layer="old")
    sites = save("two.gpkg", point, layer="new")
    refused("several layers of points: old, new.*placement.layer", rsus__placement=sites)
    assert town(rsus__placement=sites | {"layer": "new"}).sites.count == 1
    refused("has no 'nwe'.*new", rsus__placement=sites | {"layer": "nwe"})
    refused("has no lines", road=sites)
    refused("found no columns for time", vehicles__mobility={"path": CASES / "sites.kml"})
    table = [["lon", "lat"], [9.001, 45]]
    refused("several sheets", rsus__placement=workbook("w.xlsx", A=table, B=table))
    refused("row 3, column 'lat'", rsus__placement=workbook("v.xlsx", A=[*table, [9, "north"]]))
    road = save("lone.shp", [STREET])
    Path("lone.dbf").unlink()
    refused(r"its \.dbf is missing", road=road)
    refused("unpack it", road=zipped("all.zip", "*.xlsx"))
    far = geojson("far.json", (shapely.box(10, 45, 10.001, 45.001), {}))
    refused("no building is near", buildings=far)
    for name, text, message in (
        ("a", '{"type": "gdal_streamed_alg"}', "not GeoJSON"),
        (
            "b",
            '{"type": "Feature", "crs": {"type": "link", "properties": {"href": "a"}}}',
            "links to",
        ),
        ("c", '{"type": "Feature", ', "cut short"),
        ("d", "<OGRVRTDataSource/>", "ogr2ogr"),
        ("e", "<kml><Placemark>", "cut short"),
    ):
        Path(name).write_text(text)
        refused(message, road={"path": name})
