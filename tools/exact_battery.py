"""A battery problem that value iteration solves exactly, and the agents' gaps to its optimum.

python tools/exact_battery.py [--agents ddpg dqn sac]

Each vehicle has a link and a core to itself, and one task in each slot. So its state is its
battery's level and its task, and its choice is how much energy to spend on that task.
"""

import argparse
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vecsim

Array = NDArray[Any]

CYCLES, HARVESTS, CAPACITY = (1e8, 2.5e8), (0.02, 0.08), 0.3  # harvests are joules in a slot
CPU, KAPPA, AIRTIME, TRANSMIT = 1e9, 1e-27, 0.2, 0.5
STEP = 5e-4  # J; of the grid of levels
SEEDS = range(81001, 81004)


def scenario(duration: float = 100.0, vehicles: int = 20) -> vecsim.Scenario:
    """Slots last 1 s, and the least harvest is enough to finish any task within its slot."""
    battery = {"capacity": CAPACITY, "initial": 0.1, "harvest": {"choice": list(HARVESTS)}}
    task = {"arrivals": {"per_slot": 1}, "size": 1e6, "cycles": {"choice": list(CYCLES)}}
    return vecsim.load_scenario(
        {
            "name": "small-battery",
            "duration": duration,
            "slot": 1,
            "vehicles": {
                "mobility": {"kind": "parked", "at": [[10, 0]] * vehicles},
                "cpu": CPU,
                "battery": battery,
            },
            "rsus": {
                "placement": {"kind": "points", "at": [[0, 0]]},
                "link": {"kind": "fixed_rate", "rate": 1e6 / AIRTIME, "shared": False},
                "server": {"cores": "unlimited", "cpu": 5 * CPU},
            },
            "tasks": [task | {"deadline": 1, "on_deadline": "drop"}],
            "power": {"kappa": KAPPA, "transmit": TRANSMIT, "remote": 0},
            "cost": {"delay_weight": 1, "energy_weight": 0, "miss_penalty": 1},
        }
    )


def quickest(cycles: float, energies: Array) -> tuple[Array, Array, Array]:
    """For each of these energies (J): the least latency (s), with its share and frequency (Hz)."""
    share = np.linspace(0, 1, 2001)[:-1]
    left, work = energies[:, None] - share * AIRTIME * TRANSMIT, (1 - share) * cycles
    frequency = np.minimum(np.sqrt(np.maximum(left, 1e-30) / (KAPPA * work)), CPU)
    latency = np.maximum(work / frequency, share * (AIRTIME + cycles / (5 * CPU)))
    rows, best = np.arange(len(energies)), latency.argmin(axis=1)
    return latency[rows, best], share[best], frequency[rows, best]


class Optimum:
    """The policy of least mean cost, by relative value iteration. `cost` is that mean."""

    def __init__(self) -> None:
        levels = np.arange(round(CAPACITY / STEP) + 1)
        self._ways = [quickest(each, levels * STEP) for each in CYCLES]
        left = levels[:, None] - levels  # by level and by what is spent
        costs = np.array([np.where((left >= 0) & (way[0] <= 1), way[0], 1e3) for way in self._ways])
        gained = np.minimum(levels + np.round(np.array(HARVESTS) / STEP)[:, None], levels[-1])
        value, change = np.zeros(len(levels)), levels * 1.0
        while np.ptp(change) > 1e-7:  # the mean cost lies between its least and its most
            totals = costs + value[gained.astype(int)].mean(axis=0)[np.maximum(left, 0)]
            change = totals.min(axis=2).mean(axis=0) - value
            value += change - change[-1]
        self.cost, self._spent = float(change[-1]), totals.argmin(axis=2)

    def decide(self, obs: vecsim.Observation) -> vecsim.Decision:
        kind = np.searchsorted(CYCLES, obs.tasks.cycles)
        spent = self._spent[kind, (obs.tasks["battery"] / STEP + 1e-6).astype(int)]
        _, share, frequency = np.array(self._ways)[kind, :, spent].T
        return vecsim.Decision(vecsim.EDGE, share, frequency=frequency * (1 - 1e-6))


def cost_of(policy: Any, duration: float = 1000.0) -> float:
    """Per task, on seeds that no training saw."""
    runs = (vecsim.run(scenario(duration), policy, seed, trace=False) for seed in SEEDS)
    return fmean(each.summary["cost"]["mean"] for each in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", nargs="+", default=["ddpg", "dqn", "sac"])
    agents, optimum = parser.parse_args().agents, Optimum()
    least = cost_of(optimum)
    print(f"value iteration gives {optimum.cost:.5f} a task, and its policy costs {least:.5f}")
    print(f"priced: {cost_of('priced') / least - 1:+.2%}")
    with TemporaryDirectory() as folder:
        for agent, discount in [*((each, 0.95) for each in agents), (agents[0], 0.0)]:
            out, settings = Path(folder, f"{agent}-{discount}.pt"), {"discount": discount}
            settings |= {"episodes": 50, "updates": 6000, "trials": 0}
            vecsim.train(scenario(), agent, out, settings=settings, curve_files=False)
            print(f"{agent}, discount {discount}: {cost_of(out) / least - 1:+.2%}", flush=True)


if __name__ == "__main__":
    main()
