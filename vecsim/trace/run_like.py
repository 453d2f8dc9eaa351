"""The forms in which a caller may give a run: its result, its trace or its folder."""

import os

from vecsim.trace.reader import Trace, load_trace
from vecsim.trace.result import Result

RunLike = Trace | Result | str | os.PathLike[str]


def as_trace(run: RunLike) -> Trace:
    """The trace of a run, in whichever form the run was given."""
    if isinstance(run, Result):
        return run.trace
    return run if isinstance(run, Trace) else load_trace(run)
