"""What all runs of a process may share."""

from typing import Any, Self


class Shared:
    """No run changes it, so a deep copy of a world refers to it and does not copy it."""

    def __deepcopy__(self, _memo: dict[int, Any]) -> Self:
        return self
