"""Every environment reaches every action, and takes the user's own states and actions."""

from functools import partial

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test
from pytest import approx

import vecsim
from tests.env.test_env import short
from tests.helpers import parked, simple
from tests.policy.test_priced import radio
from vecsim.scenario.loading import bundled_scenarios

KINDS = ["task", "slot", "team"]
SIDELINK = {"range": 100, "link": {"kind": "fixed_rate", "rate": 1e7}}


def one_step(kind, scenario, fields, place, knobs=(), controls=()):
    """The env after one continuous action that offloads all to a place. `place` is its name in
    `Task-v0`, with its index and the count of targets in the others."""
    name, index, count = place
    row = [2 * (index + 0.5) / count - 1, 1, *knobs]
    if kind == "task":
        env = vecsim.TaskEnv(scenario, fields=fields)
        action = [*(each == name for each in env.places), *row[1:], *controls]
    elif kind == "slot":
        env, action = vecsim.OffloadEnv(scenario, fields=fields, max_tasks=1), [*row, *controls]
    else:
        env = vecsim.ParallelOffloadEnv(scenario, fields=fields, max_tasks=1)
        action = {"rsu_0": row, "controller": controls}
    env.reset(seed=0, options={"trace": True})
    env.step(action)
    return env


def task_of(env):
    [task] = env.result.trace.tasks.to_pylist()
    return task


@pytest.mark.parametrize("kind", KINDS)
def test_an_action_names_a_server_or_a_helper(kind):
    wires = {"sites": [[0, 0], [900, 0], [1800, 0]], "backhaul": {"latency": 0.5}}
    env = one_step(kind, simple(**wires), "server", ("server_2", 3, 4))
    assert (task_of(env)["server"], task_of(env)["latency"]) == (2, approx(4))
    helpers = SIDELINK | {"parked": [[20, 0], [50, 0]], "parked_cpu": 4e9, "candidates": 2}
    env = one_step(kind, simple(v2v=helpers), "helper", ("helper_1", 2, 3))
    assert env.result.trace.parts["node"].to_pylist() == [10**9 + 1]


@pytest.mark.parametrize("kind", KINDS)
def test_an_action_sets_power_and_server_cpu(kind):
    """An eighth of the power leaves an SNR of 3, and so 2 Mbit/s. The core runs at 52.5%."""
    scenario = simple(rsus__link=radio(24), rsus__server__queue="reserved")
    env = one_step(kind, scenario, ["server_cpu", "power"], ("edge", 0, 1), knobs=[0, 0])
    assert task_of(env)["latency"] == approx(5 + 2 / 0.525, rel=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_an_action_flies_a_uav_and_puts_a_server_to_sleep(kind):
    changes = {"uavs": [{"at": [0, 900], "speed": 20}], "rsus__server__power": {"wake": 1}}
    env = one_step(
        kind, simple(duration=3, **changes), "controls", ("edge", 0, 1), (), [0.5, 0, -1, 1]
    )
    uavs, sleep = env.observation.features["uavs"], env.observation.features["sleep"]
    assert (uavs.x[0], uavs.y[0], sleep.asleep.tolist()) == (approx(10), 900, [False, True])


def test_discrete_actions_set_the_frequency_and_the_weight():
    scenario = simple(parked=parked(2), rsus__server__cores="unlimited")
    env = vecsim.OffloadEnv(scenario, action="multi_discrete", fields=["weight", "frequency"])
    env.reset(options={"trace": True})
    env.step([20, 10, 10, 10, 0, 0])  # all at the top weight; half, at the least speed and weight
    assert env.result.trace.tasks["latency"].to_pylist() == approx([3, 2 / 0.05], rel=1e-3)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", bundled_scenarios())
def test_the_libraries_own_checks_pass_with_all_fields(name):
    for form in "continuous", "multi_discrete":
        env = vecsim.OffloadEnv(short(name), action=form, fields="all")
        with pytest.warns(UserWarning, match="not having a spec"):
            check_env(env)
    team = vecsim.ParallelOffloadEnv(short(name), fields="all")
    parallel_api_test(team)
    assert team.state() in team.state_space


def test_the_whole_state_has_the_servers_and_every_agent():
    env = vecsim.ParallelOffloadEnv(simple(duration=3, job__size=0), action="discrete")
    env.reset()
    states = env.step({"rsu_0": 20})[0]
    # 1 s is left on one of two cores, and the unit of time is 4 s.
    assert env.state()[:5] == approx([1, 0.5 / 4.5, 0, 0, 0])
    assert env.state()[5:].tolist() == [*states["rsu_0"], *states["uncovered"]]


class Dial(vecsim.Feature):
    def __init__(self, sim):
        super().__init__(sim)
        self.given = []

    def control_space(self):
        return spaces.Tuple([spaces.Discrete(3, start=5), spaces.Box(0, 8, (2,))])

    def control(self, action):
        self.given.append(action)

    def observe(self, tasks, now):
        return vecsim.Columns(turns=np.array([len(self.given)]))


def test_a_feature_of_the_users_has_its_control_and_its_table_in_the_spaces():
    vecsim.register("feature", "dial", Dial)
    env = vecsim.TaskEnv(simple(duration=3, features=[{"name": "dial"}]), fields="dial")
    env.reset()
    state = env.step([1, 0, 0, 1, 0, -0.5])[0]
    [(choice, pair)] = env.simulation.features["dial"].given
    assert (choice, pair.tolist(), state[-1]) == (7, [4, 2], approx(np.arcsinh(1)))
    assert state[env.features.index("has_task")] == 0


@pytest.mark.parametrize("kind", KINDS)
def test_own_states_and_actions(kind):
    """The state is the gigacycles to decide, and the action halves or keeps the speed."""
    box, pair = spaces.Box(0, 99, (1,)), spaces.Discrete(2)

    def observe(obs, *where):
        rows = where[-1] if where else slice(None)
        return np.array([0 if rows is None else obs.tasks.cycles[rows].sum() / 1e9], np.float32)

    def act(obs, *rest):
        return vecsim.Decision(vecsim.LOCAL, frequency=1e9 / (1 + rest[-1]))

    build = {"task": vecsim.TaskEnv, "slot": vecsim.OffloadEnv, "team": vecsim.ParallelOffloadEnv}
    env = build[kind](simple(), observe=(observe, box), act=(act, pair))
    state, _ = env.reset(seed=0)
    assert (state["rsu_0"] if kind == "team" else state).tolist() == [4]
    policy = env.as_policy(lambda state: {"rsu_0": 1} if kind == "team" else 1)
    assert vecsim.run(simple(), policy).summary["latency"]["mean"] == approx(8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fields": "frequncy"}, "did you mean 'frequency'"),
        ({"fields": "power"}, "'power' has no effect in"),
        ({"fields": ["uavs"]}, "'uavs' has no effect in"),
        ({"observe": len}, "`observe` must be a pair"),
        ({"act": (len, spaces.Discrete(2)), "action": "discrete"}, "action has no effect beside"),
    ],
)
@pytest.mark.parametrize("build", [vecsim.TaskEnv, vecsim.OffloadEnv, vecsim.ParallelOffloadEnv])
def test_an_option_that_would_have_no_effect_is_refused(build, options, message):
    with pytest.raises(vecsim.VecsimError, match=message):
        build(simple(), **options)


def test_a_discrete_action_with_too_many_choices_is_refused():
    build = partial(vecsim.TaskEnv, short("services"), fields="all")
    with pytest.raises(vecsim.VecsimError, match="multi_discrete"):
        build(action="discrete")
