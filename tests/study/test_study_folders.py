"""A study removes only what vecsim wrote, and only once the replacement is sure."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest

import vecsim
from tests.helpers import ROOT, SIMPLE, cli, start, wait_for
from vecsim.scratch import Scratch

STUDY = {"name": "s", "scenario": SIMPLE, "policies": "p.py:f", "seeds": 2, "metrics": "cost"}
SWEEP = "sweep", "s.yaml", "--out", "out", "--jobs", 1


def write_policy(body="return vecsim.Decision(vecsim.EDGE)"):
    Path("p.py").write_text(f"import os, time, vecsim\ndef f(obs): {body}")


def put(*names):
    paths = [Path("out", name) for name in names]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    return paths


def contents(pattern="**/*"):
    visible = (path for path in Path("out").glob(pattern) if "/." not in path.as_posix())
    return {path: path.read_bytes() for path in visible if path.is_file()}


def stored_latency():
    [latency] = {*pd.read_csv("out/results.csv").latency_mean}
    assert vecsim.load_study("out").rows[0]["latency_mean"] == latency
    return latency


@pytest.fixture(autouse=True)
def study(in_scratch_folder):
    Path("s.yaml").write_text(json.dumps(STUDY | {"files": []}))
    write_policy()


def test_the_users_files_outlast_every_option():
    own = put("curves.csv", "report.html", "figures/learning.png", "figures/cost.svg", "cells/a")
    assert cli(*SWEEP).exit_code == 2 and len([*Path("out").iterdir()]) == 4
    assert cli(*SWEEP, "--force", "--traces").exit_code == 0
    own += put(vecsim.load_study("out").rows[0]["trace"] + "/figures/notes.txt")
    for options in ["--fresh", "--traces"], ["--fresh"]:
        assert cli(*SWEEP, *options).exit_code == 0
        traced = [row["trace"] is not None for row in vecsim.load_study("out").rows]
        assert traced == ["--traces" in options] * 2
    compare = "compare", "highway", "--set", "duration=1", "--policy", "edge", "--seeds", 1
    assert cli(*compare, "--out", "out", "--force").exit_code == 0
    assert cli("report", "out", "--force").exit_code == 2
    assert [path.read_text() for path in own] == ["mine"] * 6


@pytest.mark.parametrize("name", ["results.csv", "study.json", "figures/cost.png"])
def test_a_users_file_in_the_way_stops_the_study_before_it_starts(name):
    [path] = put(name)
    result = cli(*SWEEP, "--force", "--fresh")
    assert result.exit_code == 2 and f"{path} already exists" in result.stderr
    assert contents() == {path: b"mine"} and len([*Path("out").iterdir()]) == 1


def test_plots_and_the_report_stay_and_follow_the_results():
    cli(*SWEEP)
    cli("plot", "out", "latency_mean", "--format", "svg", "--format", "png")
    cli("report", "out")
    made = contents("figures/latency*") | contents("report.html")
    cli(*SWEEP)
    assert len(made) == 3 and made.items() <= contents().items()
    write_policy("return vecsim.Decision(vecsim.LOCAL)")
    cli(*SWEEP)
    assert stored_latency() == 4
    assert all(path.read_bytes() != content for path, content in made.items())


def test_earlier_results_stay_until_their_replacement_is_whole():
    def cut_off(done):
        raise KeyboardInterrupt

    cli(*SWEEP)
    before = contents()
    write_policy("return 1 / 0")
    result = cli(*SWEEP, "--fresh")
    assert result.exit_code == 1 and "keeps its earlier results" in result.stderr
    write_policy("return vecsim.Decision(vecsim.LOCAL)")
    with pytest.raises(KeyboardInterrupt):
        vecsim.sweep("s.yaml", out="out", fresh=True, on_progress=cut_off)
    assert contents() == before and stored_latency() == 3
    assert "these figures are older" in str(vecsim.load_study("out"))
    assert vecsim.sweep("s.yaml", out="out").reused == 1
    assert stored_latency() == 4 and "older" not in str(vecsim.load_study("out"))


@pytest.mark.parametrize("failing", range(3))
def test_a_failed_write_of_the_manifest_can_be_tried_again(failing, monkeypatch):
    replace, writes = Path.replace, iter(range(9))

    def full_disk(source, target):
        if target.name == "study.json" and next(writes) == failing:
            raise OSError(28, "No space left on device")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", full_disk)
    assert "cannot write" in cli(*SWEEP).stderr
    assert cli(*SWEEP).exit_code == 0 and stored_latency() == 3


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_second_sweep_is_refused_and_a_killed_one_leaves_nothing_for_good(monkeypatch):
    (temporary := Path("tmp").resolve()).mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    write_policy("open('started', 'w').close(); time.sleep(100)")
    process = start(*SWEEP)
    try:
        wait_for("started")
        assert "another vecsim is writing out" in cli(*SWEEP, "--force", "--fresh").stderr
    finally:
        process.kill()
        process.communicate()
    assert list(temporary.iterdir())
    write_policy()
    in_use = Scratch()
    assert cli(*SWEEP).exit_code == 0
    assert list(temporary.iterdir()) == [in_use.path] and not list(Path("out").glob(".*/*"))


def test_replacing_a_study_of_format_1_spares_what_its_sweep_did_not_write():
    shutil.copytree(ROOT / "tests/stored/format1/study", "out")
    own = put("report.html", "figures/mine.png")
    result = cli(*SWEEP, "--force")
    assert "not of the new results" in result.stderr and stored_latency() == 3
    assert [path.read_text() for path in own] == ["mine"] * 2
