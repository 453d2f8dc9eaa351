"""Which of a table's columns plays which role, by their headers or as the scenario says."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from vecsim.columns import Array
from vecsim.errors import ScenarioError, suggest
from vecsim.formats.cells import Cells
from vecsim.scenario.tables import TableFile

_UNIT_IN_BRACKETS = re.compile(r"(.*?)\s*[(\[]([^()\[\]]*)[)\]]\s*", re.DOTALL)
_UNIT_AS_ENDING = re.compile(
    r"(.+)[_ ]([mun]?s|k?m|ft|kmh|[km]ph|[kmg]?(?:hz|bits?|bytes)|[kmg]i?b|[kmg]cycles)",
    re.IGNORECASE,
)
_NUMBER_OR_TIME = r"\s*[-+]?\.?\d[\d\s:./TZ+-]*([,eE][-+\d]+)?\s*"
_GEOMETRY = r"(?s).*[\d\[].*"
NO_COLUMN = "none"
GEOMETRIES = "point", "lat_lon", "polyline"  # the roles that have both coordinates in one cell
_FORMS_OF_PLACE = [{"x", "y"}, {"lon", "lat"}, *({each} for each in GEOMETRIES)]


@dataclass(frozen=True)
class Request:
    """What to look for in a table."""

    key: str  # of the section that names the file
    names: Mapping[str, Sequence[str]]  # for each role, its usual headers, the likeliest first
    needs: Sequence[Sequence[str]]  # any one of these groups of roles
    the_rest: bool = False  # in place of the roles' columns, all others, each under its position


class Table(dict[str, Cells]):
    """The columns that were found, by role. A reader removes those that it does not use."""

    def __init__(self, headers: list[str], left_out: dict[str, int]) -> None:
        self.headers, self.left_out = headers, left_out
        self.assumed: dict[str, int] = {}  # counts of the cells that are given a default
        self.coordinates: str | None = None  # of x and y, if they are a GIS file's geometry

    def discard(self, *roles: str) -> None:
        """Count these roles' columns as unused."""
        for role in roles:
            self.pop(role, None)

    @property
    def unused(self) -> tuple[str, ...]:
        """The headers of the file's other columns."""
        used = {cells.header for cells in self.values()}
        return tuple(header for header in self.headers if header and header not in used)


def _split_unit(header: str) -> tuple[str, str]:
    header = unicodedata.normalize("NFKC", header)  # East Asian keyboards type wide brackets
    match = _UNIT_IN_BRACKETS.fullmatch(header) or _UNIT_AS_ENDING.fullmatch(header.strip())
    return (match[1], match[2].strip()) if match else (header, "")


def _folded(header: str) -> str:
    return re.sub(r"[\W_]", "", header).lower()


class ColumnFinder:
    def __init__(self, path: Path, spec: TableFile, request: Request) -> None:
        self.path, self.spec, self.request = path, spec, request
        given = {role: name for role, name in spec.columns if name is not None}
        self.mapped = {role: name for role, name in given.items() if name.lower() != NO_COLUMN}
        # A place that the scenario names is not sought in other forms too.
        others = [form for form in _FORMS_OF_PLACE if not self.mapped.keys() & form]
        settled = {*given, *chain(*others)} if len(others) < len(_FORMS_OF_PLACE) else given
        self.usual = {role: each for role, each in request.names.items() if role not in settled}
        self.by_position = bool(self.mapped) and all(map(str.isdecimal, self.mapped.values()))

    def naming(self, columns: Mapping[str, str]) -> "ColumnFinder":
        """As if the scenario had named these columns."""
        spec: Any = self.spec
        named = spec.model_copy(update={"columns": spec.columns.model_copy(update=columns)})
        return ColumnFinder(self.path, named, self.request)

    def places(self, row: Sequence[str]) -> dict[str, int]:
        """Each role's column, if this row is the header."""
        whole, bare = (
            [_folded(each) for each in row],
            [_folded(_split_unit(each)[0]) for each in row],
        )

        def find(name: str) -> int | None:
            return next((each.index(name) for each in (whole, bare) if name in each), None)

        found = {
            role: int(name) - 1 if name.isdecimal() else find(_folded(name))
            for role, name in self.mapped.items()
        }
        for role, names in self.usual.items():
            free = (each for each in map(find, names) if each not in (None, *found.values()))
            found[role] = next(free, None)
        return {role: each for role, each in found.items() if each is not None and each < len(row)}

    def to_read(self, places: dict[str, int], width: int) -> dict[str, int]:
        """The columns to read, of a table that has `width` of them."""
        if not self.request.the_rest:
            return places
        return {str(each + 1): each for each in range(width) if each not in places.values()}

    def suffices(self, places: Mapping[str, int]) -> bool:
        has = places.keys()
        return has >= self.mapped.keys() and any(has >= set(group) for group in self.request.needs)

    def is_data(self, row: Sequence[str], places: Mapping[str, int]) -> bool:
        """Whether the cells that must hold numbers or times do."""
        needed = {role for group in self.request.needs for role in group} & places.keys()
        return all(
            re.fullmatch(_GEOMETRY if role in GEOMETRIES else _NUMBER_OR_TIME, row[places[role]])
            for role in needed
        )

    def refusal(self, row: Sequence[str], role: str = "") -> ScenarioError:
        """For a header that lacks columns, or only that of this `role`."""
        key, names = f"{self.request.key}.columns", [each.strip()[:30] for each in row[:20]]
        if missing := sorted(self.mapped.keys() - self.places(row).keys()):
            name = self.mapped[missing[0]]
            return ScenarioError(
                f"{self.path} has no column '{name}' ({key}.{missing[0]}); {suggest(name, names)}"
            )
        needs = role or ", or for ".join(map(" and ".join, self.request.needs[:2]))
        role = role or self.request.needs[0][-1]
        return ScenarioError(
            f"{self.path}: found no columns for {needs} among {', '.join(names)}. Name them under "
            f"{key}, like {{{role}: NAME}}, or by position from 1 if there is no header."
        )

    def cells(
        self,
        header: Sequence[str],
        places: Mapping[str, int],
        columns: Any,
        lines: Array,
        left_out: dict[str, int],
        **more: Any,
    ) -> Table:
        if not len(lines):
            raise ScenarioError(f"{self.path} has no rows below its header; add some.")
        folded, units = list(map(_folded, header)), dict(self.spec.units)
        cells = Table([each.strip() for each in header], left_out)
        for (role, place), values in zip(places.items(), columns, strict=True):
            name = cells.headers[place] or f"column {place + 1}"
            if folded.count(folded[place]) > 1 and not self.mapped.get(role, role).isdecimal():
                raise ScenarioError(f"{self.path} has two columns named '{name}'; rename one.")
            unit = units.get(role) or _split_unit(name)[1]
            cells[role] = Cells(
                self.path, self.request.key, role, name, unit, values, lines, **more
            )
        return cells
