"""Flying access points, and the power of sites."""

from vecsim.scenario.fields import Point, Section, setting


class Uav(Section):
    """A flying RSU with a server."""

    at: Point = setting(description="Where it starts.")
