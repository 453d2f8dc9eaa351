"""How commands report: errors and their exit codes, notes, JSON and progress."""

import io
import json
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import typer

from vecsim.errors import PolicyError, VecsimError
from vecsim.wording import printable

_QUIET_SECONDS = 1.0  # work that ends sooner shows no progress bar


def note(message: object) -> None:
    print(printable(message), file=sys.stderr)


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
        note(error.own_traceback())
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


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None] | None]:
    """Yield a function to call with the amount done, or None if no terminal would show it."""
    if not sys.stderr.isatty():
        yield None
        return
    due = time.monotonic() + _QUIET_SECONDS
    show: Callable[[float], None] | None = None

    def update(done: float) -> None:
        nonlocal due, show
        if (now := time.monotonic()) >= due:
            due = now + 0.1
            show = show or _open_bar(stack, label, total)
            show(min(done, total))

    with ExitStack() as stack:
        yield update


def _open_bar(stack: ExitStack, label: str, total: float) -> Callable[[float], None]:
    from rich.console import Console
    from rich.progress import Progress

    bar = stack.enter_context(
        Progress(console=Console(stderr=True), transient=True, auto_refresh=False)
    )
    task = bar.add_task(label, total=total)
    return lambda done: bar.update(task, completed=done, refresh=True)
