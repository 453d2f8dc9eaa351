import numpy as np
import pytest
import torch

import vecsim
from tests.helpers import cli
from vecsim.plugins import AGENTS, plugins
from vecsim_agents.threads import one_thread
from vecsim_agents.training_loop import TrainingLoop

QUICK = {"hidden": [32], "batch": 32, "rounds": 1, "evaluation_episodes": 1}
ACTOR = {"actor_learning_rate": 3e-3, "critic_learning_rate": 1e-2, "noise_variance": 0.04}
PATIENT_ACTOR = ACTOR | {"actor_learning_rate": 1.5e-3}  # a faster one can saturate its tanh
REPLAY, DQN = {"learning_starts": 100, "buffer": 2000}, {"learning_rate": 5e-3}
SMALL_LSTM = {"lstm": [16], "history": 3}


def one_vehicle(name):
    """Offloading is so slow that the best share is near 0.1, far from where a network starts. Its
    numbers are all near 1, so that a learner which does not normalise stands a chance too."""
    changes = {
        "duration": 400,
        "slot": 20,
        "budget": None,
        "vehicles": {"mobility": {"at": [[0, 0]]}, "cpu": 1},
        "rsus": {"placement": {"at": [[0, 0]]}, "link": {"rate": 0.11}},
        "cellular": None,
        "cloud": None,
        "tasks": [{"arrivals": {"per_slot": 1}, "size": 1, "cycles": 1}],
    }
    if name == "todm":
        changes |= {"cellular": {"link": {"rate": 0.11}}, "cloud": {"latency": 0}}
    return vecsim.load_scenario(name, changes)


@pytest.mark.parametrize(
    ("agent", "settings"),
    [
        ("todm-ddpg", ACTOR | REPLAY),
        ("todm-dqn", DQN | REPLAY),
        ("todm-ac", ACTOR | {"batch": 1}),
        ("nlddpg", ACTOR | REPLAY | SMALL_LSTM),
        ("nldqn", DQN | REPLAY | SMALL_LSTM),
        ("nlddpg-ddpg", ACTOR | REPLAY),
        ("nlddpg-dqn", DQN | REPLAY),
    ],
)
def test_each_learns(agent, settings):
    scenario = one_vehicle("todm" if agent.startswith("todm") else "nlddpg")
    settings = QUICK | settings | {"episodes": 20}
    record = vecsim.train(scenario, agent, "a.pt", settings=settings, curve_files=False)
    # A share of 0.1 costs about 0.8, one of 0.2 about 1.4, and one of 0.5 about 3.1.
    before, after = (each["cost"] for each in record["evaluations"])
    assert after < 0.9 and before > 1.3
    assert vecsim.run(scenario, "a.pt", trace=False).summary["cost"]["mean"] == pytest.approx(after)


@pytest.mark.parametrize(
    ("agent", "settings", "remembers"),
    [
        ("nlddpg", PATIENT_ACTOR | SMALL_LSTM, True),
        ("nldqn", DQN | SMALL_LSTM, True),
        ("nlddpg-ddpg", PATIENT_ACTOR, False),
        ("nlddpg-dqn", DQN, False),
    ],
)
def test_only_an_lstm_recalls_a_cue(agent, settings, remembers):
    """The right share, 0.2 or 0.8, was shown two slots ago. Without memory one is 0.3 off."""
    kind, rng = plugins(AGENTS)[agent].load(), np.random.default_rng(0)
    torch.manual_seed(0)
    given = kind.settings_type.read(QUICK | REPLAY | settings | {"episodes": 1})
    learner = kind(given, kind.shape_for(one_vehicle("nlddpg")))
    practice = TrainingLoop(learner, None, rng)

    def trial(done):
        history = np.zeros((1, 3, learner.view.state_size), np.float32)
        history[0, 0] = cue = rng.choice([-1, 1])
        with torch.inference_mode():
            if done < 1:
                action, stored = learner.try_action(torch.tensor(history), rng, done)
            else:
                action = stored = learner.best_action(torch.tensor(history))
        error = abs(action[1] - (0.5 + 0.3 * cue))
        row = {"history": history, "action": stored[None], "in_use": np.ones((1, 1))}
        return error, row | {"reward": np.array([-error])}

    with one_thread():
        for step in range(600):
            practice.learn(trial(step / 600)[1])
        error = np.mean([trial(1)[0] for _ in range(100)])
    assert error < 0.1 if remembers else error > 0.22


def test_a_checkpoint_that_does_not_fit_is_refused():
    short = [f"--agent-set={each}" for each in ("episodes=1", "hidden=8", "normalise=false")]
    assert (
        cli("train", "city", "--set", "duration=0.5", "--agent", "todm-ddpg", *short).exit_code == 0
    )
    result = cli("run", "todm", "--policy", "city-todm-ddpg.pt")
    assert result.exit_code == 2 and "trained with 150 vehicles, and todm has 10" in result.stderr


@pytest.mark.parametrize(
    ("agent", "changes", "message"),
    [
        ("todm-ddpg", {"vehicles.mobility": {"rate": 1}}, "no fixed fleet"),
        ("nlddpg", {}, "does not say `admit: 1`"),
    ],
)
def test_a_scenario_that_does_not_fit_is_refused(agent, changes, message):
    with pytest.raises(vecsim.VecsimError, match=message):
        vecsim.train(vecsim.load_scenario("highway", changes), agent, "a.pt")
