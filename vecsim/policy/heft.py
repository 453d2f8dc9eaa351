"""A baseline for task graphs, after HEFT (heterogeneous earliest finish time)."""

from collections import defaultdict

from vecsim.model.codes import CLOUD, LOCAL
from vecsim.policy.decision import Decision
from vecsim.policy.forecast import upload_time
from vecsim.policy.observation import Observation


class Heft:
    """Takes the ready subtasks by falling length of the path ahead of them, and puts each where it
    would finish first: on its vehicle, at its RSU, where an input lies, or in the cloud.

    HEFT itself plans a whole graph ahead; this places each subtask when it is asked to. A task
    that is no graph is placed whole.
    """

    needs_idle_slots = False

    def decide(self, obs: Observation) -> Decision:
        plan, tasks = _Plan(obs), obs.tasks
        targets = [LOCAL] * len(tasks)
        for row in (-tasks.path_cycles).argsort(kind="stable").tolist():
            targets[row] = min(plan.places(row), key=lambda place: plan.finish(row, place))
            plan.book(row, targets[row])
        return Decision(targets, 1.0)


class _Plan:
    def __init__(self, obs: Observation) -> None:
        self.backhaul, self.via_cellular = obs.backhaul, obs.scenario.cloud_via_cellular
        self.tasks = obs.tasks.rows("vehicle", "rsu", "rate", "cellular_rate", "cycles", "result")
        self.own_cpus = obs.tasks.rows("cpu", "local_backlog")
        self.inputs: dict[int, dict[int, float]] = defaultdict(dict)
        for row, place, bits in obs.inputs.rows("row", "place", "bits"):
            self.inputs[row][place] = bits
        for row, (subtask, size) in enumerate(obs.tasks.rows("subtask", "size")):
            if subtask < 0:
                self.inputs[row][LOCAL] = size
        # By server, with the cloud under CLOUD: [cpu, cores, wait, room, uploads].
        state = "cpu", "cores", "wait", "room", "uploads"
        self.servers = dict(enumerate(map(list, obs.servers.rows(*state))))
        self.servers.update(zip([CLOUD], map(list, obs.cloud.rows(*state)), strict=False))
        self.booked: dict[int, float] = defaultdict(float)  # seconds, by vehicle

    def places(self, row: int) -> list[int]:
        _, rsu, _, cellular_rate, _, _ = self.tasks[row]
        reachable = [rsu, *self.inputs[row], CLOUD] if rsu >= 0 else [CLOUD] * (cellular_rate > 0)
        with_room = (
            place for place in reachable if place in self.servers and self.servers[place][3] > 0
        )
        return [LOCAL, *dict.fromkeys(with_room)]

    def finish(self, row: int, place: int) -> float:
        vehicle, _, _, _, cycles, result = self.tasks[row]
        ready = max(
            self._moving(row, source, place, bits) for source, bits in self.inputs[row].items()
        )
        if place == LOCAL:
            cpu, backlog = self.own_cpus[row]
            return max(ready, backlog + self.booked[vehicle]) + cycles / cpu
        cpu, _, wait, _, _ = self.servers[place]
        return (
            max(ready, wait)
            + cycles / cpu
            + (self._moving(row, place, LOCAL, result) if result else 0)
        )

    def book(self, row: int, place: int) -> None:
        vehicle, rsu, _, _, cycles, _ = self.tasks[row]
        if place == LOCAL:
            self.booked[vehicle] += cycles / self.own_cpus[row][0]
            return
        server = self.servers[place]
        server[2] += cycles / server[0] / server[1]
        server[3] -= 1
        if self.inputs[row].get(LOCAL) and (link := self.servers.get(self._link(rsu, place))):
            link[4] += 1

    def _link(self, rsu: int, server: int) -> int:
        """An RSU, or CLOUD for the cellular link."""
        return CLOUD if rsu < 0 or (server == CLOUD and self.via_cellular) else rsu

    def _moving(self, row: int, source: int, sink: int, bits: float) -> float:
        if source == sink:
            return 0.0
        if LOCAL not in (source, sink):
            return self.backhaul.between(source, sink).delay(bits)
        _, rsu, rate, cellular_rate, _, _ = self.tasks[row]
        link = self._link(rsu, server := sink if source == LOCAL else source)
        airtime = bits / ((cellular_rate if link == CLOUD else rate) or 1e-9)
        if source == LOCAL and link in self.servers:
            airtime = upload_time(airtime, self.servers[link][4])
        return airtime + (
            0.0 if link == server >= 0 else self.backhaul.path(link, server).delay(bits)
        )
