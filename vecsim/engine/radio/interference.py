"""Uplinks that disturb one another, since their cells use the same band."""

from typing import Any

import numpy as np

from vecsim.columns import Array
from vecsim.engine.parts.part import Part
from vecsim.engine.radio.airtime import AirtimeLink
from vecsim.engine.radio.link import Medium


class Reading:
    """A transfer's signal: its `snr`, its rate with no interference, and its SNR at each
    neighbour."""

    def __init__(self, snr: float, clean_rate: float, leaks: list[float]) -> None:
        self.snr, self.clean_rate, self.leaks = snr, clean_rate, leaks


class InterferedLink(AirtimeLink):
    """A cell's senders take turns, so other cells hear their mean, weighted as their airtime is.

    Gains are read when a transfer's SNR is; rates change the instant that the senders do.
    """

    def __init__(self, medium: Medium, upward: bool) -> None:
        AirtimeLink.__init__(self, medium, upward)
        self.needs_signals = True
        self.neighbours: list[InterferedLink] = []
        self.places: list[int] = []  # its own index among the neighbours of each of those
        self.heard: list[float] = []  # from each neighbour, over its own noise
        self._noise = 1.0

    def pair_with(self, other: "InterferedLink") -> None:
        """The two disturb each other from now on."""
        self.places.append(len(other.neighbours))
        other.places.append(len(self.neighbours))
        for link, neighbour in (self, other), (other, self):
            link.neighbours.append(neighbour)
            link.heard.append(0.0)

    def noise(self) -> float:
        noise = 1.0
        for level in self.heard:
            noise += level
        return noise

    def send(self, part: Part, rate: float, now: float) -> None:
        part.noted()
        self._noise = self.noise()
        AirtimeLink.send(self, part, rate, now)
        self.rerate_soon(now)

    def cancel(self, part: Part, now: float) -> None:
        AirtimeLink.cancel(self, part, now)
        if self.flows:
            self.rerate_soon(now)
        else:
            self._disturb_neighbours(now)

    def finished(self, flow: Any, now: float) -> None:
        self._disturb_neighbours(now)
        AirtimeLink.finished(self, flow, now)

    def read(self, part: Part, now: float) -> None:
        source, vehicle, power = self.medium.source, part.vehicle.id, part.notes.power
        leaks = []
        for link in self.neighbours:
            leaks.append(power * source.signal(link.medium.station, vehicle, now))
        snr = power * source.signal(self.medium.station, vehicle, now)
        part.signal = Reading(snr, self.curve.rate(snr, 1.0), leaks)

    def rate_of(self, flow: Any) -> float:
        part = flow
        reading = part.signal
        return self.curve.rate(reading.snr / self._noise, 1.0)

    def served(self, flow: Any, seconds: float) -> None:
        AirtimeLink.served(self, flow, seconds)
        part = flow
        reading = part.signal
        lost = seconds * (1.0 - part.rate / reading.clean_rate)
        part.notes.interfered += lost
        if part.group is not None:
            group = part.group
            group.interfered += lost / part.weight

    def refresh(self, now: float) -> None:
        self._noise = self.noise()
        AirtimeLink.refresh(self, now)
        self._disturb_neighbours(now)

    def _disturb_neighbours(self, now: float) -> None:
        for index in range(len(self.neighbours)):
            link, level = self.neighbours[index], self._leak_to(index)
            if link.heard[self.places[index]] != level:
                link.heard[self.places[index]] = level
                if link.flows and link.next_refresh > now:  # or else it is about to refresh anyway
                    link._noise = link.noise()
                    link.rerate(now)
                    link.plan()

    def _leak_to(self, neighbour: int) -> float:
        total = 0.0
        for part in self.flows:
            reading, group = part.signal, part.group
            leak = reading.leaks[neighbour]
            total += leak * (part.weight if group is None else part.weight + group.weight)
        return total / self.total_weight if total else 0.0


def pair_cells(links: list[Any], points: Array, reuse: int, reach: float) -> None:
    """Pair the uplinks at these (x, y) that share one of `reuse` bands, within `reach` (m)."""
    for index, link in enumerate(links):
        later = np.arange(index + reuse, len(links), reuse)
        for other in later[np.hypot(*(points[later] - points[index]).T) <= reach].tolist():
            link.pair_with(links[other])
