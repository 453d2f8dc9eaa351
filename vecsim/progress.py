"""A progress bar on the terminal, for long work."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_QUIET_SECONDS = 1.0  # work that ends sooner shows no progress bar


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None] | None]:
    """Yield a function to call with the amount done, or None if no terminal would show it."""
    if not sys.stderr.isatty() or threading.current_thread() is not threading.main_thread():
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
