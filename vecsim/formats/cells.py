"""One column of a table, read as names, numbers or times however people write them."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vecsim.columns import Array
from vecsim.errors import ScenarioError
from vecsim.scenario import units
from vecsim.wording import plural

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_MISSING = r"(?i)^(|na|n/a|#n/a|nan|null|none|-)$"
_DIGITS = r"[-+\x{2212}\d,.eE\pZ]"
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}({0}\d{{3}})+({1}\d*)?$"  # by a separator, then a decimal sign


@dataclass(frozen=True, eq=False)
class Cells:
    path: Path
    key: str  # of the section that names the file
    role: str
    header: str
    unit: str  # from the scenario, or else from the header; or none
    values: pa.ChunkedArray
    lines: Array
    row_word: str = "line"
    has_semicolons: bool = False  # between its columns
    has_decimal_commas: bool = False  # in any of the columns read

    @cached_property
    def text(self) -> pa.ChunkedArray:
        try:
            text = self.values.cast(pa.string())
        except pa.ArrowException:
            raise self.error(0, "is neither text nor a number", "write it as one") from None
        return pc.utf8_trim_whitespace(text.fill_null(""))

    def matches(self, pattern: str) -> Array:
        return pc.match_substring_regex(self.text, pattern).to_numpy()

    def names(self) -> tuple[Array, list[str]]:
        """A code for each cell, or -1 for a blank one; and the names, in order of first use."""
        encoded = pc.if_else(pc.equal(self.text, ""), None, self.text).combine_chunks()
        encoded = encoded.dictionary_encode()
        return encoded.indices.fill_null(-1).to_numpy().astype(int), encoded.dictionary.to_pylist()

    def numbers(self, dimension: units.Dimension, needs_unit: bool = False) -> Array:
        """In SI units, and NaN where blank. A cell may carry its own unit."""
        values = self.bare_numbers()
        if needs_unit and not self.unit and not np.isnan(values).all():
            raise ScenarioError(
                f"{self.path}: the column '{self.header}' has no unit; state it under "
                f"{self.key}.units, like {{{self.role}: {dimension.example.split()[1]}}}."
            )
        values = values * self.scale(dimension)
        if (blank := np.isnan(values)).any():
            rows = np.flatnonzero(blank & ~self.matches(_MISSING))
            known: dict[str, float] = {}
            for row, cell in zip(rows.tolist(), self.text.take(rows).to_pylist(), strict=True):
                try:
                    values[row] = known.get(cell) or known.setdefault(cell, dimension.parse(cell))
                except ValueError as error:
                    raise ScenarioError(f"{self.place(row)}: {error}.") from None
        self.refuse(abs(values) > 1e30, "is out of range", "correct it")
        return values

    def bare_numbers(self) -> Array:
        """NaN for each cell that is anything but a number."""
        if pa.types.is_floating(self.values.type) or pa.types.is_integer(self.values.type):
            return self.values.cast(pa.float64(), safe=False).to_numpy()
        text = self._with_decimal_points()
        plain = pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None)
        return pc.utf8_ltrim(plain, "+").cast(pa.float64()).to_numpy()

    def scale(self, dimension: units.Dimension) -> float:
        try:
            return dimension.parse(f"1 {self.unit}")
        except ValueError as error:
            raise ScenarioError(
                f"{self.path}, column '{self.header}': {error}, under {self.key}.units.{self.role}."
            ) from None

    def refuse(self, bad: Array, problem: str, remedy: str) -> None:
        if bad.any():
            raise self.error(int(bad.argmax()), problem, remedy)

    def warn(self, left_out: Array, reason: str) -> None:
        if count := int(left_out.sum()):
            first = f"{self.row_word} {self.lines[left_out.argmax()]}"
            warnings.warn(
                f"{self.path}: left out {plural(count, 'row')} {reason}, first {first}",
                stacklevel=2,
            )

    def blanks(self, blank: Array, meaning: str) -> dict[str, int]:
        """For a table's `assumed`."""
        return {f"blank cells of '{self.header}', where {meaning}": int(blank.sum())}

    def error(self, row: int, problem: str, remedy: str) -> ScenarioError:
        cell = str(self.values[row].as_py() or "").strip()[:40]
        return ScenarioError(f"{self.place(row)}: '{cell}' {problem}; {remedy}.")

    def place(self, row: int) -> str:
        return f"{self.path}, {self.row_word} {self.lines[row]}, column '{self.header}'"

    def _with_decimal_points(self) -> pa.ChunkedArray:
        """The whole column, and a table's other columns, tell what commas and points mean."""
        text = pc.replace_substring(self.text, "\N{MINUS SIGN}", "-")
        if not self.matches(r"\d[,.\pZ']\d").any():
            return text
        text = pc.replace_substring_regex(text, r"(\d)[\pZ'](\d\d)", r"\1\2")
        commas, points = (self.matches(rf"^{_DIGITS}*[{sign}]{_DIGITS}*$") for sign in ",.")
        if not commas.any() and not self.has_semicolons:
            return text
        in_groups = {a: self.matches(_GROUPED.format(f"[{a}]", f"[{b}]")) for a, b in (",.", ".,")}
        several = self.matches(r",.*[,.]|\..*\.")
        if commas.any() and in_groups[","][commas].all():
            if (several & commas).any() or (points.any() and not self.has_semicolons):
                return pc.replace_substring(text, ",", "")
            if not self.has_semicolons:
                self.refuse(
                    commas, "is ambiguous", "write it with a decimal point or with no comma"
                )
        if not commas.any():
            if not in_groups["."][points].all():
                return text
            if not (self.has_decimal_commas or several.any()):
                if self.matches(r"^\d{1,3}$").any():
                    self.refuse(
                        points, "is ambiguous", "write it with no point, or a decimal comma"
                    )
                return text
        self.refuse(points & ~in_groups["."], "has a decimal point, and others a comma", "use one")
        return pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
