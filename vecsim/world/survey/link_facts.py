"""What a scenario's links carry, and how much spectrum they take for granted."""

from typing import Any

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.scenario.links import LinkSpec
from vecsim.world.world import World

_SIDELINK_SAMPLES = 2000


def link_facts(world: World, driving: Columns, rsu: Array) -> dict[str, Any]:
    """By section, given samples of the `driving` and the `rsu` at each (-1 if none).

    Each has `median_rate` (bit/s, alone on the link), `efficiency` (the same in bit/s/Hz),
    `bandwidth` (Hz, each way), its `split` and `channels`, the number of `bands`, and the
    `spectrum` of them all (Hz, uplink and downlink together).
    A figure that has no meaning is None.
    """
    scenario, facts = world.scenario, {}
    first = world.layout.ground.count
    own = {first + n: (f"uavs.{n}", uav.link) for n, uav in enumerate(scenario.uavs) if uav.link}

    def rates_at(rows: Array) -> Array:
        return world.measure(driving.take(rows), rsu[rows])[0]

    if count := world.layout.sites.count - len(own):
        rates = rates_at((rsu >= 0) & ~np.isin(rsu, list(own)))
        reuse = scenario.rsus.interference.reuse if scenario.rsus.interference else count
        facts["rsus"] = _facts(scenario.rsus.link, rates, min(reuse, count))
    for site, (section, link) in own.items():
        facts[section] = _facts(link, rates_at(rsu == site), 1)
    if scenario.cellular and world.cellular_channel:
        rates = world.cellular_channel.rates(driving, 0 * rsu)
        facts["cellular"] = _facts(scenario.cellular.link, rates, 1)
    if helpers := world.helpers:
        # Pairs are spread evenly over the distances in range. Each helper has a band of its own.
        pair = np.arange(_SIDELINK_SAMPLES)
        apart, zero = (pair + 0.5) / len(pair) * helpers.spec.range, 0.0 * pair
        senders = Columns(vehicle=pair, time=zero, x=apart, y=zero, driven=zero)
        facts["v2v"] = _facts(helpers.spec.link, helpers.channel.rates(senders, 0 * pair), None)
    return facts


def _facts(link: LinkSpec, rates: Array, bands: int | None) -> dict[str, Any]:
    rate, bandwidth = (
        float(np.median(rates)) if len(rates) else None,
        getattr(link, "bandwidth", None),
    )
    bands = bands if link.shared and bandwidth else None  # unshared, each transfer has a band
    return {
        "median_rate": rate,
        "efficiency": rate / bandwidth if rate and bandwidth else None,
        "bandwidth": bandwidth,
        "shared": link.shared,
        "split": link.split,
        "channels": link.channels,
        "bands": bands,
        "spectrum": 2 * bands * bandwidth if bands and bandwidth else None,
    }
