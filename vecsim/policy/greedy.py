"""Policies that choose the least predicted cost, one task after another."""

from typing import Any

from vecsim.columns import Columns
from vecsim.model.codes import LOCAL
from vecsim.model.cost import CostModel
from vecsim.model.tolerance import INSTANT
from vecsim.policy.decision import Decision
from vecsim.policy.forecast import REMOTE_TARGETS, offers, upload_time
from vecsim.policy.observation import Observation

_OFFER = (
    *("reachable", "link", "server", "crowding", "cores", "room", "backlog", "wait", "uploads"),
    *("airtime", "compute", "transit", "latency"),
)


class Priced:
    """Greedy, but a task also pays for the delay that it puts on others.

    It pays `link_price` x active uploads x its airtime, and `server_price` x the backlog per
    core x its core-seconds. The defaults suit the `highway` scenario.
    """

    needs_idle_slots = False

    def __init__(self, link_price: float = 1.8, server_price: float = 4.6) -> None:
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
        model = CostModel(obs.scenario)
        tasks = obs.tasks.rows("vehicle", "time_left", "cycles", "cpu", "local_backlog")
        options = offered.rows(*_OFFER)
        # What this slot's earlier choices add to each link, server and vehicle.
        new_uploads = [0.0] * (len(obs.servers) + 1)
        new_work = [0.0] * len(new_uploads)
        new_parts = [0] * len(new_uploads)
        new_local: dict[int, float] = {}
        targets, shares, ranks = [], [], []
        all_admitted = len(tasks) <= (obs.scenario.admit or len(tasks))
        for row, (vehicle, time_left, cycles, cpu, local_wait) in enumerate(tasks):
            local_time = cycles / cpu
            local_wait += new_local.get(vehicle, 0.0)
            local_end = local_wait + local_time
            least = model.cost(local_end, 0.0, local_end > time_left + INSTANT)
            best_target, best_share, best = LOCAL, 0.0, None
            for target, option in zip(REMOTE_TARGETS, options[row :: len(tasks)], strict=True):
                reachable, link, server, _, _, room, backlog, wait, uploads, *times = option
                if not reachable or new_parts[server] >= room:
                    continue
                airtime, compute, transit, latency = times
                uploads += new_uploads[link]
                upload = upload_time(airtime, uploads)
                share, cost = model.best_share(
                    time_left,
                    local_wait,
                    local_time,
                    remote_wait=latency + wait + new_work[server],
                    remote_time=upload + compute + transit,
                    extra_energy=model.energy(-local_time, upload, compute),
                    extra_charge=self.charge(uploads, airtime, backlog + new_work[server], compute),
                )
                if cost < least:
                    least, best_target, best_share, best = cost, target, share, option
            targets.append(best_target)
            shares.append(best_share)
            if not all_admitted:  # most will be declined, so none counts against another
                ranks.append(-least - model.cost(0.0, model.energy(local_time, 0.0, 0.0), False))
                continue
            if best:
                _, link, server, crowding, cores, *_, airtime, compute, _, _ = best
                new_uploads[link] += crowding * (airtime > 0)
                new_parts[server] += 1
                new_work[server] += best_share * compute / cores
            new_local[vehicle] = new_local.get(vehicle, 0.0) + (1 - best_share) * local_time
        return Decision(targets, shares, ranks or 0.0)


class Greedy(Priced):
    """The target and share with the least predicted cost for the task itself."""

    def __init__(self) -> None:
        super().__init__(link_price=0.0, server_price=0.0)
