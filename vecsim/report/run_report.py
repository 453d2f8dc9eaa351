"""The HTML report of one run, built from its folder alone."""

import os
from pathlib import Path

from markupsafe import Markup

from vecsim.ownership import claim_output
from vecsim.report.digest import digest_of
from vecsim.report.pages import write_page
from vecsim.report.replay import replay_data
from vecsim.report.run_charts import RUN_CHARTS, chart_names
from vecsim.report.scene import scene_of
from vecsim.trace import display
from vecsim.trace.run_like import RunLike, as_trace
from vecsim.trace.storage import schema
from vecsim.wording import figure, percent, seconds


def write_report(
    run: RunLike, out: str | os.PathLike[str] | None = None, force: bool = False
) -> Path:
    """Write one HTML file that needs no network; by default `report.html` in the run's folder."""
    trace = as_trace(run)
    path = Path(out or trace.folder / schema.REPORT)
    claim_output(path, force, named=bool(out))
    summary, digest = trace.summary, digest_of(trace)
    replay, replay_note = replay_data(trace, scene_of(trace), digest.end)
    by_server = display.html_table(("sent to", *display.HEADER[1:]), display.server_rows(summary))
    write_page(
        "run.html",
        {
            name: RUN_CHARTS[name](digest)
            for name in chart_names(trace.scenario)
            if name != "outages" or len(digest.outages)
        },
        path,
        record=trace.holds(path),
        title=display.title(summary),
        subtitle=display.extent(summary),
        cautions=display.cautions(summary),
        headlines={
            "tasks": f"{summary['tasks']['generated']:,}",
            "on time": percent(summary["on_time_rate"]),
            "median latency": seconds(summary["latency"]["p50"]),
            "99th percentile": seconds(summary["latency"]["p99"]),
            "energy per task": figure(summary["energy"]["mean"], "J"),
            "cost per task": figure(summary["cost"]["mean"]),
        },
        by_class=Markup(display.html_table(display.HEADER, display.class_rows(summary))),
        by_server=Markup(by_server),
        footnotes=display.footnotes(summary),
        replay=replay,
        replay_note=replay_note,
        worst=trace.explain_all(digest.worst_tasks),
        scenario=trace.manifest["scenario"],
    )
    return path
