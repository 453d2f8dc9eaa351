"""Overrides that name files, or that replace one choice by another."""

from pathlib import Path

import pytest
import yaml

import vecsim
from tests.formats.test_formats import RING
from tests.helpers import SIMPLE, cli, simple
from vecsim.scenario.overrides import parse_settings


@pytest.mark.parametrize(
    "setting",
    [
        "tasks.0.arrivals.file=jobs.csv",
        "tasks.0.arrivals={file: jobs.csv}",
        "tasks=[{arrivals: {file: jobs.csv}}]",
    ],
)
def test_a_path_is_looked_for_from_the_current_folder_at_any_depth(setting):
    Path("far").mkdir()
    Path("far/a.yaml").write_text(yaml.safe_dump(SIMPLE))
    Path("far/jobs.csv").touch()
    Path("jobs.csv").touch()
    scenario = vecsim.load_scenario("far/a.yaml", parse_settings([setting]))
    assert scenario.tasks[0].arrivals.file == Path("jobs.csv").resolve()


def test_init_takes_a_path_in_an_override():
    Path("ring.net.xml").write_text(RING)
    Path("other.net.xml").write_text(RING)
    assert cli("init", "a", "--road=ring.net.xml", "--set=road.path=other.net.xml").exit_code == 0
    assert vecsim.load_scenario("a/a.yaml").road.path == Path("other.net.xml").resolve()


def test_one_kind_of_arrivals_replaces_another_in_a_loaded_scenario():
    Path("jobs.csv").touch()
    changes = {"tasks.job.arrivals.file": "jobs.csv", "tasks.job.arrivals.units.time": "ms"}
    from_file = vecsim.load_scenario(simple(), changes)
    assert from_file == vecsim.load_scenario(SIMPLE, changes)
    assert from_file.tasks[0].arrivals.at is None
    assert vecsim.load_scenario(from_file, {"tasks.job.arrivals.at": [0]}) == simple()


def test_a_profile_stays_when_the_kind_changes_and_null_replaces_nothing():
    scenario = simple(job__arrivals={"poisson": 1, "profile": [[0, 2]]})
    changes = {"tasks.0.arrivals.periodic": 3, "tasks.0.arrivals.at": None}
    arrivals = vecsim.load_scenario(scenario, changes).tasks[0].arrivals
    assert (arrivals.poisson, arrivals.periodic, arrivals.profile) == (None, 3, ((0, 2),))
