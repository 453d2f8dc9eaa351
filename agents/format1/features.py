"""What these agents see of each task: one row for each place where it could run.

Times are given in units of the task's own local computing time, and against its deadline, so
the rows mean the same whatever the number of vehicles and RSUs. Tasks of one slot are decided
together, so each reckons that its peers will do what `priced` would have them do.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vecsim

from .demand import Demand

TARGETS = np.array([*vecsim.REMOTE_TARGETS, vecsim.LOCAL])

FEATURES = (
    *("is_edge", "is_cloud", "waited", "local_wait", "airtime", "compute", "transit", "latency"),
    *("wait", "backlog", "inbound", "upload_backlog", "uploads", "one_per_core"),
    *("earlier_uploads", "later_uploads", "peer_airtime", "earlier_work", "later_work"),
    *("urgency", "exit_risk", "delay_worth", "miss_worth", "offload_worth", "charge"),
)

# From these a share's cost is forecast. Times and costs are in the task's own units.
TERMS = (
    *("local_wait", "remote_wait", "remote_time", "urgency"),
    *("delay_worth", "miss_worth", "local_worth", "offload_worth", "charge"),
)

Array = NDArray[Any]


@dataclass(frozen=True)
class Options:
    """Arrays over (target, task): the features, the forecast's terms, and what can be reached."""

    features: Array
    terms: Array
    reachable: Array
    cost_unit: Array  # by task
    rank: Any  # for a scenario that admits only some


def options(
    obs: vecsim.Observation,
    demand: Demand,
    link_price: float,
    server_price: float,
    vehicle_price: float,
) -> Options:
    tasks, model, offers = obs.tasks, vecsim.CostModel(obs.scenario), vecsim.offers(obs)
    priced = vecsim.Priced(link_price, server_price, every_server=False, allocate=False)
    count = len(tasks)
    time_unit = tasks.cycles / tasks.cpu + 1e-3 * obs.scenario.slot
    local_energy = model.local_power(tasks.cpu) * time_unit
    cost_unit = model.cost(time_unit, local_energy, 0.1) + 1e-300

    plan = priced.decide(obs)
    peers = _Peers(plan, offers, obs.scenario.admit)
    on_link = [
        offers.crowding * (offers.airtime > 0),
        offers.airtime * offers.crowding * peers.share,
    ]
    (earlier_uploads, earlier_airtime), (later_uploads, later_airtime) = peers.around(
        offers.link, np.array(on_link)
    )
    earlier_work, later_work = peers.around(
        offers.server, offers.compute / offers.cores * peers.share
    )
    own_work = _twice(time_unit) * (1 - peers.share)
    earlier_local, _ = peers.around(_twice(tasks.vehicle), own_work, also_local=True)

    upload = vecsim.upload_time(offers.airtime, offers.uploads + earlier_uploads + later_uploads)
    remote = {
        **{name: offers[name] for name in ("airtime", "compute", "transit", "latency")},
        **{name: offers[name] for name in ("wait", "backlog", "upload_backlog")},
        "inbound": offers.inbound / offers.cores,
        "peer_airtime": earlier_airtime + later_airtime,
        "earlier_work": earlier_work,
        "later_work": later_work,
        "remote_wait": offers.latency + offers.wait + earlier_work * (offers.room > offers.cores),
        "remote_time": upload + offers.compute + offers.transit,
    }
    times = np.reshape(list(remote.values()), (-1, 2, count)) / time_unit
    charge = priced.charge(
        offers.uploads + earlier_uploads,
        offers.airtime,
        offers.backlog + earlier_work,
        offers.compute,
    )
    # Work that is offloaded no longer holds up the vehicle's next tasks.
    relief = vehicle_price * time_unit * demand.cycles_per_second / tasks.cpu
    on_air = np.where(offers.own_band, upload, offers.airtime)
    offload_energy = (model.transmit_power * on_air + offers.power * offers.compute).reshape(
        2, count
    )
    of_offer = dict(zip(remote, times, strict=True)) | {
        "is_edge": np.array([[1.0], [0.0]]),
        "is_cloud": np.array([[0.0], [1.0]]),
        "uploads": offers.uploads.reshape(2, count),
        "earlier_uploads": earlier_uploads.reshape(2, count),
        "later_uploads": later_uploads.reshape(2, count),
        "one_per_core": 1 / offers.cores.reshape(2, count),
        "offload_worth": model.cost(0.0, offload_energy, 0.0) / cost_unit,
        "charge": (charge.reshape(2, count) - relief) * model.price_unit / cost_unit,
    }
    of_task = {
        "waited": (obs.time - tasks.created) / time_unit,
        "local_wait": (tasks.local_backlog + earlier_local[:count]) / time_unit,
        "urgency": time_unit / np.maximum(tasks.time_left, 0.01 * time_unit),
        "exit_risk": (tasks.rsu >= 0) * time_unit / (tasks.dwell + time_unit),
        "delay_worth": model.cost(time_unit, 0.0, 0.0) / cost_unit,
        "local_worth": model.cost(0.0, local_energy, 0.0) / cost_unit,
        "miss_worth": model.miss_penalty / cost_unit,
    }

    def stacked(names: tuple[str, ...]) -> Array:
        table = np.zeros((len(TARGETS), count, len(names)), np.float32)
        for index, name in enumerate(names):
            if name in of_task:
                table[..., index] = of_task[name]
            else:
                table[:2, :, index] = of_offer[name]
        return table

    reachable = np.ones((len(TARGETS), count), bool)
    reachable[:2] = offers.reachable.reshape(2, count)
    return Options(np.arcsinh(stacked(FEATURES)), stacked(TERMS), reachable, cost_unit, plan.rank)


def _twice(by_task: Any) -> Array:
    """By offer."""
    return np.concatenate([by_task, by_task])


class _Peers:
    """What the other tasks of the slot are expected to put on a link, a server or a vehicle."""

    def __init__(self, plan: vecsim.Decision, offers: vecsim.Candidates, admit: int | None) -> None:
        targets, count = np.asarray(plan.target), len(offers) // 2
        self.task = _twice(np.arange(count))
        self.share = _twice(plan.share)
        self.chosen = self.task[:count] + count * (targets == vecsim.CLOUD)  # a row of `offers`
        self.offloads = (targets != vecsim.LOCAL) & (targets != vecsim.V2V)
        self.admitted = count <= (admit or count)  # or else most are declined, and none counts

    def around(self, place: Array, amount: Array, also_local: bool = False) -> tuple[Array, Array]:
        """For each offer, the sums over the earlier and over the later tasks at its place.
        `amount` may have several rows."""
        count = len(self.chosen)
        key = place * count + self.task
        rows = self.chosen[key[self.chosen].argsort()]
        counted = (self.offloads[self.task[rows]] | also_local) & self.admitted
        total = np.zeros((count + 1, *amount.shape[:-1]))
        (amount.take(rows, -1) * counted).T.cumsum(0, out=total[1:])
        first = key - self.task
        bounds = key[rows].searchsorted([first, key, key + 1, first + count])
        start, before, after, end = total.take(bounds, 0)
        return (before - start).T, (end - after).T
