"""The training loop."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

import vecsim

from . import checkpoint
from .agent import Agent, Batch
from .experience import Explorer
from .replay import Replay
from .settings import Settings

_WARMUP_TASKS = 5000
_GUIDED_UPDATES = 200


def check(scenario: vecsim.Scenario, given: Mapping[str, Any]) -> None:
    Settings.read(given)


def train(
    kind: type[Agent],
    scenario: vecsim.Scenario,
    out: Path,
    seed: int,
    given: Mapping[str, Any],
    on_progress: Callable[[float], None],
) -> dict[str, Any]:
    settings, started = Settings.read(given), time.process_time()
    with _seeded_on_one_thread(seed):
        agent = kind(settings)
        updates, curve = _learn(agent, scenario, np.random.default_rng(seed), on_progress)
    record = {
        "agent": agent.name,
        "scenario": scenario.to_dict(),
        "seed": seed,
        "updates": updates,
        "cpu_seconds": round(time.process_time() - started, 1),
        "vecsim": vecsim.__version__,
    }
    checkpoint.save(agent, record, out)
    return record | {"curve": curve}


def _learn(
    agent: Agent,
    scenario: vecsim.Scenario,
    rng: np.random.Generator,
    on_progress: Callable[[float], None],
) -> tuple[int, list[dict[str, Any]]]:
    settings = agent.settings
    explorer, replay = Explorer(agent, scenario, rng), Replay(settings.buffer, rng)
    optimiser = torch.optim.Adam(agent.parameters(), settings.learning_rate, fused=True)
    updates, curve, recent = 0, list[dict[str, Any]](), []
    for rows in explorer.experience():
        recent.append(rows.pop("cost"))
        replay.add(**rows)
        if replay.added >= settings.tasks * (len(curve) + 1) / 50:
            curve.append(
                {"unit": "task", "step": replay.added, "cost": float(np.concatenate(recent).mean())}
            )
            recent.clear()
        agent.normaliser.widen(torch.from_numpy(rows["features"]))
        if replay.added < min(_WARMUP_TASKS, settings.tasks):
            continue
        if not updates:
            agent.normaliser.fit(replay.sample(_WARMUP_TASKS)["features"])
        done = min(replay.added / settings.tasks, 1.0)
        optimiser.param_groups[0]["lr"] = settings.learning_rate * max(1 - done, 0.02)
        while updates * settings.tasks_per_update < replay.added:
            _update(agent, optimiser, replay.sample(settings.batch))
            updates += 1
        explorer.noise, explorer.guided = 1 - 0.8 * done, updates < _GUIDED_UPDATES
        on_progress(done)
        if done == 1:
            break
    return updates, curve


def _update(agent: Agent, optimiser: torch.optim.Optimizer, batch: Batch) -> None:
    optimiser.zero_grad()
    for network, loss in agent.losses(batch):
        if not loss.isfinite():
            raise vecsim.VecsimError("the loss is no longer a number; lower learning_rate.")
        torch.autograd.backward(loss, inputs=list(network.parameters()))
    optimiser.step()


@contextmanager
def _seeded_on_one_thread(seed: int) -> Iterator[None]:
    """Networks this small run faster on one thread. The caller's own settings come back after."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed % 2**63)
            yield
    finally:
        torch.set_num_threads(threads)
