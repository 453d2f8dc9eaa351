"""Parts that a feature holds back at their server, before they join a core."""

from typing import Any

from vecsim.engine.parts.part import Part


class HeldParts:
    """The station of parts that wait for one thing. `note` is the attribute of `Notes` that counts
    their seconds there."""

    def __init__(self, lifecycle: Any, note: str) -> None:
        self._lifecycle, self._note = lifecycle, note
        self.since: dict[Part, float] = {}

    def hold(self, part: Part, now: float) -> bool:
        """For a feature's `part_arrived`, which returns what this does."""
        self.since[part], part.station = now, self
        return True

    def release(self, part: Part, now: float) -> None:
        """Let a part arrive again, so that other features may still hold it."""
        self.cancel(part, now)
        self._lifecycle.arrive(part, now)

    def cancel(self, part: Part, now: float) -> None:
        notes = part.noted()
        setattr(notes, self._note, getattr(notes, self._note) + now - self.since.pop(part))
