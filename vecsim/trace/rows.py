"""Between the engine's columns of codes and the rows that a run folder stores."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from vecsim.columns import Array, Columns
from vecsim.model.codes import DECLINED, EDGE, INCIDENTS, LOCAL, NO_RSU, ON_TIME, OUTCOMES
from vecsim.trace import schema
from vecsim.trace.arrow import labels, numbers, to_codes, to_numpy


def task_rows(tasks: Columns, classes: Sequence[str], names: Sequence[str] | None) -> pa.Table:
    decided = ~np.isnan(tasks.decided)
    executed = decided & (tasks.outcome != DECLINED)
    special = {
        "class": labels(tasks.task_class, classes),
        "finished": numbers(tasks.settled, ~np.isnan(tasks.latency)),
        "deadline": numbers(tasks.deadline, np.isfinite(tasks.deadline)),
        "outcome": labels(tasks.outcome, OUTCOMES),
        "chosen_target": _target_names(tasks.chosen_target, decided),
        "chosen_server": numbers(tasks.chosen_target, tasks.chosen_target >= 0),
        "share": numbers(tasks.share, executed),
        "target": _target_names(tasks.target, executed),
        "server": numbers(tasks.target, tasks.target >= 0),
        "rsu": numbers(tasks.rsu.astype(int), decided & (tasks.rsu >= 0)),
        "vehicle_name": _vehicle_names(tasks.vehicle, names),
    }
    return _table("tasks", tasks, special)


def part_rows(parts: Columns) -> pa.Table:
    # A task that was lost before its decision has a part only in the engine's books.
    parts = parts.take((parts.target != LOCAL) | (parts.core >= 0))
    upload_airtime = np.where(np.isnan(parts.uploaded), parts.airtime, parts.upload_airtime)
    special = {
        "part": labels(parts.target != LOCAL, schema.PART_NAMES),
        "core": numbers(parts.core, parts.core >= 0),
        "uplink": numbers(parts.uplink, parts.uplink != NO_RSU),
        "downlink": numbers(parts.downlink, parts.downlink != NO_RSU),
        "cancelled": numbers(parts.fate != ON_TIME),
        "upload_airtime": numbers(upload_airtime),
        "download_airtime": numbers(parts.airtime - upload_airtime),
    }
    return _table("parts", parts, special)


def incident_rows(incidents: Columns) -> pa.Table:
    special = {
        "event": labels(incidents.event, INCIDENTS),
        "node": numbers(incidents.node, incidents.node != NO_RSU),
    }
    return _table("incidents", incidents, special)


def plain_rows(table: str, columns: Columns) -> pa.Table:
    return _table(table, columns, {})


def coded(table: pa.Table, classes: Sequence[str]) -> Columns:
    """Stored rows of any table as codes again. Null is NaN or -1, and no deadline is inf."""
    words = {
        "class": classes,
        "outcome": OUTCOMES,
        "target": schema.TARGETS,
        "chosen_target": schema.TARGETS,
        "part": schema.PART_NAMES,
        "event": INCIDENTS,
    }
    columns = {
        name: to_codes(table[name], words[name]) if name in words else to_numpy(table[name])
        for name in table.column_names
        if name != "vehicle_name"
    }
    for prefix in "", "chosen_":
        if f"{prefix}target" in columns:
            server, place = columns.pop(f"{prefix}server"), columns[f"{prefix}target"]
            columns[f"{prefix}target"] = np.where(server >= 0, server, place.clip(min=0) + LOCAL)
    if "deadline" in columns:
        columns["deadline"] = np.nan_to_num(columns["deadline"], nan=np.inf)
    if "class" in columns:
        columns["task_class"] = columns.pop("class")
    if "part" in columns:
        columns["remote"] = columns.pop("part").astype(bool)
    return Columns(**columns)


def _table(table: str, columns: Columns, special: dict[str, pa.Array]) -> pa.Table:
    layout = schema.TABLES[table]
    arrays = [
        special[name] if name in special else numbers(columns[name].astype(column.type, copy=False))
        for name, column in layout.items()
    ]
    return pa.Table.from_arrays(arrays, list(layout))


def _target_names(target: Array, valid: Array) -> pa.Array:
    return labels(target.clip(max=EDGE) - LOCAL, schema.TARGETS, valid)


def _vehicle_names(vehicle: Array, names: Sequence[str] | None) -> pa.Array:
    if names is None:
        return pa.nulls(len(vehicle), pa.string())
    present, codes = np.unique(vehicle, return_inverse=True)
    return labels(codes, [names[each] for each in present.tolist()])
