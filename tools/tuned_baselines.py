"""The best settings of the published baselines for decisions that last.

Each family is tried on a grid, on seeds that the leaderboard does not use.
"""

from collections.abc import Iterator
from itertools import product
from math import inf
from pathlib import Path
from typing import Any

import vecsim

SEEDS = range(1000, 1004)


def _battery() -> Iterator[tuple[str, str, Any]]:
    for v, theta in product((0.03, 0.06, 0.1, 0.15, 0.2, 0.3), (0.5, 0.75, 1.0, 1.5)):
        yield "lodco", f"V={v} theta={theta}", vecsim.load_policy("lodco", V=v, theta=theta)
    for v, weight in product((1e8, 1e9, 1e10), (1e10, 3e10, 1e11, 3e11, 1e12)):
        policy = vecsim.load_policy("lyapunov", V=v, battery_weight=weight)
        yield "lyapunov", f"V={v:g} battery_weight={weight:g}", policy


def _services() -> Iterator[tuple[str, str, Any]]:
    """Each caching rule with each migration rule, and `priced` for the tasks."""
    caching: list[tuple[str, dict[str, float]]] = [("most_popular", {}), ("lru", {})]
    caching += [("lfu", {"half_life": each}) for each in (30, inf)]
    for (name, settings), distance, scale in product(caching, (0, 300, 600), (0.1, 1)):
        priced = vecsim.Priced(1.5 * scale, 3.5 * scale)
        migration = vecsim.load_policy("threshold_migrate", offload=priced, distance=distance)
        shown = [f"{key}={value}" for key, value in (settings | {"distance": distance}).items()]
        described = f"{' '.join(shown)}, prices x {scale}"
        policy = vecsim.load_policy(name, offload=migration, **settings)
        yield f"{name} with threshold_migrate", described, policy


def _uav() -> Iterator[tuple[str, str, Any]]:
    for memory, speed in product((3, 10, 30, 100), (15, 20)):
        policy = vecsim.load_policy("follow_demand", memory=memory, speed=speed)
        yield "follow_demand", f"memory={memory} speed={speed}", policy
    for far, near in product((400, 450), (200, 250, 300)):
        at = [[far, near], [near, far]]
        yield "hover", f"at={at}", vecsim.load_policy("hover", at=at)


GRIDS = {"battery": _battery, "services": _services, "uav": _uav}


def tuned(scenario: str, out: Path, jobs: int | None) -> list[dict[str, Any]]:
    """For a study's `policies`: the best of each family, and the best of all first."""
    tried = list(GRIDS[scenario]())
    policies = [{"policy": each, "name": str(n), "files": []} for n, (*_, each) in enumerate(tried)]
    study = {"scenario": scenario, "policies": policies, "seeds": list(SEEDS)}
    costs = [each["cost"]["mean"] for each in vecsim.sweep(study, out=out, jobs=jobs).policies]
    best: dict[str, dict[str, Any]] = {}
    for index in sorted(range(len(tried)), key=costs.__getitem__):
        family, settings, policy = tried[index]
        best.setdefault(family, {"policy": policy, "name": f"{family}, {settings}", "files": []})
    return list(best.values())
