"""The rate between a vehicle and a station, for many vehicles at once or for one."""

from typing import Any

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.errors import ScenarioError
from vecsim.model.radio import Radio, RateCurve, from_decibels, rate_curve
from vecsim.model.tolerance import INSTANT
from vecsim.scenario.links import CustomLink, FixedRate, LinkSpec, LogDistance, RadioLink
from vecsim.scenario.scenario import Scenario
from vecsim.world.mobility.motion import Motion
from vecsim.world.propagation.fading import Fades
from vecsim.world.propagation.shadowing import Shadowing
from vecsim.world.randomness import Stream, scramble


class Channel:
    """The radio between vehicles and stations. One of your own writes either `snrs` or `rates`.

    Both take `senders`, with the columns vehicle, time (s), x, y and driven (m), and the index of
    each sender's `station`. They must give the same answer whenever the same question is asked.
    """

    varies = True  # whether a transfer's rate can change, and must be read at each refresh
    curve = RateCurve()
    motion: Motion  # of the present block, which `signal` reads positions from

    def snrs(self, senders: Columns, station: Array) -> Array:
        """Each sender's SNR (a ratio above 0), at the link's `power` and over its `bandwidth`."""
        raise NotImplementedError

    def rates(self, senders: Columns, station: Array) -> Array:
        """Each sender's rate with the whole link, in bit/s and above 0."""
        return self.curve.rate(self.snrs(senders, station))

    def blocked(self, senders: Columns) -> Array:
        """Whether an obstacle weakens each sender's signal."""
        return np.zeros(len(senders), bool)

    def measure(self, senders: Columns, station: Array) -> tuple[Array, Array]:
        """The rates and the SNRs, which are NaN on a link that has none."""
        if not self.curve.power:
            return self.rates(senders, station), np.full(len(senders), np.nan)
        snrs = self.snrs(senders, station)
        return self.curve.rate(snrs), snrs

    def signal(self, station: int, vehicle: int, time: float) -> float:
        """For one vehicle, what `curve` turns into its rate."""
        return self.signal_at(station, vehicle, time, *self.motion.locate(vehicle, time))

    def signal_at(
        self, station: int, vehicle: int, time: float, x: float, y: float, driven: float
    ) -> float:
        """`signal`, where the position is known already."""
        values = {"vehicle": vehicle, "time": time, "x": x, "y": y, "driven": driven}
        sender = Columns(**{name: np.array([value]) for name, value in values.items()})
        signals = self.snrs if self.curve.power else self.rates
        return float(signals(sender, np.array([station]))[0])


class FixedChannel(Channel):
    varies = False

    def __init__(self, link: FixedRate) -> None:
        self._rate = link.rate

    def rates(self, senders: Columns, station: Array) -> Array:
        return np.full(len(senders), self._rate)

    def signal(self, station: int, vehicle: int, time: float) -> float:
        return self._rate


class RadioChannel(Channel):
    def __init__(
        self, link: RadioLink, stations: Array, scenario: Scenario, stream: Stream
    ) -> None:
        self.radio, self.curve = Radio(link), rate_curve(link)
        self._x, self._y = stations.T
        self._stations = stations.tolist()
        self._shadowing = None
        if link.shadowing:
            self._shadowing = Shadowing(link.shadowing, link.decorrelation, stations, stream)
        self._blockage, self._slot, self._key = (
            link.blockage,
            scenario.slot,
            scramble(stream.key) >> 1,
        )
        self._when_blocked = from_decibels(-link.blockage.loss) if link.blockage else 1.0
        self._fades = link.fading and Fades(
            link.fading, scenario.refresh, stations, Stream(stream.key, "fading")
        )
        self.varies = changes_within_a_slot(link) or bool(link.blockage)

    def blocked(self, senders: Columns) -> Array:
        if not self._blockage:
            return np.zeros(len(senders), bool)
        slot = (senders.time + 2 * INSTANT) // self._slot
        return self._is_blocked(senders.vehicle.astype(np.uint64), slot.astype(np.uint64))

    def snr(self, senders: Columns, station: Array) -> Array:
        """Before fading, which a handoff does not follow."""
        snr = self.radio.snr(senders.x - self._x[station], senders.y - self._y[station])
        if self._shadowing:
            snr *= self._shadowing.gains(senders.vehicle, station, senders.driven)
        if self._blockage:
            snr[self.blocked(senders)] *= self._when_blocked
        return snr

    def snrs(self, senders: Columns, station: Array) -> Array:
        snr = self.snr(senders, station)
        if self._fades:
            snr *= self._fades.gains(senders.vehicle, station, senders.time)
        return snr

    def signal_at(
        self, station: int, vehicle: int, time: float, x: float, y: float, driven: float
    ) -> float:
        station_x, station_y = self._stations[station]
        snr = self.radio.snr(x - station_x, y - station_y)
        if self._shadowing:
            snr *= self._shadowing.gain(vehicle, station, driven)
        if self._blockage and self._is_blocked(vehicle, int((time + 2 * INSTANT) // self._slot)):
            snr *= self._when_blocked
        return snr * self._fades.gain(vehicle, station, time) if self._fades else snr

    def _is_blocked(self, vehicle: Any, slot: Any) -> Any:
        assert self._blockage is not None
        draw = scramble(scramble(vehicle + self._key) ^ slot) >> 12
        return draw < self._blockage.probability * 2**52


def changes_within_a_slot(link: RadioLink | FixedRate | CustomLink) -> bool:
    if not isinstance(link, RadioLink):
        return isinstance(link, CustomLink)
    flat = isinstance(link, LogDistance) and link.exponent == 0 and link.shadowing == 0
    return not flat or link.fading is not None


def make_channel(link: LinkSpec, stations: Array, scenario: Scenario, stream: Stream) -> Channel:
    if isinstance(link, CustomLink):
        return _custom_channel(link, stations, stream)
    if isinstance(link, FixedRate):
        return FixedChannel(link)
    return RadioChannel(link, stations, scenario, stream)


def _custom_channel(link: CustomLink, stations: Array, stream: Stream) -> Channel:
    channel: Channel = link.build("channel", stations, stream.generator())
    gives_snrs, gives_rates = (
        getattr(type(channel), name, None) not in (None, getattr(Channel, name))
        for name in ("snrs", "rates")
    )
    if not isinstance(channel, Channel) or gives_snrs == gives_rates:
        problem = "must be a vecsim.Channel with exactly one of the methods snrs and rates"
    elif gives_snrs and not link.bandwidth:
        problem = "gives SNRs, so its link needs a bandwidth; add one"
    elif gives_rates and link.bandwidth:
        problem = "gives rates, so its link's bandwidth has no effect; remove it, or write snrs"
    else:
        channel.curve = rate_curve(link)
        return channel
    raise ScenarioError(f"the channel model '{link.name}' {problem}.")
