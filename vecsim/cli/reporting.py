"""How commands report: errors and their exit codes, notes and JSON."""

import io
import json
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from vecsim.cli.spelling import as_options
from vecsim.errors import PolicyError, VecsimError
from vecsim.wording import printable


def note(message: object) -> None:
    print(printable(as_options(str(message))), file=sys.stderr)


def say_written(paths: Iterable[Path]) -> None:
    for path in paths:
        print(printable(f"Wrote {path}"))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


@contextmanager
def reported() -> Iterator[None]:
    """Exit 2 for the user's mistake, 1 for a policy that raised, and 130 for Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"note: {message}")
            yield
        sys.stdout.flush()  # so that a full disk is reported here
    except VecsimError as error:
        _fail(f"error: {error}", error, 2)
    except PolicyError as error:
        print(printable(error.own_traceback()), file=sys.stderr)  # code, so not respelt
        _fail(f"error: {error}", error, 1)
    except BrokenPipeError:
        raise  # typer ends quietly, as `| head` expects
    except OSError as error:
        _fail(f"error: {error}. Check the path, its permissions and the free space.", error, 2)
    except KeyboardInterrupt as error:
        _fail("interrupted", error, 130)


def _fail(message: str, error: BaseException, code: int) -> None:
    note("\n".join([message, *getattr(error, "__notes__", ())]))
    raise typer.Exit(code)
