"""Policies that choose the least predicted cost, one task after another."""

from typing import Any

import numpy as np

from vecsim.columns import Columns, concat
from vecsim.model.codes import LOCAL, V2V
from vecsim.model.cost import CostModel
from vecsim.model.tolerance import INSTANT
from vecsim.policy.decision import Decision
from vecsim.policy.forecast import REMOTE_TARGETS, further_offers, offers, upload_time
from vecsim.policy.observation import Observation

_REMOTE = np.array(REMOTE_TARGETS)
_OPTION = (
    *("reachable", "link", "server", "room", "backlog", "wait", "uploads"),
    *("airtime", "compute", "transit", "latency", "own_band", "power"),
)


class Priced:
    """Greedy, but a task also pays for the delay that it puts on others.

    It pays `link_price` x active uploads x its airtime, and `server_price` x the backlog per
    core x its core-seconds. Prices are in `CostModel.price_unit`, so they suit any scale of the
    cost. The defaults suit the `highway` scenario.
    """

    needs_idle_slots = False

    def __init__(self, link_price: float = 1.8, server_price: float = 3.9) -> None:
        if not (link_price >= 0 and server_price >= 0):
            raise ValueError("link_price and server_price must be at least 0")
        self.link_price, self.server_price = link_price, server_price

    def charge(self, uploads: Any, airtime: Any, backlog: Any, compute: Any) -> Any:
        """The congestion charge for offloading a whole task; numbers or arrays."""
        return self.link_price * uploads * airtime + self.server_price * backlog * compute

    def decide(self, obs: Observation) -> Decision:
        return self.choose(obs, offers(obs))

    def choose(self, obs: Observation, offered: Columns) -> Decision:
        """For a caller that has the `offers` already."""
        model, count = CostModel(obs.scenario), len(obs.tasks)
        tasks = obs.tasks.rows("vehicle", "time_left", "cycles", "cpu", "local_backlog", "subtask")
        offered, rows_of = _options(obs, offered)
        options = offered.rows(*_OPTION)
        crowding, cores = offered.crowding.tolist(), offered.cores.tolist()
        places = max(len(obs.servers), int(offered.server.max(initial=0))) + 1
        fetching = _fetch_times(obs) if obs.scenario.subtask_names else {}
        # What this slot's earlier choices add to each link, server and vehicle.
        new_uploads, new_work, new_parts = [0.0] * places, [0.0] * places, [0.0] * places
        new_local: dict[int, float] = {}
        chosen, shares, ranks = [], [], []
        price_unit = model.price_unit
        all_admitted = count <= (obs.scenario.admit or count)
        for row, (vehicle, time_left, cycles, cpu, local_wait, subtask) in enumerate(tasks):
            local_time = cycles / cpu
            local_energy = model.local_power(cpu) * local_time
            local_wait += new_local.get(vehicle, 0.0)
            local_start = max(local_wait, fetching.get(row, 0.0)) if fetching else local_wait
            local_end = local_start + local_time
            least = model.cost(local_end, 0.0, local_end > time_left + INSTANT)
            best_share, best = 0.0, -1
            for option in rows_of[row]:
                (
                    reachable, link, server, room, backlog, wait, uploads,
                    airtime, compute, transit, latency, own_band, power,
                ) = options[option]  # fmt: skip
                if not reachable or new_parts[server] >= room:
                    continue
                uploads += new_uploads[link]
                upload = upload_time(airtime, uploads)
                remote_wait = latency + wait + new_work[server]
                remote_time = upload + compute + transit
                on_air = upload if own_band else airtime
                energy = model.transmit_power * on_air + power * compute - local_energy
                charge = self.charge(uploads, airtime, backlog + new_work[server], compute)
                share, cost = model.best_share(
                    time_left, local_wait, local_time, remote_wait, remote_time,
                    energy, price_unit * charge, subtask < 0,
                )  # fmt: skip
                if cost < least:
                    least, best_share, best = cost, share, option
            chosen.append(best)
            shares.append(best_share)
            if not all_admitted:  # most will be declined, so none counts against another
                ranks.append(-least - model.cost(0.0, local_energy, False))
                continue
            if best >= 0:
                _, link, server, _, _, _, _, airtime, compute, *_ = options[best]
                new_uploads[link] += crowding[best] if airtime else 0.0
                new_parts[server] += 1.0
                new_work[server] += best_share * compute / cores[best]
            new_local[vehicle] = new_local.get(vehicle, 0.0) + (1.0 - best_share) * local_time
        targets = np.append(offered.target, LOCAL)[chosen]
        helpers = (
            np.append(offered.helper, -1)[chosen] if obs.scenario.v2v and V2V in targets else None
        )
        return Decision(targets, shares, ranks or 0.0, helpers)


def _options(obs: Observation, usual: Columns) -> tuple[Columns, list[Any]]:
    """All offers, with their `target` and `helper`; and for each task, the rows of its own."""
    count = len(obs.tasks)
    offered = usual.extended(target=_REMOTE.repeat(count), helper=np.full(2 * count, -1))
    rows_of: list[Any] = list(zip(range(count), range(count, 2 * count), strict=True))
    if obs.scenario.v2v or len(obs.backhaul.links):
        further = further_offers(obs, usual)
        further = further.take(further.reachable)
        for option, row in enumerate(further.row.tolist(), len(offered)):
            rows_of[row] += (option,)
        offered = concat([offered, further])
    return offered, rows_of


def _fetch_times(obs: Observation) -> dict[int, float]:
    """By row: how long a subtask's input would take to come down to the vehicle."""
    tasks = obs.tasks
    rate = np.maximum(np.where(tasks.rate > 0, tasks.rate, tasks.cellular_rate), 1e-9)
    return dict(enumerate((tasks.away / rate).tolist()))


class Greedy(Priced):
    """The target and share with the least predicted cost for the task itself."""

    def __init__(self) -> None:
        super().__init__(link_price=0.0, server_price=0.0)
