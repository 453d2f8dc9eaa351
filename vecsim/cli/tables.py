"""Tables for the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from vecsim.trace import display
from vecsim.wording import printable

_WIDEST = 10_000


def say(text: str) -> None:
    print(printable(text))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """Cells are plain text, never markup. The first `left` columns are aligned left."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(header):
        table.add_column(Text(title), justify="left" if index < left else "right")
    for row in rows:
        table.add_row(*(Text(printable(cell, in_line=True)) for cell in row))
    Console(width=_WIDEST).print(table)  # a narrow terminal wraps lines, but loses no digit


def print_summary(summary: display.Summary, by_server: bool = False) -> None:
    say(f"{display.title(summary)}: {display.extent(summary)}\n")
    print_table(display.HEADER, display.class_rows(summary))
    if by_server:
        say("")
        print_table(("sent to", *display.HEADER[1:]), display.server_rows(summary))
        if sites := display.site_rows(summary):
            say("")
            print_table(display.SITE_HEADER, sites)
    say("\n".join(["", *display.footnotes(summary), *display.cautions(summary)]))
