"""What is known of a part that is out of the ordinary. Ordinary parts share one blank."""

from dataclasses import dataclass
from math import inf, nan
from operator import attrgetter
from struct import Struct
from typing import Any, NamedTuple


class Wish(NamedTuple):
    """What a decision and a scenario say of a task, beyond its target and share."""

    weight: float = 1.0
    watts: float = inf
    frequency: float = inf
    helper: int = -1
    helper_rate: float = 0.0  # at the decision
    subtask: int = -1
    due: float = inf
    priority: float = 0.0
    task_class: int = 0


@dataclass(slots=True, eq=False)
class Notes:
    wish: Wish = Wish()  # noqa: RUF009, as a tuple cannot change
    graph: Any = None  # that it belongs to, and tells when it ends
    earlier_power: float = 0.0  # seconds on the air x the power then above the present `power`

    # NaN stands for what its task's own row says.
    number: float = nan  # within its task
    after: float = nan  # the number of the part whose end let it begin
    subtask: float = nan
    began: float = nan
    sent: float = nan  # bits
    received: float = nan
    helper: float = nan

    weight: float = 1.0  # of its upload, on a shared link
    power: float = 1.0  # of its upload, as a share of the link's
    speed: float = 1.0  # of the vehicle's CPU, likewise
    turn: float = 0.0  # seconds behind its vehicle's other uploads
    interfered: float = 0.0  # seconds of airtime lost to interference
    suspended: float = 0.0  # seconds from its start on, in which a core served others
    failed: float = 0.0

    def change_power(self, power: float, airtime: float) -> None:
        """Its upload goes on at another share of full power, after `airtime` seconds on the air."""
        self.earlier_power += (self.power - power) * airtime
        self.power = power

    def end_upload(self, airtime: float) -> None:
        """From here on, `power` is the mean over its seconds on the air."""
        if self.earlier_power:
            self.power, self.earlier_power = self.power + self.earlier_power / airtime, 0.0

    def record(self) -> bytes:
        return _pack(*_read(self))


PLAIN = Notes()
NOTED = Notes.__slots__[3:]
_read, _pack = attrgetter(*NOTED), Struct(f"{len(NOTED)}d").pack
