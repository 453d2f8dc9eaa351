"""Tables of one quantity over time."""

from dataclasses import replace

import numpy as np

from vecsim.columns import Columns
from vecsim.errors import ScenarioError
from vecsim.formats.headers import Table
from vecsim.formats.position_tables import TIME, request
from vecsim.formats.table import read_table
from vecsim.formats.times import is_dated, seconds
from vecsim.scenario.fields import Measure
from vecsim.scenario.series import Series


def read_series(spec: Series, key: str, measure: Measure) -> tuple[Columns, bool, Table]:
    """The rows' `time` (s) and `value` in order, whether the times are dates, and the table."""
    asked = request(key, TIME | {"value": ""}, "time")
    cells = read_table(spec.file, spec, asked)
    time = seconds(cells, np.zeros(len(cells["time"].lines), int), spec.date_order)
    if "value" not in cells:
        rest = read_table(spec.file, spec, replace(asked, the_rest=True)).values()
        if len(others := [each for each in rest if each.matches(r"\d").any()]) != 1:
            raise ScenarioError(
                f"{spec.file}: name the column that has the values under {key}.columns, like "
                f"{{value: {others[0].header if others else 'NAME'}}}."
            )
        cells["value"] = replace(others[0], role="value", unit=spec.units.value or others[0].unit)
    value = cells["value"].numbers(measure.dimension)
    within = (value >= measure.low) & (value <= measure.high)
    bounds = f"from 0 to {measure.high:g}" if measure.high < np.inf else "from 0 up"
    cells["value"].refuse(~within, "is blank or out of range", f"give a number {bounds}")
    cells["time"].refuse(np.isnan(time), "is no time", "give each row one")
    order = time.argsort(kind="stable")
    repeats = np.append(False, np.diff(time[order]) == 0)[order.argsort()]
    cells["time"].refuse(repeats, "comes twice", "give each time one row")
    return Columns(time=time, value=value).take(order), is_dated(cells["time"], time), cells
