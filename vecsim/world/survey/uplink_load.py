"""How much of each site's airtime the uploads would take, with the interference among them."""

import numpy as np

from vecsim.columns import Array, Columns, spans
from vecsim.world.randomness import Stream
from vecsim.world.world import World

_ROUNDS = 30
_MOMENTS = 6  # at which each sender's interference is drawn
_THINNED = 3  # of so many senders, one is followed through those


def uplink_load(world: World, senders: Columns, site: Array, bits: float) -> Array:
    """By site, if each of the `senders` sends these `bits` each second to its `site`.

    At a moment, a sender meets one random sender of each cell that disturbs its own. That one is
    on the air as often as its cell's load says. More load makes more interference, so the loads are
    found by iteration, from those with none.
    """
    count, channels = world.layout.sites.count, world.channels
    rate, snr = channels.measure(senders, site)
    load = clean = np.bincount(site, bits / rate, count)
    order, sizes = site.argsort(kind="stable"), np.bincount(site, minlength=count)
    pairs = np.array(world.equipment.interfering_pairs(), int).reshape(-1, 2)
    own, other = np.concatenate([pairs, pairs[:, ::-1]]).T
    own, other = own[sizes[other] > 0], other[sizes[other] > 0]
    followed = order[::_THINNED][np.isin(site[order[::_THINNED]], own)]
    if not len(followed):
        return load
    moments, cells = followed.repeat(_MOMENTS), np.arange(count + 1)
    first = site[moments].searchsorted(cells)
    moment, cell = spans(first[own], np.diff(first)[own]), other.repeat(np.diff(first)[own])
    # A slow sender is on the air for longer, and so is more likely to be met.
    airtime, draws, each = (
        np.append(0, (1 / rate[order]).cumsum()),
        Stream(0, "met"),
        np.arange(len(cell)),
    )
    low, high = airtime[site[order].searchsorted(cells)[[cell, cell + 1]]]
    met = order[airtime[1:-1].searchsorted(low + draws.uniform(each) * (high - low))]
    leak, chance = (
        channels.measure(senders.take(met), site[moments[moment]])[1],
        draws.uniform(each, 1),
    )
    undisturbed = np.bincount(site[followed], 1 / rate[followed], count)
    for _ in range(_ROUNDS):
        noise = 1 + np.bincount(moment, leak * (chance < load[cell]), len(moments))
        rates = channels.rates(snr[moments] / noise, site[moments]).reshape(-1, _MOMENTS).mean(1)
        disturbed = np.bincount(site[followed], 1 / rates, count)
        slowed = np.divide(disturbed, undisturbed, out=np.ones(count), where=undisturbed > 0)
        before, load = load, clean * slowed
        if np.allclose(load, before, 1e-3):
            break
    return load
