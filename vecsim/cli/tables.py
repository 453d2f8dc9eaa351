"""Tables for the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from vecsim.cli.reporting import printable
from vecsim.wording import STATUS_NOTES, figure, percent, plural, seconds

_WIDEST = 10_000


def say(text: str) -> None:
    print(printable(text))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """Cells are plain text, never markup. The first `left` columns are aligned left."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(header):
        table.add_column(Text(title), justify="left" if index < left else "right")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=_WIDEST).print(table)  # a narrow terminal wraps lines, but loses no digit


def print_summary(summary: Mapping[str, Any]) -> None:
    say(
        f"{summary['scenario']} under {summary['policy']}, seed {summary['seed']}: "
        f"{seconds(summary['duration'])}, {plural(summary['vehicles'], 'vehicle')}, "
        f"{plural(summary['handoffs'], 'handoff')}\n"
    )
    groups = [("all tasks", summary)]
    if len(summary["classes"]) > 1:
        groups += [(f"  {name}", figures) for name, figures in summary["classes"].items()]
    header = "", "tasks", "on time", "mean", "p50", "p95", "p99", "energy", "cost"
    print_table(header, [_summary_row(*group) for group in groups])
    counts = dict(summary["tasks"])
    total = counts.pop("generated")
    if total:
        outcomes = [
            f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count
        ]
        say(f"\nOutcomes: {', '.join(outcomes)}.")
        say(f"Ran on: {_places(summary['servers'], total)}.")
        say("Latency is of the tasks that finished; energy and cost are per task.")
    if summary["warmup"]:
        say(f"Tasks made in the first {seconds(summary['warmup'])} are left out.")
    if summary["backlog_growing"]:
        say("The backlog was still growing, so these figures depend on the run's length.")
    if summary["status"] in STATUS_NOTES:
        say(STATUS_NOTES[summary["status"]])


def _summary_row(name: str, figures: Mapping[str, Any]) -> list[str]:
    return [
        name,
        f"{figures['tasks']['generated']:,}",
        percent(figures["on_time_rate"]),
        *map(seconds, figures["latency"].values()),
        figure(figures["energy"]["mean"], "J"),
        figure(figures["cost"]["mean"]),
    ]


def _places(servers: Mapping[str, Any], total: int) -> str:
    counts = {"the vehicle alone": 0, "edge servers": 0, "the cloud": 0}
    for name, figures in servers.items():
        place = {"local": "the vehicle alone", "cloud": "the cloud"}.get(name, "edge servers")
        counts[place] += figures["tasks"]["generated"]
    return ", ".join(f"{place} {percent(n / total)}" for place, n in counts.items() if n)
