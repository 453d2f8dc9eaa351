"""What a learner sees of each task: one row for each place where it could run.

Times are given in units of the task's own local computing time, and against its deadline, so
the rows mean the same whatever the number of vehicles and RSUs.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import vecsim

TARGETS = np.array([*vecsim.REMOTE_TARGETS, vecsim.LOCAL])

FEATURES = (
    *("is_edge", "is_cloud", "waited", "local_wait", "airtime", "compute", "transit", "latency"),
    *("wait", "backlog", "inbound", "upload_backlog", "peer_airtime", "peer_work"),
    *("uploads", "peers", "urgency", "exit_risk", "one_per_core"),
    *("delay_worth", "miss_worth", "offload_worth", "charge"),
)

# From these the critic forecasts a share's cost. Times and costs are in the task's own units.
TERMS = (
    *("local_wait", "remote_wait", "remote_time", "urgency"),
    *("delay_worth", "miss_worth", "local_worth", "offload_worth", "charge"),
)

# Tasks of one slot are decided together. A task reckons that this share of the others who could
# use its link or server will do so.
_PEER_SHARE = 0.25

Array = NDArray[np.float32]


@dataclass(frozen=True)
class Options:
    """Arrays over (target, task): the features, the critic's terms, and what can be reached."""

    features: Array
    terms: Array
    reachable: NDArray[np.bool_]
    cost_unit: NDArray[np.float64]  # by task


def options(obs: vecsim.Observation, prices: vecsim.Priced) -> Options:
    tasks, model, offers = obs.tasks, vecsim.CostModel(obs.scenario), vecsim.offers(obs)
    count = len(tasks)
    time_unit = tasks.cycles / tasks.cpu + 1e-3 * obs.scenario.slot
    local_energy = model.energy(time_unit, 0.0, 0.0)
    cost_unit = model.cost(time_unit, local_energy, 0.1) + 1e-12

    def of_peers(place: NDArray[np.int64], amount: NDArray[np.float64]) -> NDArray[np.float64]:
        """The sum over this slot's other tasks that could use the same link or server."""
        amount = amount * offers.reachable
        return np.bincount(place + 1, amount)[place + 1] - amount

    peers = of_peers(offers.link, offers.shared)
    peer_work = of_peers(offers.server, offers.compute / offers.cores)
    uploads = offers.uploads + _PEER_SHARE * peers
    upload = vecsim.upload_time(offers.airtime, uploads)
    backlog = offers.backlog + _PEER_SHARE * peer_work
    remote = {
        "airtime": offers.airtime,
        "compute": offers.compute,
        "transit": offers.transit,
        "latency": offers.latency,
        "wait": offers.wait,
        "backlog": offers.backlog,
        "inbound": offers.inbound / offers.cores,
        "upload_backlog": offers.upload_backlog,
        "peer_airtime": of_peers(offers.link, offers.airtime * offers.shared),
        "peer_work": peer_work,
        "remote_wait": offers.latency + offers.wait,
        "remote_time": upload + offers.compute + offers.transit,
    }
    times = np.reshape(list(remote.values()), (-1, 2, count)) / time_unit
    of_offer = dict(zip(remote, times, strict=True))
    offload_energy = model.energy(0.0, upload, offers.compute).reshape(2, count)
    charge = prices.charge(uploads, offers.airtime, backlog, offers.compute).reshape(2, count)
    of_offer |= {
        "is_edge": np.array([[1.0], [0.0]]),
        "is_cloud": np.array([[0.0], [1.0]]),
        "uploads": offers.uploads.reshape(2, count),
        "peers": peers.reshape(2, count),
        "one_per_core": 1 / offers.cores.reshape(2, count),
        "offload_worth": model.cost(0.0, offload_energy, 0.0) / cost_unit,
        "charge": charge / cost_unit,
    }
    of_task = {
        "waited": (obs.time - tasks.created) / time_unit,
        "local_wait": tasks.local_backlog / time_unit,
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
    return Options(np.log1p(stacked(FEATURES).clip(0)), stacked(TERMS), reachable, cost_unit)
