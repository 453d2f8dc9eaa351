"""Pegasus's DAX, versions 2 and 3: jobs with their run times and files, and dependencies."""

from pathlib import Path
from xml.etree import ElementTree

from vecsim.errors import ScenarioError
from vecsim.formats.opening import parsing_xml
from vecsim.formats.workflow import Job, Workflow, amount, workflow_of

_READ, _WRITTEN = ("input", "inout"), ("output", "inout")
_NOT_PASSED = "none", "checkpoint"


def read_dax(path: Path, content: bytes) -> Workflow:
    """`content` is the file's, which `format_of` has found to declare no entities."""
    with parsing_xml(path):
        root = ElementTree.fromstring(content)
    if root.findall("{*}dax") or root.findall("{*}dag"):
        raise ScenarioError(
            f"{path} has a <dax> or <dag>, which stands for another workflow; write out its jobs."
        )
    jobs = [_job(path, each) for each in root.iterfind("{*}job")]
    dependencies = [
        (_attribute(path, parent, "ref"), _attribute(path, child, "ref"))
        for child in root.iterfind("{*}child")
        for parent in child.iterfind("{*}parent")
    ]
    return workflow_of(path, "DAX", jobs, dependencies)


def _job(path: Path, element: ElementTree.Element) -> Job:
    name = _attribute(path, element, "id")
    profile = element.findtext("{*}profile[@namespace='pegasus'][@key='runtime']")
    runtime = amount(path, f"the runtime of job '{name}'", element.get("runtime", profile))
    job = Job(name, runtime, {}, {})
    for uses in element.iterfind("{*}uses"):
        file, link = uses.get("file") or _attribute(path, uses, "name"), uses.get("link")
        what = f"'{file}' in job '{name}'"
        if link in _NOT_PASSED:
            continue
        if link not in _READ + _WRITTEN:
            raise ScenarioError(f'{path}: {what} needs link="input" or link="output"; give one.')
        size = amount(path, f"the size of {what}", uses.get("size"))
        if link in _READ:
            job.inputs[file] = size
        if link in _WRITTEN:
            job.outputs[file] = size
    return job


def _attribute(path: Path, element: ElementTree.Element, name: str) -> str:
    if value := element.get(name):
        return value
    tag = element.tag.rpartition("}")[2]
    raise ScenarioError(f"{path}: a <{tag}> has no {name}, only {element.attrib}; add it.")
