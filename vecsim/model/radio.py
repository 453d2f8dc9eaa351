"""Path loss, signal-to-noise ratio and rate."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from vecsim.scenario.links import LinkSpec, LogDistance, Macro, RadioLink, StandardLink

THERMAL_NOISE = -174.0  # dBm/Hz

# Path loss in dB = a + b log10(metres) + c log10(GHz), from 3GPP TR 37.885 and TR 36.885.
_PATH_LOSS = {
    "highway_los": (32.4, 20.0, 20.0),
    "urban_los": (38.77, 16.7, 18.2),
    "urban_nlos": (36.85, 30.0, 18.9),
    "macro": (128.1 - 3 * 37.6, 37.6, 0.0),  # stated for kilometres
}


def from_decibels(level: Any) -> Any:
    return 10.0 ** (level / 10)


def noise_power(bandwidth: float, noise_figure: float) -> float:
    """Watts of noise over the whole band."""
    return 1e-3 * from_decibels(THERMAL_NOISE + noise_figure) * bandwidth


class Radio:
    """A link budget reduced to SNR = (SNR at 1 m) / distance ^ exponent."""

    def __init__(self, link: RadioLink) -> None:
        if isinstance(link, LogDistance):
            gain, exponent = link.gain, link.exponent
            noise = link.noise or (link.noise_density or 0.0) * link.bandwidth
        else:
            assert isinstance(link, StandardLink)
            gain, exponent = _standard_gain(link)
            noise = noise_power(link.bandwidth, link.noise_figure)
        self._snr_at_1m = link.power * gain / noise
        self._falloff = -exponent / 2  # applied to squared distances, which need no root
        self._height_squared = (link.station_height - link.vehicle_height) ** 2
        self._rate_per_nat = link.bandwidth / math.log(2)

    def snr(self, dx: Any, dy: Any) -> Any:
        """Before shadowing, at this offset from the station. Nearer than 1 m counts as 1 m."""
        squared = dx * dx + dy * dy + self._height_squared
        if self._height_squared < 1.0:
            squared = squared + (1 - squared) * (squared < 1)  # max(), for numbers and arrays
        return self._snr_at_1m * squared**self._falloff

    def rate(self, snr: Any, log1p: Callable[[Any], Any] = math.log1p) -> Any:
        """Shannon's rate for a transfer that has the whole link. For arrays pass `np.log1p`."""
        return self._rate_per_nat * log1p(snr)


def narrowed_rate(link: LinkSpec, whole_rate: Any, parts: Any) -> Any:
    """The rate on one of several equal parts of the band, from that on the whole of it.

    The sender's power stays, and a narrower band lets in less noise.
    """
    if not isinstance(link, RadioLink) or (isinstance(link, LogDistance) and link.noise):
        return whole_rate / parts
    rate_per_nat = link.bandwidth / math.log(2)
    return rate_per_nat / parts * np.log1p(parts * np.expm1(whole_rate / rate_per_nat))


def weakened_rate(link: LinkSpec, rate: float, factor: float) -> float:
    """The rate once the SNR is multiplied by a factor."""
    if factor == 1 or not isinstance(link, RadioLink):
        return rate
    rate_per_nat = link.bandwidth / math.log(2)
    return rate_per_nat * math.log1p(factor * math.expm1(rate / rate_per_nat))


def _standard_gain(link: Any) -> tuple[float, float]:
    """The gain at 1 m with both antennas, and the path-loss exponent."""
    loss, per_decade, per_frequency_decade = _PATH_LOSS[link.kind]
    if not isinstance(link, Macro):
        loss += per_frequency_decade * math.log10(link.frequency / 1e9)
    return from_decibels(link.vehicle_gain + link.station_gain - loss), per_decade / 10
