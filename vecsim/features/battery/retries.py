"""Retries that wait for energy. No policy decides a retry, so it cannot be held as a row."""

from typing import Any

from vecsim.engine.parts.part import Part
from vecsim.features.battery.spending import Spending


class WaitingRetries:
    """Their station. `since` has the time (s) at which each began to wait."""

    def __init__(self, spending: Spending, lifecycle: Any, failures: Any) -> None:
        self._spending, self._lifecycle, self._failures = spending, lifecycle, failures
        self.since: dict[Part, float] = {}
        failures.before_retry.append(self._hold_uncovered)

    def start_covered(self, now: float) -> None:
        """Start those that their batteries now cover, oldest first."""
        for part in list(self.since):
            if self._spending.covers(part, now):
                self.cancel(part, now)
                self._lifecycle.withdraw(part)
                part.notes.began = now
                self._spending.reserve(part, 0.0, now)
                self._failures.start_retry(part, now)

    def cancel(self, part: Part, now: float) -> None:
        part.notes.wait_battery = now - self.since.pop(part)

    def _hold_uncovered(self, part: Part, now: float) -> bool:
        self._spending.settle(part, now)  # takes back what was set aside when it was made
        part.notes.wait_battery = 0.0
        if self._spending.covers(part, now):
            self._spending.reserve(part, 0.0, now)
            return False
        self._lifecycle.begin(part, self)
        self.since[part] = now
        return True
