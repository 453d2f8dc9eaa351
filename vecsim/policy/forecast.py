"""What offloading each task is likely to take, judged from the state of links and queues."""

from typing import Any

import numpy as np

from vecsim.columns import Array, Columns, concat
from vecsim.model.backhaul import Path, cloud_path
from vecsim.model.codes import CLOUD, EDGE, V2V
from vecsim.model.cost import CostModel
from vecsim.model.radio import narrowed_rate
from vecsim.policy.observation import Observation
from vecsim.scenario.links import LinkSpec

REMOTE_TARGETS = (EDGE, CLOUD)

_NOTHING = Columns(
    cores=np.ones(1),
    cpu=np.ones(1),
    room=np.zeros(1),
    **{name: np.zeros(1) for name in ("backlog", "wait", "inbound")},
    **{name: np.zeros(1) for name in ("uploads", "downloads", "upload_backlog")},
)


def offers(obs: Observation) -> Columns:
    """A row for each task at its serving RSU, then a row for each task in the cloud.

    `reachable` says whether the row means anything. `link` and `server` number what it would
    use, and `cores`, `room`, `backlog`, `wait`, `inbound`, `uploads` and `upload_backlog` are
    their state, an upload counting for its `crowding` (1 on a shared link, 0 on an unshared one).
    For the whole task: `airtime` (the upload, alone on its link), `compute`, `transit`
    (wires and the download), and the fixed `latency` there and back. `power` is the watts of
    its core. An upload spends energy for its `airtime`, or with its `own_band` for all its time.
    """
    scenario, tasks = obs.scenario, obs.tasks
    far = len(obs.servers)  # numbers the cloud, and the cellular link
    state = concat([obs.servers.select(*_NOTHING), obs.cloud if len(obs.cloud) else _NOTHING])
    covered = tasks.rsu >= 0
    by_cellular = ~covered | scenario.cloud_via_cellular
    link = np.concatenate([tasks.rsu, np.where(by_cellular, far, tasks.rsu)])
    server = np.concatenate([tasks.rsu, np.full(len(tasks), far)])
    rate = np.concatenate([tasks.rate, np.where(by_cellular, tasks.cellular_rate, tasks.rate)])
    reachable = (rate > 0) & (state.room[server] > 0)
    crowding = np.tile(link_crowding(scenario.rsus.link, tasks.rate, tasks.snr), 2)
    own_band = np.full(len(link), scenario.rsus.link.split == "per_slot")
    if cellular := scenario.cellular:
        on_cellular = link_crowding(cellular.link, tasks.cellular_rate, tasks.cellular_snr)
        crowding = np.where(link == far, np.tile(on_cellular, 2), crowding)
        own_band[link == far] = cellular.link.split == "per_slot"
    rate[~reachable] = np.inf

    size, cycles, result = (np.concatenate([tasks[c]] * 2) for c in ("size", "cycles", "result"))
    paths = Path(), cloud_path(scenario)
    wired = np.concatenate([(tasks.size + tasks.result) / path.rate for path in paths])
    return Columns(
        reachable=reachable,
        link=link,
        server=server,
        crowding=crowding,
        own_band=own_band,
        power=_core_power(obs, state.cpu[server]),
        room=state.room[server],
        cores=state.cores[server],
        backlog=state.backlog[server],
        wait=state.wait[server],
        inbound=state.inbound[server],
        uploads=state.uploads[link] * crowding,
        upload_backlog=state.upload_backlog[link] * crowding,
        airtime=size / rate,
        compute=cycles / state.cpu[server],
        transit=wired + result / rate * (state.downloads[link] * (crowding > 0) + 1),
        latency=np.array([2 * path.latency for path in paths]).repeat(len(tasks)),
    )


def further_offers(obs: Observation, usual: Columns) -> Columns:
    """Like `offers`, for the servers wired to each task's RSU and for its helpers; with the `row`
    of the task, and the `target` and `helper` to choose. Helpers are numbered after the cloud."""
    tasks, servers, wires = obs.tasks, obs.servers, obs.backhaul.links
    first, stop = (wires.start.searchsorted(tasks.rsu, side) for side in ("left", "right"))
    row = np.arange(len(tasks)).repeat(stop - first)
    wire = wires.take(np.arange(len(row)) - row.searchsorted(row) + first[row])
    own, server = usual.take(row), servers.take(wire.end)
    airtime = tasks.size[row] / np.maximum(tasks.rate[row], 1e-9)
    neighbours = own.extended(
        **server.select("cores", "room", "backlog", "wait", "inbound"),
        reachable=server.room > 0,
        server=wire.end,
        power=_core_power(obs, server.cpu),
        airtime=airtime,
        compute=tasks.cycles[row] / server.cpu,
        transit=own.transit + (tasks.size + tasks.result)[row] / wire.rate,
        latency=2 * wire.latency,
        row=row,
        target=wire.end,
        helper=0 * row - 1,
    )
    if not obs.scenario.v2v:
        return neighbours
    helpers = obs.helpers
    task, one = tasks.select("size", "cycles", "result").take(helpers.row), np.ones(len(helpers))
    number = len(servers) + 1 + np.unique(helpers.vehicle, return_inverse=True)[1]
    crowding = link_crowding(obs.scenario.v2v.link, helpers.rate, helpers.snr)
    airtime, compute = task.size / helpers.rate, task.cycles / helpers.cpu
    nearby = Columns(
        **dict.fromkeys(("inbound", "upload_backlog", "latency"), 0 * one),
        reachable=helpers.dwell > helpers.backlog + airtime + compute,  # or the link would break
        link=number,
        server=number,
        crowding=crowding,
        own_band=np.full(len(helpers), obs.scenario.v2v.link.split == "per_slot"),
        power=_core_power(obs, helpers.cpu, on_helper=True),
        room=one * np.inf,
        cores=one,
        backlog=helpers.backlog,
        wait=helpers.backlog,
        uploads=helpers.uploads * crowding,
        airtime=airtime,
        compute=compute,
        transit=task.result / helpers.rate,
        row=helpers.row,
        target=np.full(len(helpers), V2V),
        helper=helpers.vehicle,
    )
    return concat([neighbours, nearby])


def _core_power(obs: Observation, cpu: Array, on_helper: bool = False) -> Array:
    return CostModel(obs.scenario).remote_power(cpu, on_helper) + 0 * cpu


def link_crowding(link: LinkSpec, rate: Array, snr: Array) -> Array:
    """How much longer an upload takes for each other one on the link, as a part of its airtime."""
    if link.split == "per_slot":
        halved = narrowed_rate(link, rate, snr, 0.5)
        return np.divide(rate - halved, halved, out=np.ones(len(rate)), where=halved > 0)
    return np.full(len(rate), float(link.shared))


def upload_time(airtime: Any, uploads: Any) -> Any:
    """If the link stays as crowded as it is now."""
    return airtime * (uploads + 1.0)
