"""The kinds of link between a vehicle and an RSU or the cellular network."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from vecsim.scenario import units
from vecsim.scenario.custom import Custom
from vecsim.scenario.fields import (
    AnyCase,
    DataRate,
    Decibels,
    Frequency,
    Height,
    KindAlone,
    Length,
    Measure,
    Section,
    Whole,
    error_at,
    setting,
)

_Power = Annotated[float, Measure(units.POWER, positive=True)]
_AntennaGain = Annotated[float, Measure(units.DECIBELS, low=-100, high=100)]

_Carrier = Annotated[Frequency, setting(description="The frequency of the carrier.")]
_StationHeight = Annotated[
    Height, setting(description="The height of the station's antenna above the ground.")
]
_StationGain = Annotated[_AntennaGain, setting(description="The gain of the station's antenna.")]
_NoiseFigure = Annotated[
    Decibels,
    setting(
        description="The receiver's noise figure, which is added to thermal noise of -174 dBm/Hz."
    ),
]
_Shadowing = Annotated[Decibels, setting(description="The standard deviation of shadowing.")]
_Decorrelation = Annotated[
    Length,
    setting(
        description="The distance driven over which the correlation of shadowing falls to 1/e."
    ),
]


_DownlinkPower = Annotated[
    _Power | None,
    setting(description="The power that the station radiates. By default it equals `power`."),
]


class _Link(Section):
    shared: bool = setting(
        True,
        description="Whether transfers share the link. If false, each transfer has the whole link.",
    )
    split: Annotated[Literal["airtime", "per_slot", "noma"], AnyCase] = setting(
        "airtime",
        description="How uploads share the link. With `airtime`, they take turns. With "
        "`per_slot`, uploads that start together divide the band once, and keep their "
        "part until they end. With `noma`, all senders use the whole band, and the "
        "strongest is decoded first.",
    )
    channels: Annotated[int, Whole(1, 1000)] = setting(
        1, description="The number of equal subchannels in the uplink's band."
    )

    @model_validator(mode="after")
    def _only_a_shared_link_is_split(self) -> Self:
        if not self.shared and (self.split != "airtime" or self.channels > 1):
            key = "channels" if self.channels > 1 else "split"
            raise error_at(key, "an unshared link is not split; remove one of the two keys")
        if self.split == "noma" and not self.has_snr:
            raise error_at(
                "split",
                "noma decodes senders by their SNR, and this link has none; "
                "use a radio link such as urban_los, or give a custom one a bandwidth",
            )
        return self

    @property
    def has_snr(self) -> bool:
        """Whether its rate follows from a signal-to-noise ratio."""
        return getattr(self, "bandwidth", None) is not None

    @property
    def can_interfere(self) -> bool:
        """Whether uploads in other cells can disturb its own."""
        return self.has_snr and self.shared and self.split != "per_slot"

    @property
    def carrier(self) -> float | None:
        """Its frequency in Hz, if it states one. Only links on one carrier disturb each other."""
        return getattr(self, "frequency", None)

    @property
    def is_live(self) -> bool:
        """Whether its signals depend on the policy's controls, so that none is known ahead."""
        return getattr(self, "live", False)


class FixedRate(_Link):
    """A stated capacity, whatever the distance."""

    kind: Literal["fixed_rate"] = "fixed_rate"
    rate: DataRate = setting(description="The rate of the uplink. The downlink has the same rate.")


class Blockage(Section):
    """Obstacles that come and go: drawn anew for each vehicle in each slot."""

    probability: Annotated[float, Measure(units.NUMBER, high=1)] = setting(
        description="The probability that a vehicle is blocked."
    )
    loss: Decibels = setting("20 dB", description="How far the SNR of a blocked vehicle falls.")


class Efficiency(Section):
    """What a real radio gets out of its SNR: bit/s/Hz = min(factor x log2(1 + SNR), max)."""

    factor: Annotated[float, Measure(units.NUMBER, positive=True, high=1)] = setting(
        0.6, description="The share of Shannon's rate that the radio reaches."
    )
    max: Annotated[float, Measure(units.NUMBER, positive=True)] = setting(
        4.4, description="The most that the radio's best modulation and code carry, in bit/s/Hz."
    )


def _shannon_or_section(value: Any) -> Any:
    if not isinstance(value, str | int | float):
        return Efficiency.model_validate(value) if isinstance(value, dict) else value
    if str(value).strip().lower() != "shannon":
        raise ValueError(f"give shannon or {{factor: 0.6, max: 4.4}}, but it is {value}")
    return "shannon"


_Efficiency = Annotated[
    Efficiency | Literal["shannon"],
    BeforeValidator(_shannon_or_section),
    setting(
        description="How an SNR becomes a rate: `{factor, max}`, or `shannon` for log2(1 + SNR) "
        "bit/s/Hz."
    ),
]


class CustomLink(Custom, _Link):
    """A channel of your own."""

    __hash__ = Custom.__hash__

    bandwidth: Frequency | None = setting(
        None,
        description="The width of the band. A channel that gives `snrs` requires it, and any "
        "other refuses it.",
    )
    power: _Power | None = setting(
        None,
        description="The radiated power at which the channel's `snrs` hold. By default it is 23 "
        "dBm.",
    )
    efficiency: _Efficiency | None = setting(
        None, description="How the channel's `snrs` become rates. By default it is `shannon`."
    )
    downlink_power: _DownlinkPower = setting(None)
    live: bool = setting(
        False,
        description="Whether the channel is asked only about the present, so that it can follow "
        "the policy's controls.",
    )

    @model_validator(mode="after")
    def _only_a_band_has_a_power(self) -> Self:
        if not self.bandwidth and (self.power or self.downlink_power or self.efficiency):
            raise error_at("bandwidth", "powers and efficiency need this key; add it")
        return self


class Fading(Section):
    """Quick changes of the signal, drawn anew at each `refresh`. The kind alone may be given."""

    kind: Annotated[Literal["rayleigh", "rician"], AnyCase] = "rayleigh"
    k_factor: Annotated[float, Measure(units.DECIBELS, low=-100, high=100)] = setting(
        "6 dB", description="For `rician`: the direct path's power over that of the scattered ones."
    )


class RadioLink(_Link):
    """A link whose rate follows from its signal-to-noise ratio."""

    bandwidth: Frequency = setting(
        "20 MHz", description="The width of the uplink's band. The downlink has another as wide."
    )
    power: _Power = setting("23 dBm", description="The power that the vehicle radiates.")
    downlink_power: _DownlinkPower = setting(None)
    efficiency: _Efficiency = setting({})
    vehicle_height: Height = setting(
        "1.5 m", description="The height of the vehicle's antenna above the ground."
    )
    station_height: _StationHeight = setting("5 m")
    shadowing: _Shadowing = setting("3 dB")
    decorrelation: _Decorrelation = setting("10 m")
    blockage: Blockage | None = setting(
        None, description="Obstacles that come and go. By default there are none."
    )
    fading: Annotated[Fading, KindAlone] | None = setting(
        None, description="Fast fading: `rayleigh` or `rician`. By default there is none."
    )


class StandardLink(RadioLink):
    """A radio link with a 3GPP path-loss model and link budget."""

    vehicle_gain: _AntennaGain = setting("3 dBi", description="The gain of the vehicle's antenna.")
    station_gain: _StationGain = setting("3 dBi")
    noise_figure: _NoiseFigure = setting("9 dB")


class _V2xLink(StandardLink):
    frequency: _Carrier = setting("5.9 GHz")


class HighwayLos(_V2xLink):
    """A radio link with line of sight on a highway."""

    kind: Literal["highway_los"] = "highway_los"
    decorrelation: _Decorrelation = setting("25 m")


class UrbanLos(_V2xLink):
    """A radio link with line of sight in a street."""

    kind: Literal["urban_los"] = "urban_los"


class UrbanNlos(_V2xLink):
    """A radio link in a town, with buildings always in the way."""

    kind: Literal["urban_nlos"] = "urban_nlos"
    shadowing: _Shadowing = setting("4 dB")
    decorrelation: _Decorrelation = setting("13 m")


class Urban(_V2xLink):
    """`urban_los` where the vehicle sees the station, and `urban_nlos` where `buildings` are in
    the way. This is decided anew as they move."""

    kind: Literal["urban"] = "urban"
    nlos_shadowing: Decibels = setting(
        "4 dB", description="The standard deviation of shadowing, behind a building."
    )
    nlos_decorrelation: Length = setting(
        "13 m", description="The `decorrelation` of shadowing, behind a building."
    )
    vehicles_block: bool = setting(
        True, description="Whether other vehicles weaken a line of sight, as in TR 37.885."
    )

    def behind_a_building(self) -> UrbanNlos:
        """The same radio, with no line of sight."""
        own = {"shadowing": self.nlos_shadowing, "decorrelation": self.nlos_decorrelation}
        shared = {key: getattr(self, key) for key in UrbanNlos.model_fields if key != "kind"}
        return UrbanNlos.model_construct(None, **shared | own)


class Macro(StandardLink):
    """A cellular base station on a mast."""

    kind: Literal["macro"] = "macro"
    frequency: _Carrier = setting("2 GHz")
    station_height: _StationHeight = setting("25 m")
    station_gain: _StationGain = setting("8 dBi")
    noise_figure: _NoiseFigure = setting("5 dB")
    shadowing: _Shadowing = setting("8 dB")
    decorrelation: _Decorrelation = setting("50 m")


class LogDistance(RadioLink):
    """SNR = power x gain / distance ^ exponent / noise."""

    kind: Literal["log_distance"] = "log_distance"
    gain: Annotated[float, Measure(units.GAIN, positive=True)] = setting(
        description="The channel gain at 1 m, antennas included."
    )
    exponent: Annotated[float, Measure(units.NUMBER, high=10)] = setting(
        2, description="The path-loss exponent."
    )
    noise: _Power | None = setting(
        None, description="The noise power, which does not depend on the width of the band."
    )
    noise_density: Annotated[float, Measure(units.POWER_DENSITY, positive=True)] | None = setting(
        None, description="Instead of `noise`: the noise per hertz of the band in use."
    )
    shadowing: _Shadowing = setting("0 dB")
    efficiency: _Efficiency = setting("shannon")

    @model_validator(mode="after")
    def _one_noise(self) -> Self:
        if (self.noise is None) == (self.noise_density is None):
            raise ValueError("give exactly one of noise and noise_density")
        return self


LinkSpec = HighwayLos | Urban | UrbanLos | UrbanNlos | Macro | LogDistance | FixedRate | CustomLink
