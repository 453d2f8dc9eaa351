"""The files of a run folder, and their columns with units."""

from dataclasses import dataclass

FORMAT = "vecsim-run"
FORMAT_VERSION = 2

MANIFEST, SUMMARY = "manifest.json", "summary.json"
REPORT, FIGURES, EXPORT = "report.html", "figures", "export"  # where these go by default
FEATURES = "features"  # holds a table for each feature that logged rows
TARGETS = "local", "v2v", "cloud", "edge"  # by target code, from LOCAL up
PART_NAMES = "local", "remote"


@dataclass(frozen=True)
class Column:
    type: str  # a pyarrow type alias
    unit: str
    meaning: str
    since: int = 1  # the format that added it; in an earlier run it is null


def _time(meaning: str) -> Column:
    return Column("float64", "s", meaning)


def _real(unit: str, meaning: str) -> Column:
    return Column("float64", unit, meaning)


def _index(meaning: str) -> Column:
    return Column("int64", "", meaning)


def _text(meaning: str) -> Column:
    return Column("string", "", meaning)


TASKS = {
    "task": _index("Rises with the time of creation, from 0."),
    "vehicle": _index("The vehicle that made it."),
    "class": _text("The name of its class."),
    "created": _time("When it was made."),
    "decided": _time("The boundary that decided it; null if it was lost first."),
    "finished": _time("When its last part was back at the vehicle; null if never."),
    "deadline": _time("From `created`; null if it has none."),
    "latency": _time("`finished` - `created`."),
    "outcome": _text("`on_time`, `late`, `dropped`, `left`, `unfinished` or `declined`."),
    "size": _real("bit", "Its whole input."),
    "cycles": _real("cycles", "Its whole work."),
    "chosen_share": _real("", "The share that the policy chose."),
    "chosen_target": _text("`local`, `edge`, `cloud` or `v2v`, as the policy chose."),
    "share": _real("", "The share that was offloaded."),
    "target": _text("The same, as carried out; for a graph, `edge` before `cloud` before `v2v`."),
    "server": _index("The MEC server that got the remote part."),
    "rsu": _index("The serving RSU at its first boundary."),
    "energy": _real("J", "What was spent on it, failed attempts included."),
    "cost": _real("", "Weighted latency and energy, any miss penalty, and any undone work."),
    "t_decision": _time("Waiting for slot boundaries."),
    "t_upload": _time("Uploading, or waiting to behind the vehicle's other uploads."),
    "t_backhaul": _time("On wires, both ways, the cloud's latency included."),
    "t_queue": _time("Waiting for a core, pre-empted, or slowed by sharing it."),
    "t_compute": _time("On a core."),
    "t_download": _time("Downloading."),
    "t_outage": _time("Paused by a handoff or by lack of coverage; and attempts that failed."),
    "result": _real("bit", "Its whole output."),
    "chosen_server": _index("The server's index, if the policy named one."),
    "settled": _time("When it finished or was lost."),
    "x": _real("m", "Where the vehicle was at the task's boundary."),
    "y": _real("m", "As `x`."),
    "vehicle_name": _text("The vehicle's id in a replayed trace."),
    "vehicle_type": _text("The name of its type, if the scenario has types."),
}

PARTS = {
    "task": _index("The task that it belongs to."),
    "part": _text("`local` or `remote`."),
    "number": _index("Tells it from its task's other parts."),
    "subtask": _text("In a graph: the subtask that it computes, or whose data it carries."),
    "place": _text("Where it was bound: `local`, `edge`, `cloud` or `v2v`."),
    "node": _index("The MEC server, or under `v2v` the helper."),
    "portion": _real("", "Its share of the task's cycles; 0 if it only carries data."),
    "critical": Column("bool", "", "Whether it is on the critical path."),
    "core": _index("The core that it joined."),
    "uplink": _index("The RSU at which the upload began, -2 for cellular, or -3 for a sidelink."),
    "downlink": _index("The same for the download."),
    "uploaded": _time("The end of the upload."),
    "queued": _time("When it joined the core's queue."),
    "started": _time("The start of computing."),
    "computed": _time("The end of computing."),
    "returned": _time("When the result reached the vehicle's link."),
    "ended": _time("When it was back at the vehicle, or was cancelled."),
    "cancelled": Column("bool", "", "Whether it ended early."),
    "upload_airtime": _time("The upload's own time on the air, without what it waited for others."),
    "download_airtime": _time("The same for the download."),
    "failed": Column("bool", "", "Whether an outage or a broken sidelink ended it."),
    "began": _time("Null if at its task's decision."),
    "sent": _real("bit", "Really uploaded; null if its portion of the task's size."),
    "received": _real("bit", "Really downloaded; null if its portion of the task's result."),
    "weight": _real("", "Of its upload on a shared link; null if 1."),
    "power": _real("", "Of its upload, as a mean share of its links'; null if 1."),
    "speed": _real("", "Of the vehicle's CPU, as a share of its own; null if 1."),
    "turn": _time("Behind its vehicle's other uploads; null if 0."),
    "interfered": _time("Airtime lost to interference; null if 0."),
    "suspended": _time("From `started` on, while its core served others; null if 0."),
    "cpu": Column(
        "float64", "Hz", "The speed at which it computed; null if it joined no core.", since=2
    ),
}

INCIDENTS = {
    "time": _time("When it happened."),
    "task": _index("The task whose part it befell."),
    "number": _index("Of that part."),
    "event": _text("`handoff`, `paused` or `resumed` for a transfer; `preempted` or `continued`."),
    "node": _index("The RSU or server, -2 for cellular or the cloud, or null out of coverage."),
}

CHARGES = {
    "time": Column("float64", "s", "When it was charged.", since=2),
    "name": Column("string", "", "What it was for.", since=2),
    "amount": Column("float64", "", "What it adds to the run's total cost.", since=2),
}

ROADS = {
    "edge": _index("A directed edge; its rows are the corners of its shape, in order."),
    "x": _real("m", "East."),
    "y": _real("m", "North."),
}

SITES = {
    "rsu": _index("Also the index of its server."),
    "x": ROADS["x"],
    "y": ROADS["y"],
    "radius": _real("m", "How far it reaches."),
    "cores": _real("", "Of its server; inf if unlimited."),
    "cpu": _real("Hz", "The speed of each."),
}

LEGS = {
    "vehicle": _index("The vehicle."),
    "start": _time("The start of a straight stretch at an even pace."),
    "end": _time("Its end; infinite if the vehicle stays."),
    "x": _real("m", "At the start."),
    "y": _real("m", "At the start."),
    "vx": _real("m/s", "East."),
    "vy": _real("m/s", "North."),
}

SERVING = {
    "time": _time("When the vehicle's RSU changed."),
    "vehicle": _index("The vehicle."),
    "rsu": _index("From then on: an RSU, -1 out of coverage, or -3 off the map."),
    "previous": _index("The same until then."),
}

OUTAGES = {
    "what": _text("`rsu`, `server` or `cloud`."),
    "unit": _index("The RSU's or server's index."),
    "start": _time("When it failed."),
    "end": _time("When it was repaired; infinite if not within the run."),
}

# Each is a folder of Parquet files.
TABLES = {
    "tasks": TASKS,
    "parts": PARTS,
    "incidents": INCIDENTS,
    "charges": CHARGES,
    "world/roads": ROADS,
    "world/sites": SITES,
    "world/legs": LEGS,
    "world/serving": SERVING,
    "world/outages": OUTAGES,
}

# The rest are derived from the tables above when they are read.
SLOTS = {
    "slot": _index("From 0, until the last task was settled."),
    "time": _time("Its boundary."),
    "pending": _index("Tasks that were up for their first decision there, or on hold."),
    "tasks": _index("The backlog at the boundary: tasks made and not settled."),
    "cycles": _real("cycles", "Their work that was not done yet."),
    "local_power": _real("W", "The mean over the slot, of all vehicles' computing."),
    "transmit_power": _real("W", "The same for uploads on the air."),
    "remote_power": _real("W", "The same for computing elsewhere."),
}

EVENTS = {
    "time": _time("When it happened."),
    "task": _index("The task."),
    "part": _text("`local`, `remote` or a subtask's name; null for the task as a whole."),
    "event": _text("What happened."),
    "node": _text("`vehicle`, `rsu 2`, `cellular`, `server 3`, `cloud`, `sidelink` or `helper`."),
    "core": _index("The core, for queueing and computing."),
}
