"""Policies that choose the least predicted cost."""

from typing import Any

from vecsim.policy.decision import Decision
from vecsim.policy.observation import Observation
from vecsim.policy.planner import Planner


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
        """The congestion charge for offloading whole tasks, from columns of `obs.candidates`."""
        planner = Planner(self.link_price, self.server_price)
        return planner.charge(uploads, airtime, backlog, compute)

    def decide(self, obs: Observation) -> Decision:
        """The candidate and the share with the least predicted cost, for each task in turn."""
        planner, count = Planner(self.link_price, self.server_price), len(obs.tasks)
        planner.plan(obs.forecast, count <= (obs.scenario.admit or count))
        helpers = planner.helpers if max(planner.helpers, default=-1) >= 0 else None
        return Decision(planner.targets, planner.shares, planner.ranks or 0.0, helpers)


class Greedy(Priced):
    """The target and share with the least predicted cost for the task itself."""

    def __init__(self) -> None:
        super().__init__(link_price=0.0, server_price=0.0)
