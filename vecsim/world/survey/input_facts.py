"""What was read from a scenario's files, and what was left out."""

from typing import Any

from vecsim.scenario.links import RadioLink
from vecsim.scenario.scenario import Scenario
from vecsim.world.layout import Layout
from vecsim.world.workload.graph_files import graph_facts
from vecsim.world.workload.task_list import made_of


def inputs_of(scenario: Scenario, layout: Layout) -> dict[str, Any]:
    """By the key that names a file: what was `read`, what was `left_out`, by reason, and a
    table's `unused_columns`."""
    found = {
        "road.path": layout.road and layout.road.facts,
        "buildings.path": layout.buildings and layout.buildings.facts,
        "vehicles.mobility.path": layout.trace and layout.trace.facts,
        "rsus.placement.path": _site_facts(scenario, layout.sites.facts),
    }
    for index, listed in enumerate(layout.task_lists):
        if listed:
            within = int((listed.rows.time < layout.duration).sum())
            lost = {"rows after the end": len(listed.rows) - within}
            if layout.script:
                lost["rows at a time when their vehicle is off the map"] = within - made_of(
                    listed, layout.script, layout.duration
                )
            found[f"tasks.{index}.arrivals.file"] = listed.facts | {
                "left_out": listed.facts["left_out"] | lost
            }
    found |= graph_facts(scenario)
    files = scenario.input_files
    return {
        key: {
            "path": str(files.get(key) or facts.get("path", "graph")),
            "read": facts["read"],
            "left_out": {reason: count for reason, count in facts["left_out"].items() if count},
            "unused_columns": list(facts.get("unused_columns", ())),
        }
        for key, facts in found.items()
        if facts
    }


def _site_facts(scenario: Scenario, facts: dict[str, Any] | None) -> dict[str, Any] | None:
    """Some columns have an effect only in some scenarios."""
    if not facts:
        return None
    rsus, headers = scenario.rsus, facts["headers"]
    has_effect = {
        "type": any(each.type is not None for each in (*rsus.servers, *rsus.radios)),
        "band": rsus.interference is not None,
        "height": any(isinstance(each, RadioLink) for each in rsus.links.values()),
    }
    idle = [headers[role] for role in headers if not has_effect.get(role, True)]
    return facts | {"unused_columns": (*facts["unused_columns"], *idle)}
