"""A result is replaced whole or not at all, whichever rename or removal the system refuses."""

import errno
import json
import os
import shutil
from itertools import count
from pathlib import Path

import pytest

import vecsim
from tests.helpers import cli, files_in, parked, simple
from vecsim.errors import WriteError
from vecsim.files import is_bookkeeping
from vecsim.replacing import all_or_nothing, move, remove

_TRAIN = "train {}.yaml --agent priced --agent-set rounds=1 --agent-set trials=0 --out out/a.pt"
_COMPARE = "compare {}.yaml --policy edge --seeds 1 --metric cost --out out"
# The commands that make the earlier result, and then the one that replaces it.
CASES = {
    "run": ["run old.yaml --out out", "plot out latency", "run new.yaml --out out"],
    "export": ["trace export old --out out", "trace export new --out out"],
    "plot": ["plot old latency --out out", "plot new latency --out out"],
    "study": [_COMPARE.format("old"), _COMPARE.format("new")],
    "study with traces": [f"{_COMPARE} --traces --fresh".format("old")] * 2,
    "training": [_TRAIN.format("old"), _TRAIN.format("new")],
    "dataset": ["record old.yaml --episodes 2 --out out/a-v0", "record new.yaml --out out/a-v0"],
}


def result():
    """Without the work in progress, which is kept beside it."""
    return {
        path: content
        for path, content in files_in("out").items()
        if not is_bookkeeping(path) and "unfinished" not in str(path)
    }


def refuse(monkeypatch, turns, error=None):
    """Refuse these renames and removals below `out`, counted from the first change of the result.
    Returns a list that counts them."""
    tried, before = [], {path.absolute() for path in result()}

    def refusing(real):
        def call(*paths, **options):
            paths_in_full = {Path(each).absolute() for each in paths}
            inside = any(Path("out").absolute() in each.parents for each in paths_in_full)
            if inside and (tried or before & paths_in_full) and os.path.lexists(paths[0]):
                tried.append(paths)
                if len(tried) in turns:
                    raise error or PermissionError(errno.EACCES, "it is open in a viewer")
            return real(*paths, **options)

        return call

    for name in "replace", "unlink":
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    return tried


@pytest.mark.parametrize("name", CASES)
def test_each_refusal_leaves_the_earlier_result_or_the_new_one(name, monkeypatch):
    for version, vehicles in ("old", 3), ("new", 1):
        Path(f"{version}.yaml").write_text(json.dumps(simple(parked=parked(vehicles)).to_dict()))
        vecsim.run(f"{version}.yaml", out=version)
    *earlier, replacing = (line.split() for line in CASES[name])
    assert [cli(*line).exit_code for line in earlier] == [0] * len(earlier)
    before = result()
    shutil.copytree("out", "earlier")
    assert cli(*replacing, "--force").exit_code == 0
    after, codes = result(), set()
    differing = [path for path in before.keys() & after.keys() if before[path] != after[path]]
    for turn in count(1):
        shutil.rmtree("out")
        shutil.copytree("earlier", "out")
        with monkeypatch.context() as patch:
            tried = refuse(patch, [turn])
            done = cli(*replacing, "--force")
        if len(tried) < turn:
            break
        codes.add(done.exit_code)
        if done.exit_code:
            assert result() == before and "Close any program" in done.stderr, tried[turn - 1]
        else:
            assert result().keys() == after.keys()
            assert all(path.read_bytes() != before[path] for path in differing)
    assert codes == {0, 2}


def test_a_refused_run_says_where_both_are_and_can_be_repeated(monkeypatch):
    vecsim.run(simple(parked=parked(3)), out="out")
    with monkeypatch.context() as patch, pytest.raises(WriteError) as caught:
        refuse(patch, [4])
        vecsim.run(simple(), out="out", force=True)
    assert "the earlier run in out is unchanged" in caught.value.__notes__[0]
    assert [vecsim.load_trace(each).tasks.num_rows for each in ("out", "out/unfinished")] == [3, 1]
    assert vecsim.run(simple(), out="out", force=True).trace.tasks.num_rows == 1


def test_if_a_run_cannot_be_put_back_the_error_says_how_to_restore_it(monkeypatch):
    vecsim.run(simple(parked=parked(3)), out="out")
    before = result()
    with monkeypatch.context() as patch, pytest.raises(WriteError) as caught:
        refuse(patch, [4, 5])
        vecsim.run(simple(), out="out", force=True)
    assert "unchanged" not in caught.value.__notes__[0]
    for step in str(caught.value).removesuffix(".").partition("it, rename ")[2].split(", "):
        Path.rename(*map(Path, step.split(" to ")))
    assert result() == before


def test_ctrl_c_takes_back_what_was_done():
    for name in "abc":
        Path(name).write_text(name)
    before = files_in()
    with pytest.raises(KeyboardInterrupt), all_or_nothing():
        move(Path("a"), Path("b"))
        remove(Path("c"))
        assert Path("b").read_text() == "a" and not Path("c").exists()
        raise KeyboardInterrupt
    assert files_in() == before


def test_a_full_disk_keeps_the_earlier_dataset(monkeypatch):
    vecsim.record(simple(), "edge", "out/a-v0", episodes=2)
    before, copy, copies = files_in("out"), shutil.copyfile, count()

    def full_disk(source, target):
        if next(copies):
            raise OSError(errno.ENOSPC, "full")
        copy(source, target)

    monkeypatch.setattr(shutil, "copyfile", full_disk)
    with pytest.raises(WriteError, match="Free some space"):
        vecsim.record(simple(), "local", "out/a-v0", force=True)
    assert files_in("out") == before
