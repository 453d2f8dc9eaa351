"""`vecsim check`"""

from typing import Any

from vecsim.cli import options
from vecsim.cli.reporting import print_json, reported
from vecsim.wording import figure, plural, prefixed, seconds


def check(
    scenario: options.ScenarioArgument,
    overrides: options.Overrides = None,
    as_json: options.AsJson = False,
) -> None:
    """Validate and describe a scenario, without running it."""
    with reported():
        from vecsim.world import description

        facts = description.check(options.scenario_from(scenario, overrides))
        print_json(facts) if as_json else _print(facts)


def _print(facts: dict[str, Any]) -> None:
    from vecsim.cli.tables import say

    road, vehicles, rsus, tasks = (facts[key] for key in ("road", "vehicles", "rsus", "tasks"))
    rates = ", ".join(f"{name} {figure(rate)}/s" for name, rate in tasks["rates"].items())
    capacity = ", ".join(
        f"{tier} {cycles if isinstance(cycles, str) else prefixed(cycles, 'Hz')}"
        for tier, cycles in facts["capacity"].items()
        if cycles
    )
    lines = {
        "time": f"{seconds(facts['duration'])} in slots of {seconds(facts['slot'])}",
        "road": f"{plural(road['edges'], 'directed edge')}, {figure(road['length'] / 1e3, 'km')}"
        if road["edges"]
        else "none",
        "vehicles": f"{vehicles['count']:,} ({vehicles['kind']}), "
        f"on average {figure(vehicles['mean_on_map'])} on the map",
        "RSUs": f"{rsus['count']:,}, each reaching {figure(rsus['radius'], 'm')}",
        "tasks": f"about {tasks['expected']:,.0f} ({rates})",
        "demand": f"{prefixed(facts['demand']['cycles_per_second'], 'Hz')} of computing, "
        f"{prefixed(facts['demand']['bits_per_second'], 'bit/s')} of input",
        "capacity": capacity or "none",
    }
    say(f"{facts['name']} is a valid scenario.")
    for label, text in lines.items():
        say(f"  {label:<9} {text}")
