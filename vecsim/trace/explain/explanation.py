"""One task's story, as data, as text and as HTML."""

from dataclasses import asdict, dataclass
from html import escape
from typing import Any

from vecsim.wording import figure, percent, prefixed, printable, seconds

STEP_COLOURS = {
    "decision": "#b8bec6",
    "upload": "#0072b2",
    "backhaul": "#8e6bbf",
    "fetch": "#cc79a7",
    "queue": "#d55e00",
    "compute": "#009e73",
    "download": "#56b4e9",
    "outage": "#e69f00",
}
_COLOURS = STEP_COLOURS | dict.fromkeys(("handoff", "no_coverage"), STEP_COLOURS["outage"])
_COLOURS["turn"] = STEP_COLOURS["queue"]
_COLOURS |= dict.fromkeys(("wake", "move", "image"), STEP_COLOURS["fetch"]) | {"battery": "#8a6d00"}
_BAR_WIDTH = 32


@dataclass(frozen=True)
class Span:
    step: str  # `decision`, or one of the STEPS of `vecsim.trace.analysis.spans`
    start: float
    end: float
    where: str


@dataclass(frozen=True)
class PartStory:
    part: str  # local or remote
    share: float
    critical: bool  # whether it is on the critical path
    cancelled: bool
    spans: list[Span]
    subtask: str | None  # that it computes, or whose data it carries
    carries: str | None  # input or result, if it computes nothing
    notes: list[str]
    piece: int | None = None  # from 0, if its task was carried out in pieces


@dataclass(frozen=True)
class Cause:
    kind: str  # one of `vecsim.CAUSES`
    seconds: float
    text: str
    others: list[int]  # the tasks that were in its way


@dataclass(frozen=True)
class Explanation:
    task: dict[str, Any]  # its row of the trace
    chosen: str
    executed: str
    parts: list[PartStory]
    critical_path: dict[str, float]  # sums to the latency, or to the time until it was lost
    cause: Cause
    also: list[Cause]  # other delays of some size
    verdict: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def facts(self) -> dict[str, str]:
        task = self.task
        vehicle = task["vehicle_name"] or task["vehicle"]
        deadline = f"deadline {seconds(task['deadline'])}" if task["deadline"] else "no deadline"
        path = [f"{step} {seconds(time)}" for step, time in self.critical_path.items() if time]
        facts = {
            "Made": f"at {task['created']:.3f} s by vehicle {vehicle}: "
            f"{prefixed(task['size'], 'bit')}, {prefixed(task['cycles'], 'cycles')}, {deadline}",
            "Policy chose": self.chosen,
            "Carried out": self.executed,
            "Critical path": " + ".join(path or ["0 s"]) + f" = {seconds(self._lifetime)}",
            "Price": figure(task["price"]) if task["price"] else "",
            "Also": "; ".join(cause.text for cause in self.also),
        }
        return {label: text for label, text in facts.items() if text}

    def __repr__(self) -> str:
        lines = [f"Task {self.task['task']} ({self.task['class']}) {self.verdict}", ""]
        lines += [f"  {label:<14} {text}" for label, text in self.facts().items()]
        for part in self.parts:
            lines += ["", f"  {self._title(part)}"]
            for span in part.spans:
                left, width = self._extent(span, self._lifetime)
                gap = min(round(left * _BAR_WIDTH), _BAR_WIDTH - 1)
                bar = " " * gap + "█" * max(1, round((left + width) * _BAR_WIDTH) - gap)
                step, length = span.step.replace("_", " "), seconds(span.end - span.start)
                lines.append(
                    f"  {step:>12} │{bar:<{_BAR_WIDTH}}│ {length:>9}  {span.where}".rstrip()
                )
        return "\n".join(printable(line, in_line=True) for line in lines)

    def _repr_html_(self) -> str:
        title = escape(f"Task {self.task['task']} ({self.task['class']}) {self.verdict}")
        return f"<p><b>{title}</b></p>{self.timeline_html()}"

    def timeline_html(self) -> str:
        """The facts and a bar per span; a dashed line marks the deadline."""
        cell = '<td style="text-align:left;padding:1px 8px;border:0"'
        rows = [
            f"<tr>{cell}>{label}</td>{cell} colspan=3>{escape(text)}</td></tr>"
            for label, text in self.facts().items()
        ]
        scale, deadline, mark = self._lifetime, self.task["deadline"], ""
        if deadline and deadline <= scale * 1.5:
            scale = max(scale, deadline)
            line = f"position:absolute;left:{deadline / scale:.2%};top:-4px;bottom:-4px"
            mark = f'<div title="deadline" style="{line};border-left:1px dashed #c00"></div>'
        for part in self.parts:
            rows.append(f"<tr>{cell} colspan=4><b>{escape(self._title(part))}</b></td></tr>")
            for span in part.spans:
                left, width = self._extent(span, scale)
                bar = f"margin-left:{left:.2%};width:{width:.2%};min-width:2px;height:14px"
                rows.append(
                    f"<tr>{cell}>{span.step.replace('_', ' ')}</td>"
                    f'{cell} width="50%"><div style="position:relative;min-width:200px">'
                    f'<div style="{bar};background:{_COLOURS[span.step]}"></div>{mark}</div></td>'
                    f"{cell}>{seconds(span.end - span.start)}</td>"
                    f"{cell}>{escape(span.where)}</td></tr>"
                )
        return f'<table class="timeline" style="width:100%">{"".join(rows)}</table>'

    @property
    def _lifetime(self) -> float:
        return self.task["settled"] - self.task["created"]

    def _extent(self, span: Span, scale: float) -> tuple[float, float]:
        scale = scale or 1.0
        return (span.start - self.task["created"]) / scale, (span.end - span.start) / scale

    def _title(self, part: PartStory) -> str:
        title = f"{part.part.capitalize()} part: {percent(part.share)}"
        if part.piece is not None:
            title = f"Piece {part.piece + 1}, {part.part} part: {percent(part.share)}"
        if part.subtask:
            title = f"{part.carries.capitalize()} of " if part.carries else "Subtask "
            title += part.subtask
        cancelled = part.cancelled and "failed" not in part.notes
        critical = part.critical and len(self.parts) > 1
        return ", ".join([title, *part.notes, *["cancelled"] * cancelled, *["critical"] * critical])
