"""Cores with their queues. A MEC server, the cloud and a vehicle's CPU differ only in numbers."""

import math
from collections import OrderedDict

from vecsim.engine.clock import Alarm, Clock, Process
from vecsim.engine.part import Part, Step


class Core:
    """Runs its queue first in, first out."""

    def __init__(self, server: "Server", index: int) -> None:
        self.server, self.index = server, index
        self.running: Part | None = None
        self.waiting: OrderedDict[Part, None] = OrderedDict()  # a queue that is quick to leave
        self._alarm = Alarm(server.clock)
        server.clock.process(self._run())

    def accept(self, part: Part, now: float) -> None:
        part.station, part.core, part.queued = self, self.index, now
        if self.running is None:
            self._start(part, now)
        else:
            self.waiting[part] = None

    def cancel(self, part: Part, now: float) -> None:
        if part is self.running:
            self.server.free_at[self.index] -= self._alarm.due - now
            self._start_next(now)
        else:
            self.server.free_at[self.index] -= part.work
            del self.waiting[part]

    def _run(self) -> Process:
        alarm, on_computed = self._alarm, self.server.on_computed
        while True:
            yield alarm.wait()
            if alarm.rings() and (part := self.running):
                part.computed = now = alarm.due
                self._start_next(now)
                on_computed(part, now)

    def _start(self, part: Part, now: float) -> None:
        self.running, part.started = part, now
        self._alarm.set(now + part.work)

    def _start_next(self, now: float) -> None:
        if self.waiting:
            self._start(self.waiting.popitem(last=False)[0], now)
        else:
            self.running = None
            self.server.on_idle(self, now)


class Server:
    """An arriving part joins the core with the least work."""

    def __init__(
        self, clock: Clock, target: int, cores: int, cpu: float, on_computed: Step
    ) -> None:
        self.clock, self.target, self.cpu = clock, target, cpu
        self.on_computed = on_computed
        self.free_at = [0.0] * cores  # when each core will have run all that it holds
        self.cores: list[Core] = []  # each made when first used

    def accept(self, part: Part, now: float) -> None:
        free_at = self.free_at
        earliest = min(free_at)
        index = free_at.index(earliest)
        free_at[index] = (earliest if earliest > now else now) + part.work
        if index == len(self.cores):
            self.cores.append(Core(self, index))
        self.cores[index].accept(part, now)

    def on_idle(self, core: Core, now: float) -> None:
        self.free_at[core.index] = 0.0  # idle cores tie, and the lowest is taken first

    def load(self, now: float) -> tuple[int, float, float]:
        """How many parts it holds, the seconds of work per core, and the wait for a core."""
        parts = sum([len(core.waiting) + 1 for core in self.cores if core.running])
        if not parts:
            return 0, 0.0, 0.0
        work = sum([time - now for time in self.free_at if time > now])
        return parts, work / len(self.free_at), max(min(self.free_at) - now, 0.0)


class UnlimitedServer(Server):
    """Always has an idle core."""

    def __init__(self, clock: Clock, target: int, cpu: float, on_computed: Step) -> None:
        super().__init__(clock, target, 0, cpu, on_computed)
        self._idle: list[Core] = []

    def accept(self, part: Part, now: float) -> None:
        if not self._idle:
            self.cores.append(Core(self, len(self.cores)))
            self.free_at.append(math.nan)  # never consulted
            self._idle.append(self.cores[-1])
        self._idle.pop().accept(part, now)

    def on_idle(self, core: Core, now: float) -> None:
        self._idle.append(core)

    def load(self, now: float) -> tuple[int, float, float]:
        return len(self.cores) - len(self._idle), 0.0, 0.0


def make_server(clock: Clock, target: int, cores: float, cpu: float, step: Step) -> Server:
    if cores < math.inf:
        return Server(clock, target, int(cores), cpu, step)
    return UnlimitedServer(clock, target, cpu, step)
