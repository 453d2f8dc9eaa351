"""What a run's map shows for stretches of time: outages, sleep, help, and the services held."""

import numpy as np

from vecsim.columns import Array, Columns, concat, pair_key, run_starts
from vecsim.model.codes import AWAY, V2V
from vecsim.report.digest import Digest
from vecsim.trace.reader import Trace

ASLEEP = 3  # as a `what`, after those of FAILING


def site_states(digest: Digest) -> Columns:
    """The outages and the sleeps: `what`, `unit`, `start` and `end` (s)."""
    found = [digest.outages]
    if rows := digest.logged("sleep"):
        rows = lasting(rows.extended(unit=rows.server), rows.server)
        sleeps = rows.take(rows.state == "asleep")
        found.append(sleeps.extended(what=np.full(len(sleeps), ASLEEP)))
    return concat([each.select("what", "unit", "start", "end") for each in found])


def helps(trace: Trace) -> Columns:
    """Each part that went to a helper: `vehicle`, `helper`, `start` and `end` (s)."""
    none = np.empty(0, int)
    found = [Columns(vehicle=none, helper=none, start=np.empty(0), end=np.empty(0))]
    for batch in trace.batches() if trace.scenario.v2v else ():
        parts = batch.parts
        rows = Columns(
            vehicle=batch.vehicles(), helper=parts.helper, start=parts.began, end=parts.ended
        )
        found.append(rows.take(parts.target == V2V))
    return concat(found)


def holdings(trace: Trace, digest: Digest) -> tuple[Columns, list[str]]:
    """Each stay of a service at a server: `server`, `service`, `start` and `end` (s). Then the
    names of the services."""
    none = np.empty(0, int)
    events = [_event_rows(np.empty(0), none, none, none, "")]
    if rows := digest.logged("services"):
        rows = rows.take(np.isin(rows.event, ("ready", "evict", "move", "moved")))
        arrives = np.isin(rows.event, ("ready", "moved"))
        owner = np.where(np.isin(rows.event, ("move", "moved")), rows.vehicle, -1 - rows.server)
        events.append(_event_rows(rows.time, owner, rows.server, arrives, rows.service))
    events[:0] = _own_copies(trace)
    table = concat(events)
    names, service = np.unique(table.service.astype(str), return_inverse=True)
    table = lasting(table.extended(service=service), pair_key(table.owner, service))
    return table.take(table.arrives > 0).select("server", "service", "start", "end"), names.tolist()


def _own_copies(trace: Trace) -> list[Columns]:
    """A vehicle's own copy begins at its first RSU and ends with it, and neither is logged."""
    scenario = trace.scenario
    users = {
        name: [
            n
            for n, each in enumerate(scenario.tasks)
            if each.service == service.name or (each.arrivals.file and not each.service)
        ]
        for service in scenario.services
        if service.per_vehicle
        for name in service.names
    }
    if not users:
        return []
    changes, tasks = trace.columns("world/serving"), trace.columns("tasks", ["vehicle", "class"])
    served, gone = changes.take(changes.rsu >= 0), changes.take(changes.rsu == AWAY)
    first = served.take(np.unique(served.vehicle, return_index=True)[1])
    found = []
    for name, classes in users.items():
        own = first.take(np.isin(first.vehicle, tasks.vehicle[np.isin(tasks.task_class, classes)]))
        server = trace.circumstances.edge[own.rsu]
        found.append(_event_rows(own.time, own.vehicle, server, np.ones(len(own), int), name))
        found.append(_event_rows(gone.time, gone.vehicle, gone.rsu, np.zeros(len(gone), int), name))
    return found


def _event_rows(
    time: Array, owner: Array, server: Array, arrives: Array, service: Array | str
) -> Columns:
    """The `owner` of a copy is its vehicle or, for a shared image, minus one minus its server."""
    names = np.broadcast_to(np.array(service, object), len(time))
    return Columns(
        time=time, owner=owner, server=server, arrives=arrives.astype(int), service=names
    )


def lasting(events: Columns, key: Array) -> Columns:
    """Each event with its `start`, and as its `end` the time of the next one with the same key."""
    group = np.unique(key, return_inverse=True)[1]
    order = np.lexsort((events.time, group))
    events, last = events.take(order), np.roll(run_starts(group[order]), -1)
    return events.extended(start=events.time, end=np.where(last, np.inf, np.roll(events.time, -1)))
