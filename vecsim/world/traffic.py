"""The part of a run's traffic that is known in advance: a trace, SUMO's, or parked vehicles."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from vecsim.errors import ScenarioError
from vecsim.formats.data import edition
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.scenario import DEFAULT_DURATION, Scenario
from vecsim.scenario.vehicles import Parked, Replay, Sumo
from vecsim.world.mobility.replay import Replayed, replayed
from vecsim.world.mobility.script import Script, parked
from vecsim.world.randomness import Stream
from vecsim.world.roads.road import Road


@dataclass(frozen=True)
class Traffic:
    """`script` is the run's window of the `trace`, from `start` (s) on. Both are None for traffic
    that is generated as the run goes. `typical` stands for the scripts of all seeds."""

    trace: Replayed | None = None
    start: float = 0.0
    script: Script | None = None
    typical: Script | None = None


def traffic_of(scenario: Scenario, road: Road | None, seed: int) -> Traffic:
    """For SUMO's traffic, `typical` is the script of this seed alone."""
    match spec := scenario.vehicles.mobility:
        case Parked():
            return Traffic(script=_parked(spec.at), typical=_parked(spec.at))
        case Replay():
            return _replay(spec, scenario, road, seed)
        case Sumo() if road:
            from vecsim.world.sumo.traffic import sumo_traffic

            trace, start = sumo_traffic(scenario, road, seed)
            end = start + (scenario.duration or DEFAULT_DURATION) if spec.rate else None
            if spec.path and scenario.duration:
                end = min(start + scenario.duration, trace.script.length or 0.0)
            script = _window(trace, start, end, f"the project {spec.path}")
            return Traffic(trace, start, script, script)
    return Traffic()


def _replay(spec: Replay, scenario: Scenario, road: Road | None, seed: int) -> Traffic:
    whole = spec.model_copy(update={"start": 0.0, "end": None})
    trace = _trace(whole, (edition(spec.path), edition(spec.activity)), road)
    if not trace.script.length:
        raise ScenarioError(f"{spec.path} has only one time step; give a longer trace.")
    start, name = 0.0 if spec.start == "random" else spec.start, f"the trace {spec.path}"
    script = typical = _window(trace, start, spec.end, name)
    if spec.start == "random" and (room := (typical.length or 0) - (scenario.duration or 0)) > 0:
        start = float(np.floor(Stream(seed, "window").uniform(np.zeros(1))[0] * room * 1e3) / 1e3)
        script = _window(trace, start, start + (scenario.duration or 0), name)
    return Traffic(trace, start, script, typical)


@lru_cache(maxsize=4)  # each window is a copy
def _window(trace: Replayed, start: float, end: float | None, name: str) -> Script:
    length = trace.script.length or 0.0
    for key, time in ("start", start + 2 * INSTANT), ("end", end or 0):
        if time > length + INSTANT:
            raise ScenarioError(
                f"vehicles.mobility.{key}: {name} is over after {length:g} s; "
                "count from its first sample."
            )
    return trace.script.between(start, end or length)


@lru_cache(maxsize=32)
def _trace(spec: Replay, _edition: object, road: Road | None) -> Replayed:
    return replayed(spec, road)


_parked = lru_cache(maxsize=4)(parked)
