"""Servers. A MEC server, the cloud and a vehicle's CPU differ only in their numbers."""

import math

from vecsim.engine.clock import Clock
from vecsim.engine.cores import AnyCore, Core, CoreKind
from vecsim.engine.part import Part, Step


class Server:
    """An arriving part joins the core with the least work."""

    __slots__ = "_kind", "clock", "cores", "cpu", "free_at", "on_computed", "target"

    def __init__(
        self,
        clock: Clock,
        target: int,
        cores: int,
        cpu: float,
        on_computed: Step,
        kind: CoreKind = Core,
    ) -> None:
        self.clock, self.target, self.cpu = clock, target, cpu
        self.on_computed, self._kind = on_computed, kind
        self.free_at = [0.0] * cores  # when each core will have run all that it holds
        self.cores: list[AnyCore] = []  # each made when first used

    def accept(self, part: Part, now: float) -> None:
        free_at = self.free_at
        earliest = 0.0 if 0.0 in free_at else min(free_at)  # often one is idle
        index = free_at.index(earliest)
        free_at[index] = (earliest if earliest > now else now) + part.work
        if index == len(self.cores):
            self.cores.append(self._kind(self, index))
        self.cores[index].accept(part, now)

    def on_idle(self, core: AnyCore, now: float) -> None:
        self.free_at[core.index] = 0.0  # idle cores tie, and the lowest is taken first

    def load(self, now: float) -> tuple[int, float, float]:
        """How many parts it holds, the seconds of work per core, and the wait for a core."""
        parts = sum([core.count for core in self.cores])
        if not parts:
            return 0, 0.0, 0.0
        work = sum([time - now for time in self.free_at if time > now])
        return parts, work / len(self.free_at), max(min(self.free_at) - now, 0.0)


class UnlimitedServer(Server):
    """Always has an idle core."""

    def __init__(self, clock: Clock, target: int, cpu: float, on_computed: Step) -> None:
        super().__init__(clock, target, 0, cpu, on_computed)
        self._idle: list[AnyCore] = []

    def accept(self, part: Part, now: float) -> None:
        if not self._idle:
            self.cores.append(Core(self, len(self.cores)))
            self.free_at.append(math.nan)  # never consulted
            self._idle.append(self.cores[-1])
        self._idle.pop().accept(part, now)

    def on_idle(self, core: AnyCore, now: float) -> None:
        self._idle.append(core)

    def load(self, now: float) -> tuple[int, float, float]:
        return len(self.cores) - len(self._idle), 0.0, 0.0


def make_server(
    clock: Clock, target: int, cores: float, cpu: float, step: Step, kind: CoreKind
) -> Server:
    if cores < math.inf:
        return Server(clock, target, int(cores), cpu, step, kind)
    return UnlimitedServer(clock, target, cpu, step)
