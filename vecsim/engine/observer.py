"""The engine's state at one boundary, as the tables of an `Observation`."""

from collections import defaultdict
from typing import Any

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.engine.controller import Controller
from vecsim.engine.question import Question
from vecsim.model.codes import CELLULAR, CLOUD
from vecsim.model.tolerance import INSTANT

_FROM_THE_WORLD = (
    *("task", "vehicle", "task_class", "created", "deadline", "size", "cycles", "result"),
    *("x", "y", "vx", "vy", "cpu", "rsu", "rate", "cellular_rate", "time_left", "dwell"),
    *("blocked", "vehicle_type", "subtask", "away", "path_cycles", "snr", "cellular_snr"),
)
_FINISHED = (
    *("task", "vehicle", "task_class", "outcome", "latency", "energy", "cost"),
    *("target", "share", "created", "rsu"),
)
_LOAD = "parts", "backlog", "wait", "inbound", "uploads", "downloads", "upload_backlog"


class Observer:
    def __init__(self, controller: Controller, question: Any, now: float) -> None:
        self.controller, self.now = controller, now
        self.question: Question = question  # None between boundaries, where only servers are seen
        self._finished: Columns | None = None

    def tasks(self) -> Columns:
        table, rows = self.question.table, self.question.rows
        tasks = Columns(**{name: table[name][rows] for name in _FROM_THE_WORLD})
        vehicles, now = self.controller.fleet.vehicles, self.now
        tasks.local_backlog = np.array([vehicles[id].backlog(now) for id in tasks.vehicle.tolist()])
        if band := self.controller.journeys.uplinks.band:
            noise = [1 + band.level(rsu) if rsu >= 0 else 1 for rsu in tasks.rsu.tolist()]
            tasks.snr = tasks.snr / noise
            tasks.rate = band.channel.curve.rate(tasks.snr)
        return tasks

    def helpers(self) -> Columns:
        helpers, vehicles = self.question.helpers, self.controller.fleet.vehicles
        journeys, ids = self.controller.journeys, helpers.vehicle.tolist()
        return helpers.extended(
            backlog=np.array([vehicles[each].backlog(self.now) for each in ids], float),
            uploads=np.array([journeys.sidelinks.uploads_to(each) for each in ids], float),
        )

    def inputs(self) -> Columns:
        return self.controller.pending.inputs(self.question.tasks)

    def servers(self) -> Columns:
        world = self.controller.world
        sites, band = world.layout.sites, self.controller.journeys.uplinks.band
        rsus, radios = np.arange(sites.count), world.downtime.get("rsu")
        return Columns(
            x=sites.x[:-1],
            y=sites.y[:-1],
            radius=sites.radius[:-1],
            on_air=~radios.is_down(rsus, np.array(self.now + INSTANT)) if radios else rsus >= 0,
            interference=np.array(list(map(band.level, range(sites.count))), float)
            if band
            else 0.0 * rsus,
            **world.servers,
            **self._describe([(rsu, rsu) for rsu in range(sites.count)]),
        )

    def cloud(self) -> Columns:
        spec = self.controller.world.scenario.cloud
        if spec is None:
            return Columns(cores=np.empty(0), cpu=np.empty(0), **self._describe([]))
        cores, cpu = np.array([[spec.core_count], [spec.cpu]])
        return Columns(cores=cores, cpu=cpu, **self._describe([(CLOUD, CELLULAR)]))

    def finished(self) -> Columns:
        if self._finished is None:  # the ledger tells only once
            self._finished = self.controller.ledger.newly_settled(self.now).select(*_FINISHED)
        return self._finished

    def _describe(self, pairs: list[tuple[int, int]]) -> dict[str, Array]:
        """The columns for some pairs of a server and the link that leads to it."""
        journeys, now = self.controller.journeys, self.now
        uplinks, downlinks = journeys.uplinks.links, journeys.downlinks.links
        rows = []
        queued_airtime, queued_work = defaultdict[int, float](float), defaultdict[Any, float](float)
        for part, node, airtime in journeys.waiting_uploads(now):
            queued_airtime[node] += airtime
            queued_work[node, part.target] += part.work
        for target, node in pairs:
            server, up, down = journeys.servers[target], uplinks.get(node), downlinks.get(node)
            inbound, airtime = up.load(server, now) if up else (0.0, 0.0)
            inbound, airtime = inbound + queued_work[node, target], airtime + queued_airtime[node]
            uploads, downloads = up.count if up else 0, down.count if down else 0
            rows.append((*server.load(now), inbound, uploads, downloads, airtime))
        columns = dict(zip(_LOAD, np.array(rows, float).reshape(-1, len(_LOAD)).T, strict=True))
        room = [self.controller.dispatcher.places.room(target) for target, _ in pairs]
        return {"room": np.array(room, float), **columns}
