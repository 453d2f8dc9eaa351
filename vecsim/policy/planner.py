"""Choosing the least predicted cost, one task after another."""

from typing import Any

from vecsim.model.codes import LOCAL
from vecsim.model.tolerance import INSTANT
from vecsim.policy.forecast import Forecast


class Planner:
    """Fills `targets`, `shares`, `helpers` and `ranks`, with a value for each task."""

    def __init__(self, link_price: float, server_price: float) -> None:
        self._link_price, self._server_price = link_price, server_price
        self.targets: list[int] = []
        self.shares: list[float] = []
        self.helpers: list[int] = []
        self.ranks: list[float] = []

    def charge(self, uploads: Any, airtime: Any, backlog: Any, compute: Any) -> Any:
        """The congestion charge for offloading whole tasks, given as arrays."""
        return _charge(self, uploads, airtime, backlog, compute)

    def plan(self, forecast: Forecast, all_admitted: bool) -> None:
        """Unless `all_admitted`, most tasks will be declined, so none counts against another."""
        model, price_unit = forecast.model, forecast.model.price_unit
        forecast.clear_bookings()
        for task in forecast.tasks:
            own = task.on_board
            if model.reads_task:
                model.consider(forecast.task_table, task.row)
            local_wait, local_energy = own.wait(), own.server.power * own.compute
            local_end = local_wait + own.compute
            least = model.cost_of(local_end, 0.0, local_end > task.time_left + INSTANT)
            best, best_share = None, 0.0
            for candidate in task.remote:
                if not candidate.has_room():
                    continue
                server, upload = candidate.server, candidate.upload_time()
                on_air = upload if candidate.link.sharing.own_band else candidate.airtime
                energy = model.transmit_power * on_air + server.power * candidate.compute
                backlog = server.backlog + server.booked_work
                charge = _charge(
                    self, candidate.uploads(), candidate.airtime, backlog, candidate.compute
                )
                share, cost = model.best_share(
                    task.time_left,
                    local_wait,
                    own.compute,
                    candidate.latency + candidate.wait(),
                    upload + candidate.compute + candidate.transit,
                    energy - local_energy,
                    price_unit * charge + model.price_weight * (candidate.price - own.price),
                    task.subtask < 0,
                )
                if cost < least:
                    least, best, best_share = cost, candidate, share
            self.targets.append(LOCAL if best is None else best.target)
            self.helpers.append(-1 if best is None else best.helper)
            self.shares.append(best_share)
            if not all_admitted:
                self.ranks.append(
                    -least
                    - model.cost_of(0.0, local_energy, False)
                    - model.price_weight * own.price
                )
                continue
            if best is not None:
                best.book(best_share)
            own.book(1.0 - best_share)


def _charge(planner: Planner, uploads: Any, airtime: Any, backlog: Any, compute: Any) -> Any:
    return planner._link_price * uploads * airtime + planner._server_price * backlog * compute
