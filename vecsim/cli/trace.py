"""`vecsim trace`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vecsim.cli import options
from vecsim.cli.reporting import print_json, reported, say_written
from vecsim.wording import figure, percent, seconds

if TYPE_CHECKING:
    from vecsim.trace.analysis.query import Matches

app = typer.Typer(no_args_is_help=True, help="Look into a stored run.")

_ROWS_SHOWN = 40


def _filter(name: str, metavar: str, help: str) -> Any:
    return typer.Option(f"--{name}", metavar=metavar, help=help)


@app.command("list")
def list_tasks(
    run: options.RunArgument,
    outcome: Annotated[list[str] | None, _filter("outcome", "NAME", "Such as late.")] = None,
    task_class: Annotated[list[str] | None, _filter("class", "NAME", "Of this class.")] = None,
    vehicle: Annotated[
        list[str] | None, _filter("vehicle", "ID", "Its number, or its id in a replayed trace.")
    ] = None,
    server: Annotated[list[str] | None, _filter("server", "N", "Sent to this MEC server.")] = None,
    target: Annotated[
        list[str] | None, _filter("target", "NAME", "local, edge, cloud or v2v.")
    ] = None,
    since: Annotated[str | None, _filter("since", "TIME", "Made at or after this time.")] = None,
    until: Annotated[str | None, _filter("until", "TIME", "Made at or before this time.")] = None,
    sort: Annotated[str, typer.Option(metavar="COLUMN", help="Any column of the trace.")] = "task",
    descending: Annotated[bool, typer.Option("--descending", help="Largest first.")] = False,
    slowest: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The N with the longest latency.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help=f"By default {_ROWS_SHOWN}, or all with --json."),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """List tasks. A filter that is repeated matches any of its values."""
    with reported():
        from vecsim.trace.analysis.query import Query

        if slowest:
            sort, descending, limit = "latency", True, slowest
        period = options.time_from(since, "--since"), options.time_from(until, "--until")
        limit = limit or (None if as_json else _ROWS_SHOWN)
        query = Query(
            outcome, task_class, vehicle, server, target, *period, sort, descending, limit
        )
        matches = options.trace_from(run).search(query)
        _print_as_json(matches) if as_json else _print_as_table(matches, sort)


@app.command()
def show(
    run: options.RunArgument,
    task: Annotated[int, typer.Argument(metavar="TASK", help="The task's id.")],
    as_json: options.AsJson = False,
) -> None:
    """Explain one task: what was chosen, its timeline, and why it took that long."""
    with reported():
        explanation = options.trace_from(run).explain(task)
        print_json(explanation.to_dict()) if as_json else print(explanation)


@app.command()
def summary(run: options.RunArgument, as_json: options.AsJson = False) -> None:
    """Print a run's figures, by class, by server and by site."""
    with reported():
        from vecsim.cli.tables import print_summary
        from vecsim.trace.reader import load_trace

        figures = load_trace(run).summary
        print_json(figures) if as_json else print_summary(figures, by_server=True)


@app.command()
def export(
    run: options.RunArgument,
    formats: Annotated[
        list[str] | None,
        _filter("format", "NAME", "csv (the default), jsonl, perfetto or geojson."),
    ] = None,
    tables: Annotated[
        list[str] | None,
        _filter(
            "table",
            "NAME",
            "tasks, parts, events, charges or features/NAME; for geojson, sites or misses. "
            "By default all.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="A folder (RUN/export), or one .csv, .jsonl, .json or .geojson file.",
        ),
    ] = None,
    since: Annotated[str | None, _filter("since", "TIME", "Only tasks open from then.")] = None,
    until: Annotated[str | None, _filter("until", "TIME", "Only tasks open by then.")] = None,
    force: options.Force = False,
) -> None:
    """Write the tables as CSV or JSON Lines, the run for Perfetto, or its map as GeoJSON."""
    with reported():
        from vecsim.report import export as exporting

        paths = exporting.export(
            options.trace_from(run),
            out,
            formats or (),
            tables or (),
            since=options.time_from(since, "--since"),
            until=options.time_from(until, "--until"),
            force=force,
        )
        say_written(paths)


def _print_as_json(matches: "Matches") -> None:
    from vecsim.report.text_files import json_objects

    lead = "\n"
    print("[", end="")
    for piece in matches.pieces():
        if piece.num_rows:
            print(lead + ",\n".join(json_objects(piece)), end="")
            lead = ",\n"
    print("\n]")


def _print_as_table(matches: "Matches", sort: str) -> None:
    from vecsim.cli.tables import print_table, say

    header = ["task", "class", "vehicle", "outcome", "sent to", "share", "created", "latency"]
    header += ["deadline", "cost"]
    extra = [] if sort in header else [sort]
    rows = [
        [
            task["task"],
            task["class"],
            task["vehicle_name"] or task["vehicle"],
            task["outcome"],
            task["target"] or "-" if task["server"] is None else f"server {task['server']}",
            percent(task["share"]),
            f"{task['created']:.3f} s",
            seconds(task["latency"]),
            seconds(task["deadline"]),
            figure(task["cost"]),
            *(task[name] if isinstance(task[name], str) else figure(task[name]) for name in extra),
        ]
        for piece in matches.pieces()
        for task in piece.to_pylist()
    ]
    if rows:
        print_table(header + extra, rows, left=5)
    more = "; --limit shows more" if len(rows) < matches.count else ""
    say(
        f"\n{len(rows):,} of {matches.count:,} matching tasks{more}."
        if rows
        else "No task matches."
    )
