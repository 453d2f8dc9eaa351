"""Tables of tasks."""

from dataclasses import dataclass

import numpy as np

from vecsim.columns import Columns
from vecsim.errors import ScenarioError
from vecsim.formats.cells import Cells
from vecsim.formats.position_tables import TIME, VEHICLE, request
from vecsim.formats.table import read_table
from vecsim.formats.times import seconds
from vecsim.scenario import units
from vecsim.scenario.tasks import Arrivals

_FIRST_EPOCH_TIME = 1e8  # s; no run lasts so long, so such a time counts from 1970
_NAMES = TIME | {
    "time": f"arrival arrivaltime generationtime created submittime {TIME['time']}",
    "vehicle": VEHICLE,
}
_QUANTITIES = {
    "size": "size tasksize datasize inputsize",
    "cycles": "cycles cpucycles taskcycles cyclesperbit",
    "deadline": "deadline ddl",
}


@dataclass(frozen=True, eq=False)
class TaskTable:
    rows: Columns  # time; and any of vehicle (an index into names, or -1), size, cycles, deadline
    names: list[str]
    is_dated: bool  # its times are those of a clock or a calendar, not of a run
    cycles_per_bit: bool
    left_out: dict[str, int]


def read_workload(spec: Arrivals, key: str, wanted: tuple[str, ...]) -> TaskTable:
    """`wanted` are the quantities that the class leaves to the table."""
    assert spec.file is not None
    names = _NAMES | {role: _QUANTITIES[role] for role in wanted}
    cells = read_table(spec.file, spec, request(key, names, "time"))
    columns = {"time": seconds(cells["time"], cells.get("date"), spec.date_order)}
    cells["time"].refuse(columns["time"] < 0, "is before time 0", "correct it")
    timed, vehicles = ~np.isnan(columns["time"]), list[str]()
    cells["time"].warn(~timed, "with no time")
    if "vehicle" in cells:
        columns["vehicle"], vehicles = cells["vehicle"].names()
    per_bit = "cycles" in cells and _is_per_bit(cells["cycles"])
    dimensions = {
        "size": units.DATA,
        "cycles": units.CYCLES_PER_BIT if per_bit else units.CYCLES,
        "deadline": units.TIME,
    }
    for role in wanted:
        if role in cells:
            column = cells[role]
            named_unit = role == "cycles" and not column.unit and "cycles" in column.header.lower()
            columns[role] = values = column.numbers(dimensions[role], needs_unit=not named_unit)
            if role == "deadline":
                column.refuse(values <= 0, "is no time to finish in", "leave it blank for none")
                values[np.isnan(values)] = np.inf
            column.refuse(timed & ~(values >= 0), "is blank or negative", "give a number from 0 up")
        elif role != "deadline":
            raise ScenarioError(
                f"{spec.file} has no column for {role}; give the class a {role}, or name the "
                f"column under {key}.columns.{role}."
            )
    rows = Columns(**columns).take(timed)
    if not len(rows):
        raise ScenarioError(f"{spec.file} has no row with a time; add some.")
    left_out = {"rows with no time": int((~timed).sum())}
    is_dated = rows.time.min() >= _FIRST_EPOCH_TIME or cells["time"].matches(":").any()
    rows = rows.take(rows.time.argsort(kind="stable"))
    return TaskTable(rows, vehicles, bool(is_dated), per_bit, left_out)


def _is_per_bit(cycles: Cells) -> bool:
    if cycles.unit:
        return "/" in cycles.unit
    return "perbit" in cycles.header.lower().replace("_", "").replace(" ", "") or bool(
        cycles.matches("/").any()
    )
