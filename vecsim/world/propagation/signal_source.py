"""What a link asks of the world."""

from typing import Any

from vecsim.model.radio import RateCurve
from vecsim.world.mobility.locator import Locator
from vecsim.world.mobility.motion import Motion


class SignalSource:
    """Gives one vehicle's signal at a time, which its `curve` turns into a rate. If it `varies`, a
    transfer must read it again at each refresh."""

    def __init__(self, curve: RateCurve, varies: bool) -> None:
        self.curve, self.varies = curve, varies
        self.motion: Any = None
        self._locator: Any = None

    def follow(self, motion: Motion) -> None:
        """Read positions from this block from now on."""
        self.motion, self._locator = motion, None

    def locate(self, vehicle: int, time: float) -> Locator:
        """The vehicle's place, which holds until the next call."""
        if self._locator is None:
            self._locator = Locator(self.motion.legs)
        self._locator.find(vehicle, time)
        return self._locator

    def signal(self, station: int, vehicle: int, time: float) -> float:
        raise NotImplementedError
