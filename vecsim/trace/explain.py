"""Working out one task's story from the trace around it."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from vecsim.columns import Array, Columns, concat
from vecsim.model.codes import CELLULAR, CLOUD, EDGE, LOCAL
from vecsim.model.tolerance import INSTANT
from vecsim.trace import spans as steps
from vecsim.trace.batches import Batch
from vecsim.trace.causes import CAUSES, DELAYS, FATES, delays, main_causes
from vecsim.trace.events import redirected
from vecsim.trace.explanation import Cause, Explanation, PartStory, Span
from vecsim.wording import listing, percent, prefixed, seconds

_WORTH_A_MENTION = 0.1  # of the task's time
_MOST_OTHERS = 1000
_DOING = {
    "upload": "uploading",
    "download": "downloading",
    "backhaul": "on the backhaul",
    "queue": "queued",
    "compute": "computing",
    "handoff": "paused by a handoff",
    "no_coverage": "out of coverage",
}


def explain(
    wanted: Batch, rows: Sequence[dict[str, Any]], around: Iterable[Batch]
) -> list[Explanation]:
    """Explain the `wanted` tasks, given their stored `rows` and all that ran `around` them."""
    stories = [_Story(wanted.only(np.array([index])), row) for index, row in enumerate(rows)]
    for batch in around:
        activity = _activity(batch)
        for story in stories:
            story.meet(activity)
    return [story.explanation() for story in stories]


def _activity(batch: Batch) -> Columns:
    """Spans, with whose they are and on which core."""
    found, parts = steps.spans(batch), batch.parts
    owner = np.where(parts.remote, -1, batch.of_owner("vehicle"))  # tells vehicles' CPUs apart
    return found.extended(
        task=parts.task[found.part], core=parts.core[found.part], owner=owner[found.part]
    )


class _Story:
    def __init__(self, batch: Batch, row: dict[str, Any]) -> None:
        self.batch, self.row = batch, row
        spans = _activity(batch)
        self.spans = spans.take(np.lexsort((spans.end, spans.start)))
        self.critical = self.spans.take(batch.critical()[self.spans.part])
        self.delays = delays(batch, spans)
        self.rivals = [spans.take(slice(0))]

    def meet(self, others: Columns) -> None:
        """Keep the spans of other tasks that held a core or a link while this one wanted it."""
        during = (others.start < self.row["settled"]) & (others.end > self.row["created"])
        others = others.take(during & (others.task != self.row["task"]))
        rival = np.zeros(len(others), bool)
        for step, start, end, node, core, owner in self.critical.rows(
            "step", "start", "end", "node", "core", "owner"
        ):
            same = (
                (others.node == node)
                & (others.start < end - INSTANT)
                & (others.end > start + INSTANT)
            )
            if step == steps.QUEUE:
                on_core = (others.core == core) & (others.owner == owner)
                rival |= same & on_core & (others.step == steps.COMPUTE)
            elif step in (steps.UPLOAD, steps.DOWNLOAD):
                rival |= same & (others.step == step)
        self.rivals.append(others.take(rival))

    def explanation(self) -> Explanation:
        times = dict(zip(DELAYS, self.delays[0].tolist(), strict=True))
        kind = CAUSES[main_causes(self.batch.tasks, self.delays)[0]]
        cause = self._fate(kind) if kind in FATES else self._cause(kind, times[kind])
        notable = _WORTH_A_MENTION * sum(times.values())
        others = sorted((name for name in DELAYS if name != kind), key=lambda name: -times[name])
        path = {
            "decision": times["slot"],
            "upload": times["upload"] + times["shared_uplink"],
            "backhaul": times["backhaul"],
            "queue": times["queue"],
            "compute": times["compute"],
            "download": times["download"] + times["shared_downlink"],
            "outage": times["handoff"] + times["no_coverage"],
        }
        return Explanation(
            task=self.row,
            chosen=self._chosen(),
            executed=self._executed(),
            parts=self._parts(),
            critical_path=path,
            cause=cause,
            also=[self._cause(name, times[name]) for name in others[:3] if times[name] > notable],
            verdict=f"{self._outcome()}: {cause.text}",
        )

    def _outcome(self) -> str:
        row = self.row
        match row["outcome"]:
            case "late":
                return f"late by {seconds(row['latency'] - row['deadline'])}"
            case "on_time":
                return f"on time, in {seconds(row['latency'])}"
            case "dropped":
                return f"dropped at its deadline of {seconds(row['deadline'])}"
            case "left":
                return "lost"
        return row["outcome"]

    def _fate(self, kind: str) -> Cause:
        lived = self.row["settled"] - self.row["created"]
        if kind == "declined":
            return Cause(kind, lived, "other tasks were admitted before it", [])
        doing = "waiting for its slot"
        if spans := self._spans(self.critical):
            doing = _DOING[spans[-1].step] + (f" ({spans[-1].where})" if spans[-1].where else "")
        elif self.row["decided"] is not None:
            doing = "just starting"
        event = "its vehicle left the map" if kind == "left" else "the run ended"
        return Cause(
            kind, lived, f"{event} {seconds(lived)} after it was made, while it was {doing}", []
        )

    def _cause(self, kind: str, time: float) -> Cause:
        took, row = seconds(time), self.row
        share = self._share(bool(self.batch.parts.remote[-1])) if len(self.batch.parts) else 1.0
        others: list[int] = []
        match kind:
            case "queue":
                others = self._tasks_in(self._rivals(steps.COMPUTE))
                behind = f", behind {listing('task', others)}" if others else ""
                text = f"waited {took} on {self._places(steps.QUEUE)}{behind}"
            case "shared_uplink" | "shared_downlink":
                step = steps.UPLOAD if kind == "shared_uplink" else steps.DOWNLOAD
                others = self._tasks_in(rivals := self._rivals(step))
                node, crowd = _most_crowded(rivals, self.critical.take(self.critical.step == step))
                link = "the cellular" if node == CELLULAR else f"RSU {node}'s"
                text = (
                    f"shared {link} {kind.removeprefix('shared_')} with up to {crowd:,} "
                    f"other{'s' * (crowd != 1)}, which added {took}"
                )
            case "handoff":
                text = f"paused {took} by the handoff {self._places(steps.IN_HANDOFF)}"
            case "no_coverage":
                text = f"waited {took} out of coverage"
            case "slot":
                text = f"waited {took} for the next slot boundary"
            case "backhaul":
                server = self._places(steps.BACKHAUL)
                text = f"spent {took} on the backhaul between its link and {server}"
            case "compute" if time:
                work = prefixed(share * row["cycles"], "cycles")
                text = f"spent {took} computing {work} on {self._places(steps.COMPUTE)}"
            case "upload" | "download":
                step, bits = (
                    (steps.UPLOAD, "size") if kind == "upload" else (steps.DOWNLOAD, "result")
                )
                data = prefixed(share * row[bits], "bit")
                text = f"spent {took} of airtime {kind}ing {data} over {self._places(step)}"
        if not time:
            text = "nothing held it up"
        return Cause(kind, time, text, others[:_MOST_OTHERS])

    def _rivals(self, step: int) -> Columns:
        rivals = concat(self.rivals)
        return rivals.take(rivals.step == step)

    @staticmethod
    def _tasks_in(spans: Columns) -> list[int]:
        return list(dict.fromkeys(spans.task[np.lexsort((spans.task, spans.start))].tolist()))

    def _places(self, step: int) -> str:
        spans = self._spans(self.critical.take(self.critical.step == step))
        return ", then ".join(dict.fromkeys(span.where for span in spans))

    def _spans(self, spans: Columns) -> list[Span]:
        return [
            Span(steps.STEPS[step], start, end, _where(step, node, core))
            for step, start, end, node, core in spans.rows("step", "start", "end", "node", "core")
        ]

    def _share(self, remote: bool) -> float:
        return self.row["share"] if remote else 1 - self.row["share"]

    def _parts(self) -> list[PartStory]:
        row, parts = self.row, self.batch.parts
        waited = (row["decided"] or 0) > row["created"]
        wait = [Span("decision", row["created"], row["decided"], "")] if waited else []
        stories = [
            PartStory(
                part="remote" if remote else "local",
                share=self._share(remote),
                critical=index == len(parts) - 1,
                cancelled=cancelled,
                spans=wait + self._spans(self.spans.take(self.spans.part == index)),
            )
            for index, (remote, cancelled) in enumerate(parts.rows("remote", "cancelled"))
        ]
        return sorted(stories, key=lambda story: story.part)

    def _chosen(self) -> str:
        if self.row["decided"] is None:
            return "nothing: the task was lost before its slot boundary"
        return _plan(int(self.batch.tasks.chosen_target[0]), self.row["chosen_share"])

    def _executed(self) -> str:
        tasks = self.batch.tasks
        if not len(self.batch.parts):
            return ""
        plan = _plan(int(tasks.target[0]), self.row["share"])
        if not redirected(tasks)[0]:
            return plan
        if self.row["rsu"] is None:
            return f"{plan}, since the vehicle had no coverage"
        reason = "there is no cloud" if tasks.chosen_target[0] == CLOUD else "the server was full"
        return f"{plan}, since {reason}"


def _plan(target: int, share: float) -> str:
    if target == LOCAL or share <= 0:
        return "all on the vehicle"
    place = "the serving RSU's server" if target == EDGE else _place(target)
    return (
        f"all to {place}" if share >= 1 else f"{percent(share)} to {place}, the rest on the vehicle"
    )


def _place(target: int) -> str:
    return {LOCAL: "the vehicle's CPU", CLOUD: "the cloud"}.get(target, f"server {target}")


def _where(step: int, node: int, core: int) -> str:
    if step in (steps.QUEUE, steps.COMPUTE):
        return _place(node) + ("" if node == LOCAL else f", core {core}")
    if step == steps.BACKHAUL:
        return _place(node)
    link = "the cellular link" if node == CELLULAR else f"RSU {node}"
    return {steps.IN_HANDOFF: f"to {link}", steps.NO_COVERAGE: ""}.get(step, link)


def _most_crowded(rivals: Columns, own: Columns) -> tuple[int, int]:
    """The link on which the most others were active at once during `own`, and how many."""

    def peak(node: int, start: float, end: float) -> tuple[int, int]:
        there = rivals.take((rivals.node == node) & (rivals.start < end) & (rivals.end > start))
        starts: Array = np.sort(there.start.clip(min=start))
        gone = np.searchsorted(np.sort(there.end), starts + INSTANT)
        return node, int((np.arange(1, len(starts) + 1) - gone).max(initial=0))

    return max((peak(*span) for span in own.rows("node", "start", "end")), key=lambda pair: pair[1])
