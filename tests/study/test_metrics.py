"""Metrics of a whole trace, of features, and of the user's own."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import vecsim
from tests.helpers import SIMPLE, cli, parked, simple
from vecsim.plugins import registered
from vecsim.study.plan import make_plan
from vecsim.study.spec import load_study_spec

SERVICE = {"services": [{"name": "map", "size": 1e6}], "job__service": "map"}


@pytest.fixture(autouse=True)
def forget_metrics():
    yield
    for key in [key for key in registered if key[0] == "metric"]:
        del registered[key]


def study(metrics, **keys):
    return {"scenario": SIMPLE, "policies": ["edge"], "seeds": 2, "metrics": metrics} | keys


def test_age_by_hand():
    # Made at 0, 5 and 6 s, and back at 3, 8 and 9 s: the age goes 0 to 8, 3 to 4, and 3 to 4.
    scenario = simple(job__arrivals={"at": [0, 5, 6]}, duration=10)
    trace = vecsim.run(scenario, "edge").trace
    assert trace.metric("age_mean") == approx((32 + 3.5 + 3.5) / 10)
    assert trace.metric("age_peak") == approx((8 + 4) / 2)


def test_an_overtaken_result_does_not_count_and_each_vehicle_has_its_own_age():
    # The tasks of 1 s stay on board until 5 s; those of 2 s are back from the server at 4 s.
    scenario = simple(
        parked=parked(2), job__arrivals={"at": [0, 1, 2]}, job__size=0, duration=6, warmup=3
    )
    trace = vecsim.run(
        scenario, lambda obs: vecsim.Decision(vecsim.LOCAL if obs.time == 1 else vecsim.EDGE)
    ).trace
    assert trace.metric("age_mean") == approx((3.5 + 2 * 3) / 3)  # 3 to 4, and then 2 to 4
    assert trace.metric("age_peak") == approx(4)


def test_a_vehicle_that_gets_no_result_only_grows_older():
    scenario = simple(duration=8, job__deadline=1, job__on_deadline="drop")
    trace = vecsim.run(scenario, "local").trace
    assert (trace.metric("age_mean"), trace.metric("age_peak")) == (approx(4), None)


def test_the_age_of_an_m_m_1_queue():
    """Kaul, Yates and Gruteser, "Real-time status: how often should one update?" (2012)."""
    load, service = 0.5, 1.0
    scenario = simple(
        duration=20_000,
        slot=0.01,
        job__arrivals={"poisson": load / service},
        job__cycles={"exponential": 1e9 * service},
    )
    trace = vecsim.run(scenario, "local", seed=1).trace
    mean = service * (1 + 1 / load + load**2 / (1 - load))
    assert trace.metric("age_mean") == approx(mean, rel=0.04)
    # A peak is one gap between arrivals and one time in the system.
    assert trace.metric("age_peak") == approx(service / load + service / (1 - load), rel=0.04)


@pytest.mark.parametrize("queue", ["fifo", "ps", "reserved"])
def test_utilisation_is_the_share_of_the_servers_cycles_that_tasks_used(queue):
    scenario = simple(parked=parked(3), job__size=0, duration=20, rsus__server__queue=queue)
    fields = {"server_cpu": 1e9} if queue == "reserved" else {}
    trace = vecsim.run(scenario, lambda obs: vecsim.Decision(vecsim.EDGE, **fields)).trace
    assert trace.metric("utilisation") == approx(3 * 4e9 / (2 * 2e9 * 20))


def test_utilisation_counts_background_load_as_the_summary_does():
    result = vecsim.run(simple(duration=100, rsus__server__background={"load": 0.6}), "local")
    assert result.trace.metric("utilisation") == result.summary["sites"][0]["core_utilisation"]
    assert result.trace.metric("utilisation") == approx(0.6, abs=0.05)


def test_utilisation_leaves_out_the_warmup_and_the_drain():
    trace = vecsim.run(simple(job__cycles=2e10, duration=4, warmup=2), "edge").trace
    assert trace.metric("utilisation") == approx(0.5)
    assert vecsim.run(simple(rsus__server__cores="unlimited")).trace.metric("utilisation") is None


def test_a_study_gives_built_in_metrics_and_the_figures_of_features():
    prices = {"edge": {"per_cycle": 1e-9}}
    scenario = simple(**SERVICE, job__arrivals={"at": [0, 5]}, duration=10, prices=prices)
    metrics = ["hit_rate", "utilisation", "services.fetches"]
    result = vecsim.sweep(study(metrics, scenario=scenario), out="out", jobs=1)
    [entry] = result.policies
    means = [entry[name]["mean"] for name in (*metrics, "price", "services.evictions")]
    assert means == approx([0.5, 0.2, 1, 4, 0])
    assert "hit rate (%)" in repr(result) and Path("out/figures/services.fetches.png").is_file()
    assert cli("plot", "out", "services.evictions", "--format", "svg").exit_code == 0
    assert not Path("out/traces").exists()


@pytest.mark.workers
def test_a_registered_metric_runs_on_workers_and_its_study_opens_without_it():
    vecsim.register("metric", "debt", lambda trace: -len(trace.parts) - trace.summary["seed"] % 2)
    vecsim.sweep(study("debt", episodes=2), out="out", jobs=2)
    del registered["metric", "debt"]
    result = vecsim.load_study("out")
    assert result.table["debt"].to_pylist() == [-1, -2]
    [point] = result.plot().lines[0].get_xdata()
    assert point == -1.5  # not cut off at 0


def test_cells_are_reused_only_while_their_metrics_are_known_to_be_the_same():
    def sweep(metrics, **keys):
        result = vecsim.sweep(study(metrics, **keys), out="out", jobs=1)
        return result.reused, result.policies[0][metrics]["mean"]

    assert sweep("latency_mean") == (0, approx(3))
    assert sweep("utilisation") == (0, 0)  # the stored cells do not have it
    assert sweep("utilisation") == (2, 0)
    vecsim.register("metric", "size", lambda trace: 1)  # a word of the scenario, too
    assert sweep("latency_mean") == (2, approx(3))
    assert [sweep("size"), sweep("size")] == [(0, 1), (0, 1)]  # it may read any file
    assert [sweep("size", files=[]), sweep("size", files=[])] == [(0, 1), (2, 1)]
    vecsim.register("metric", "size", lambda trace: 2)
    assert sweep("size", files=[]) == (0, 2)


@pytest.mark.workers
def test_a_policys_file_may_register_a_metric():
    Path("mine.py").write_text(
        "import vecsim\n"
        "vecsim.register('metric', 'parts', lambda trace: len(trace.parts))\n"
        "def half(obs): return vecsim.Decision(vecsim.EDGE, 0.5)\n"
    )
    result = vecsim.sweep(study("parts", policies=["mine.py:half", "edge"]), jobs=1)
    assert [entry["parts"]["mean"] for entry in result.policies] == [2, 1]


@pytest.mark.parametrize(
    ("metric", "changes", "message"),
    [
        ("age_meen", {}, "did you mean 'age_mean'"),
        ("hit_rate", {}, "give the scenario the feature 'services'"),
        ("services.fetchs", SERVICE, "did you mean 'services.fetches'"),
        ("../cost", {}, "not a metric's name"),
        ("seed", {}, "already has a column 'seed'"),
    ],
)
def test_a_metric_that_no_run_would_give_is_refused_first(metric, changes, message):
    vecsim.register("metric", "seed", len)
    with pytest.raises(vecsim.VecsimError, match=message):
        vecsim.sweep(study(metric, scenario=simple(**changes)), out="out", jobs=1)
    assert not Path("out").exists()


def test_a_metric_returns_one_number_or_none():
    trace = vecsim.run(simple()).trace
    for value in [1, 2], "3", np.inf:
        vecsim.register("metric", "odd", lambda trace, value=value: value)
        with pytest.raises(vecsim.VecsimError, match="the metric 'odd' returned"):
            trace.metric("odd")
    vecsim.register("metric", "odd", lambda trace: np.nan)
    assert trace.metric("odd") is None
    with pytest.raises(vecsim.VecsimError, match="letters, digits and underscores"):
        vecsim.register("metric", "a/b", len)


def test_compare_takes_metrics():
    result = vecsim.compare(simple(duration=4), ["edge"], 1, metrics="utilisation", jobs=1)
    assert result.policies[0]["utilisation"]["mean"] == approx(0.25)
    refused = cli("compare", "highway", "--metric", "age_meen")
    assert refused.exit_code and "did you mean 'age_mean'" in refused.stderr


def test_a_new_metric_trains_no_agent_again():
    def plan(metrics):
        policies = [{"train": "ddpg"}]
        [cell] = make_plan(*load_study_spec(study(metrics, policies=policies, seeds=1))).cells
        return cell

    pytest.importorskip("torch")
    vecsim.register("metric", "parts", lambda trace: len(trace.parts))
    before, after = plan("cost"), plan("parts")
    assert before.key != after.key and before.training == after.training
    assert after.training_lasts and not after.lasting
