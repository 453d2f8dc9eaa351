from pathlib import Path

import minari
import numpy as np
import pytest
from pytest import approx

import vecsim
from tests.env.test_env import short
from tests.helpers import cli, fixed, simple


@pytest.mark.parametrize(
    ("name", "policy"),
    [("highway", "priced"), ("v2v", "priced"), ("uav", "follow_demand"), ("nlddpg", "greedy")],
)
def test_the_stored_actions_repeat_the_policys_run(name, policy):
    facts = vecsim.record(short(name), policy, "data-v0", episodes=2, seed=5)
    dataset = minari.MinariDataset("data-v0/data")
    env, episode = dataset.recover_environment(), dataset[1]
    assert (dataset.total_steps, facts["left_out"]) == (facts["steps"], {})
    total = vecsim.run(short(name), policy, 6, trace=False).summary["cost"]["total"]
    assert episode.infos["drain_cost"].sum() - episode.rewards.sum() == approx(total)
    assert env.reset(seed=6)[0] == approx(episode.observations[0])
    for action in episode.actions:
        *_, truncated, info = env.step(action)
    assert truncated and info["summary"]["cost"]["total"] == approx(total, rel=1e-3)


def test_a_discrete_action_is_the_nearest_choice():
    vecsim.record(simple(), fixed(vecsim.EDGE, 0.68), "a-v0", action="discrete", fields=())
    assert minari.MinariDataset("a-v0/data")[0].actions.tolist() == [11 + 7]


def test_what_the_actions_cannot_hold_is_named():
    with pytest.warns(UserWarning, match="frequency .in 1 steps"):
        vecsim.record(simple(), "priced", "a-v0", fields=())
    with pytest.warns(UserWarning, match="the control 'services'"):
        vecsim.record(short("services"), "always_migrate", "b-v0")


def test_the_command_writes_what_minari_finds_by_name(monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path.cwd()))
    command = "record", "todm", "--set", "duration=60", "--episodes"
    assert [cli(*command, 3).exit_code, cli(*command, 3).exit_code] == [0, 2]
    assert cli(*command, 1, "--force").exit_code == 0
    assert len(minari.load_dataset("todm-priced-v0")) == 1
    assert [each.name for each in Path("todm-priced-v0/data").glob("*/")] == ["0"]
    assert np.isfinite(minari.load_dataset("todm-priced-v0")[0].observations).all()
    result = cli(*command, 1, "--out", "mine")
    assert result.exit_code == 2 and "priced-v0" in result.stderr


def test_a_policy_is_asked_in_the_slots_without_tasks_too():
    class Counting:
        def reset(self, scenario, rng):
            self.asked = 0

        def decide(self, obs):
            self.asked += 1
            return vecsim.Decision(vecsim.EDGE, self.asked / 10)

    vecsim.record(simple(duration=9, job__arrivals={"at": [2, 7]}), Counting(), "a-v0", fields=())
    assert (minari.MinariDataset("a-v0/data")[0].actions[:, -1] + 1) / 2 == approx([0.3, 0.8])
