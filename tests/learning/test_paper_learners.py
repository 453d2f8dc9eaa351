import numpy as np
import pytest
import torch

import vecsim
from tests.helpers import cli
from vecsim.plugins import AGENTS, plugins
from vecsim_agents.learner import Progress
from vecsim_agents.papers.layout import NlddpgLayout, TodmLayout
from vecsim_agents.papers.methods import ActorSettings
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


def build(agent, **given):
    """An untrained learner for its paper's scenario."""
    kind = plugins(AGENTS)[agent].load()
    scenario = vecsim.load_scenario(agent.split("-")[0])
    return kind(kind.settings_type.read(given), kind.shape_for(scenario))


@pytest.mark.parametrize(("agent", "papers_rate"), [("todm-ddpg", 4e-7), ("nlddpg", 6e-7)])
def test_the_tuned_preset_keeps_the_architecture_and_yields_to_other_keys(agent, papers_rate):
    paper, tuned = build(agent), build(agent, preset="tuned", batch=7)
    assert (paper.settings.preset, paper.settings.actor_learning_rate) == ("paper", papers_rate)
    assert tuned.settings.actor_learning_rate > papers_rate and tuned.settings.batch == 7
    for key in "hidden", "lstm", "history", "normalise":
        assert getattr(tuned.settings, key) == getattr(paper.settings, key)
    for network in "actor", "critic":
        assert str(getattr(tuned, network)) == str(getattr(paper, network))


@pytest.mark.parametrize(
    ("agent", "preset", "message"),
    [
        ("todm-dqn", "tuned", "no tuned preset"),
        ("todm-ac", "tuned", "no tuned preset"),
        ("nlddpg-ddpg", "tuned", "no tuned preset"),
        ("todm-ddpg", "best", "'paper' or 'tuned'"),
    ],
)
def test_a_preset_that_does_not_exist_is_refused(agent, preset, message):
    result = cli("train", agent.split("-")[0], "--agent", agent, f"--agent-set=preset={preset}")
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize(("agent", "discount"), [("todm-ddpg", 0.01), ("nlddpg", 0.0)])
def test_a_tuned_learner_learns_and_its_checkpoint_keeps_the_scales(agent, discount):
    scenario = one_vehicle(agent.split("-")[0])
    short = {"episodes": 20, "update_every": 1, "discount": discount, "share_gain": 1}
    settings = QUICK | ACTOR | REPLAY | short | {"preset": "tuned", "actor_learning_rate": 1e-2}
    settings |= SMALL_LSTM if agent == "nlddpg" else {}
    record = vecsim.train(scenario, agent, "a.pt", settings=settings, curve_files=False)
    before, after = (each["cost"] for each in record["evaluations"])
    assert after < 1.0 and before > 1.3  # as in test_each_learns
    assert vecsim.run(scenario, "a.pt", trace=False).summary["cost"]["mean"] == pytest.approx(after)


def test_a_checkpoint_from_before_the_presets_loads():
    scenario = one_vehicle("todm")
    vecsim.train(scenario, "todm-ddpg", "a.pt", settings=QUICK | {"episodes": 1}, curve_files=False)
    content = torch.load("a.pt")
    old_keys = ActorSettings.model_fields.keys() - {"preset"}
    content["settings"] = {key: content["settings"][key] for key in old_keys}
    assert {key.split(".")[0] for key in content["weights"]} == {"actor", "critic", "followers"}
    torch.save(content, "old.pt")
    assert vecsim.load_policy("old.pt").settings == vecsim.load_policy("a.pt").settings


def test_reordering_moves_each_vehicles_numbers_together():
    order, shape = torch.tensor([[2, 0, 1]]), {"vehicles": 3, "rsus": 1}

    todm = TodmLayout(vecsim.TodmView(shape, True))
    # The budget, 3 requests, the server's place, 3 places, 3 sizes and 3 counts of cycles.
    moved = [0, 3, 1, 2, 4, 5, 10, 11, 6, 7, 8, 9, 14, 12, 13, 17, 15, 16]
    assert todm.reorder_states(torch.arange(18.0)[None, None], order).tolist() == [[moved]]
    assert todm.reorder_action(torch.arange(6.0)[None], order).tolist() == [[2, 0, 1, 5, 3, 4]]
    in_use = todm.reorder_heads(torch.tensor([[1.0, 0, 0]]), order)
    assert todm.relevant(in_use)[0].nonzero()[:, 0].tolist() == [0, 2, 4, 5, 8, 9, 13, 16]

    nlddpg = NlddpgLayout(vecsim.NlddpgView(shape, True))
    # The budget, 3 places, 3 sizes and 3 blockage flags.
    moved = [0, 5, 6, 1, 2, 3, 4, 9, 7, 8, 12, 10, 11]
    assert nlddpg.reorder_states(torch.arange(13.0)[None, None], order).tolist() == [[moved]]
    # Vehicle 0 is now in the middle seat, and vehicle 2 in the first.
    action = nlddpg.reorder_action(torch.tensor([[0.1, 0.7], [1.0, 0.2]]), order.repeat(2, 1))
    assert action.numpy() == pytest.approx(np.array([[1 / 2, 0.7], [1 / 6, 0.2]]))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, [-2, -6, 0]),
        ({"reward": "saving"}, [2, -2, 0]),
        ({"reward": "efficiency"}, [2, 2 / 3, 0]),
        ({"reward": "saving", "standardise": True}, [1.5**0.5, -(1.5**0.5), 0]),
    ],
)
def test_rewards(given, expected):
    """Two slots of 10 bits cost 2 and 6, so such a slot usually costs 4. The third is idle."""
    batch = {
        "reward": torch.tensor([-2.0, -6, 0]),
        "bits": torch.tensor([10.0, 10, 0]),
        "history": torch.zeros(3, 1, 41),
        "action": torch.zeros(3, 2),
        "in_use": torch.ones(3, 1),
    }
    scaled = build("nlddpg", **given).scales.learn_and_apply(batch)
    assert scaled["reward"].tolist() == pytest.approx(expected)
    assert not scaled["history"].any()  # states that do not vary are not divided by 0


def test_the_bits_of_an_episode_add_up_to_the_budget():
    """Declined tasks do not count, and the last task counts only as far as it fits."""
    sim = vecsim.Simulation(vecsim.load_scenario("nlddpg", {"budget.data": "1 GiB"}), trace=False)
    rows = build("nlddpg").explore(sim, np.random.default_rng(0), Progress())
    assert sum(row["bits"][0] for row in rows) == pytest.approx(8 * 2**30)


def test_schedules():
    rates = {"actor_learning_rate": 0.1, "critic_learning_rate": 0.2}
    noise = {"noise_variance": 1e-2, "final_noise_variance": 1e-6}
    pace = {"anneal": True, "actor_starts": 0.5, "learning_starts": 10, "update_every": 3}
    learner, rng = build("todm-ddpg", **rates, **noise, **pace), np.random.default_rng(0)
    assert learner.updates_due(Progress(rows=20)) == 3
    optimiser = learner.optimiser()
    for done, expected in (0.25, [0, 0.15]), (0.75, [0.025, 0.05]):
        learner.after_update(optimiser, Progress(done=done))
        assert [group["lr"] for group in optimiser.param_groups] == pytest.approx(expected)
    with torch.inference_mode():
        actions = [learner.try_action(torch.zeros(1, 1, 53), rng, 0.5)[0] for _ in range(200)]
    assert np.var(actions, axis=0).mean() == pytest.approx(1e-4, rel=0.1)  # the geometric mean
