import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from matplotlib import pyplot
from pytest import approx

import vecsim
from tests.helpers import cli, driving, parked, simple, write_fcd
from tests.strategies import policies, scenarios, seeds
from vecsim.report import replay
from vecsim.report.digest import digest_of
from vecsim.report.run_charts import RUN_CHARTS

HOSTILE = ["</script><b>", "[red]x", "=1+1", "$x^$ <img src=x onerror=alert(1)>"]


def slide_to(page, time):
    page.locator("#time").fill(str(time))
    return page.locator("#clock").inner_text()


def test_the_report_works_in_a_browser(open_page):
    vecsim.run(vecsim.load_scenario("city", {"duration": 10}), "edge", out="run")
    assert [cli("report", "run").exit_code for _ in "ab"] == [0, 2]
    page = open_page("run/report.html")
    assert page.locator("[data-chart] .main-svg").count() >= len(RUN_CHARTS)
    before = page.locator("#map").screenshot()
    assert slide_to(page, 7).startswith("7.0 s · vehicles 150")
    assert page.locator("#map").screenshot() != before
    task = page.locator("details.task").first
    assert not task.locator(".timeline").is_visible()
    task.locator("summary").click()
    assert "Critical path" in task.locator(".timeline").inner_text()
    task.get_by_text("Show on the map").click()
    paused = page.locator("#clock").inner_text()
    page.locator("#play").click()
    page.wait_for_function(f"() => document.getElementById('clock').value != {paused!r}")


def test_the_replay_shows_handoffs_from_the_run_folder_alone(open_page):
    vecsim.run(driving(duration=20), out="run")
    Path("trace.xml").unlink()
    shutil.move("run", "moved")
    page = open_page(vecsim.write_report("moved"))
    assert [slide_to(page, time)[-1] for time in (4.5, 5.5, 6.5, 15.5)] == ["0", "1", "0", "1"]


def test_names_stay_text_in_the_page_and_the_figures(open_page):
    classes = [{"name": name, "arrivals": {"at": 0}, "size": 1, "cycles": 1e9} for name in HOSTILE]
    mobility = write_fcd({HOSTILE[0]: [(0, 0, 0), (9, 0, 0)]})
    result = vecsim.run(simple(name=HOSTILE[0], tasks=classes, vehicles__mobility=mobility))
    page = open_page(vecsim.write_report(result, "page.html"))
    assert page.locator("[data-chart=latency] .legendtext").all_text_contents() == HOSTILE
    assert all(name in page.locator("main").inner_text() for name in HOSTILE)
    assert page.locator("h1").inner_text().startswith(HOSTILE[0])
    assert page.locator("img").count() == 0
    for shown in result, result.trace, result.trace.explain(0):
        assert "&lt;/script&gt;" in shown._repr_html_() and "</script" not in shown._repr_html_()
    assert vecsim.save_plots(result, "out", ["latency", "placement"], ["png"])[0].exists()


def test_a_large_replay_is_sampled_and_says_so(open_page, monkeypatch):
    monkeypatch.setattr(replay, "_MOST_AT_ONCE", 50)
    result = vecsim.run(vecsim.load_scenario("city", {"duration": 1}))
    page = open_page(vecsim.write_report(result, "page.html"))
    assert "a random sample of 50 of 150 vehicles" in page.locator("#replay").inner_text()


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
def test_figures_as_files_and_as_axes(changes, open_page):
    vecsim.run(simple(job__deadline=1, **changes), "edge", out="run")
    assert cli("plot", "run").exit_code == 0
    assert Path("run/figures/map.png").read_bytes().startswith(b"\x89PNG")
    pdf = Path("run/figures/latency.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
    _, ax = pyplot.subplots()
    assert vecsim.plot("run", "breakdown", ax) is ax
    assert vecsim.plot("run", "map").get_xlabel() == "x (m)"
    pyplot.close("all")
    assert open_page(vecsim.write_report("run")).locator("#map").is_visible()
