"""`vecsim/Task-v0`."""

import pickle
from copy import deepcopy
from functools import partial

import gymnasium
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_checker import check_env as check_for_sb3

import vecsim
from tests.env.test_env import short
from tests.helpers import BACKHAUL, CELLULAR, parked, simple
from tests.properties.test_all_models import mixtures
from tests.strategies import seeds
from vecsim.scenario.loading import bundled_scenarios

make = partial(gymnasium.make, "vecsim:vecsim/Task-v0")


def some_action(space):
    """A function of the whole state, with answers all over the space."""

    def act(state):
        waves = np.sin(state.sum() * 50 * np.arange(1, 1 + np.prod(space.shape, dtype=int)))
        if isinstance(space, gymnasium.spaces.Box):
            return waves
        return ((waves + 1) / 2.001 * getattr(space, "nvec", getattr(space, "n", 0))).astype(int)

    return act


def play(env, act, state):
    rewards, ended = [], False
    while not ended:
        state, reward, terminated, truncated, info = env.step(act(state))
        assert state in env.observation_space
        rewards.append(reward)
        ended = terminated or truncated
    return rewards, info


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", [*bundled_scenarios(), "gaps"])
def test_the_libraries_own_checks_pass(name):
    for options in {}, {"action": "discrete"}, {"fields": "all", "action": "multi_discrete"}:
        check_env(make(scenario=short(name), **options).unwrapped, skip_render_check=True)
    check_for_sb3(make(scenario=short(name), fields="all"))


@given(mixtures(), seeds, st.sampled_from(["continuous", "multi_discrete"]), st.data())
def test_an_episode_is_the_run_and_its_rewards_add_up_to_the_cost(scenario, seed, form, data):
    scenario = vecsim.load_scenario(scenario, {"warmup": data.draw(st.sampled_from([0, 1]))})
    fields = data.draw(st.sampled_from([(), "all", ["all", "hold", "bits"]]))
    env = vecsim.TaskEnv(scenario, action=form, fields=fields)
    act = some_action(env.action_space)
    rewards, info = play(env, act, env.reset(seed=seed, options={"trace": True})[0])
    run = vecsim.run(scenario, env.as_policy(act), seed)
    assert env.result.trace.tasks.equals(run.trace.tasks)
    assert info["drain_cost"] - sum(rewards) == approx(run.summary["cost"]["total"])


def test_one_step_by_hand():
    env = vecsim.TaskEnv(simple(slot=3, duration=3, job__deadline=8), priced=vecsim.Priced(0, 0, 0))
    seen = dict(zip(env.features, np.sinh(env.reset(seed=0)[0]), strict=True))
    # Against 4 s on the vehicle: 1 s of upload, and 2 s on a core.
    expected = {"local_time": 1, "urgency": 0.5, "edge_airtime": 15 / 4, "edge_compute": 10 / 4}
    assert {name: seen[name] for name in expected} == approx(expected, rel=1e-3)
    assert env.places == ("local", "edge")
    _, reward, terminated, truncated, info = env.step([0, 1, 0])  # half of it to the edge
    assert reward == approx(-(0.5 * 2 + 0.5 * (0.6 * 2 + 0.3 * 0.5 + 0.5 * 1)))
    assert (terminated, truncated, info["drain_cost"]) == (False, True, approx(0))
    with pytest.raises(vecsim.VecsimError, match="call reset"):
        env.step([0, 1, 0])


def test_a_task_sees_and_pays_for_what_the_earlier_ones_took():
    def second_step(link_price):
        priced = vecsim.Priced(link_price, 0, 0)
        env = vecsim.TaskEnv(simple(parked=parked(2), vehicles__cpu=1e8), priced=priced)
        env.reset(seed=0)
        state = env.step(vecsim.Decision(vecsim.EDGE))[0]
        assert np.sinh(state[env.features.index("edge_uploads")]) == approx(1 / 2)
        return env.step(vecsim.Decision(vecsim.EDGE))[1]

    assert second_step(1) < second_step(0) - 0.4  # 1 s of airtime, and its mean with the first's 0


def test_the_forecasts_errors_reach_the_rewards():
    """Results meet on the downlink, which the forecast cannot see."""
    job = {"arrivals": {"per_slot": 1}, "size": 0, "cycles": 4e9, "result": 2.5e6}
    scenario = simple(
        duration=900, slot=9, parked=parked(16), tasks=[job], rsus__server__cores="unlimited"
    )
    env = vecsim.TaskEnv(scenario)
    rewards, _ = play(env, lambda state: vecsim.Decision(vecsim.EDGE), env.reset(seed=0)[0])
    assert rewards[0] == approx(-(0.5 * 2.25 + 0.5 * 1))
    assert np.mean(rewards[-160:]) == approx(-(0.5 * 6 + 0.5 * 1), rel=0.01)


def test_masks_close_the_places_out_of_reach():
    places = {"parked": [[0, 0], [5000, 0]], "sites": [[0, 0], [300, 0]], "backhaul": BACKHAUL}
    scenario = simple(cellular=CELLULAR, cloud={}, **places)
    masks = {}
    for form in "continuous", "discrete", "multi_discrete":
        env = vecsim.TaskEnv(scenario, action=form)
        env.reset()
        assert env.places == ("local", "edge", "other", "cloud") and env.action_masks()[0]
        env.step(vecsim.Decision(vecsim.LOCAL))
        masks[form] = env.action_masks().tolist()
    assert masks["continuous"] == [True, False, False, True]
    assert masks["multi_discrete"] == masks["continuous"] + [True] * 11
    assert np.nonzero(masks["discrete"])[0].tolist() == [0, *range(34, 44)]


def test_a_copy_goes_on_identically_from_the_middle_of_a_slot():
    env = make(scenario=short("highway"), fields="all")
    act, state = some_action(env.action_space), env.reset(seed=0)[0]
    for _ in range(50):
        state = env.step(act(state))[0]
    assert 0 < env.unwrapped.turns.row < env.unwrapped.turns.count
    twin = deepcopy(env)
    assert play(twin, act, state) == play(env, act, state)
    assert pickle.loads(pickle.dumps(env.unwrapped)).reset(seed=0)[0].shape == state.shape


def test_a_run_without_tasks_ends_at_its_first_step():
    env = vecsim.TaskEnv(simple(job__arrivals={"at": []}))
    assert not env.reset()[0].any()
    assert env.step(env.action_space.sample())[1:4] == (0, False, True)


def test_a_policy_says_what_its_environment_lacked():
    policy = vecsim.TaskEnv(short("highway")).as_policy(lambda state: np.zeros(5))
    with pytest.warns(UserWarning, match="lacked the place 'helper', which v2v has"):
        vecsim.run(short("v2v"), policy, trace=False)
    with pytest.warns(UserWarning, match="'battery'"):
        vecsim.run(short("battery"), policy, trace=False)
    pilot = vecsim.TaskEnv(short("uav"), fields="uavs").as_policy(lambda state: np.zeros(8))
    with pytest.raises(vecsim.VecsimError, match="the control 'uavs', which battery does not"):
        vecsim.run(short("battery"), pilot, trace=False)


def test_stock_ppo_beats_greedy_within_seconds():
    torch.set_num_threads(1)
    quarter = {"duration": 10, "road.length": 1000, "vehicles.mobility.count": 29}
    scenario = vecsim.load_scenario("highway", quarter | {"cellular.link.rate": 25e6})
    envs = sb3.common.env_util.make_vec_env(lambda: vecsim.TaskEnv(scenario), 8, seed=0)
    settings = {"gamma": 0, "n_steps": 128, "batch_size": 256, "learning_rate": 3e-3}
    model = sb3.PPO("MlpPolicy", envs, seed=0, **settings).learn(20_000)
    policy = vecsim.TaskEnv(scenario).as_policy(lambda s: model.predict(s, deterministic=True)[0])
    ppo, greedy = (vecsim.run(scenario, p, 1, trace=False).summary for p in (policy, "greedy"))
    assert ppo["cost"]["mean"] < 0.9 * greedy["cost"]["mean"]


@pytest.mark.parametrize("learner", [sb3.SAC, sb3.TD3, sb3.DQN, MaskablePPO])
def test_other_stock_learners_take_the_spaces_as_they_are(learner):
    env = make(
        scenario=short("v2v"), action="continuous" if learner in (sb3.SAC, sb3.TD3) else "discrete"
    )
    small = {"n_steps": 16} if learner is MaskablePPO else {"learning_starts": 8, "buffer_size": 99}
    assert learner("MlpPolicy", env, batch_size=8, seed=0, **small).learn(16)._n_updates > 0


def test_charges_reach_the_rewards():
    changes = {"rsus__server__power": {"idle": 1}, "cost": {"infrastructure_weight": 1}}
    env = vecsim.TaskEnv(simple(duration=4400, slot=4, job__arrivals={"per_slot": 1}, **changes))
    rewards, _ = play(env, lambda state: vecsim.Decision(vecsim.EDGE), env.reset(seed=0)[0])
    assert rewards[-2] == approx(-(0.5 * 3 + 0.5 * 1.3 + 4), rel=0.01)


def test_holding_is_paid_for_at_its_own_step():
    env = vecsim.TaskEnv(simple(slot=3, duration=9), fields=["hold"], priced=vecsim.Priced(0, 0, 0))
    env.reset(seed=0)
    assert env.step(vecsim.Decision(vecsim.HOLD))[1] == approx(-0.5 * 3)


def test_the_drain_cost_completes_a_reward_of_your_own():
    # The task of 0 s ends at 3 s, in the last slot. That of 2 s ends in the drain.
    scenario = simple(duration=3, job__arrivals={"at": [0, 2]})
    env = vecsim.TaskEnv(scenario, reward=lambda obs: -obs.finished.cost.sum())
    rewards, info = play(env, lambda state: vecsim.Decision(vecsim.EDGE), env.reset(seed=0)[0])
    assert (-sum(rewards), info["drain_cost"]) == approx((2.15, 2.15))
