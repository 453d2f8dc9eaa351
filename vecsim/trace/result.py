"""What a run gives back."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vecsim.errors import VecsimError
from vecsim.trace.display import summary_html

if TYPE_CHECKING:
    from vecsim.trace.reader import Trace


class Result:
    """What a run gives back.

    :ivar summary: The run's figures in SI units, as the command line prints them in JSON.
    :ivar folder: Where the trace is, or None if the run kept none.
    """

    def __init__(
        self, summary: dict[str, Any], folder: Path | None = None, keep_alive: object = None
    ) -> None:
        self.summary, self.folder = summary, folder
        self._keep_alive = keep_alive  # a temporary folder is deleted along with this

    @cached_property
    def trace(self) -> "Trace":
        """The run's `Trace`."""
        if self.folder is None:
            raise VecsimError(
                "this run kept no trace; run it again without trace=False. A copy of a run keeps "
                "only a summary, even if the original has a trace."
            )
        from vecsim.trace.reader import Trace

        return Trace(self.folder, self._keep_alive)

    def _repr_html_(self) -> str:
        return summary_html(self.summary)

    def __repr__(self) -> str:
        summary = self.summary
        rate, cost = summary["on_time_rate"], summary["cost"]["mean"]
        figures = "" if cost is None else f", {rate:.1%} on time, cost {cost:.4g} per task"
        tasks = summary["tasks"]["generated"]
        return f"Result({summary['scenario']}, {summary['policy']}: {tasks:,} tasks{figures})"
