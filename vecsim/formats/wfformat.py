"""WfFormat, the JSON of WfCommons. Version 1.4 lists files and run times with each task, and later
ones list them apart."""

import json
from pathlib import Path
from typing import Any

from vecsim.errors import ScenarioError
from vecsim.formats.workflow import Job, Workflow, amount, workflow_of

_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}


class _Object:
    """A JSON object that knows its place, so that an error can name it."""

    def __init__(self, path: Path, place: str, data: Any) -> None:
        self.path, self.place = path, place
        self.data = self._checked(place or "the top level", data, dict)

    def text(self, key: str, default: str | None = None) -> str:
        return self._checked(self._at(key), self.data.get(key, default), str)

    def number(self, key: str) -> float:
        return amount(self.path, self._at(key), self.data.get(key))

    def section(self, key: str) -> "_Object":
        return _Object(self.path, self._at(key), self.data.get(key))

    def objects(self, key: str) -> list["_Object"]:
        return [_Object(self.path, *each) for each in self._items(key)]

    def texts(self, key: str) -> list[str]:
        return [self._checked(*each, str) for each in self._items(key)]

    def error(self, problem: str) -> ScenarioError:
        return ScenarioError(f"{self.path}: {self.place}: {problem}.")

    def _at(self, key: str) -> str:
        return f"{self.place}.{key}".lstrip(".")

    def _items(self, key: str) -> list[tuple[str, Any]]:
        items = self._checked(self._at(key), self.data.get(key, []), list)
        return [(f"{self._at(key)}[{index}]", each) for index, each in enumerate(items)]

    def _checked(self, place: str, value: Any, kind: type) -> Any:
        if not isinstance(value, kind):
            problem = "is missing" if value is None else f"must be {_KINDS[kind]}"
            raise ScenarioError(f"{self.path}: {place} {problem}; follow WfCommons' WfFormat.")
        return value


def read_wfformat(path: Path, content: bytes) -> Workflow:
    """`content` is the file's."""
    try:
        top = _Object(path, "", json.loads(content))
    except (ValueError, RecursionError) as error:
        raise ScenarioError(f"{path} is not valid JSON ({error}). Give the whole file.") from None
    version = top.text("schemaVersion")
    if version not in _READERS:
        # The schema of 1.3 says that sizes are in KB, but WfCommons' own tool reads them as bytes.
        raise ScenarioError(
            f"{path} has schemaVersion {version}, and vecsim reads {', '.join(_READERS)}; "
            "convert an older file with WfFormat's wfcommons-migrate-instance.py."
        )
    tasks, jobs = _READERS[version](top.section("workflow"))
    dependencies = []
    for task, job in zip(tasks, jobs, strict=True):
        dependencies += [(parent, job.name) for parent in task.texts("parents")]
        dependencies += [(job.name, child) for child in task.texts("children")]
    return workflow_of(path, f"WfFormat {version}", jobs, dependencies)


def _version_1_4(workflow: _Object) -> tuple[list[_Object], list[Job]]:
    tasks, jobs = workflow.objects("tasks"), []
    for task in tasks:
        job = Job(task.text("name"), task.number("runtimeInSeconds"), {}, {})
        job = job._replace(is_parallel=task.data.get("cores", 1) != 1)
        for file in task.objects("files"):
            files = {"input": job.inputs, "output": job.outputs}.get(file.text("link").lower())
            if files is None:
                raise file.error("its link is neither input nor output; correct it")
            files[file.text("path", "") + file.text("name")] = file.number("sizeInBytes")
        jobs.append(job)
    return tasks, jobs


def _version_1_5(workflow: _Object) -> tuple[list[_Object], list[Job]]:
    specification = workflow.section("specification")
    sizes = {each.text("id"): each.number("sizeInBytes") for each in specification.objects("files")}
    runs = {each.text("id"): each for each in workflow.section("execution").objects("tasks")}

    def files(task: _Object, key: str) -> dict[str, float]:
        if unknown := [name for name in task.texts(key) if name not in sizes]:
            raise task.error(f"'{unknown[0]}' has no size; add it to {specification.place}.files")
        return {name: sizes[name] for name in task.texts(key)}

    tasks, jobs = specification.objects("tasks"), []
    for task in tasks:
        if (name := task.text("id")) not in runs:
            raise task.error(f"'{name}' has no run time; add it to workflow.execution.tasks")
        runtime = runs[name].number("runtimeInSeconds")
        inputs, outputs = files(task, "inputFiles"), files(task, "outputFiles")
        jobs.append(Job(name, runtime, inputs, outputs, runs[name].data.get("coreCount", 1) != 1))
    return tasks, jobs


_READERS = {"1.4": _version_1_4, "1.5": _version_1_5, "1.6": _version_1_5}
