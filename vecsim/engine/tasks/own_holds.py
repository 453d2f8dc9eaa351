"""The parts that a user's feature holds back at their server, and how long it held each."""

from collections.abc import Callable
from math import isnan, nan

from vecsim.engine.kernel.clock import COMPLETION, Timer
from vecsim.engine.parts.part import IN_PLACE, Part
from vecsim.engine.tasks.lifecycle import PartLifecycle
from vecsim.errors import VecsimError
from vecsim.model.codes import HELD, LOCAL, RELEASED
from vecsim.model.tolerance import INSTANT


class Holder:
    """For the feature with this `name`, and this `index` in the scenario's `features`. `holds`
    is its `part_arrived` or its `part_computed`, and is not asked again about a part that it held.
    Other features may hold that part before and after it."""

    def __init__(
        self, name: str, index: int, holds: Callable[[Part, float], bool], lifecycle: PartLifecycle
    ) -> None:
        self._name = name
        self._holds = holds
        self._index = index
        self._lifecycle = lifecycle
        self._since: dict[Part, float] = {}
        self._asked_about: Part | None = None

    def ask(self, part: Part, now: float) -> bool:
        """Ask the feature whether it holds this part."""
        if part.notes is not None and self in part.notes.held_by:
            return False
        earlier_station = part.station
        self._asked_about = part
        is_held = self._holds(part, now)
        self._asked_about = None
        if not is_held:
            return False
        if part.station is earlier_station:
            part.station = self
        notes = part.noted()
        notes.holder = self
        notes.held_by = (*notes.held_by, self)
        self._since[part] = now
        return True

    def has(self, part: Part) -> bool:
        return part in self._since or part is self._asked_about

    def release(self, part: Part, now: float, after: float = 0.0) -> None:
        """Pass a part on to the next feature, or else on its way. It may have been cancelled."""
        if not self.has(part) and isnan(part.ended):
            raise VecsimError(
                f"the feature '{self._name}' released a part of task {part.task.id} that it does "
                "not hold; release each held part once."
            )
        if after or part is self._asked_about:
            Timer(self._lifecycle.clock, now + after, COMPLETION, self._release_if_held, part)
        else:
            self._release_if_held(part, now)

    def count_wait(self, part: Part, now: float) -> None:
        """The hold is over, or the part is cancelled."""
        since = self._since.pop(part)
        if now - since <= INSTANT:
            return
        notes = part.noted()
        notes.wait_feature += now - since
        number = float(part.target != LOCAL) if isnan(notes.number) else notes.number
        for time, event in (since, HELD), (now, RELEASED):
            self._lifecycle.records.incidents.append(
                (time, part.task.id, number, event, part.target, notes.channel, self._index)
            )

    def cancel(self, part: Part, now: float) -> None:
        """As a station it has nothing to free. The feature learns of it from `part_ended`."""

    def _release_if_held(self, part: Part, now: float) -> None:
        if part in self._since:
            self.count_wait(part, now)
            part.notes.holder = None
            if isnan(part.computed):
                self._lifecycle.arrive(part, now)
            else:
                part.returned = now if part.errand == IN_PLACE else nan
                self._lifecycle.leave_server(part, now)
