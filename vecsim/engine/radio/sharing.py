"""Which kind of link a scenario's keys ask for."""

from vecsim.engine.radio.airtime import AirtimeLink
from vecsim.engine.radio.band_split import BandSplitLink
from vecsim.engine.radio.interference import InterferedLink
from vecsim.engine.radio.link import Link, Medium
from vecsim.engine.radio.noma import NomaLink
from vecsim.engine.radio.subchannels import DividedLink
from vecsim.model.radio import downlink_curve, uplink_curve
from vecsim.scenario.links import LinkSpec

_UPLINKS: dict[str, type[Link]] = {
    "airtime": AirtimeLink,
    "per_slot": BandSplitLink,
    "noma": NomaLink,
}


def open_links(spec: LinkSpec, medium: Medium, interfered: bool) -> tuple[Link, Link]:
    """An access point's uplink and downlink."""
    downlink = (AirtimeLink if spec.shared else Link)(medium, False)
    downlink.curve = downlink_curve(spec, medium.source.curve)
    if not spec.shared:
        return Link(medium, True), downlink
    kind = InterferedLink if interfered and spec.split != "noma" else _UPLINKS[spec.split]
    if spec.channels == 1:
        return kind(medium, True), downlink
    subchannels = [kind(medium, True) for _ in range(spec.channels)]
    return DividedLink(medium, subchannels, uplink_curve(spec, medium.source.curve)), downlink
