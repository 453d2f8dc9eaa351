"""The power that a site draws."""

from vecsim.scenario.fields import Section, Watts, setting


class SitePower(Section):
    """What an RSU and its server draw, apart from the tasks' energy."""

    idle: Watts = setting("0 W", description="While it is awake.")
