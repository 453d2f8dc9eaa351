"""A run that is not whole gives one clear error, or the right answer."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import vecsim
from tests.helpers import ROOT, cli, simple
from vecsim.trace.storage.schema import TABLES

COMMANDS = "trace list", "trace summary", "trace show 0", "trace export", "report", "plot"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    scenario = vecsim.load_scenario("highway", {"duration": 40, "warmup": 2})
    folder = vecsim.run(scenario, "edge", out=tmp_path_factory.mktemp("whole") / "run").folder
    assert len(list((folder / "tasks").iterdir())) > 1
    return folder


@pytest.fixture(params=["today's", "unlisted", "released"])
def run(request, whole):
    """`unlisted` has several files of tasks and, as format 1, no list of them."""
    released = ROOT / "tests/stored/format1/town"
    shutil.copytree(released if request.param == "released" else whole, "run")
    if request.param == "unlisted":
        manifest = json.loads(Path("run/manifest.json").read_text())
        del manifest["rows"]
        Path("run/manifest.json").write_text(json.dumps(manifest))
    return Path("run")


def assert_refused(place):
    for command in map(str.split, COMMANDS):
        result = cli(*command[:2], "run", *command[2:])
        assert result.exit_code == 2 and not result.stdout
        [line] = result.stderr.splitlines()
        assert str(place) in line


@pytest.mark.parametrize("table", TABLES)
def test_a_lost_or_shortened_file_is_named(run, table):
    if not (run / table).exists():
        pytest.skip("a later format added this table")
    first = min((run / table).iterdir())
    first.write_bytes(first.read_bytes()[:-20])
    assert_refused(first)
    first.unlink()
    assert_refused(first)


@pytest.mark.parametrize("tables", [["tasks"], ["parts"], ["tasks", "parts"]])
def test_a_lost_last_file_is_noticed(run, tables):
    for table in tables:
        max((run / table).iterdir()).unlink()
    assert_refused(run / tables[0])


def test_lost_movement_is_noticed_without_a_list_of_files():
    shutil.copytree(ROOT / "tests/stored/format1/town", "run")
    path = Path("run/world/legs/part-000000.parquet")
    pq.write_table(pq.read_table(path).slice(0, 1), path)
    assert_refused(path.parent)


def test_lost_rows_and_added_files_are_noticed(run):
    first = min((run / "tasks").iterdir())
    copy = shutil.copy(first, run / "tasks/part-000000 copy.parquet")
    assert_refused(copy)
    copy.unlink()
    pq.write_table(pq.read_table(first).slice(0, 1), first)
    assert_refused(run / "tasks")


def test_a_run_without_its_world_can_still_be_repeated():
    vecsim.run(simple(), out="run")
    shutil.rmtree("run/world")
    assert_refused(Path("run/world"))
    assert vecsim.rerun("run").summary["tasks"]["generated"] == 1
    assert cli("run", "run", "--out", "again").exit_code == 0


def test_one_wrong_byte_inside_a_file_is_noticed(whole):
    shutil.copytree(whole, "run")
    path = Path("run/tasks/part-000000.parquet")
    footer, content = pq.read_metadata(path), bytearray(path.read_bytes())
    column = footer.row_group(0).column(footer.schema.names.index("cycles"))
    content[column.data_page_offset + column.total_compressed_size - 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(vecsim.VecsimError, match=r"part-000000\.parquet is damaged"):
        _ = vecsim.load_trace("run").tasks


def test_a_damaged_summary_is_worked_out_again(run):
    path = run / "summary.json"
    stored = json.loads(path.read_text())
    damaged = {}, [], stored | {"cost": None}, stored | {"classes": {"job": {}}}
    damaged += stored | {"charges": []}, stored | {"charges": {"flight": "much"}}
    for text in "", *map(json.dumps, damaged):
        path.write_text(text)
        with pytest.warns(UserWarning, match="summary.json is missing or damaged"):
            assert vecsim.load_trace(run).summary == stored


def test_a_summary_that_cannot_be_worked_out_again_is_an_error():
    vecsim.run(simple(budget={"data": "5 Mbit"}), out="run")
    Path("run/summary.json").write_text("{}")
    result = cli("trace", "summary", "run")
    assert result.exit_code == 2 and "summary.json is missing or damaged" in result.stderr
