import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import vecsim
from tests.helpers import CELLULAR, fixed, only_task, parked, simple, tasks_of, write_fcd

times = st.floats(0.01, 5)


@given(times, st.floats(0, 2), times, st.floats(0, 2), times, st.floats(-3, 3))
def test_no_share_beats_the_best_share(limit, local_wait, local, remote_wait, remote, energy):
    model = vecsim.CostModel(simple())
    share, cost = model.best_share(limit, local_wait, local, remote_wait, remote, energy)

    def cost_of(share):
        end = np.maximum(
            (local_wait + (1 - share) * local) * (share < 1), remote_wait + share * remote
        )
        return 0.5 * end + 0.5 * share * energy + (end > limit + 1e-9)

    assert cost == approx(cost_of(share))
    staying = 0.5 * (local_wait + local) + (local_wait + local > limit)
    assert min(cost, staying) <= cost_of(np.linspace(0, 1, 2001)[1:]).min() + 1e-9


def test_greedy_makes_both_parts_end_together():
    task = only_task(simple(), "greedy")  # 4 (1 - s) = 3 s
    assert (task["target"], task["share"], task["latency"]) == (
        "edge",
        approx(4 / 7),
        approx(12 / 7),
    )


def test_greedy_counts_its_own_earlier_choices():
    scenario = simple(parked=parked(6), rsus__server__cores=1, cellular=CELLULAR, cloud={})
    assert set(tasks_of(scenario, "greedy").target) == {"edge", "cloud"}


def test_prices_pay_on_a_busy_highway():
    scenario = vecsim.load_scenario("highway", {"duration": 15})
    cost = {
        name: vecsim.run(scenario, name, trace=False).summary["cost"]["mean"]
        for name in ("local", "edge", "cloud", "random", "greedy", "priced")
    }
    assert sorted(cost, key=cost.get)[:2] == ["priced", "greedy"]


def test_what_a_policy_sees():
    seen = []

    def keep(obs):
        seen.append(obs)
        return vecsim.Decision(vecsim.EDGE, 0.5)

    mobility = write_fcd({name: [(0, 0, 0), (9, 90, 0)] for name in "abc"})
    scenario = simple(vehicles__mobility=mobility, duration=4, job__arrivals={"at": [0, 0.75]})
    vecsim.run(vecsim.load_scenario(scenario, {"tasks.0.deadline": 9}), keep)
    assert [(obs.slot, len(obs.tasks)) for obs in seen] == [(0, 3), (1, 3), (2, 0), (3, 0)]
    tasks, servers = seen[1].tasks, seen[1].servers  # read long after, as they were at 1 s
    assert tasks.rows("time_left", "local_backlog", "dwell", "rate")[0] == approx((8.75, 1, 9, 1e7))
    assert servers.rows("uploads", "upload_backlog", "inbound", "parts") == [approx((3, 0.5, 3, 0))]
    # The first uploads end at 2 s, which comes before that boundary's decision.
    assert seen[2].servers.rows("parts", "backlog", "wait") == [approx((3, 1.5, 1))]
    assert seen[3].finished.task.tolist() == [0, 1]
    assert seen[2].vehicles.x.tolist() == approx([20] * 3)
    for obs in copy.deepcopy(seen[1]), pickle.loads(pickle.dumps(seen[1])):
        assert obs.tasks.task.tolist() == [3, 4, 5]
    for table in tasks, servers, seen[3].finished, seen[2].vehicles:
        assert not any(table[name].flags.writeable for name in table)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (fixed(vecsim.EDGE, [0.5, np.nan]), "task 1 has the share nan"),
        (fixed(vecsim.EDGE, 1.5), "task 0 has the share 1.5"),
        (fixed([0, 1]), "task 1 has the target 1; give .* from 0 to 0"),
        (fixed(-0.5), "target -0.5"),
        (fixed(np.nan), "target nan"),
        (fixed("edge"), "use vecsim.EDGE"),
        (fixed([0, 0, 0]), "but there are 2 tasks"),
        (lambda obs: None, "returned NoneType"),
    ],
)
def test_a_malformed_decision_stops_the_run(policy, message):
    with pytest.raises(vecsim.DecisionError, match="policy <lambda>, slot 0 .*" + message):
        vecsim.run(simple(parked=parked(2)), policy, out="run")
    assert not Path("run").exists()


def test_a_policy_file_with_settings_and_a_neighbour():
    Path("mine").mkdir()
    Path("mine/my_targets.py").write_text("BEST = -1")
    Path("mine/random.py").write_text(
        "import dataclasses, vecsim, my_targets\n"
        "@dataclasses.dataclass\n"
        "class Mine:\n"
        "    share: float = 1\n"
        "    def decide(self, obs): return vecsim.Decision(my_targets.BEST, self.share)\n"
    )
    for name in "mine/random.py:Mine", "mine/random.py":
        assert only_task(simple(), vecsim.load_policy(name, share=0.25))["share"] == 0.25
    for name, settings, message in [
        ("mine/random.py:Min", {}, "did you mean 'Mine'"),
        ("mine/random.py:Mine", {"shar": 1}, "are: share"),
        ("gone.py:Mine", {}, "does not exist"),
        ("gredy", {}, "did you mean 'greedy'"),
        ("edge", {"share": 2}, "from 0 to 1"),
        ("gone.pt", {}, "bundled one: .*ddpg.pt"),
    ]:
        with pytest.raises(vecsim.VecsimError, match=message):
            vecsim.load_policy(name, **settings)


def test_two_policy_files_keep_their_own_helpers():
    for folder, share in ("a", 0.25), ("b", 0.75):
        Path(folder).mkdir()
        Path(folder, "common.py").write_text(f"SHARE = {share}")
        Path(folder, "p.py").write_text(
            "import vecsim, common\nf = lambda _: vecsim.Decision(-1, common.SHARE)"
        )
        assert only_task(simple(), f"{folder}/p.py:f")["share"] == share
