"""What users' features change in a slot's assignments: checked, and booked in the trace."""

from collections.abc import Callable, Sequence
from math import inf, isnan
from operator import attrgetter

from vecsim.engine.accounting.open_tasks import OpenTasks
from vecsim.engine.parts.assignment import Assignment
from vecsim.errors import VecsimError
from vecsim.model.codes import HOLD

Assign = Callable[[list[Assignment], float], None]
AMOUNTS = "size", "cycles", "result"
_ABOVE_ZERO = "weight", "power", "frequency", "server_weight", "server_cpu"
_SETTINGS = attrgetter("share", "bits", "helper", "channel", *AMOUNTS, *_ABOVE_ZERO)


class OwnChanges:
    """`hooks` are the features' `assign`, by their names. There are so many `servers`."""

    def __init__(self, open_tasks: OpenTasks, servers: int) -> None:
        self.hooks: dict[str, Assign] = {}
        self._open_tasks = open_tasks
        self._servers = servers

    def apply(self, assignments: list[Assignment], now: float) -> None:
        """Let each feature change the assignments, and add copies at their end."""
        for name, hook in self.hooks.items():
            before = list(assignments)
            hook(assignments, now)
            added = assignments[len(before) :]
            if assignments[: len(before)] != before or any(a.original is None for a in added):
                raise VecsimError(
                    f"the feature '{name}' changed the list of assignments; to it, only append "
                    "`assignment.copy(target)`. To keep a task back, set its target to HOLD."
                )
            for each in assignments:
                if problem := self._problem_with(each):
                    raise VecsimError(
                        f"the feature '{name}' gave task {each.task.id} {problem}; correct its "
                        "`assign`."
                    )

    def book(self, assignment: Assignment, before: Sequence[float]) -> None:
        """Let a task's row say what is really carried out of it. `before` are the AMOUNTS that the
        features were given."""
        after = [getattr(assignment, name) for name in AMOUNTS]
        self.resize(assignment.task.id, before, after)

    def resize(self, task: int, before: Sequence[float], after: Sequence[float]) -> None:
        """Some of a task had these AMOUNTS `before`, and now has others."""
        changes = [new - old for new, old in zip(after, before, strict=True)]
        if any(changes):
            self._open_tasks.add_to(task, **dict(zip(AMOUNTS, changes, strict=True)))

    def _problem_with(self, assignment: Assignment) -> str | None:
        if assignment.target not in range(HOLD, self._servers):
            return f"the target {assignment.target}, which does not exist"
        if not 0 <= assignment.share <= 1:
            return f"the share {assignment.share}, which is not from 0 to 1"
        for name in AMOUNTS:
            if not 0 <= (amount := getattr(assignment, name)) < inf:
                return f"the {name} {amount}, which is not a number from 0 up"
        for name in _ABOVE_ZERO:
            if not (value := getattr(assignment, name)) > 0:
                return f"the {name} {value}, which is not above 0"
        return "bits that are not a number" if isnan(assignment.bits) else None


class OwnVeto:
    """The `veto` of the feature with this `name`. It may hold tasks, and change nothing else."""

    def __init__(self, name: str, veto: Assign) -> None:
        self._name = name
        self._veto = veto

    def __call__(self, assignments: list[Assignment], now: float) -> None:
        before = [(each.target, _SETTINGS(each)) for each in assignments]
        self._veto(list(assignments), now)
        for each, (target, settings) in zip(assignments, before, strict=True):
            if each.target not in (target, HOLD) or _SETTINGS(each) != settings:
                raise VecsimError(
                    f"the feature '{self._name}' changed task {each.task.id} in `veto`, which may "
                    "only set its target to HOLD; make other changes in `assign`."
                )
