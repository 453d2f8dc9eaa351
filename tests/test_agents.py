import os
from pathlib import Path

import pytest
import torch

import vecsim
from tests.helpers import cli, parked, simple, tasks_of
from vecsim_agents import checkpoint

BUNDLED = checkpoint.bundled()["ddpg.pt"]


def sparse():
    """Tasks that never meet: the best share is 4/7, for a latency of 12/7 s against 3 or 4."""
    return simple(duration=5000, slot=5, job__arrivals={"per_slot": 1})


def test_ddpg_learns_the_best_share():
    settings = {"tasks": 3000, "tasks_per_update": 4, "batch": 64}
    vecsim.train(sparse(), "ddpg", "mine.pt", settings=settings)
    tasks = tasks_of(vecsim.load_scenario(sparse(), {"duration": 20}), "mine.pt")
    assert tasks.share.tolist() == pytest.approx([4 / 7] * 4, abs=0.04)


def test_training_repeats_from_a_seed_and_overwrites_nothing():
    command = "train", "highway", "--agent-set", "tasks=600", "--seed", 3, "--out"
    assert [cli(*command, name).exit_code for name in ("a.pt", "b.pt", "a.pt")] == [0, 0, 2]
    first, second = (torch.load(name, weights_only=True) for name in ("a.pt", "b.pt"))
    assert all(
        torch.equal(first["weights"][key], second["weights"][key]) for key in first["weights"]
    )
    assert (first["version"], first["training"]["seed"]) == (1, 3)


def test_the_bundled_checkpoint_beats_greedy():
    assert BUNDLED.stat().st_size < 1e6
    learned, greedy = (
        vecsim.run("highway", p, 1, trace=False).summary for p in ("ddpg.pt", "greedy")
    )
    assert learned["cost"]["mean"] < 0.7 * greedy["cost"]["mean"]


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
