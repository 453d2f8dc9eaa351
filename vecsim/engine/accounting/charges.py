"""Costs that belong to no task."""

import math
from numbers import Real

import numpy as np

from vecsim.errors import VecsimError
from vecsim.policy.tables import Charges
from vecsim.trace.recorder import Recorder

_NO_CHARGES = Charges.empty()


class ChargeBook:
    """Charges go to the recorder once a block. A policy may ask about them at every slot."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._unrecorded: list[tuple[float, str, float]] = []
        self._unseen: list[tuple[float, str, float]] = []

    def add(self, time: float, name: str, amount: float) -> None:
        """Charge an `amount`, in units of the cost, under a `name`."""
        if not (isinstance(name, str) and isinstance(amount, Real) and math.isfinite(amount)):
            raise VecsimError(
                f"a charge needs a name and a number, but has {name!r} and {amount!r}."
            )
        if amount:
            self._unrecorded.append(row := (time, name, float(amount)))
            self._unseen.append(row)

    def mark_seen(self) -> None:
        """A decision is being made."""
        self._unseen.clear()

    def unseen(self) -> Charges:
        """Those since `mark_seen`."""
        if not self._unseen:
            return _NO_CHARGES
        time, name, amount = map(np.array, zip(*self._unseen, strict=True))
        return Charges(time=time, name=name, amount=amount)

    def record(self) -> None:
        """Hand the new charges to the recorder."""
        if self._unrecorded:
            self._recorder.add_charges(self._unrecorded)
            self._unrecorded = []
