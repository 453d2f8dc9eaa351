"""The whole scenario."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from vecsim.errors import suggest
from vecsim.scenario.fields import (
    AnyCase,
    Interval,
    Kinds,
    OneOrMany,
    Section,
    Time,
    Whole,
    error_at,
    setting,
)
from vecsim.scenario.network import Backhaul, Cellular, Cloud, Rsus, V2v
from vecsim.scenario.outages import Outage
from vecsim.scenario.roads import RoadSpec, graph_as_section
from vecsim.scenario.tasks import Budget, Cost, Power, TaskClass
from vecsim.scenario.vehicles import Vehicles


class Scenario(Section):
    """Everything about a run but the policy and the seed."""

    name: str = setting("scenario", description="Names run folders; by default the file's name.")
    duration: Interval | None = setting(
        None,
        description="How long tasks arrive; by default the length of their files, or 60 s.",
    )
    slot: Interval = setting("100 ms", description="The time between decisions.")
    warmup: Time = setting("0 s", description="Tasks made earlier are traced, but not summarised.")
    drain: Time | None = setting(
        None,
        description="How long tasks may run on after the last decision; "
        "by default ten times the longest deadline, and at least 60 s.",
    )
    refresh: Interval = setting(
        "100 ms", description="How often transfers read their SNR, and `a3` is judged."
    )
    max_backlog: Annotated[int, Whole(1, 10**9)] = setting(
        500_000, description="The run stops if more parts of tasks than this are in flight."
    )
    road: Annotated[RoadSpec, Kinds(RoadSpec), BeforeValidator(graph_as_section)] | None = setting(
        None, description="By default a highway, if the vehicles or RSUs need a road."
    )
    vehicles: Vehicles = setting(description="Who makes the tasks.")
    rsus: Rsus = setting({}, description="Roadside units and their servers.")
    backhaul: Backhaul = setting({}, description="By default hops are free.")
    cellular: Cellular | None = setting(None, description="Absent unless given.")
    cloud: Cloud | None = setting(None, description="Absent unless given.")
    v2v: V2v | None = setting(None, description="Absent unless given; `{}` takes the defaults.")
    outages: Annotated[tuple[Outage, ...], OneOrMany] = setting([], description="A list.")
    on_failure: Annotated[Literal["retry", "lose"], AnyCase] = setting(
        "retry",
        description="For work caught by an outage or a broken sidelink: `retry`, or `lose`.",
    )
    tasks: Annotated[tuple[TaskClass, ...], OneOrMany] = setting(description="A list of classes.")
    admit: Annotated[int, Whole(1, 10**9)] | None = setting(
        None, description="Tasks admitted in each slot, by `Decision.rank`; the rest are declined."
    )
    budget: Budget | None = setting(None, description="Absent unless given.")
    power: Power = setting({}, description="What energy is reckoned from.")
    cost: Cost = setting({}, description="What policies try to keep low.")

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if not 1 <= len(self.tasks) <= 1000:
            raise error_at("tasks", "give from 1 to 1,000 classes of task")
        names = self.class_names
        for index, name in enumerate(names):
            if name in names[:index]:
                raise error_at(f"tasks.{index}.name", f"two classes are named '{name}'; rename one")
        if self.cloud and self.cloud.via == "cellular" and not self.cellular:
            raise error_at("cloud.via", "there is no cellular section; add one, or use via: rsu")
        if not self.cloud and any("cloud" in each.what for each in self.outages):
            raise error_at("outages", "there is no cloud to fail; add one, or remove this")
        types = self.vehicles.type_names
        if len(set(types)) < len(types):
            raise error_at("vehicles.types", "two have the same name; rename one")
        for index, each in enumerate(self.tasks):
            for name in sorted(set(each.vehicles) - set(types)):
                remedy = suggest(name, types) if types else "list it under vehicles.types"
                raise error_at(f"tasks.{index}.vehicles", f"unknown type '{name}'; {remedy}")
            if each.subtasks and (self.admit or self.budget):
                raise error_at(f"tasks.{index}.subtasks", "a graph cannot go with admit or budget")
        return self

    @property
    def class_names(self) -> list[str]:
        return [task_class.name for task_class in self.tasks]

    @property
    def subtask_names(self) -> list[str]:
        """Of all classes, in order; a subtask is known by its index here."""
        return [subtask.name for each in self.tasks for subtask in each.subtasks]

    def drain_time(self, longest_deadline: float) -> float:
        return max(60.0, 10 * longest_deadline) if self.drain is None else self.drain

    @property
    def cloud_via_cellular(self) -> bool:
        return bool(self.cloud and self.cellular and self.cloud.via != "rsu")

    @property
    def input_files(self) -> dict[str, Path]:
        """The files that the scenario reads, by the key that names each."""
        sections = {
            "road": self.road,
            "vehicles.mobility": self.vehicles.mobility,
            "rsus.placement": self.rsus.placement,
        }
        files = {f"{key}.path": getattr(each, "path", None) for key, each in sections.items()}
        files |= {f"tasks.{n}.arrivals.file": c.arrivals.file for n, c in enumerate(self.tasks)}
        return {key: path for key, path in files.items() if path}

    def to_dict(self) -> dict[str, Any]:
        """Plain data in SI units, with every default filled in; `Scenario(**data)` reads it."""
        return self.model_dump(mode="json")
