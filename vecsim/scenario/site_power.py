"""The power that a site draws."""

from vecsim.scenario.fields import Section, Time, Watts, setting


class SitePower(Section):
    """What an RSU and its server draw, apart from the tasks' energy. With this section, a policy
    can put the server to sleep."""

    idle: Watts = setting(
        "0 W", description="The site's power while the server is awake or waking."
    )
    busy: Watts = setting(
        "0 W", description="The power that is added to `idle` for each core that has work."
    )
    asleep: Watts = setting("0 W", description="The site's power while the server sleeps.")
    wake: Time = setting("0 s", description="How long the server takes to wake.")
