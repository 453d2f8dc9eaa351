"""The charts of batteries, services and sleeping sites, from the tables that they logged."""

from collections.abc import Callable

import numpy as np

from vecsim.columns import Array
from vecsim.report.charts import Chart, Heatmap, Line, Lines
from vecsim.report.digest import MOST_NODES, Digest, Load
from vecsim.report.happenings import ASLEEP, site_states
from vecsim.scenario.scenario import Scenario
from vecsim.trace.analysis.spans import Periods

_MOST_POINTS = 400
_SERVICE_EVENTS = {
    "wait": "parts that waited",
    "redirect": "parts sent elsewhere",
    "fetch": "fetches",
    "evict": "evictions",
    "move": "moves",
}


def battery(digest: Digest) -> Lines:
    """The mean and the lowest level of the vehicles' batteries."""
    lines, note = [], "At each boundary, before its tasks start."
    if rows := digest.logged("battery"):
        size = -(-len(rows) // _MOST_POINTS)
        first = np.arange(0, len(rows), size)
        count = np.diff(first, append=len(rows))
        time, mean = (np.add.reduceat(each, first) / count for each in (rows.time, rows.mean_level))
        least = np.minimum.reduceat(rows.least_level, first)
        lines = [Line("mean", time, mean), Line("lowest", time, least)]
        note += f" Each point stands for {size:,} boundaries." * (size > 1)
    return Lines(
        title="Batteries",
        x_label="time (s)",
        y_label="energy in a vehicle's battery (J)",
        lines=lines,
        note=note,
        if_empty="No vehicle had one.",
    )


def cache(digest: Digest) -> Lines:
    """How often services were missed, fetched, evicted and moved."""
    lines, times = [], np.linspace(0, digest.end, _MOST_POINTS)
    if rows := digest.logged("services"):
        lines = [
            Line(label, times, np.sort(rows.time[chosen]).searchsorted(times, "right"))
            for event, label in _SERVICE_EVENTS.items()
            if (chosen := rows.event == event).any()
        ]
    return Lines(
        title="Caching and migration",
        x_label="time (s)",
        y_label="count so far",
        lines=lines,
        note="Of all servers together. A flat line means that the servers hold what tasks need.",
        if_empty="No service was fetched or moved.",
    )


def sleep(digest: Digest) -> Heatmap:
    """When each server was asleep."""
    sites = len(digest.sites)
    load = Load(sites, digest.end)
    states = site_states(digest)
    sleeps = states.take(states.what == ASLEEP)
    load.add(sleeps.unit, Periods(start=sleeps.start, end=sleeps.end))
    shown = range(min(sites, MOST_NODES))
    values: Array = 100 * np.array([load.of(server) for server in shown])
    return Heatmap(
        title="Sleeping servers",
        x_label="time (s)",
        rows=[f"server {server}" for server in shown] if values.any() else [],
        x=load.times,
        values=values,
        value_label="time asleep (%)",
        top=100,
        note=f"Means over {load.step:.3g} s."
        + f" Only the first {MOST_NODES} of {sites}." * (sites > MOST_NODES),
        if_empty="None slept.",
    )


FEATURE_CHARTS: dict[str, Callable[[Digest], Chart]] = {
    "battery": battery,
    "cache": cache,
    "sleep": sleep,
}


def charts_for(scenario: Scenario) -> list[str]:
    """Those of FEATURE_CHARTS whose model the scenario has."""
    sleeps = any(server.power for server in scenario.site_servers)
    models = scenario.vehicles.battery, scenario.services, sleeps
    return [name for name, model in zip(FEATURE_CHARTS, models, strict=True) if model]
