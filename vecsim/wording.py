"""Figures as people read them."""

import math

STATUS_NOTES = {
    "incomplete": "This run is incomplete: it was killed, or is still going. "
    "Only the tasks that it had stored are here.",
    "interrupted": "This run was interrupted; tasks that were open then count as unfinished.",
    "failed": "This run failed; tasks that were open then count as unfinished.",
    "overloaded": "This run stopped at its backlog limit; open tasks count as unfinished.",
}
_NONE = "-"


def figure(value: float | None, unit: str = "", digits: int = 3) -> str:
    """A few significant digits, with no exponent for everyday sizes."""
    if value is None or math.isnan(value):
        return _NONE
    text = f"{value:,.0f}" if abs(value) >= 10**digits - 0.5 else f"{value:.{digits}g}"
    return f"{text} {unit}".rstrip()


def seconds(value: float | None) -> str:
    if value is not None and 0 < abs(value) < 0.9995:
        return figure(value * 1e3, "ms")
    return figure(value, "s")


def prefixed(value: float, unit: str) -> str:
    """Such as `1.5 GHz`."""
    power = min(int(math.log10(value) // 3), 4) if value >= 1 else 0
    return figure(value / 1000**power, ["", "k", "M", "G", "T"][power] + unit)


def percent(share: float | None) -> str:
    """Never 0% or 100% unless it is exactly that."""
    if share is None:
        return _NONE
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
