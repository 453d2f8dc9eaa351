"""Opening XML files, gzipped or not, so that every fault in one is a `ScenarioError`."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from xml.parsers import expat
from xml.sax import SAXParseException

from vecsim.errors import ScenarioError

_WHAT_ROOTS_MEAN = {
    "net": "a SUMO map, which belongs under road",
    "fcd-export": "a SUMO trace, which belongs under vehicles.mobility",
    "routes": "SUMO routes; run sumo with --fcd-output to get a trace from them",
    "osm": "an OpenStreetMap file; convert it with SUMO's netconvert",
}


@contextmanager
def open_xml(path: Path, root: str, meaning: str) -> Iterator[BufferedIOBase]:
    """Yield the file's bytes, once its root element is known to be `root`."""
    remedy = f"Give {meaning}, whole."
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if (found := _root_element(file, path)) != root:
                other = _WHAT_ROOTS_MEAN.get(found, f"XML that begins with <{found}>")
                raise ScenarioError(f"{path} is not {meaning}: it is {other}.")
            file.seek(0)
            yield file
    except expat.ExpatError as error:
        reason = expat.ErrorString(error.code)
        raise ScenarioError(
            f"{path}, line {error.lineno}: cut short, or not XML ({reason}). {remedy}"
        ) from None
    except SAXParseException as error:
        raise ScenarioError(
            f"{path}, line {error.getLineNumber()}: cut short, or not XML "
            f"({error.getMessage()}). {remedy}"
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise ScenarioError(f"cannot read {path}: {error}. {remedy}") from None


def _root_element(file: BufferedIOBase, path: Path) -> str:
    def refuse_entities(*_: object) -> None:
        raise ScenarioError(f"{path} declares XML entities, which SUMO never does; remove them.")

    names: list[str] = []
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, _: names.append(name)
    parser.EntityDeclHandler = refuse_entities
    while not names:
        chunk = file.read(4096)
        try:
            parser.Parse(chunk, not chunk)
        except (LookupError, ValueError) as error:
            raise ScenarioError(f"{path}, line 1: {error}. Save it in UTF-8.") from None
    return names[0]
