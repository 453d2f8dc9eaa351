"""OpenStreetMap's turn restrictions and barriers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from vecsim.formats import streets
from vecsim.formats.data import Edge

_TYPES = {"restriction", *(f"restriction:{mode}" for mode in streets.CAR_MODES)}
_TIME_KEYS = {"day_on", "hour_on", "date_on", "time"}  # older than `restriction:conditional`


class Restriction(NamedTuple):
    """A relation whose type begins with `restriction`."""

    tags: dict[str, str]
    members: list[tuple[str, str, int]]  # role, type (`n` or `w`) and id

    def ids(self, role: str, kind: str) -> list[int]:
        """Of the members with this role and type."""
        return [member[2] for member in self.members if member[:2] == (role, kind)]


def allowed_turns(
    edges: Sequence[Edge],
    way_of: Sequence[int],
    restrictions: Sequence[Restriction],
    barriers: Collection[int],
) -> tuple[list[tuple[int, int]], Counter[str]]:
    """The turns that a car may take, and how many restrictions are left out for each reason.

    `way_of` has the id of each edge's way, and `barriers` the nodes that a car cannot pass.
    """
    leaving = {(way, int(edge.start)) for way, edge in zip(way_of, edges, strict=True)}
    rules, left_out = defaultdict(list), Counter[str]()
    for each in restrictions:
        rule = streets.for_cars(each.tags, "restriction") or ""
        if reason := _why_left_out(each, rule, leaving):
            left_out[reason] += 1
            continue
        for way in each.ids("from", "w"):
            rules[way, each.ids("via", "n")[0]].append((rule, each.ids("to", "w")))

    def allowed(before: int, after: int) -> bool:
        node = int(edges[before].end)
        if node in barriers:
            return streets.is_u_turn(edges[before], edges[after])
        for rule, to_ways in rules.get((way_of[before], node), ()):
            named = way_of[after] in to_ways
            if named and way_of[after] == way_of[before]:  # one way leads both on and back
                named = streets.is_u_turn(edges[before], edges[after]) == rule.endswith("u_turn")
            if named != rule.startswith("only_"):
                return False
        return True

    return streets.free_turns(edges, allowed), left_out


def _why_left_out(restriction: Restriction, rule: str, leaving: set[tuple[int, int]]) -> str | None:
    tags, via = restriction.tags, restriction.ids("via", "n")
    exempt = {mode.strip() for mode in tags.get("except", "").split(";")}
    conditional = any(f"{key}:conditional" in tags for key in _TYPES)
    if tags["type"] not in _TYPES or exempt & {*streets.CAR_MODES} or not (rule or conditional):
        return "turn restrictions not for cars"
    if not rule or tags.keys() & _TIME_KEYS:
        return "conditional turn restrictions"
    if restriction.ids("via", "w"):
        return "turn restrictions that pass along a way"
    if not (rule.startswith(("no_", "only_")) and len(via) == 1 and restriction.ids("from", "w")):
        return "incomplete turn restrictions"
    # At a map's border, an `only_` into a way that was cut off would forbid every turn.
    if not any((way, via[0]) in leaving for way in restriction.ids("to", "w")):
        return "turn restrictions into a way that is absent or closed"
    return None
