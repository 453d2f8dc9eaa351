"""Random small scenarios that mix every feature."""

from hypothesis import strategies as st

import vecsim

one_of = st.sampled_from

roads = one_of(
    [
        {"kind": "highway", "length": 300, "lanes": 2},
        {"kind": "highway", "length": 1500},
        {"kind": "grid", "blocks": [1, 1], "block_length": 80},
        {"kind": "grid", "blocks": [3, 2], "block_length": 100},
    ]
)
mobilities = one_of(
    [
        {"kind": "drive", "count": 6, "speed": {"uniform": [20, 90]}},
        {"kind": "drive", "count": 3, "speed": 50},
        {"kind": "flow", "rate": 1.5, "speed": {"normal": [60, 10]}},
        {"kind": "parked", "at": [[0, 0], [50, 0], [50, 0], [5000, 0]]},
    ]
)
radios = one_of(["highway_los", "urban_nlos", {"kind": "urban_los", "bandwidth": "1 MHz"}])
radios |= st.just({"kind": "urban_los", "split": "per_slot", "blockage": {"probability": 0.3}})
links = radios | st.fixed_dictionaries({"rate": one_of([2e6, 5e7]), "shared": st.booleans()})
arrivals = one_of(
    [{"poisson": 2}, {"poisson": 6}, {"periodic": 0.4}, {"per_slot": 0.4}, {"at": [0, 0.3, 0.3, 2]}]
)


@st.composite
def task_classes(draw, name):
    deadline = draw(one_of([None, 0.05, 0.3, 1, {"uniform": [0.1, 2]}]))
    return {
        "name": name,
        "arrivals": draw(arrivals),
        "size": draw(one_of([0, 1e6, {"exponential": 2e6}])),
        "cycles": draw(one_of([0, 2e8, {"lognormal": [5e8, 3e8]}, "300 cycles/bit"])),
        "result": draw(one_of([0, 1e6, {"choice": [0, 3e5]}])),
        "deadline": deadline,
        "on_deadline": draw(one_of(["continue", "drop"])) if deadline else "continue",
    }


@st.composite
def scenarios(draw):
    handoff = draw(one_of(["nearest", "a3", "per_slot"]))
    cellular = draw(st.none() | st.fixed_dictionaries({"link": links}))
    cloud = {"cores": one_of([1, "unlimited"]), "via": one_of(["rsu", None])}
    return vecsim.Scenario(
        duration=draw(one_of([2.5, 4])),
        slot=draw(one_of([0.1, 0.3, 0.7])),
        drain=draw(one_of([0, 0.5, 8])),
        road=draw(roads),
        vehicles={"mobility": draw(mobilities), "cpu": {"uniform": [5e8, 2e9]}},
        rsus={
            "placement": draw(one_of([{"every": 100}, {"count": 2}, {"at": []}, {"every": 40}])),
            "radius": draw(one_of([30, 50, 150])),
            "link": draw(radios if handoff == "a3" else links),
            "handoff": {"kind": handoff, "interruption": draw(one_of([0, 0.05, 0.9]))},
            "server": {
                "cores": draw(one_of([1, 3, "unlimited"])),
                "cpu": 2e9,
                "capacity": draw(one_of([None, None, 0, 2])),
            },
        },
        backhaul=draw(one_of([None, {"rate": 1e7, "latency": 0.02}])),
        admit=draw(one_of([None, None, None, 2])),
        budget=draw(one_of([None, None, None, {"data": 1e7}, {"data": 2e7, "last": "trimmed"}])),
        cellular=cellular,
        cloud=draw(st.none() | st.fixed_dictionaries(cloud)),
        tasks=[draw(task_classes(name)) for name in "ab"[: draw(one_of([1, 2]))]],
    )


class Erratic:
    """Any target, other RSUs' servers too, and shares that are often exactly 0 or 1."""

    def reset(self, scenario, rng):
        self.rng = rng

    def decide(self, obs):
        count = len(obs.tasks)
        target = self.rng.integers(vecsim.LOCAL, min(len(obs.servers), 2), count)
        return vecsim.Decision(target, self.rng.uniform(-0.2, 1.5, count).clip(0, 1))


policies = one_of(["edge", "cloud", "greedy", "random", Erratic, Erratic])
seeds = st.integers(0, 5)
