"""A self-contained HTML page with charts."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from vecsim.ownership import writing
from vecsim.report.charts import Chart
from vecsim.report.plotly_data import plotly_figure
from vecsim.version import VERSION

_FOLDER = Path(__file__).with_name("page")


def write_page(
    template: str, charts: Mapping[str, Chart], path: Path, *, record: bool = True, **content: Any
) -> None:
    """Text is escaped unless it is given as `Markup`. `record` is as for `writing`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["pretty"] = lambda data: json.dumps(data, indent=2, ensure_ascii=False)
    page = environment.get_template(template).render(
        charts=charts,
        figures={name: plotly_figure(chart) for name, chart in charts.items() if not chart.empty},
        plotly=Markup(get_plotlyjs()),
        version=VERSION,
        **content,
    )
    with writing(path, record) as scratch:
        scratch.write_text(page, encoding="utf-8")
