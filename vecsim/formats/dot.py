"""Graphviz's DOT with DAGGEN's attributes: `size` is a node's operations, and an edge's bytes.

pydot takes 11 s for 1,000 nodes, and pygraphviz passes over damage, so this reads the grammar at
graphviz.org/doc/info/lang.html itself.
"""

import re
from collections import Counter
from itertools import pairwise, product
from pathlib import Path

from vecsim.errors import ScenarioError
from vecsim.formats.workflow import Step, Workflow, amount, checked_order

MAX_EDGES = 10**6
_QUOTED = r'"((?:[^"\\]|\\.)*+)"'
_TOKEN = re.compile(
    rf"""(?:\s|/\*.*?(?:\*/|\Z)|(?://|\#)[^\n]*)*+
    (?: (?P<text>{_QUOTED}(?:\s*\+\s*{_QUOTED})*)
      | (?P<keyword>(?i:strict|digraph|graph|subgraph|node|edge)\b)
      | (?P<name><(?:[^<>]|<[^<>]*>)*+>|-?\.?\d[\d.]*(?:[eE][-+]?\d+)?(?!\w)|[\w\x80-\U0010ffff]+)
      | (?P<sign>->|.|\Z) )""",
    re.DOTALL | re.VERBOSE,
)
_Attributes = dict[str, str]


def read_dot(path: Path, content: bytes) -> Workflow:
    """`content` is the file's."""
    try:
        graph = _Graph(path, content.decode("utf-8-sig", "backslashreplace"))
    except RecursionError:
        raise ScenarioError(f"{path} nests its subgraphs too deep; flatten them.") from None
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
    """The nodes and the edges of this text, with their attributes."""

    def __init__(self, path: Path, text: str) -> None:
        self.nodes: dict[str, _Attributes] = {}
        self.edges: list[tuple[str, str, _Attributes]] = []
        self._by_ends: dict[tuple[str, str], _Attributes] = {}
        self._path, self._tokens = path, _TOKEN.finditer(text)
        self._next = next(self._tokens)
        self._strict = self._take("strict")
        if not self._take("digraph"):
            raise ScenarioError(f"{path} must hold one digraph; write it as digraph {{ a -> b }}.")
        self._block({"graph": {}, "node": {}, "edge": {}})
        if self._next["sign"] != "":
            raise self._error()

    def _block(self, outer: dict[str, _Attributes]) -> list[str]:
        """Take in a graph's statements under these defaults, and return the nodes that it names."""
        defaults, named = {kind: dict(each) for kind, each in outer.items()}, list[str]()
        if not self._take("{"):
            self._name()
            if not self._take("{"):
                raise self._error()
        while not self._take("}"):
            if kind := next(filter(self._take, defaults), None):
                defaults[kind] |= self._attributes()
            elif not self._take(";"):
                named += self._statement(defaults)
        return list(dict.fromkeys(named))

    def _statement(self, defaults: dict[str, _Attributes]) -> list[str]:
        ends = [self._end(defaults)]
        while self._take("->"):
            ends.append(self._end(defaults))
        given = self._attributes()
        for name in ends[0] if len(ends) == 1 else ():
            self.nodes[name] |= given
        for sources, sinks in pairwise(ends):
            if len(self.edges) + len(sources) * len(sinks) > MAX_EDGES:
                raise ScenarioError(f"{self._path} has over {MAX_EDGES:,} edges; use fewer.")
            for pair in product(sources, sinks):
                if not (self._strict and pair in self._by_ends):  # which has one edge for a pair
                    self._by_ends[pair] = dict(defaults["edge"])
                    self.edges.append((*pair, self._by_ends[pair]))
                self._by_ends[pair] |= given
        return [name for each in ends for name in each]

    def _end(self, defaults: dict[str, _Attributes]) -> list[str]:
        if self._take("subgraph") or self._next["sign"] == "{":
            return self._block(defaults)
        name = self._name()
        if self._take("="):  # an attribute of the graph
            self._name()
            return []
        while self._take(":"):  # a port, which is only for drawing
            self._name()
        self.nodes.setdefault(name, dict(defaults["node"]))
        return [name]

    def _attributes(self) -> _Attributes:
        given = {}
        while self._take("["):
            while not self._take("]"):
                if not (self._take(",") or self._take(";")):
                    key = self._name()
                    if not self._take("="):
                        raise self._error()
                    given[key] = self._name()
        return given

    def _take(self, word: str) -> bool:
        """Pass the next token if it is this sign or keyword."""
        if found := (self._next["sign"] or self._next["keyword"] or "").lower() == word:
            self._next = next(self._tokens)
        return found

    def _name(self) -> str:
        name, text = self._next["name"], self._next["text"]
        if not (name or text):
            raise self._error()
        self._next = next(self._tokens)
        return name or "".join(re.findall(_QUOTED, text, re.DOTALL)).replace('\\"', '"')

    def _error(self) -> ScenarioError:
        before = self._next.string[: self._next.end()].split("\n")
        return ScenarioError(
            f"{self._path}, line {len(before)}: not valid DOT at '{before[-1].strip()[-60:]}'. "
            "Correct it, or give a graph in DAX or WfFormat."
        )
