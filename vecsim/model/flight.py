"""The power that a UAV needs to fly."""

import math

from vecsim.scenario.uavs import FlightPower


def flight_power(rotor: FlightPower, speed: float) -> float:
    """Return the power of a UAV in level flight (W), by the model of Zeng, Xu and Zhang, "Energy
    Minimization for Wireless Communication With Rotary-Wing UAV", 2019.

    :param rotor: The constants of the UAV.
    :param speed: Its steady speed (m/s).
    """
    blades = rotor.blade_profile * (1 + 3 * (speed / rotor.tip_speed) ** 2)
    ratio = (speed / rotor.induced_velocity) ** 2 / 2
    # The paper's sqrt(1 + ratio^2) - ratio, in a form that loses no digits at high speed.
    induced = rotor.induced / math.sqrt(math.hypot(1, ratio) + ratio)
    drag = rotor.drag_ratio * rotor.air_density * rotor.solidity * rotor.disc_area / 2
    return blades + induced + drag * speed**3
