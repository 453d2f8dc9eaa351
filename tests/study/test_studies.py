import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from pytest import approx
from scipy import stats

import vecsim
from tests.helpers import SIMPLE, cli, dask_cluster, simple, start, wait_for, write_fcd
from vecsim.study import sources, tables
from vecsim.study.intervals import interval
from vecsim.study.metrics import METRICS
from vecsim.study.plan import make_plan
from vecsim.study.spec import load_study_spec

SHORT = "highway", "--set", "duration=1"

POLICY = """
import os, time
from pathlib import Path
import numpy as np
import vecsim
from parts.helper import scale

class Mine:
    def __init__(self, Bias=0.0):
        self.share = float(Path(__file__).with_name("share" + ".txt").read_text()) + Bias

    def reset(self, scenario, rng):
        time.sleep(float(os.environ.get("PAUSE", 0)))

    def decide(self, obs):
        return vecsim.Decision(vecsim.EDGE, scale(self.share) * np.random.uniform(0.9, 1))
"""
STUDY = """
Scenario: scenario.yaml
grid:
  tasks.Job.cycles: [1 Gcycles, 3 Gcycles]
policies:
  - greedy
  - {policy: mine.py:Mine, name: mine, files: share.txt, grid: {Bias: [0, 0.1]}}
seeds: 4
metrics: cost
"""


@pytest.fixture
def study():
    """A study in a folder of its own, whose policy has a helper and a data file."""
    Path("work/parts").mkdir(parents=True)
    write_fcd({"a": [(0, 0, 0), (9, 90, 0)], "b": [(0, 0, 0), (9, 0, 0)]}, "work/trace.xml")
    job = SIMPLE["tasks"][0] | {"name": "Job", "arrivals": {"poisson": 1}}
    changes = {"duration": 8, "vehicles": {"mobility": {"path": "trace.xml"}}, "tasks": [job]}
    files = {
        "scenario.yaml": json.dumps(SIMPLE | changes),
        "study.yaml": STUDY,
        "mine.py": POLICY,
        "parts/helper.py": "def scale(share): return share * 0.9",
        "share.txt": "0.5",
    }
    for name, text in files.items():
        Path("work", name).write_text(text)
    return "work/study.yaml"


def figures(result):
    assert {row["status"] for row in result.rows} == {"done"}
    return result.table.select(list(METRICS)).to_pylist()


def edit(name, old, new):
    Path("work", name).write_text(Path("work", name).read_text().replace(old, new))


def test_compare_gives_t_intervals_and_paired_differences():
    names = "greedy", "edge share=0.5", "greedy"
    options = [word for name in names for word in ("--policy", name)]
    first, second, again = json.loads(
        cli("compare", *SHORT, *options, "--seeds", 4, "--json").stdout
    )["policies"]
    scenario = vecsim.load_scenario("highway", {"duration": 1})
    greedy, half = (
        [vecsim.run(scenario, policy, seed).summary["cost"]["mean"] for seed in range(4)]
        for policy in ("greedy", vecsim.load_policy("edge", share=0.5))
    )
    assert (first["cost"]["low"], first["cost"]["high"]) == approx(
        stats.ttest_1samp(greedy, 0).confidence_interval()
    )
    paired, difference = stats.ttest_rel(half, greedy), second["difference"]["cost"]
    assert (difference["low"], difference["high"]) == approx(paired.confidence_interval())
    assert difference["significant"] == (paired.pvalue < 0.05)
    assert again["difference"]["cost"] == {
        "mean": 0,
        "low": 0,
        "high": 0,
        "relative": 0,
        "significant": False,
    }
    assert "not significant" in next(Path("studies").glob("*/summary.md")).read_text("utf-8")


def test_one_seed_gives_no_interval_and_says_why():
    result = vecsim.compare(simple(), seeds=1)
    assert [each["name"] for each in result.policies] == [
        "greedy",
        "priced",
        "local",
        "edge",
        "random",
    ]
    assert result.policies[2]["cost"] == {
        "mean": approx(0.5 * 4 + 0.5 * 2.4),
        "low": None,
        "high": None,
    }
    assert "One seed gives no interval" in str(result)


def test_cloud_is_a_default_policy_only_if_every_point_has_a_cloud():
    def labels(clouds):
        study = {"scenario": SIMPLE, "grid": {"cloud": clouds}, "seeds": 1}
        return [each.label for each in make_plan(*load_study_spec(study)).policy_specs]

    assert labels([{}]) == ["greedy", "priced", "local", "edge", "cloud", "random"]
    assert labels([{}, None]) == ["greedy", "priced", "local", "edge", "random"]


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize("from_table", [False, True])
def test_the_slot_follows_the_deadlines_at_each_point(loaded, from_table):
    Path("a.csv").write_text("time,vehicle,deadline\n0,0,0.2\n")
    Path("b.csv").write_text("time,vehicle,deadline\n0,0,0.05\n")
    scenario = {key: value for key, value in SIMPLE.items() if key != "slot"}
    key, values = "tasks.job.deadline", [0.2, 0.05]
    if from_table:
        key = "tasks.job.arrivals"
        values = [{"file": name, "units": {"deadline": "s"}} for name in ("a.csv", "b.csv")]
    source = vecsim.load_scenario(scenario) if loaded else scenario
    study = {"scenario": source, "grid": {key: values}, "policies": "edge", "seeds": 1}
    result = vecsim.sweep(study | {"traces": True}, jobs=2)
    for row, slot in zip(result.rows, [0.02, 0.005], strict=True):
        cli("run", result.folder, "--cell", row["cell"], "--out", "again", "--force")
        for folder in result.folder / row["trace"], "again":
            assert vecsim.load_trace(folder).scenario.slot == approx(slot)


def test_intervals_hold_a_known_mean_95_times_in_100():
    # M/D/1 at half load: a task waits 0.5 s and runs for 1 s, after half a slot on average.
    job = {"arrivals": {"poisson": 0.5}, "size": 0, "cycles": 1e9}
    scenario = simple(duration=420, warmup=20, slot=0.01, job=job)
    means = [
        vecsim.run(scenario, "local", seed, trace=False).summary["latency"]["mean"]
        for seed in range(800)
    ]
    repetitions = [interval(dict(enumerate(means[n::100]))) for n in range(100)]
    held = sum(each["low"] <= 1.505 <= each["high"] for each in repetitions)
    assert stats.binomtest(held, 100, 0.95).pvalue > 0.01


@pytest.mark.rendered
def test_a_sweep_writes_its_tables_figures_and_report(study, open_page):
    printed = cli("sweep", study).stdout
    table = pd.read_parquet("studies/study/results.parquet")
    assert len(table) == 2 * 3 * 4 and table["policy.Bias"].max() == 0.1
    assert pd.read_csv("studies/study/results.csv").cost.tolist() == approx(table.cost.tolist())
    summary = pd.read_csv("studies/study/summary.csv").query("metric == 'cost'")
    assert summary["mean"].tolist() == approx(table.groupby(table.index // 4).cost.mean().tolist())
    assert {path.name for path in Path("studies/study/figures").glob("[!.]*")} == {
        "cost.png",
        "cost.pdf",
    }
    assert table.command[0] in printed
    for cell in 0, 22:
        repeated = json.loads(cli(*shlex.split(table.command[cell])[1:], "--json").stdout)
        assert repeated["cost"]["mean"] == approx(table.cost[cell], rel=1e-12)
    assert cli("plot", "studies/study", "energy", "--format", "svg").exit_code == 0
    assert "energy per task" in Path("studies/study/figures/energy.svg").read_text("utf-8")
    assert cli("report", "studies/study").exit_code == 0
    assert open_page("studies/study/report.html").locator(".legend button").count() == 3


def test_edits_are_never_answered_from_stale_results(study):
    def reused():
        return vecsim.sweep(study, out="out", jobs=1).reused

    assert [reused(), reused()] == [0, 24]
    before = figures(vecsim.load_study("out"))
    edit("parts/helper.py", "0.9", "0.8")
    assert reused() == 8
    assert figures(vecsim.load_study("out"))[4] != before[4]
    edit("share.txt", "0.5", "0.6")
    assert reused() == 8
    edit("study.yaml", "seeds: 4", "seeds: 5")
    assert reused() == 24
    edit("trace.xml", '"90"', '"80"')
    assert reused() == 0
    assert vecsim.sweep(study, out="out", fresh=True).reused == 0


def test_a_file_that_is_first_read_in_mid_run_counts_too():
    Path("p.py").write_text(
        "import vecsim\n"
        "def f(obs): return vecsim.Decision(-1, float(open(f'{obs.slot}.txt').read()))"
    )
    for share, latency in (1, 3), (0, 4):
        Path("0.txt").write_text(str(share))
        study = {"scenario": SIMPLE, "policies": "p.py:f", "seeds": 1, "metrics": "cost"}
        assert vecsim.sweep(study, out="out").rows[0]["latency_mean"] == latency


def test_a_plain_script_with_its_own_class_resumes():
    Path("script.py").write_text(
        "import vecsim\nclass Half:\n    def decide(self, obs): return vecsim.Decision(-1, 0.5)\n"
        f"study = dict(scenario={SIMPLE}, policies=[Half()], metrics='cost', files=[])\n"
        "print(vecsim.sweep(study, out='out').reused)"
    )
    assert [subprocess.check_output([sys.executable, "script.py"]).strip() for _ in "ab"] == [
        b"0",
        b"10",
    ]


def children(pid):
    return [
        each for each in psutil.Process(pid).children() if "popen_loky" in " ".join(each.cmdline())
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.workers
def test_results_are_identical_however_the_study_runs(study, monkeypatch):
    expected = figures(vecsim.sweep(study, jobs=1))

    monkeypatch.setenv("PAUSE", "0.1")
    process = start("sweep", study, "--out", "killed", "--jobs", 2)
    wait_for("killed/.*/cells/*.json")
    process.kill()
    process.communicate()  # returns only when the workers have gone too
    assert "incomplete" in str(vecsim.load_study("killed"))
    resumed = vecsim.sweep(study, out="killed")
    assert 0 < resumed.reused < 24 and figures(resumed) == expected

    process = start("sweep", study, "--out", "wounded", "--jobs", 2)
    wait_for("wounded/.*/cells/*.json")
    children(process.pid)[0].send_signal(signal.SIGKILL)
    process.communicate()
    assert process.returncode == 0 and figures(vecsim.load_study("wounded")) == expected


def test_a_dask_cluster_needs_no_shared_files_and_survives_a_death(study, monkeypatch):
    edit("study.yaml", "seeds: 4", "  - ddpg.pt\nseeds: 4\ntraces: true")
    expected = figures(vecsim.sweep(study))
    monkeypatch.setenv("PAUSE", "0.05")
    with dask_cluster(workers=2) as cluster:

        def sabotage(done):
            if Path("work").exists():
                Path("work").rename("out of reach")
                os.kill(cluster.workers[0].pid, signal.SIGTERM)

        result = vecsim.sweep(study, scheduler=cluster.scheduler_address, on_progress=sabotage)
    assert figures(result) == expected
    trace = vecsim.load_trace(result.folder / result.rows[-1]["trace"])
    assert trace.summary["cost"]["mean"] == expected[-1]["cost"]


@pytest.mark.workers
def test_failing_cells_are_reported_and_the_rest_go_on():
    Path("p.py").write_text("import os\ndef raises(obs): return 1 / 0\ndef dies(obs): os._exit(1)")
    options = "--policy", "edge", "--policy", "p.py:raises", "--policy", "p.py:dies", "--seeds", 1
    result = cli("compare", *SHORT, *options, "--out", "out")
    assert result.exit_code == 1
    assert "ZeroDivisionError" in result.stderr and "kept dying" in result.stderr
    assert pd.read_csv("out/results.csv").status.tolist() == ["done", "failed", "failed"]


@pytest.mark.rendered
def test_an_agent_is_trained_at_each_point_and_its_curve_kept():
    study = {
        "scenario": "highway",
        "set": {"duration": 1},
        "grid": {
            "size": {
                "few": {"vehicles.mobility.count": 30},
                "many": {"vehicles.mobility.count": 90},
            }
        },
        "policies": [{"train": "ddpg", "settings": {"episodes": 2, "rounds": 1}}],
        "seeds": 2,
        "metrics": "cost",
    }
    result = vecsim.sweep(study, out="out")
    assert len(list(Path("out/trained").iterdir())) == 2 and len(figures(result)) == 4
    assert set(pd.read_csv("out/curves.csv")["size"]) == {"few", "many"}
    assert Path("out/figures/learning-2.png").exists()
    repeated = json.loads(cli("run", "out", "--cell", 3, "--json").stdout)
    assert repeated["cost"]["mean"] == approx(result.rows[3]["cost"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3 Gcycles", "3 GB", "line 3: .*not a unit"),
        ("Job.cycles", "Job.cycle", "did you mean 'cycles'"),
        ("greedy", "gredy", "line 6: unknown policy"),
        ("Bias", "bias", "line 7: .*are: Bias"),
        ("greedy", "{train: ddpg, settings: {episods: 1}}", "did you mean 'episodes'"),
        ("seeds: 4", "seed: 4", "line 8: .*did you mean 'seeds'"),
        ("seeds: 4", "seeds: 1e9", "limit"),
        ("metrics: cost", "metrics: cots", "did you mean 'cost'"),
    ],
)
def test_the_whole_study_is_checked_first(study, old, new, message):
    edit("study.yaml", old, new)
    with pytest.raises(vecsim.VecsimError, match="study.yaml.*" + message):
        vecsim.sweep(study, out="out")
    assert not Path("out").exists()


def test_a_folder_with_other_things_is_left_alone(study):
    assert cli("sweep", study, "--out", "work").exit_code == 2
    assert not Path("work/study.json").exists()


def test_names_stay_text_in_markdown_and_latex():
    grid = tables.Grid(["policy", "cost"], [[r"[a|b_c] \input{x} 5%", "1 ± 2"]], 1)
    assert r"\[a\|b_c\] \\input{x} 5%" in tables.markdown(grid)
    assert r"{[}a\textbar{}b\_c] \textbackslash{}input\{x\} 5\% & 1 $\pm$ 2 \\" in tables.latex(
        grid
    )
    assert (
        tables.plus_minus({"mean": 0.29312, "low": np.float64(0.28), "high": 0.30624})
        == "0.293 ± 0.013"
    )


def test_packages_on_pythonpath_count_as_installed(monkeypatch):
    Path("site/big-1.0.dist-info").mkdir(parents=True)
    for name in "site/big.py", "mine.py":
        Path(name).touch()
    monkeypatch.setattr(sys, "path", ["", str(Path("site").resolve()), *sys.path])
    sources._installation.cache_clear()
    assert sources.is_users("mine.py") and not sources.is_users("site/big.py")
    sources._installation.cache_clear()
