"""An earlier run stays whole until its replacement is sure, and a user's files always stay."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import vecsim
from tests.helpers import ROOT, cli, files_in, parked, simple, start, wait_for
from vecsim.errors import WriteError
from vecsim.files import RECORD
from vecsim.ownership import Record, is_foreign, writing

POLICIES = """
import vecsim
class InReset:
    def reset(self, scenario, rng): raise ValueError
    def decide(self, obs): ...
def at_once(obs): raise ValueError
"""


def old_run():
    """Three tasks; every new run here has another number."""
    vecsim.run(simple(parked=parked(3)), out="run")


def generated(folder):
    trace = vecsim.load_trace(folder)
    assert trace.summary["tasks"]["generated"] == trace.tasks.num_rows
    return trace.tasks.num_rows


def test_a_file_is_ours_only_while_it_is_as_we_wrote_it():
    for name in "kept", "edited", "linked":
        with writing(Path(name)) as scratch:
            scratch.write_text("ours")
    Path("edited").write_text("mine")
    Path("copy").write_text("ours")
    assert [is_foreign(Path(name)) for name in ("kept", "edited", "copy")] == [False, True, True]
    Record(Path()).remove()
    assert set(map(str, files_in())) == {"edited", "copy", RECORD}


def test_the_record_is_carried_by_a_copy_of_the_folder():
    old_run()
    shutil.copytree("run", "copy", copy_function=shutil.copyfile)
    vecsim.run(simple(), out="copy", force=True)
    assert (generated("run"), generated("copy")) == (3, 1)


@pytest.mark.parametrize(
    "bad",
    [
        "--set=cost.function=nosuch",
        "--set=rsus.server.queue=nosuch",
        "--policy=cloud",
        "--policy=p.py:InReset",
        "--policy=p.py:at_once",
    ],
)
def test_a_refused_input_changes_nothing(bad):
    old_run()
    Path("p.py").write_text(POLICIES)
    Path("s.yaml").write_text(json.dumps(simple().to_dict()))

    def everything():
        return files_in("run"), {path for path in Path().rglob("*") if "pycache" not in str(path)}

    before = everything()
    for out in ["--out", "run", "--force"], ["--out", "new/run"], []:
        result = cli("run", "s.yaml", bad, *out)
        assert result.exit_code in (1, 2) and "kept" not in result.stderr
        assert everything() == before


@pytest.mark.parametrize(
    ("error", "raised", "status"),
    [(ValueError, vecsim.PolicyError, "failed"), (KeyboardInterrupt,) * 2 + ("interrupted",)],
)
def test_a_later_failure_keeps_both_runs(error, raised, status):
    def policy(obs):
        if obs.slot == 4:
            raise error
        return vecsim.Decision(vecsim.LOCAL, 0)

    old_run()
    before = files_in("run")
    with pytest.raises(raised) as caught:
        vecsim.run(simple(duration=9, job__arrivals={"per_slot": 1}), policy, out="run", force=True)
    assert files_in("run").items() >= before.items() and generated("run") == 3
    assert str(Path("run/unfinished")) in caught.value.__notes__[0]
    assert vecsim.load_trace("run/unfinished").status == status
    assert generated("run/unfinished") == 5  # one for each of the slots 0 to 4
    assert vecsim.run(simple(), out="run", force=True).folder == Path("run").absolute()
    assert generated("run") == 1 and not list(Path("run").glob("unfinished*"))


def test_a_second_writer_is_refused_until_a_kill_which_keeps_both_runs():
    old_run()
    with start("run", "highway", "--set", "duration=1e5", "--out", "run", "--force") as process:
        try:
            wait_for("run/unfinished/tasks/part-000001.parquet")
            with pytest.raises(vecsim.VecsimError, match="another vecsim is writing run"):
                vecsim.run(simple(), out="run", force=True)
        finally:
            process.kill()
    assert generated("run") == 3 and generated("run/unfinished") > 1000
    vecsim.run(simple(), out="run", force=True)
    vecsim.run(simple(), out="fresh")
    names = [
        {path.relative_to(each) for path in Path(each).rglob("*")} for each in ("run", "fresh")
    ]
    assert names[0] == names[1]


def test_a_table_never_holds_a_scratch_file(monkeypatch):
    """polars reads every file of a folder, hidden or not."""
    renamed, replace = [], Path.replace

    def watched(scratch, target):
        renamed.append((scratch.parent.name, Path(target).suffix))
        return replace(scratch, target)

    monkeypatch.setattr(Path, "replace", watched)
    old_run()
    assert set(renamed) == {("run", ".parquet"), ("run", ".json")}
    assert [path.name for path in Path("run/tasks").iterdir()] == ["part-000000.parquet"]


def test_what_vecsim_made_of_the_old_run_goes_and_the_users_files_stay():
    old_run()
    for command in "report run", "plot run latency causes", "trace export run":
        assert cli(*command.split()).exit_code == 0
    assert cli("trace", "export", "run", "--out", "run/export/late.csv").exit_code == 0
    mine = ["export/mine.ipynb", "figures/causes.png", "tasks/notes.txt", "world/map.png"]
    for name in mine:
        Path("run", name).write_text("mine")
    with pytest.warns(UserWarning, match=r"earlier one: export/mine.ipynb, figures/causes.png$"):
        vecsim.run(simple(), out="run", force=True)
    assert all(Path("run", name).read_text() == "mine" for name in mine)
    left = [path.name for path in Path("run").glob("[efr]*/[!.]*")]
    assert sorted(left) == ["causes.png", "mine.ipynb"] and not Path("run/report.html").exists()


@pytest.mark.parametrize("failing", [1, 2])
def test_a_failed_write_of_the_manifest_does_not_block_the_folder(failing, monkeypatch):
    attempts, replace = [], Path.replace

    def full_disk(scratch, target):
        attempts.extend([target] * (target.name == "manifest.json"))
        if target.name == "manifest.json" and len(attempts) == failing:
            raise OSError(28, "full")
        return replace(scratch, target)

    monkeypatch.setattr(Path, "replace", full_disk)
    with pytest.raises(WriteError, match="manifest"):
        old_run()
    vecsim.run(simple(), out="run", force=True)
    assert generated("run") == 1


def test_a_simulation_that_was_left_unfinished_gives_way():
    first = vecsim.Simulation(simple(parked=parked(3)), out="run")
    with vecsim.Simulation(simple(), out="run", force=True):
        pass
    with pytest.raises(WriteError, match="no longer holds"):
        first.stop()
    assert generated("run") == 1


@pytest.mark.parametrize("mine", [None, "report.html", "summary.json", "tasks/part-000000.parquet"])
def test_a_released_run_is_replaced_only_if_every_file_in_the_way_is_its_own(mine):
    shutil.copytree(ROOT / "tests/stored/format1/lot", "run")
    Path("run/notes.txt").write_text("mine")
    if mine is None:
        Path("run/tasks/.part-000001.parquet.77.tmp").write_text("of a killed run")
        vecsim.run(simple(), out="run", force=True)
        assert generated("run") == 1 and Path("run/notes.txt").read_text() == "mine"
        assert len(list(Path("run/tasks").iterdir())) == 1
        return
    path = Path("run", mine)
    pd.read_parquet(path).to_parquet(path) if "tasks" in mine else path.write_text("{}")
    before = files_in()
    with pytest.raises(vecsim.VecsimError, match=path.name):
        vecsim.run(simple(), out="run", force=True)
    assert files_in() == before
