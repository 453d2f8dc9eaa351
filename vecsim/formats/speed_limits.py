"""The values of OpenStreetMap's `maxspeed`: numbers, and the zones of each country."""

import math
import re
from functools import lru_cache

_MPH = 1.609344  # km/h
_UNITS = {None: 1.0, "km/h": 1.0, "kmh": 1.0, "kph": 1.0, "mph": _MPH, "knots": 1.852}
_WORDS = {"none": math.inf, "walk": 7.0}
_NUMBER = re.compile(r"(\d+(?:\.\d+)?) *(km/h|kmh|kph|mph|knots)?")
_ZONE = re.compile(r"(?P<country>[a-z]{2})(?P<region>-[a-z]+)?:(?P<zone>.+)")

# A car's limit in km/h, by zone. The list of zones is at wiki.openstreetmap.org/wiki/Key:maxspeed.
_COUNTRIES_BY_LIMIT: dict[str, dict[float, str]] = {
    "urban": {
        30: "be-bru",
        40: "ar",
        50: "at be bg ca ch cz de dk ee es fi fr gr hr hu it lt lu lv nl no pl pt ro rs se si sk "
        "tr ua",
        60: "by ru za",
        70: "uz",
    },
    "rural": {
        70: "be-bru be-vlg se",
        80: "ca-bc ca-on ch dk fi fr nl no ph rs",
        90: "be-wal bg by ca-mb cz ee es gr hr hu it lt lu lv pl pt ro ru si sk tr ua",
        100: "at de uz za",
        110: "ar",
    },
    "trunk": {
        90: "es sk",
        100: "at ch fi nl pt ro rs",
        110: "cz gr hu it si tr ua",
        120: "be bg",
    },
    "motorway": {
        100: "ca-qc ph",
        110: "by no ru uz",
        70 * _MPH: "gb",
        120: "be ch es fi pt za",
        130: "at cz dk fr gr hr hu it lu nl ro rs si sk tr ua",
        140: "bg pl",
        math.inf: "de",
    },
    "living_street": {7: "at de", 10: "rs", 20: "be bg by ch cz es fr hu lv pl ru sk tr ua"},
    "bicycle_road": {30: "at de"},
    "cyclestreet": {30: "be"},
    "pedestrian_zone": {20: "cz"},
    "urban_motorway": {80: "cz"},
    "urban_trunk": {80: "cz"},
    "express": {100: "jp ph"},
    "expressway": {120: "pl"},
    "nsl": {60: "jp"},
    "nsl_restricted": {30 * _MPH: "gb"},
    "nsl_single": {60 * _MPH: "gb"},
    "nsl_dual": {70 * _MPH: "gb"},
}
_ZONES = {
    (country, zone): limit
    for zone, limits in _COUNTRIES_BY_LIMIT.items()
    for limit, countries in limits.items()
    for country in countries.split()
}


@lru_cache(maxsize=1024)
def speed_limit(maxspeed: str) -> float | None:
    """The lowest limit that a tag's value lists, in m/s; inf for `none`, and None if unknown."""
    limits = [_km_per_hour(part.strip()) for part in re.split(r"[;|]", maxspeed.lower())]
    return min((limit / 3.6 for limit in limits if limit), default=None)


def _km_per_hour(value: str) -> float | None:
    if number := _NUMBER.fullmatch(value):
        return float(number[1]) * _UNITS[number[2]]
    if not (code := _ZONE.fullmatch(value)):
        return _WORDS.get(value)
    country, zone = code["country"].replace("uk", "gb"), code["zone"]
    if signed := re.fullmatch(r"(?:zone:?)?(\d+)", zone):  # in the unit of the country's signs
        return float(signed[1]) * (_MPH if country in ("gb", "us") else 1)
    regional = _ZONES.get((country + (code["region"] or ""), zone))
    return regional or _ZONES.get((country, zone)) or _WORDS.get(zone)
