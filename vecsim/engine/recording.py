"""Setting up the record of a run: its manifest, and the map as it was."""

import os
import platform
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import simpy

from vecsim.declarations import Counts, Levels, States, stored_chart
from vecsim.errors import VecsimError
from vecsim.files import sha256
from vecsim.plugins import model_named
from vecsim.trace.recorder import Recorder, RunFacts
from vecsim.version import ENGINE, VERSION
from vecsim.world.buildings.footprints import outlines_of
from vecsim.world.inputs import files_read
from vecsim.world.roads.road import shapes_of
from vecsim.world.world import World

_installed_version = cache(version)  # it searches all of sys.path


def versions() -> dict[str, str]:
    """Of the software that a result depends on."""
    return {
        "vecsim": VERSION,
        "engine": ENGINE,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "scipy": _installed_version("scipy"),  # most runs need not import it
        "simpy": simpy.__version__,
    }


def make_recorder(
    world: World,
    seed: int,
    policy: Mapping[str, Any],
    out: str | os.PathLike[str] | None,
    force: bool,
    trace: bool,
) -> Recorder:
    scenario, layout = world.scenario, world.layout
    facts = RunFacts(scenario, seed, policy["name"], world.duration)
    if not trace:
        if out is not None:
            raise VecsimError("trace=False writes nothing; leave out either it or out.")
        return Recorder(facts)
    from vecsim.trace.storage.writer import RunWriter  # loads pyarrow

    manifest = {
        "started": datetime.now().astimezone().isoformat(timespec="seconds"),
        "seed": seed,
        "policy": policy,
        "duration": world.duration,
        "scenario": scenario.to_dict(),
        "inputs": {
            key: {"path": str(path), "sha256": sha256(path)}
            for key, path in files_read(scenario).items()
        },
        "frame": layout.frame and layout.frame.describe(),
        "trace_start": layout.trace_start if layout.trace else None,
        "versions": versions(),
        "charts": {name: _charts_of(name) for name in scenario.feature_names},
    }
    names = layout.script.names if layout.script else None
    writer = RunWriter(facts, manifest, out, force, names)
    try:
        writer.begin(shapes_of(layout.road), outlines_of(layout.buildings), world.equipment.table())
    except BaseException:
        writer.discard()
        raise
    return writer


def _charts_of(feature: str) -> dict[str, Any]:
    """So that a run draws them without the feature's code."""
    charts = getattr(model_named("feature", feature), "charts", {})
    for name, chart in charts.items():
        if not (name.isidentifier() and isinstance(chart, Levels | Counts | States)):
            raise VecsimError(
                f"the feature '{feature}' cannot have the chart '{name}'; give vecsim.Levels, "
                "Counts or States, under a name of letters, digits and underscores."
            )
    return {name: stored_chart(chart) for name, chart in charts.items()}
