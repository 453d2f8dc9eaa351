"""Which kind of link a scenario's keys ask for."""

from vecsim.engine.radio.airtime import AirtimeLink
from vecsim.engine.radio.band_split import BandSplitLink
from vecsim.engine.radio.interference import InterferedLink
from vecsim.engine.radio.link import Link, Medium
from vecsim.scenario.links import LinkSpec

_UPLINKS: dict[str, type[Link]] = {"airtime": AirtimeLink, "per_slot": BandSplitLink}


def open_links(spec: LinkSpec, medium: Medium, interfered: bool) -> tuple[Link, Link]:
    """An access point's uplink and downlink."""
    if not spec.shared:
        return Link(medium, True), Link(medium, False)
    uplink = InterferedLink if interfered else _UPLINKS[spec.split]
    return uplink(medium, True), AirtimeLink(medium, False)
