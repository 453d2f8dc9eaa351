"""What a worker does. A job is plain data, and the same code runs it here and on a cluster."""

import gc
import json
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
import warnings
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle

from vecsim.engine.runner import run, seed_global_generators
from vecsim.errors import PolicyError, VecsimError
from vecsim.plugins import registered
from vecsim.policy.loading import FoundPolicy, find_policy
from vecsim.scenario.scenario import Scenario
from vecsim.study.metrics import measure
from vecsim.study.sources import Hashes, watching
from vecsim.training.start import train

_EPISODE_STRIDE = 2**64  # far from both the seeds that users type and those of training

_hashes = Hashes()


def registered_models(scenario: Scenario) -> bytes:
    """The user's own that the scenario names, for workers that do not run the user's script."""
    written = json.dumps(scenario.to_dict()).lower() if registered else ""
    named = {key: model for key, model in registered.items() if json.dumps(key[1]) in written}
    return cloudpickle.dumps(named) if named else b""


@dataclass(frozen=True)
class PolicyRecipe:
    """How to make a fresh policy: from a name, a pickled object, or a checkpoint's bytes."""

    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    pickled: bytes | None = None
    checkpoint: bytes | None = None

    def build(self, scratch: Path) -> FoundPolicy:
        if self.pickled:
            return find_policy(pickle.loads(self.pickled), self.settings)
        if self.checkpoint:
            (path := scratch / "trained.pt").write_bytes(self.checkpoint)
            return find_policy(path)
        return find_policy(self.name, self.settings)


@dataclass(frozen=True)
class Job:
    """Evaluate `policy` or, if `trains`, train the agent that it names."""

    key: str
    scenario: Scenario
    policy: PolicyRecipe
    seed: int
    trains: bool = False
    episodes: int = 1
    trace: Path | None = None  # a folder to create
    models: bytes = b""


@dataclass
class Outcome:
    record: dict[str, Any] = field(default_factory=dict)  # what the study stores
    error: str | None = None
    checkpoint: bytes | None = None
    trace: bytes | None = None  # zipped, from a worker that cannot reach the study's folder


def work(job: Job) -> Outcome:
    with (
        tempfile.TemporaryDirectory(prefix="vecsim-") as scratch,
        redirect_stdout(sys.stderr),
        warnings.catch_warnings(record=True) as warned,
    ):
        try:
            with watching() as used:
                registered.update(pickle.loads(job.models) if job.models else {})
                outcome = (_train if job.trains else _evaluate)(job, Path(scratch))
        except (Exception, SystemExit) as error:
            return Outcome(error=_describe(error))
        ours = [Path(scratch).resolve(), *filter(None, [job.trace])]
        used = {path for path in used if not any(map(path.is_relative_to, ours))}
        outcome.record["used"] = {str(path): _hashes.of(path) for path in sorted(used)}
    outcome.record["notes"] = sorted({str(w.message) for w in warned if w.category is UserWarning})
    return outcome


def _evaluate(job: Job, scratch: Path) -> Outcome:
    summaries = []
    for episode in range(job.episodes):
        seed, out = job.seed + episode * _EPISODE_STRIDE, None if episode else job.trace
        if out:
            shutil.rmtree(out, ignore_errors=True)  # what a killed attempt left
        seed_global_generators(seed)
        policy = job.policy.build(scratch)
        summaries.append(run(job.scenario, policy, seed, out=out, trace=bool(out)).summary)
    return Outcome({"figures": measure(summaries)})


def _train(job: Job, scratch: Path) -> Outcome:
    out = scratch / "trained.pt"
    agent, settings = job.policy.name, job.policy.settings
    record = train(job.scenario, agent, out, job.seed, settings=settings, curve_files=False)
    kept = {"curve": record.get("curve", []), "cpu_seconds": record.get("cpu_seconds")}
    return Outcome(kept, checkpoint=out.read_bytes())


def _describe(error: BaseException) -> str:
    if isinstance(error, VecsimError):
        return str(error)
    if isinstance(error, PolicyError):
        return f"{error}\n{error.own_traceback()}".rstrip()
    return f"{error!r}\n{''.join(traceback.format_exception(error))}".rstrip()


def prepare_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    gc.freeze()
