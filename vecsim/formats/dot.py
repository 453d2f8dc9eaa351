"""Graphviz's DOT with DAGGEN's attributes: `size` is a node's operations, and an edge's bytes."""

import re
import warnings
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate
from operator import itemgetter
from pathlib import Path
from typing import Any

from pyparsing import ParseBaseException

from vecsim.errors import ScenarioError
from vecsim.formats.workflow import Step, Workflow, amount, checked_order

with warnings.catch_warnings():  # pydot builds its grammar with names that pyparsing has retired
    warnings.simplefilter("ignore", DeprecationWarning)
    from pydot.dot_parser import GraphParser

MAX_NESTING = 4  # pydot takes twice as long for each level of subgraphs
_BRACE = re.compile(r'"(?:[^"\\]|\\.)*"|/\*.*?(?:\*/|\Z)|(?://|#)[^\n]*|([{}])', re.DOTALL)
_Attributes = dict[str, str]
_ID = re.compile(r'"((?:[^"\\]|\\.)*)"|([^:]*)', re.DOTALL)


def read_dot(path: Path, content: bytes) -> Workflow:
    """`content` is the file's."""
    text = content.decode("utf-8-sig", "backslashreplace")
    depths = accumulate(1 if brace == "{" else -1 for brace in _BRACE.findall(text) if brace)
    if max(depths, default=0) > 1 + MAX_NESTING:
        raise ScenarioError(f"{path} nests subgraphs over {MAX_NESTING} deep; flatten them.")
    try:
        # pydot's own entry point prints its errors, and passes over what follows a graph.
        graphs = GraphParser.parser.parse_string(text, parse_all=True)
    except ParseBaseException as error:
        raise ScenarioError(
            f"{path}, line {error.lineno}: not valid DOT at '{error.line.strip()[:60]}'. "
            "Correct it, or give a graph in DAX or WfFormat."
        ) from None
    if len(graphs) != 1 or graphs[0].get_type() != "digraph":
        raise ScenarioError(f"{path} must hold one digraph; write it as digraph {{ a -> b }}.")
    graph = _Graph(path, graphs[0].obj_dict)
    steps = {
        name: Step(amount(path, f"the size (operations) of node '{name}'", node.get("size")))
        for name, node in graph.nodes.items()
    }
    for source, sink, edge in graph.edges:
        data = amount(path, f"the size (bytes) of edge {source} -> {sink}", edge.get("size"))
        steps[sink].after[source] = steps[sink].after.get(source, 0.0) + data
    checked_order(path, {name: step.after for name, step in steps.items()})
    described = [*graph.nodes.values(), *(edge for _, _, edge in graph.edges)]
    unused = Counter(f"{key} attributes" for each in described for key in each if key != "size")
    return Workflow("DOT", steps, False, unused)


class _Graph:
    """Nodes and edges with their attributes. pydot keeps statements, and applies no defaults."""

    def __init__(self, path: Path, parsed: Mapping[str, Any]) -> None:
        self.nodes: dict[str, _Attributes] = {}
        self.edges: list[tuple[str, str, _Attributes]] = []
        self._path, self._strict = path, parsed["strict"]
        self._by_ends: dict[tuple[str, str], _Attributes] = {}
        self._walk(parsed, {"graph": {}, "node": {}, "edge": {}})

    def _walk(self, graph: Mapping[str, Any], outer: dict[str, _Attributes]) -> list[str]:
        """Take in a graph's statements under these defaults, and return the nodes that it names."""
        defaults, named = {kind: dict(each) for kind, each in outer.items()}, []
        groups = (each for key in ("nodes", "edges", "subgraphs") for each in graph[key].values())
        for statement in sorted((s for each in groups for s in each), key=itemgetter("sequence")):
            given = self._attributes(statement["attributes"])
            if statement["type"] == "edge":
                sources, sinks = (self._named(end, defaults) for end in statement["points"])
                for source in sources:
                    for sink in sinks:
                        self._edge(source, sink, defaults["edge"]).update(given)
                named += sources + sinks
            elif statement["type"] != "node":
                named += self._walk(statement, defaults)
            elif statement["name"].lower() in defaults:
                defaults[statement["name"].lower()] |= given
            else:
                named += self._named(statement["name"], defaults)
                self.nodes[named[-1]] |= given
        return list(dict.fromkeys(named))

    def _attributes(self, written: Mapping[str, str | None]) -> _Attributes:
        """pydot would read `size=1e9` as a size of 1, and an attribute `e9` that has no value."""
        if bare := [key for key, value in written.items() if value is None]:
            raise ScenarioError(
                f"{self._path}: '{bare[0]}' stands among attributes with no value; put a number "
                'that has an exponent in quotes, as in size="1e9", and use no comma in it.'
            )
        return {_id(key): _id(str(value)) for key, value in written.items()}

    def _named(self, end: Any, defaults: dict[str, _Attributes]) -> list[str]:
        if not isinstance(end, str):
            return self._walk(end, defaults)
        self.nodes.setdefault(_id(end), dict(defaults["node"]))
        return [_id(end)]

    def _edge(self, source: str, sink: str, defaults: _Attributes) -> _Attributes:
        """A new edge; but a strict graph has only one between two nodes."""
        if not (self._strict and (source, sink) in self._by_ends):
            self._by_ends[source, sink] = dict(defaults)
            self.edges.append((source, sink, self._by_ends[source, sink]))
        return self._by_ends[source, sink]


def _id(written: str) -> str:
    """Without its quotes, or the port that may follow a node's name."""
    match: Any = _ID.match(written)
    return match[2] if match[1] is None else match[1].replace('\\"', '"')
