"""One UAV's flight, and the energy that it takes."""

import math

from vecsim.model.flight import flight_power
from vecsim.scenario.uavs import Uav
from vecsim.world.coverage.moving import Course


class Flight:
    """The UAV that is RSU number `rsu`. It needs `power` (W) at present, and 0 once it is down."""

    def __init__(self, rsu: int, spec: Uav, course: Course) -> None:
        self.rsu, self.spec, self.course = rsu, spec, course
        self.flying = True
        self.power, self._speed = flight_power(spec.power, 0.0), 0.0
        self._capacity = spec.battery or math.inf
        self._spent = self._flown = 0.0  # up to the start of the course

    def spent(self, now: float) -> float:
        """The joules so far."""
        return min(self._spent + self.power * (now - self.course.since), self._capacity)

    def flown(self, now: float) -> float:
        """The metres so far."""
        return self._flown + self._speed * (now - self.course.since)

    def battery(self, now: float) -> float:
        """The joules that are left; inf without a battery."""
        return self._capacity - self.spent(now)

    def empty_at(self) -> float:
        """When the battery will be empty, on the present course."""
        if not self.power:
            return math.inf
        return self.course.since + (self._capacity - self._spent) / self.power

    def steer(self, vx: float, vy: float, now: float) -> bool:
        """Take this velocity (m/s), cut to the top speed. Return whether it is a new one."""
        if (speed := math.hypot(vx, vy)) > self.spec.speed:
            vx, vy = vx * (self.spec.speed / speed), vy * (self.spec.speed / speed)
        if (vx, vy) == (self.course.vx, self.course.vy):
            return False
        self._turn(vx, vy, now)
        self.power = flight_power(self.spec.power, self._speed)
        return True

    def halt(self, now: float) -> None:
        """Stay here, and count no more energy."""
        self._turn(0.0, 0.0, now)
        self.power = 0.0

    def land(self, now: float) -> None:
        """The battery is empty."""
        self.halt(now)
        self._spent, self.flying = self._capacity, False

    def _turn(self, vx: float, vy: float, now: float) -> None:
        self._spent, self._flown = self.spent(now), self.flown(now)
        self._speed = math.hypot(vx, vy)
        self.course.turn(vx, vy, now)
