"""Between the engine's columns of codes and the rows that a run folder stores."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from vecsim.columns import Array, Columns
from vecsim.model.codes import DECLINED, EDGE, INCIDENTS, LOCAL, NO_RSU, ON_TIME, OUTCOMES, V2V
from vecsim.scenario.outages import FAILING
from vecsim.scenario.scenario import Scenario
from vecsim.trace.storage import schema
from vecsim.trace.storage.arrow import labels, numbers, to_codes, to_numpy

# Columns of `parts` that are null where they have their usual value.
_USUAL = {
    "weight": 1.0,
    "power": 1.0,
    "speed": 1.0,
    "turn": 0.0,
    "interfered": 0.0,
    "suspended": 0.0,
}


def task_rows(tasks: Columns, scenario: Scenario, names: Sequence[str] | None) -> pa.Table:
    decided = ~np.isnan(tasks.decided)
    executed = decided & (tasks.outcome != DECLINED)
    special = {
        "class": labels(tasks.task_class, scenario.class_names),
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
        "vehicle_type": _labels_or_nulls(tasks.vehicle_type, scenario.vehicles.type_names),
    }
    return _table("tasks", tasks, special)


def part_rows(parts: Columns, scenario: Scenario) -> pa.Table:
    # A task that was lost before its decision has a part only in the engine's books.
    parts = parts.where((parts.target != LOCAL) | (parts.core >= 0))
    upload_airtime = np.where(np.isnan(parts.uploaded), parts.airtime, parts.upload_airtime)
    node = np.fmax(parts.helper, parts.target).astype(int)
    special = {
        "part": labels(parts.target != LOCAL, schema.PART_NAMES),
        "number": numbers(
            np.where(np.isnan(parts.number), parts.target != LOCAL, parts.number).astype(int)
        ),
        "subtask": _labels_or_nulls(np.fmax(parts.subtask, -1), scenario.subtask_names),
        "place": labels(parts.target.clip(max=EDGE) - LOCAL, schema.TARGETS),
        "node": numbers(node, node >= 0),
        "portion": numbers(parts.share),
        "failed": numbers(parts.failed > 0),
        **{name: numbers(parts[name], parts[name] != usual) for name, usual in _USUAL.items()},
        "core": numbers(parts.core, parts.core >= 0),
        "cpu": numbers(parts.cpu, parts.core >= 0),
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


def charge_rows(charges: Columns) -> pa.Table:
    words, codes = np.unique(charges.name, return_inverse=True)
    return _table("charges", charges, {"name": labels(codes, words.tolist())})


def outage_rows(outages: Columns) -> pa.Table:
    special = {
        "what": labels(outages.what, FAILING),
        "unit": numbers(outages.unit, outages.unit >= 0),
    }
    return _table("world/outages", outages, special)


def plain_rows(table: str, columns: Columns) -> pa.Table:
    return _table(table, columns, {})


def coded(table: pa.Table, scenario: Scenario) -> Columns:
    """Stored rows of any table as codes again. Null is NaN or -1, and no deadline is inf."""
    words = {
        "class": scenario.class_names,
        "outcome": OUTCOMES,
        "target": schema.TARGETS,
        "chosen_target": schema.TARGETS,
        "part": schema.PART_NAMES,
        "event": INCIDENTS,
        "place": schema.TARGETS,
        "subtask": scenario.subtask_names,
        "vehicle_type": scenario.vehicles.type_names,
        "what": FAILING,
    }
    columns = {
        name: to_codes(table[name], words[name]) if name in words else to_numpy(table[name])
        for name in table.column_names
        if name not in ("vehicle_name", "name")  # free text, which has no codes
    }
    for prefix in "", "chosen_":
        if f"{prefix}target" in columns:
            server, place = columns.pop(f"{prefix}server"), columns[f"{prefix}target"]
            columns[f"{prefix}target"] = np.where(server >= 0, server, place.clip(min=0) + LOCAL)
    if "deadline" in columns:
        columns["deadline"] = np.nan_to_num(columns["deadline"], nan=np.inf)
    if "class" in columns:
        columns["task_class"] = columns.pop("class")
    if "place" in columns and "node" in columns:
        place, node = columns.pop("place") + LOCAL, columns.pop("node")
        columns["target"], columns["helper"] = (
            np.where(place == EDGE, node, place),
            np.where(place == V2V, node, -1),
        )
    for name in _USUAL.keys() & columns.keys():
        columns[name] = np.nan_to_num(columns[name], nan=_USUAL[name])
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


def _labels_or_nulls(codes: Array, words: Sequence[str]) -> pa.Array:
    return labels(codes, words, codes >= 0) if words else pa.nulls(len(codes), pa.string())


def _vehicle_names(vehicle: Array, names: Sequence[str] | None) -> pa.Array:
    if names is None:
        return pa.nulls(len(vehicle), pa.string())
    present, codes = np.unique(vehicle, return_inverse=True)
    return labels(codes, [names[each] for each in present.tolist()])
