"""Live channels: each signal is asked for at its time, under the latest controls."""

from typing import Any

import numpy as np

from vecsim.columns import Array, Table
from vecsim.engine.feature import Feature
from vecsim.engine.parts.assignment import Assignment
from vecsim.world.coverage.moving import MovingChannel
from vecsim.world.propagation.helpers import Helpers


class LiveChannels(Feature):
    """Its control is for the channels alone. They see all other controls too."""

    def __init__(self, sim: Any) -> None:
        super().__init__(sim)
        self._network, world = sim.system.network, sim.world
        sources = [*world.channels.distinct, world.cellular_channel, world.helpers]
        found = [_live_model(each) for each in sources]
        self._models = list({id(each): each for each in found if each is not None}.values())
        sim.system.dispatcher.told_of_controls.append(self._follow)

    def control_space(self) -> Any:
        return self._models[0].control_space() if self._models else None

    def check_control(self, action: Any) -> Any:
        for model in self._models:
            action = model.check_control(action)
        return action

    def control(self, action: Any) -> None:
        """The action reaches the channels in `_follow`, together with the other controls."""

    def amend(self, name: str, table: Table, now: float) -> dict[str, Array] | None:
        """The world worked out no rates ahead, so they are measured now."""
        if name != "tasks":
            return None
        columns: dict[str, Array] = {}
        senders = [self._network.vehicles[each] for each in table["vehicle"].tolist()]
        for prefix, points in (
            ("", [each.access_point for each in senders]),
            ("cellular_", [self._network.cellular] * len(senders)),
        ):
            measured = [
                (0.0, 0.0) if point is None else point.uplink.measure(sender.id, now)
                for point, sender in zip(points, senders, strict=True)
            ]
            rate, snr = np.array(measured, float).reshape(-1, 2).T
            columns |= {f"{prefix}rate": rate, f"{prefix}snr": snr}
        return columns

    def assign(self, assignments: list[Assignment], now: float) -> None:
        """The slot's controls may have changed the rates that the policy saw."""
        for each in assignments:
            vehicle = each.task.vehicle
            point = each.via or vehicle.access_point
            each.rate = 0.0 if point is None else point.uplink.measure(vehicle.id, now)[0]

    def _follow(self, controls: dict[str, Any], now: float) -> None:
        for model in self._models:
            model.controls = {**model.controls, **controls}
        v2v, network = self.sim.features.get("v2v"), self._network
        sidelinks = v2v.access_points() if v2v else []
        for point in filter(None, [*network.access_points, network.cellular, *sidelinks]):
            if _live_model(point.uplink.medium.source) is not None:
                point.uplink.read_again(now)
                point.downlink.read_again(now)
        self.sim.system.lifecycle.check_lost_signals(now)


def _live_model(source: Any) -> Any:
    """The user's channel behind a source of signals, if it is live. Some sources wrap another."""
    if isinstance(source, Helpers):
        source = source.channel
    elif isinstance(source, MovingChannel):
        source = source.fixed
    return getattr(source, "live_model", None)
