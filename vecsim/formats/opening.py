"""Opening input files, compressed or not, and telling their format from their content."""

import bz2
import gzip
import io
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers import expat
from xml.sax import SAXParseException

from vecsim.errors import ScenarioError

MAX_BYTES = 8 * 10**9
MAX_MAP_BYTES = 10**9
MAX_ROWS = 30_000_000
MAX_RATIO = 150  # real maps and traces shrink 5 to 40 times
_ANY_RATIO_BELOW = 50 * 10**6

GIS = "json", "shp", "zipped shp", "gpkg", "<kml>", "kmz", "<gpx>"
TABLES = "text", "parquet", "xlsx"
SUMO_PROJECT = "<configuration>", "<sumoConfiguration>"
SUMO_SHAPES = "<additional>", "<additionals>", "<shapes>"
TO_GIS = "QGIS can save most GIS files as a GeoPackage, and so can: ogr2ogr out.gpkg FILE"

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open}
_SIGNATURES = {
    "parquet": rb"PAR1",
    "pbf": rb"....\n\tOSMHeader",
    "zip": rb"PK\x03\x04",
    "archive": rb"7z\xbc\xaf|Rar!|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar",
    "shp": rb"\0\0\x27\x0a",
    "gpkg": rb"SQLite format 3\0",
    "o5m": rb"\xff\xe0\x04o5",
    "xls": rb"\xd0\xcf\x11\xe0",
    "xml": rb"(\xef\xbb\xbf)?\s*<|\xff\xfe<\0",
    "utf-16": rb"\xff\xfe|\xfe\xff",
    "binary": rb".*\0",
    "json": rb"(\xef\xbb\xbf)?\s*[{\[]\s*[\"{]",
    "ns-2": rb".*\$node_?\(\d+\)",
    "text": rb"\s*\S",
    "empty": rb"",
}
_MEANINGS = {
    "<net>": "a SUMO map, which belongs under road",
    "<osm>": "an OpenStreetMap file, which belongs under road",
    "pbf": "an OpenStreetMap file, which belongs under road",
    "<graphml>": "a GraphML map, which belongs under road",
    "<fcd-export>": "a SUMO trace, which belongs under vehicles.mobility",
    "ns-2": "an ns-2 movement file, which belongs under vehicles.mobility",
    "<adag>": "a Pegasus workflow, which belongs under subtasks",
    "<OpenDRIVE>": "an OpenDRIVE map, which belongs under road",
    "<routes>": "SUMO routes; give their .sumocfg as vehicles.mobility: {kind: sumo, path: ...}",
    **dict.fromkeys(
        SUMO_PROJECT, "a SUMO project; give it as vehicles.mobility: {kind: sumo, path: ...}"
    ),
    **dict.fromkeys(SUMO_SHAPES, "a SUMO file of shapes or additions; shapes go under buildings"),
    **dict.fromkeys(["zip", "archive"], "an archive; unpack it, and give the file that is in it"),
    "ods": "an OpenDocument workbook; save it as .xlsx or as CSV",
    "xls": "a workbook of an old kind, or with a password; save it as a plain .xlsx or as CSV",
    "o5m": "OpenStreetMap data as o5m; convert it with: osmium cat FILE -o map.osm.pbf",
    "utf-16": "UTF-16 text; save it in UTF-8 (a table as CSV)",
    "empty": "empty; save or download it again",
}
_KINDS = {
    "xlsx": "a workbook",
    "parquet": "a Parquet table",
    "binary": "binary data of an unknown kind",
    "json": "JSON",
    "text": "plain text, such as a table",
    **dict.fromkeys(GIS[1:], "a GIS file"),
}
# A member of a zip archive that tells what the archive is.
_MEMBERS = {
    "xlsx": r"xl/workbook\.xml",
    "ods": r"content\.xml",
    "zipped shp": r"(?!__macosx).*\.shp",
    "kmz": r"(?!__macosx).*\.kml",
}


class _Limited(io.RawIOBase):
    def __init__(self, file: io.BufferedIOBase, path: Path, limit: int) -> None:
        self.file, self.path, self.limit, self.count = file, path, limit, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.count += (count := self.file.readinto(buffer))
        if self.count > self.limit:
            raise _too_large(self.path, self.limit)
        return count


@contextmanager
def open_bytes(path: Path, limit: int = MAX_BYTES) -> Iterator[io.BufferedReader]:
    """A file's content, unpacked if it is gzip or bzip2."""
    try:
        if (size := path.stat().st_size) > limit:
            raise ScenarioError(
                f"{path} is over {limit / 1e9:g} GB, which is the limit; cut it down."
            )
        with path.open("rb") as raw:
            opener = _OPENERS.get(raw.peek(2)[:2], lambda file: file)
            limit = min(limit, max(MAX_RATIO * size, _ANY_RATIO_BELOW))
            yield io.BufferedReader(_Limited(opener(raw), path, limit), 2**16)
    except (OSError, EOFError, zlib.error) as error:
        raise ScenarioError(f"cannot read {path}: {error}. Give the whole file.") from None


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    """Bytes that are not UTF-8 are spelt out, so names that differ stay different."""
    with open_bytes(path) as file:
        yield io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="")


@contextmanager
def scratch_copy(path: Path, name: str) -> Iterator[Path]:
    """For a library that goes by a file's name, and would unpack the file with no limit."""
    with tempfile.TemporaryDirectory(prefix="vecsim-") as scratch:
        with open_bytes(path, MAX_MAP_BYTES) as source, Path(scratch, name).open("wb") as target:
            shutil.copyfileobj(source, target)
        yield Path(scratch, name)


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """An archive whose members are within the limits."""
    try:
        with zipfile.ZipFile(path) as archive:
            limit = min(MAX_MAP_BYTES, max(MAX_RATIO * path.stat().st_size, _ANY_RATIO_BELOW))
            if sum(each.file_size for each in archive.infolist()) > limit:
                raise _too_large(path, limit)
            yield archive
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise ScenarioError(f"cannot read {path}: {error}. Give the whole file.") from None


def format_of(path: Path, accepted: Any, meaning: str, remedy: str = "Give such a file.") -> str:
    """One of the `accepted` formats. `remedy` is for a file that nothing in vecsim asks for."""
    if (found := detected_format(path)) in accepted:
        return found
    if found in _MEANINGS:
        raise ScenarioError(f"{path} is not {meaning}: it is {_MEANINGS[found]}.")
    other = _KINDS.get(found, f"XML that begins with {found}")
    raise ScenarioError(f"{path} is not {meaning}: it is {other}. {remedy}")


def detected_format(path: Path) -> str:
    """By the file's content. XML is known by its root element, such as `<net>`."""
    with open_bytes(path) as file:
        head = file.read(2**16)
    found = next(name for name, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL))
    if found == "zip":
        with open_zip(path) as archive:
            names = "\n".join(archive.namelist())
        kinds = (kind for kind, name in _MEMBERS.items() if re.search(f"(?im)^{name}$", names))
        return next(kinds, found)
    if found != "xml":
        return found
    root = f"<{_root_element(path)}>"  # SUMO takes its shapes under a root of any name
    return "<shapes>" if root not in _MEANINGS and b"<poly " in head else root


def _too_large(path: Path, limit: int) -> ScenarioError:
    return ScenarioError(
        f"{path} unpacks to over {limit / 1e6:,.0f} MB, which is the limit for a "
        "file of its size; if it is real, unpack it or cut it down first."
    )


def refuse_layer(layer: str | None, path: Path, key: str, columns: Any = ()) -> None:
    """For a file that has neither layers nor sheets, nor the `columns` of a layer."""
    if any(name for _, name in columns):
        raise ScenarioError(f"{key}.columns: {path} is not a GIS layer; remove this key.")
    if layer is not None:
        raise ScenarioError(f"{key}.layer: {path} has no layers or sheets; remove this key.")


@contextmanager
def parsing_xml(path: Path) -> Iterator[None]:
    """Whichever parser finds the file damaged, say so with the line."""
    try:
        yield
    except (expat.ExpatError, ParseError, SAXParseException) as error:
        found = re.search(r"(?:line |:)(\d+)(?:, column |:)\d", str(error))
        reason = re.sub(r"^.*:\d+: |: line .*", "", str(error))
        raise ScenarioError(
            f"{path}, line {found and found[1]}: cut short, or not XML ({reason}). "
            "Give the whole file."
        ) from None


def too_many_rows(path: Path) -> ScenarioError:
    return ScenarioError(f"{path} has over {MAX_ROWS:,} rows, which is the limit; cut it down.")


def library(name: str, purpose: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise ScenarioError(
            f"{purpose} needs the library {name}. Install it with: python -m pip install {name}"
        ) from None


def _root_element(path: Path) -> str:
    def refuse_entities(*_: object) -> None:
        raise ScenarioError(f"{path} declares XML entities, which no input needs; remove them.")

    names: list[str] = []
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, _: names.append(name)
    parser.EntityDeclHandler = refuse_entities
    with open_bytes(path) as file, parsing_xml(path):
        while not names:
            chunk = file.read(2**16)
            try:
                parser.Parse(chunk, not chunk)
            except (LookupError, ValueError) as error:
                raise ScenarioError(f"{path}, line 1: {error}. Save it in UTF-8.") from None
    return names[0]
