from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot
from pytest import approx

import vecsim
from tests.helpers import cli, driving, parked, simple, write_fcd
from tests.strategies import policies, scenarios, seeds
from vecsim.report.charts import log_ticks
from vecsim.report.digest import digest_of
from vecsim.report.figures import STYLE
from vecsim.report.run_charts import RUN_CHARTS, charts_of


def test_the_charts_by_hand():
    digest = digest_of(vecsim.run(simple(parked=parked(3), job__deadline=6), "edge").trace)
    chart = {name: make(digest) for name, make in RUN_CHARTS.items()}
    [curve] = chart["latency"].lines
    assert (np.interp([4.9, 6, 7.1], curve.x, curve.y), curve.mark) == (
        approx([0, 200 / 3, 100]),
        6,
    )
    stacks = {step: values.tolist() for step, values in chart["breakdown"].stacks.items()}
    assert stacks == {"upload": [3000, 3000], "queue": [0, 2000], "compute": [2000, 2000]}
    assert (chart["causes"].rows, list(chart["placement"].stacks)) == (
        ["waiting for a core"],
        ["all on an RSU"],
    )
    for name, expected in {"uplinks": [3, 0, 0], "servers": [0, 2, 1], "queues": [0, 1, 0]}.items():
        assert np.interp([1, 4, 6], chart[name].x, chart[name].values[0]) == approx(expected)
    assert chart["servers"].values.mean() * 7 == approx(6)  # core-seconds


@settings(max_examples=15)
@given(scenarios(), policies, seeds)
def test_any_run_has_a_report_whose_causes_count_its_misses(scenario, policy, seed):
    result = vecsim.run(scenario, policy, seed)
    counts = result.summary["tasks"]
    assert (
        digest_of(result.trace).causes.sum()
        == counts["generated"] - counts["on_time"] - counts["declined"]
    )
    assert vecsim.write_report(result).stat().st_size < 15e6


@pytest.mark.parametrize("changes", [{"parked": parked(3)}, {"parked": [], "sites": []}])
@pytest.mark.rendered
def test_figures_as_files_and_as_axes(changes, open_page, monkeypatch):
    vecsim.run(simple(job__deadline=1, **changes), "edge", out="run")
    assert cli("plot", "run", "--format", "png").exit_code == 0
    monkeypatch.setitem(STYLE, "pdf.use14corefonts", False)
    assert cli("plot", "run", "latency", "map", "uplinks", "--force").exit_code == 0
    assert Path("run/figures/map.png").read_bytes().startswith(b"\x89PNG")
    pdf = Path("run/figures/latency.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
    _, ax = pyplot.subplots()
    assert vecsim.plot("run", "breakdown", ax) is ax
    assert vecsim.plot("run", "map").get_xlabel() == "x (m)"
    pyplot.close("all")
    assert open_page(vecsim.write_report("run")).locator("#map").is_visible()


def chart_of(name, scenario, policy="edge"):
    trace = vecsim.run(scenario, policy).trace
    return charts_of(trace)[name](digest_of(trace))


def test_a_graph_on_two_tiers_is_not_all_on_an_rsu():
    steps = [
        {"name": "a", "size": 1e6, "cycles": 1e9},
        {"name": "b", "cycles": 1e9, "after": ["a"]},
    ]
    job = {"name": "job", "arrivals": {"at": [0]}, "subtasks": steps}
    scenario = simple(tasks=[job], cloud={"cpu": "4 GHz"})

    def one_each(obs):
        return vecsim.Decision(np.where(obs.tasks.subtask == 0, vecsim.EDGE, vecsim.CLOUD))

    assert list(chart_of("placement", scenario, one_each).stacks) == ["on an RSU and in the cloud"]
    assert list(chart_of("placement", scenario).stacks) == ["all on an RSU"]
    for policy, place in (one_each, "several places"), ("edge", "server 0"):
        result = vecsim.run(scenario, policy)
        assert list(result.summary["servers"]) == [place]
        (result.folder / "summary.json").unlink()
        with pytest.warns(match="worked out again"):
            assert result.trace.summary["servers"] == result.summary["servers"]


@pytest.mark.parametrize(
    ("failing", "targets", "placement", "place"),
    [
        ("server", (vecsim.EDGE, vecsim.CLOUD), "all in the cloud", "cloud"),
        ("cloud", (vecsim.CLOUD, vecsim.EDGE), "all on an RSU", "server 0"),
    ],
)
def test_an_attempt_that_was_repeated_elsewhere_is_no_place(failing, targets, placement, place):
    job = {"name": "job", "arrivals": {"at": [0]}, "subtasks": [{"name": "a", "cycles": 4e9}]}
    outages = [{"what": failing, "during": [[0.2, 9]]}]
    scenario = simple(tasks=[job], cloud={}, outages=outages)

    def in_turn(obs):
        return vecsim.Decision(targets[obs.time > 0])

    assert list(chart_of("placement", scenario, in_turn).stacks) == [placement]
    assert list(vecsim.run(scenario, in_turn).summary["servers"]) == [place]


def test_a_task_that_is_lost_before_its_decision_is_not_local():
    mobility = write_fcd({"car": [(0, 0, 0), (0.5, 0, 0)], "bus": [(1, 0, 0), (9, 0, 0)]})
    scenario = simple(vehicles__mobility=mobility, job__arrivals={"at": [0.25]}, duration=2)
    assert list(chart_of("placement", scenario).stacks) == ["never placed"]
    vecsim.run(scenario, out="run")
    said = cli("trace", "summary", "run").stdout
    assert "not placed" in said and "nowhere (lost before it was placed) 100.0%" in said
    assert "local" not in said


def test_a_handoff_is_not_called_an_outage():
    stacks = chart_of("breakdown", driving(job__size="80 Mbit")).stacks
    assert stacks["handoff"] == approx([250]) and "failed attempt" not in stacks


@pytest.mark.parametrize(("others", "cycles"), [(2, 1e15), (200, 1e11)])
def test_one_unfinished_or_very_late_task_does_not_stretch_the_time_axes(others, cycles):
    quick = {"name": "quick", "arrivals": {"at": [1] * others}, "size": 1, "cycles": 1e6}
    slow = quick | {"name": "slow", "arrivals": {"at": [0]}, "cycles": cycles}
    digest = digest_of(vecsim.run(simple(tasks=[quick, slow], duration=30), "edge").trace)
    assert (digest.end, digest.open_at_end) == (30, 1)


@given(st.floats(1e-7, 1e7), st.floats(1.01, 1e12))
def test_a_log_axis_has_a_readable_number_of_ticks(low, ratio):
    ticks = log_ticks(low, low * ratio)
    assert 2 <= len(ticks) <= 8 and low * 0.999 < min(ticks) < max(ticks) < low * ratio * 1.001


def test_the_map_figure_names_sites_at_any_count():
    scenario = simple(sites=[[100 * (n % 10), 100 * (n // 10)] for n in range(100)])
    assert len(vecsim.plot_scenario(scenario).texts) == 100
    pyplot.close("all")
