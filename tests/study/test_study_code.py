"""A study's answer is that of the user's code as it is now."""

import importlib
import os
import pickletools
import py_compile
import subprocess
import sys
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import pytest
from pytest import approx

import vecsim
from tests.helpers import SIMPLE, cli, dask_cluster, simple, write_fcd
from vecsim.study.cluster import Luggage, run_remotely
from vecsim.study.jobs import Job
from vecsim.study.parcels import pack, portable, unpack
from vecsim.study.plan import make_plan
from vecsim.study.spec import load_study_spec

TABLE = """
from pathlib import Path
import pyarrow.csv
import vecsim
from helper import scale

SECRETS = ".env"
TABLE = Path(__file__).with_name("table.csv")

class Table:
    def decide(self, obs):
        share = pyarrow.csv.read_csv(str(TABLE))["share"][0].as_py()
        return vecsim.Decision(vecsim.EDGE, scale(share))
"""
MINE = """
import dataclasses, enum, functools, importlib, threading
import vecsim
import helper, parts.deep

SHARE, UNUSED = 1.0, threading.Lock()

class Where(enum.Enum):
    EDGE = vecsim.EDGE

@functools.cache
def same(value):
    return value

@dataclasses.dataclass
class Mine:
    factor = 1.0

    @functools.cached_property
    def share(self):
        from late import LATE
        return same(SHARE) * self.factor * parts.deep.DEEP * LATE

    def decide(self, obs):
        return vecsim.Decision(Where.EDGE.value, helper.scale(self.share))

def locks(obs):
    with UNUSED:
        return vecsim.Decision(vecsim.EDGE)

def hidden(obs):
    return vecsim.Decision(vecsim.EDGE, importlib.import_module("late").LATE)
"""
FILES = {
    "table.py": TABLE,
    "table.csv": "share\n1.0\n",
    "mine.py": MINE,
    "helper.py": "SCALE = 1.0\ndef scale(share): return share * globals().get('SCALE')",
    "late.py": "LATE = 1.0",
    "parts/deep.py": "DEEP = 1.0",
    ".env": "TOKEN=1",
}


def latency(share):
    """The part that is sent takes 3 s for a whole task, and the part that stays 4 s."""
    return approx(max(3 * share, 4 * (1 - share)))


def latencies(result):
    assert not result.failures, result.failure_lines()
    return [row["latency_mean"] for row in result.rows]


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.fixture(autouse=True)
def own_code(in_scratch_folder, monkeypatch):
    Path("parts").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    monkeypatch.syspath_prepend(Path.cwd())
    yield
    for name in "mine", "table", "helper", "late", "parts", "parts.deep":
        sys.modules.pop(name, None)


@pytest.fixture(scope="module")
def scheduler():
    with dask_cluster(workers=1) as cluster:
        yield cluster.scheduler_address


def sweep(policy="table.py:Table", files=None, **options):
    policies = ["edge", {"policy": policy, "files": files}]
    study = {"scenario": SIMPLE, "policies": policies, "seeds": 2, "metrics": "cost"}
    return vecsim.sweep(study, **{"out": "out", "jobs": 1} | options)


def cut_off(done):
    if done == 1:
        raise KeyboardInterrupt


def test_code_that_declares_no_files_is_run_again():
    assert latencies(sweep()) == [latency(1)] * 4
    edit("table.csv", "1.0", "0.1")
    again = sweep()
    assert again.reused == 2 and latencies(again)[2:] == [latency(0.1)] * 2


def test_declared_files_let_cells_be_reused_until_one_changes():
    assert [sweep(files="table.csv").reused for _ in "ab"] == [0, 4]
    edit("table.csv", "1.0", "0.1")
    assert latencies(sweep(files="table.csv"))[2:] == [latency(0.1)] * 2


@pytest.mark.parametrize(
    ("changed", "files"), [(None, None), ("helper.py", None), ("table.csv", ["table.csv"])]
)
@pytest.mark.workers
def test_an_unfinished_study_resumes_but_notices_changes(changed, files):
    cached = Path(py_compile.compile("helper.py"))
    with pytest.raises(KeyboardInterrupt):
        sweep(files=files, on_progress=cut_off)
    if changed:
        status = Path(changed).stat()
        edit(changed, "1.0", "0.1")
        os.utime(changed, ns=(status.st_atime_ns, status.st_mtime_ns))  # as in the same second
    resumed = sweep(files=files)
    assert resumed.reused == (2 if changed else 4) and cached.exists()
    assert latencies(resumed)[2:] == [latency(0.1 if changed else 1)] * 2


def test_resuming_takes_no_cell_from_a_study_that_had_finished():
    sweep()
    edit("table.csv", "1.0", "0.1")

    def at_once(done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(on_progress=at_once)
    resumed = sweep()
    assert resumed.reused == 3 and latencies(resumed)[2:] == [latency(0.1)] * 2


def test_a_file_that_changes_in_mid_study_fails_the_later_cells():
    study = {"scenario": SIMPLE, "policies": "table.py:Table", "seeds": 4}
    with pytest.warns(UserWarning, match="helper.py changed while the study ran"):
        result = vecsim.sweep(study, jobs=1, on_progress=lambda _: edit("helper.py", "1.0", "0.1"))
    assert result.rows[0]["latency_mean"] == latency(1) and result.rows[3]["status"] == "failed"


@pytest.mark.workers
def test_a_registered_model_is_user_code_too():
    def cost(latency, energy, missed):
        return latency * float(Path("price.txt").read_text())

    vecsim.register("cost", "priced", cost)
    scenario, found = simple(cost__function="priced"), []
    for price, files in (1, None), (2, None), (2, ["price.txt"]), (2, ["price.txt"]):
        Path("price.txt").write_text(str(price))
        policies = [{"policy": "edge", "files": []}]  # which says nothing of the model
        study = {"scenario": scenario, "policies": policies, "seeds": 1, "metrics": "cost"}
        result = vecsim.sweep(study | {"files": files}, out="out")
        found.append((result.rows[0]["cost"], result.reused))
    assert found == [(3, 0), (6, 0), (6, 0), (6, 1)]


@pytest.mark.parametrize("where", [1, 2, "dask"])
@pytest.mark.workers
def test_compare_and_run_agree_after_variables_are_changed(where, request):
    options = {"scheduler": request.getfixturevalue("scheduler")} if where == "dask" else {}
    mine, late = map(importlib.import_module, ("mine", "late"))
    edit("mine.py", "self.factor", "0")  # too late for this process, so also for its workers
    mine.Mine.factor, mine.helper.SCALE, mine.parts.deep.DEEP, late.LATE = 0.9, 0.8, 0.7, 0.6
    policies = [mine.Mine, mine.Mine(), "table.py:Table"]
    for mine.SHARE in 0.1, 0.5:
        expected = [latency(mine.SHARE * 0.9 * 0.8 * 0.7 * 0.6)] * 2 + [latency(0.8)]
        result = vecsim.compare(
            SIMPLE, policies, 1, files=["table.csv"], **options or {"jobs": where}
        )
        assert latencies(result) == expected
        runs = (vecsim.run(SIMPLE, each).trace for each in (mine.Mine, policies[2]))
        assert [run.tasks["latency"][0].as_py() for run in runs] == expected[1:]


@pytest.mark.workers
def test_a_changed_variable_is_not_answered_from_stored_cells():
    mine = importlib.import_module("mine")
    assert [sweep(mine.Mine, []).reused for _ in "ab"] == [0, 4]
    mine.SHARE = 0.1
    assert latencies(sweep(mine.Mine, []))[2:] == [latency(0.1)] * 2


@pytest.mark.workers
def test_what_cannot_be_copied_is_refused():
    mine, _ = map(importlib.import_module, ("mine", "late"))
    with pytest.raises(vecsim.VecsimError, match=r"locks: .*cannot be copied.*lock.*file.py:Name"):
        vecsim.compare(SIMPLE, [mine.locks], 1)
    with pytest.warns(UserWarning, match="write `import late`"):
        assert vecsim.compare(SIMPLE, [mine.hidden], 1).failures


def test_a_cluster_gets_only_modules_inputs_and_declared_files(scheduler):
    write_fcd({"a": [(0, 10, 0), (9, 10, 0)]})
    vehicles = SIMPLE["vehicles"] | {"mobility": {"path": "trace.xml"}}
    Path("s.yaml").write_text(str(SIMPLE | {"vehicles": vehicles}))
    command = "compare", "s.yaml", "--policy", "table.py:Table", "--seeds", 1, "--out", "out"
    result = cli(*command, "--scheduler", scheduler)
    assert result.exit_code == 1 and "list it under `files`" in result.stderr
    result = cli(*command, "--scheduler", scheduler, "--file", "table.csv")
    study = vecsim.load_study("out")
    names = "helper.py", "table.csv", "table.py", "trace.xml"
    assert study.sent == [str(Path(name).resolve()) for name in names]
    assert all(path in result.stderr for path in study.sent) and latencies(study) == [latency(1)]


def test_a_job_from_windows_runs_on_a_worker_of_any_system():
    home, data = PureWindowsPath(r"C:\Users\me\work"), PureWindowsPath(r"D:\Users\me\work\a.txt")
    source = (
        "import vecsim\nfrom helper import scale\n"
        "def f(obs, path, text, relative):\n"
        "    shares = [float(open(each).read()) for each in (path, text, relative)]\n"
        "    return vecsim.Decision(vecsim.EDGE, scale(sum(shares)))"
    )
    scenario = simple(vehicles__mobility=write_fcd({"a": [(0, 10, 0), (9, 10, 0)]}))
    files = {
        home / "code/p.py": source.encode(),
        home / "code/helper.py": FILES["helper.py"].encode(),
        home / "trace.xml": Path("trace.xml").read_bytes(),
        home / "a.txt": b"0.01",
        home / "data/b.txt": b"0.04",
        data: b"0.2",
    }
    plan = make_plan(*load_study_spec({"scenario": scenario, "policies": "edge", "seeds": 1}))
    settings = {"path": data, "text": str(home / "a.txt"), "relative": r"data\b.txt"}
    recipe = replace(
        plan.cells[0].recipe,
        parcel=pack((None, settings, {}), {}).content,
        name=home / "code/p.py",
        attribute="f",
        files={},
    )
    mobility = scenario.vehicles.mobility.model_copy(update={"path": home / "trace.xml"})
    vehicles = scenario.vehicles.model_copy(update={"mobility": mobility})
    job = Job("0", scenario.model_copy(update={"vehicles": vehicles}), recipe, 0, trace=home / "t")
    Path("trace.xml").unlink()
    importlib.import_module("helper").SCALE = 0  # the worker's own module of that name
    outcome = run_remotely(packed := portable(job), Luggage.of(files, home))
    assert outcome.error is None and outcome.trace
    assert outcome.record["figures"]["latency_mean"] == latency(0.25)
    assert not [word for _, word, _ in pickletools.genops(packed) if "WindowsPath" in str(word)]


def test_code_with_a_set_in_it_is_the_same_in_every_process():
    Path("same.py").write_text(
        "from vecsim.study.parcels import portable\n"
        "print(portable(lambda name: name in {'car', 'bus', 'van', 'tram'}).hex())"
    )
    first, second = (
        subprocess.check_output([sys.executable, "same.py"], env=os.environ | {"PYTHONHASHSEED": n})
        for n in "12"
    )
    assert first == second and unpack(bytes.fromhex(first.decode()), {})("van")
