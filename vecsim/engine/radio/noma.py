"""Non-orthogonal multiple access: all senders use the whole band at once."""

from operator import attrgetter
from typing import Any

from vecsim.engine.kernel.fair_share import Flow
from vecsim.engine.parts.part import Part, Place
from vecsim.engine.radio.crosstalk import Crosstalk
from vecsim.engine.radio.flow_groups import FlowGroup
from vecsim.engine.radio.link import Link, Medium

_BY_SNR = attrgetter("snr")
_CANCELS_OUT = 1e3  # a term that was this many times the rest leaves a running sum imprecise


class Transmitter(Flow):
    """One vehicle on the air. Its uploads take turns by weight, and it radiates the mean of their
    powers by those weights. As a flow, it lasts until the first of them ends."""

    def __init__(self, first: Part) -> None:
        Flow.__init__(self, 0.0, 1.0)
        self.vehicle = first.vehicle.id
        self.uploads = FlowGroup(None, first)
        self.radiated = 0.0  # the sum of each upload's weight x its share of full power
        self.full_snr = 0.0  # at full power
        self.leaks: list[float] = []  # that at each neighbouring cell
        self.power = self.snr = self.sinr = 0.0
        self.clean_rate = 1.0  # with no other sender

    def add(self, part: Part) -> None:
        self.uploads.add(part)
        self.radiated += part.weight * part.notes.power

    def remove(self, part: Part) -> None:
        self.uploads.remove(part)
        radiated = part.weight * part.notes.power
        self.radiated -= radiated
        if (
            radiated > _CANCELS_OUT * self.radiated
            or part.weight > _CANCELS_OUT * self.uploads.weight
        ):
            self.radiated = self.uploads.weight = 0.0
            for other in self.uploads.followers:
                self.radiated += other.weight * other.notes.power
                self.uploads.weight += other.weight


class NomaLink(Link):
    """The strongest sender is decoded first, with the weaker ones as noise, and is then cancelled.
    Of equals, the latest is first. Its `flows` are vehicles, so a backlog costs no time."""

    def __init__(self, medium: Medium, upward: bool) -> None:
        Link.__init__(self, medium, upward)
        self.crosstalk = Crosstalk(self)
        self._senders: dict[int, Transmitter] = {}  # by vehicle
        self._count = 0
        self._work: dict[Place, float] = {}  # cycles, by server

    def pair_with(self, other: Any) -> None:
        """The two disturb each other from now on."""
        self.crosstalk.pair_with(other.crosstalk)

    def send(self, part: Part, rate: float, now: float) -> None:
        if not self.flows:
            self.start_readings(now)
        notes = part.noted()
        part.station, part.weight, part.rate = self, notes.weight, 0.0  # its vehicle has the rate
        notes.change_power(self.power_share(part.assignment.power), part.airtime)
        sender = self._senders.get(part.vehicle.id)
        if sender is None:
            self._senders[part.vehicle.id] = sender = Transmitter(part)
            self._measure(sender, now)
        else:
            self.leave(sender, now)
        sender.add(part)
        self._count += 1
        self._work[part.server] = self._work.get(part.server, 0.0) + part.cycles
        self._go_on(sender, now)

    def cancel(self, part: Part, now: float) -> None:
        sender = self._senders[part.vehicle.id]
        self.leave(sender, now)
        self._take_off(sender, part, now)

    def finished(self, flow: Any, now: float) -> None:
        sender = flow
        part = sender.uploads.first_follower()
        self._take_off(sender, part, now)
        Link.finished(self, part, now)

    def count(self) -> int:
        return self._count

    def add_work(self, cycles: dict[Place, float]) -> None:
        for server, work in self._work.items():
            cycles[server] = cycles.get(server, 0.0) + work

    def airtime_left(self, now: float) -> float:
        virtual, airtime = self.virtual + now - self.updated, 0.0
        for sender in self.flows:
            bits = sender.uploads.bits_left() - (virtual - sender.mark) * sender.rate
            airtime += bits / sender.clean_rate
        return max(airtime, 0.0)

    def progress(self, part: Part, now: float) -> tuple[float, float, float]:
        sender = self._senders[part.vehicle.id]
        seconds = self.virtual + now - self.updated - sender.mark
        return sender.uploads.progress(part, seconds / sender.uploads.weight, sender.rate)

    def noise(self) -> float:
        return self.crosstalk.noise()

    def served(self, flow: Any, seconds: float) -> None:
        sender = flow
        uploads = sender.uploads
        each = seconds / uploads.weight
        uploads.airtime += each
        uploads.sent += each * sender.rate
        uploads.interfered += each * (1.0 - sender.rate / sender.clean_rate)

    def rate_of(self, flow: Any) -> float:
        sender = flow
        sender.clean_rate = self.curve.rate(sender.snr, 1.0)
        return self.curve.rate(sender.sinr, 1.0)

    def refresh(self, now: float) -> None:
        if self.next_reading <= now:
            self.next_reading = self.reading_after(now)
            for sender in self.flows:
                self._measure(sender, now)
        self.next_refresh = self.next_reading
        self.listen()
        self.rerate(now)
        self.crosstalk.disturb_neighbours(now)

    def listen(self) -> None:
        noise, senders = self.crosstalk.noise(), list(self._senders.values())
        if len(senders) > 1:
            senders.sort(key=_BY_SNR)
        for sender in senders:
            sender.sinr = sender.snr / noise
            noise += sender.snr / self.curve.noise_share

    def leak_to(self, neighbour: int) -> float:
        total = 0.0
        for sender in self.flows:
            leak = sender.leaks[neighbour]
            total += leak * sender.power
        return total

    def _measure(self, sender: Transmitter, now: float) -> None:
        sender.full_snr = self.medium.signal(sender.vehicle, now)
        sender.snr = sender.full_snr * sender.power
        if self.crosstalk.neighbours:
            sender.leaks = self.crosstalk.leaks(sender.vehicle, 1.0, now)

    def _take_off(self, sender: Transmitter, part: Part, now: float) -> None:
        sender.remove(part)
        self._count -= 1
        self._work[part.server] = self._work.get(part.server, 0.0) - part.cycles
        if sender.uploads.followers:
            self._go_on(sender, now)
            return
        del self._senders[sender.vehicle]
        if self.flows:
            self.rerate_soon(now)
        else:
            self._work.clear()
            self.crosstalk.disturb_neighbours(now)

    def _go_on(self, sender: Transmitter, now: float) -> None:
        """Put a sender back on the air after its uploads have changed."""
        sender.remaining = sender.uploads.bits_to_first_end()
        self.join(sender, now)
        power = sender.radiated / sender.uploads.weight
        if power != sender.power:
            sender.power, sender.snr = power, sender.full_snr * power
            self.rerate_soon(now)
