"""The tables, figures and report that a study writes."""

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from vecsim.files import atomic, claim_file
from vecsim.study import tables
from vecsim.study.metrics import METRICS
from vecsim.study.study_charts import study_charts
from vecsim.trace.display import html_table

if TYPE_CHECKING:
    from vecsim.study.result import StudyResult

_FILES = (
    *("results.parquet", "results.csv", "summary.csv", "summary.md", "summary.tex"),
    *("curves.csv", "report.html"),
)
_FIGURE = re.compile(rf"({'|'.join([*METRICS, 'learning'])})(-\d+)?\.(png|pdf)")


def clear_outputs(folder: Path) -> None:
    """Remove what was derived from an earlier form of the study; its cells stay."""
    figures = [path for path in folder.glob("figures/*") if _FIGURE.fullmatch(path.name)]
    for path in (*figures, *(folder / name for name in _FILES)):
        path.unlink(missing_ok=True)


def write_outputs(result: "StudyResult") -> None:
    import pyarrow.parquet as pq

    from vecsim.report.text_files import write_csv

    folder, grids = result.folder, result.grids()
    with atomic(folder / "results.parquet") as scratch:
        pq.write_table(result.table, scratch)
    sheets = {"results": result.rows, "summary": tables.interval_rows(result.policies)}
    for name, rows in (sheets | {"curves": result.curves}).items():
        if rows:
            with atomic(folder / f"{name}.csv") as scratch:
                write_csv([tables.tidy(rows)], scratch)
    remarks = " ".join([result.heading.capitalize() + ".", *result.notes]).split()
    texts = {
        "summary.md": [*map(tables.markdown, grids), tables.markdown_text(" ".join(remarks))],
        "summary.tex": [f"% Needs booktabs. {' '.join(remarks)}", *map(tables.latex, grids)],
    }
    for name, blocks in texts.items():
        with atomic(folder / name) as scratch:
            scratch.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
    save_study_plots(result, force=True)


def save_study_plots(
    result: "StudyResult",
    out: Path | None = None,
    names: Sequence[str] = (),
    formats: Sequence[str] = (),
    force: bool = False,
) -> list[Path]:
    from vecsim.report.figures import FORMATS, draw, save_figures

    painters = {name: partial(draw, chart) for name, chart in study_charts(result, names).items()}
    return save_figures(painters, out or result.folder / "figures", formats or FORMATS, force)


def write_study_report(
    result: "StudyResult", out: str | os.PathLike[str] | None = None, force: bool = False
) -> Path:
    from markupsafe import Markup

    from vecsim.report.pages import write_page

    claim_file(path := Path(out or result.folder / "report.html"), force)
    write_page(
        "study.html",
        study_charts(result),
        path,
        title=result.name,
        subtitle=result.heading.capitalize(),
        cautions=result.notes,
        tables=[Markup(html_table(grid.header, grid.rows)) for grid in result.grids()],
        failures=result.failure_lines() if result.failures else [],
        command=result.rows[0]["command"],
    )
    return path
