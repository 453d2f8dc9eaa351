"""SUMO's types and classes of vehicle: which of them take part, and as which types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vecsim.columns import Array
from vecsim.errors import ScenarioError, suggest
from vecsim.formats.data import Recording
from vecsim.formats.sumo_samples import without
from vecsim.scenario.vehicles import Replay, Sumo
from vecsim.world.shared import Shared

_KEY = "vehicles.mobility.classes"
_BUILT_IN = {"DEFAULT_BIKETYPE": "bicycle", "DEFAULT_RAILTYPE": "rail", "DEFAULT_TAXITYPE": "taxi"}
_OFF_THE_ROAD = {  # or with no motor; `cityrail`, `lightrail` and `rail_slow` are older names
    *("ship", "aircraft", "drone", "cable_car", "container"),
    *("rail", "rail_urban", "rail_electric", "rail_fast", "subway", "tram"),
    *("cityrail", "lightrail", "rail_slow", "bicycle", "scooter", "wheelchair", "pedestrian"),
}


@dataclass(frozen=True, eq=False)
class Kinds(Shared):
    """The `types` and the `classes` of a file's vehicles, by their numbers, in lower case."""

    types: list[str]
    classes: list[str]

    def indices(self, names: Sequence[str]) -> Array | None:
        """For each vehicle: the index of its type, or else its class, among these names; or -1.
        None if no vehicle has one."""
        index = {name.casefold(): n for n, name in enumerate(names)}
        pairs = zip(self.types, self.classes, strict=True)
        found = np.array([index.get(own, index.get(kind, -1)) for own, kind in pairs] * bool(names))
        return found if (found >= 0).any() else None


def kinds_of(recording: Recording, classes: Mapping[str, str]) -> Kinds | None:
    """`classes` are those that a project gives its types. None if the file has no types."""
    if not recording.types:
        return None
    # A vehicle that is changed on its way gets a type of its own, named TYPE@VEHICLE.
    types = [recording.types.get(name, "").partition("@")[0] for name in recording.names]
    usual = {"DEFAULT_VEHTYPE": "passenger", **_BUILT_IN, **classes}
    return Kinds([each.casefold() for each in types], [usual.get(each, "") for each in types])


def of_classes(
    recording: Recording, spec: Replay | Sumo, classes: Mapping[str, str], named: Sequence[str]
) -> Recording:
    """Only the vehicles that take part. `named` are the scenario's types."""
    kinds, wanted = kinds_of(recording, classes), [each.casefold() for each in spec.classes]
    if not kinds or "all" in wanted or (isinstance(spec, Replay) and not wanted):
        return recording
    present = sorted({*kinds.types, *kinds.classes} - {""})
    if wanted:
        _refuse_unknown(wanted, {*present, *map(str.casefold, classes)}, spec)
    asked = kinds.indices(wanted or named)
    kept = np.zeros(len(kinds.types), bool) if asked is None else asked >= 0
    if not wanted:
        kept |= [each not in _OFF_THE_ROAD for each in kinds.classes]
    if not kept.any():
        raise ScenarioError(
            f"{spec.path}: none of its vehicles takes part; set {_KEY} to all, or to some of "
            f"{', '.join(present)}."
        )
    others = [kind or own for own, kind in zip(kinds.types, kinds.classes, strict=True)]
    names, counts = np.unique(np.array(others)[~kept], return_counts=True)
    left_out = {
        f"vehicles of the kind {name}, by {_KEY}": int(n)
        for name, n in zip(names, counts, strict=True)
    }
    fewer = without(recording, ~kept[recording.samples.vehicle], "")
    return replace(fewer, left_out=recording.left_out | left_out)


def _refuse_unknown(wanted: Sequence[str], known: set[str], spec: Replay | Sumo) -> None:
    if isinstance(spec, Sumo):
        from sumolib.net.lane import SUMO_VEHICLE_CLASSES

        known = known | set(SUMO_VEHICLE_CLASSES)
    for name in wanted:
        if name not in known:
            raise ScenarioError(
                f"{_KEY}: {spec.path} has no '{name}'; {suggest(name, sorted(known))}"
            )
