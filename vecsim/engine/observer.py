"""The engine's state at one boundary, as the tables of an `Observation`."""

import math

import numpy as np

from vecsim.columns import Array, Columns
from vecsim.engine.controller import Controller, Question
from vecsim.model.codes import CELLULAR, CLOUD

_FROM_THE_WORLD = (
    *("task", "vehicle", "task_class", "created", "deadline", "size", "cycles", "result"),
    *("x", "y", "vx", "vy", "cpu", "rsu", "rate", "cellular_rate", "time_left", "dwell"),
    "blocked",
)
_FINISHED = (
    *("task", "vehicle", "task_class", "outcome", "latency", "energy", "cost"),
    *("target", "share", "created", "rsu"),
)
_LOAD = "parts", "backlog", "wait", "inbound", "uploads", "downloads", "upload_backlog"


class Observer:
    def __init__(self, controller: Controller, question: Question) -> None:
        self.controller, self.question = controller, question
        self.now = controller.time
        self._finished: Columns | None = None

    def tasks(self) -> Columns:
        table, rows = self.question.all_tasks, self.question.rows
        tasks = Columns(**{name: table[name][rows] for name in _FROM_THE_WORLD})
        vehicles, now = self.controller.fleet.vehicles, self.now
        tasks.local_backlog = np.array([vehicles[id].backlog(now) for id in tasks.vehicle.tolist()])
        return tasks

    def servers(self) -> Columns:
        world = self.controller.world
        sites = world.layout.sites
        return Columns(
            x=sites.x[:-1],
            y=sites.y[:-1],
            radius=sites.radius[:-1],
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
        for target, node in pairs:
            server, up, down = journeys.servers[target], uplinks.get(node), downlinks.get(node)
            uploads = up.transfers if up else ()
            inbound = sum([part.work for _, _, part in uploads if part.server is server])
            airtime = up.airtime_left(now) if up and uploads else 0.0
            downloads = len(down.transfers) if down else 0
            rows.append((*server.load(now), inbound, len(uploads), downloads, airtime))
        columns = dict(zip(_LOAD, np.array(rows, float).reshape(-1, len(_LOAD)).T, strict=True))
        places = self.controller.places
        room = [places.room(target) if places and target >= 0 else math.inf for target, _ in pairs]
        return {"room": np.array(room, float), **columns}
