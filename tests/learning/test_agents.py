import os
from pathlib import Path

import pytest
import torch

import vecsim
from tests.helpers import cli, parked, simple, tasks_of
from vecsim_agents import checkpoint

BUNDLED = checkpoint.bundled()["ddpg.pt"]


def crowded_downlink():
    """Sixteen results meet on the downlink, which the forecast cannot see: it expects 2.25 s for
    the whole task and a best share of 0.64, where it takes 6 s and the best share is 0.4."""
    job = {"arrivals": {"per_slot": 1}, "size": 0, "cycles": 4e9, "result": 2.5e6}
    return simple(
        duration=100, slot=5, parked=parked(16), tasks=[job], rsus__server__cores="unlimited"
    )


@pytest.mark.parametrize("agent", ["ddpg", "dqn", "sac"])
def test_each_agent_learns_what_the_forecast_misses(agent):
    settings = {"episodes": 20, "batch": 64, "rounds": 1, "evaluation_episodes": 1}
    settings |= {"learning_rate": 0.01}
    vecsim.train(crowded_downlink(), agent, "mine.pt", settings=settings, curve_files=False)
    tasks = tasks_of(vecsim.load_scenario(crowded_downlink(), {"duration": 5}), "mine.pt")
    assert tasks.latency.max() < 2.9  # the best is 2.4 s, and following the forecast takes 3.84 s


@pytest.mark.parametrize("name", checkpoint.bundled())
def test_the_bundled_checkpoints_beat_greedy(name):
    assert checkpoint.bundled()[name].stat().st_size < 1e6
    scenario = vecsim.load_scenario("highway", {"duration": 20})
    learned, greedy = (vecsim.run(scenario, p, 1, trace=False).summary for p in (name, "greedy"))
    assert (
        learned["cost"]["mean"] < (0.82 if name == "general.pt" else 0.78) * greedy["cost"]["mean"]
    )


def test_a_bare_name_means_the_bundled_checkpoint_and_says_so():
    result = cli("run", "city", "--set", "duration=1", "--policy", "ddpg.pt")
    assert result.exit_code == 0 and "bundled" in result.stderr


def test_a_checkpoint_says_when_it_is_out_of_its_depth():
    with pytest.warns(UserWarning, match="far outside its training"):
        vecsim.run(simple(parked=parked(30), rsus__link__rate=10), "ddpg.pt")


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: path.write_bytes(BUNDLED.read_bytes()[:5000]), "cut short"),
        (lambda path: path.write_text("hello"), "not a checkpoint"),
        (lambda path: torch.save(Trap(), path), "plain tensors"),
        (lambda path: torch.save({"weight": torch.ones(1)}, path), "another program's"),
        (lambda path: torch.save(checkpoint.read(BUNDLED) | {"version": 9}, path), "upgrade"),
        (lambda path: torch.save(checkpoint.read(BUNDLED) | {"weights": {}}, path), "damaged"),
    ],
)
def test_bad_checkpoints_are_refused_and_run_nothing(write, message):
    write(Path("bad.pt"))
    with pytest.raises(vecsim.VecsimError, match="bad.pt .*" + message):
        vecsim.load_policy("bad.pt")
    assert not Path("sprung").exists()
