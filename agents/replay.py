"""A replay buffer."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray


class Replay:
    """The latest rows of some named arrays."""

    def __init__(self, capacity: int, rng: np.random.Generator) -> None:
        self.capacity, self.rng = capacity, rng
        self.added = 0
        self._arrays: dict[str, NDArray[np.float32]] = {}

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, **columns: NDArray[Any]) -> None:
        count = len(next(iter(columns.values())))
        rows = np.arange(self.added, self.added + count) % self.capacity
        for name, values in columns.items():
            if name not in self._arrays:
                self._arrays[name] = np.empty((self.capacity, *values.shape[1:]), np.float32)
            self._arrays[name][rows] = values
        self.added += count

    def sample(self, count: int) -> dict[str, NDArray[np.float32]]:
        rows = self.rng.integers(len(self), size=count)
        return {name: values.take(rows, axis=0) for name, values in self._arrays.items()}

    def state_dict(self) -> dict[str, Any]:
        filled = {name: torch.tensor(each[: len(self)]) for name, each in self._arrays.items()}
        return {"added": self.added, "arrays": filled}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if state["arrays"]:
            self.add(**{name: values.numpy() for name, values in state["arrays"].items()})
        self.added = state["added"]
