"""What holds for services in any mix of models, under random decisions and controls."""

import pickle
from collections import Counter

import gymnasium
import numpy as np
import pytest
from pytest import approx

import vecsim

STORAGE = 30e6
TASK = {"size": "0.5 Mbit", "cycles": "0.4 Gcycles", "result": "0.1 Mbit"}
GRAPH = [
    {"name": "first", **TASK},
    {"name": "second", "after": {"first": "1 Mbit"}, "cycles": "0.2 Gcycles", "result": "1 kbit"},
]


def mixed(seed, rate):
    def pick(*options):
        return options[rng.integers(len(options))]

    rng = np.random.default_rng(seed)
    common = {"arrivals": {"poisson": rate}, "deadline": 1.5}
    server = {"cores": 2, "storage": STORAGE, "eviction": ("lru", "lfu", "manual")[seed % 3]}
    server |= {"capacity": pick(None, 6), "queue": pick("fifo", "ps", "edf")}
    scenario = {
        "duration": 8,
        "slot": 0.1,
        "road": {"kind": "highway", "length": 600},
        "vehicles": {"mobility": {"kind": "drive", "count": 6, "speed": 40}},
        "rsus": {"placement": {"kind": "spacing", "every": 150}, "radius": pick(70, 150)},
        "backhaul": {"rate": 40e6, "latency": 0.01, "shared": seed % 2 == 0},
        "cloud": pick(None, {}, {"rate": 20e6}),
        "cellular": pick(None, {}),
        "v2v": {},
        "outages": [{"what": ["server", "rsu"], "mtbf": 8, "mttr": 0.5}],
        "services": [
            {"name": "app", "count": 8, "size": {"uniform": [5e6, 15e6]}, "startup": 0.1},
            {"name": "tool", "size": 10e6, "on_miss": "local"},
            {"name": "twin", "size": 20e6, "per_vehicle": True, "on_miss": pick("fetch", "local")},
            {"name": "shadow", "size": 10e6, "per_vehicle": True, "migration": "follow"},
        ],
        "tasks": [
            {"name": name, "service": name, "on_deadline": pick("drop", "continue"), **common}
            | pick(TASK, {"subtasks": GRAPH})
            for name in ("app", "tool", "twin", "shadow")
        ],
    }
    scenario["rsus"]["server"] = server | {"power": pick(None, {"idle": 1, "wake": 0.3})}
    scenario["uavs"] = pick(None, {"at": [300, 0], "height": 20})
    scenario["vehicles"]["battery"] = pick(None, {"capacity": 1, "harvest": 1})
    scenario["backhaul"]["neighbours"] = pick(None, 0)
    return vecsim.load_scenario(scenario)


class Meddler:
    """It checks each observation, and notes each task's service."""

    def __init__(self, seed):
        self.rng, self.needs = np.random.default_rng(seed), {}

    def decide(self, obs):
        rng, names, servers = self.rng, obs.services.name, len(obs.servers)
        for task, service in obs.tasks.rows("task", "service"):
            assert self.needs.setdefault(task, names[service]) == names[service]
        self.sizes = dict(obs.services.rows("name", "size"))
        own = obs.placements.take(obs.placements.vehicle >= 0)
        assert max(Counter(own.rows("service", "vehicle")).values(), default=1) == 1
        assert (obs.candidates.wait[obs.candidates.reachable] >= 0).all()
        action = {
            key: [(rng.integers(9), rng.integers(servers))]
            for key in ("place", "evict")
            if rng.random() < 0.4
        }
        action["follow"] = rng.random(servers) < 0.1
        targets = [vecsim.EDGE] * 6 + [vecsim.CLOUD, vecsim.V2V, vecsim.HOLD, 0]
        count = len(obs.tasks)
        target, share = rng.choice(targets, count), rng.choice([0.5, 1], count)
        controls = {"services": action}
        if obs.scenario.rsus.server.power:
            controls["sleep"] = rng.random(servers) < 0.1
        bits = rng.choice([0.3e6, np.inf], count)
        return vecsim.Decision(target, share, bits=bits, controls=controls)


@pytest.mark.parametrize("rate", [0.1, 2])
@pytest.mark.parametrize("seed", range(8))
def test_storage_suffices_and_work_runs_only_on_a_held_image(seed, rate):
    policy = Meddler(seed)
    result = vecsim.run(mixed(seed, rate), policy, seed)
    used, since, periods = Counter(), {}, {}
    for row in result.trace.table("features/services").to_pylist():
        key, size = (row["service"], row["server"]), policy.sizes[row["service"]]
        if row["event"] == "fetch":
            used[row["server"]] += size
            assert used[row["server"]] <= STORAGE
        elif row["event"] == "ready":
            assert key not in since
            since[key] = row["time"]
        elif row["event"] == "evict":
            used[row["server"]] -= size
            periods.setdefault(key, []).append((since.pop(key), row["time"]))
    for key, start in since.items():
        periods.setdefault(key, []).append((start, np.inf))

    parts = result.trace.parts.to_pandas()
    ran = parts[(parts.place == "edge") & (parts.portion > 0) & parts.computed.notna()]
    assert rate < 1 or len(ran) > 20
    for part in ran.itertuples():
        if (service := policy.needs[part.task]) not in ("twin", "shadow"):
            held = periods[service, part.node]
            assert any(a <= part.queued + 1e-8 and part.computed <= b + 1e-8 for a, b in held)

    tasks = result.trace.tasks.to_pandas()
    assert "unfinished" not in set(tasks.outcome)
    done = tasks[tasks.latency.notna()]
    assert done.filter(regex="^t_").sum(axis=1).tolist() == approx(done.latency.tolist(), abs=1e-6)


def test_a_tasks_service_does_not_depend_on_the_policy():
    first, second = Meddler(1), Meddler(2)
    for policy in first, second:
        vecsim.run(mixed(0, 1), policy, trace=False)
    assert first.needs == second.needs and len(set(first.needs.values())) > 6


@pytest.mark.parametrize("policy", ["greedy", "heft", "lfu", "always_migrate"])
def test_built_in_policies_leave_nothing_unfinished(policy):
    assert "unfinished" not in vecsim.run(mixed(4, 1), policy).trace.tasks["outcome"].to_pylist()


def test_any_action_of_the_space_is_accepted_and_an_observation_can_be_pickled():
    sim = vecsim.Simulation(mixed(2, 1), trace=False)
    space = sim.features["services"].control_space()
    space.seed(0)
    while sim.time < 3:
        sim.step(vecsim.Decision(vecsim.EDGE, controls={"services": space.sample()}))
    obs = sim.observe()
    assert pickle.loads(pickle.dumps(obs)).candidates.wait.tolist() == obs.candidates.wait.tolist()
    assert sim.stop().summary["features"]["services"]["migrations"] > 0


def test_an_environment_runs_to_its_horizon():
    env = gymnasium.make("vecsim:vecsim/Offload-v0", scenario=mixed(0, 0.5))
    env.reset(seed=0)
    env.action_space.seed(0)
    rewards, over = [], False
    while not over:
        _, reward, _, over, _ = env.step(env.action_space.sample())
        rewards.append(reward)
    assert len(rewards) >= 80 and sum(rewards) < 0
