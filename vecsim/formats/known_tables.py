"""Well-known public traces whose files have no header."""

import re

from vecsim.formats.headers import ColumnFinder

# How each begins, its lines before the data, and each role's column, counted from 1.
_LAYOUTS = [
    (r"(?i)geolife trajectory", 6, {"lat": "1", "lon": "2", "date": "6", "time": "7"}),
    # The taxis of Rome, which put the latitude first.
    (r"\d+;[-\d]+ [\d:.]+\+\d\d;POINT\(", 0, {"vehicle": "1", "time": "2", "lat_lon": "3"}),
]


def with_known_layout(finder: ColumnFinder, head: list[str]) -> tuple[ColumnFinder, list[str]]:
    """The finder with the file's columns named, unless the scenario names some; and the file's
    first lines, with its titles as comments."""
    for start, titles, columns in _LAYOUTS:
        if head and re.match(start, head[0]) and columns.keys() <= finder.request.names.keys():
            head = ["# title\n"] * len(head[:titles]) + head[titles:]
            return (finder if finder.mapped else finder.naming(columns)), head
    return finder, head
