"""Write the reference pages from the schemas that they describe.

python tools/write_reference.py
"""

import inspect
import json
from collections.abc import Iterator, Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel

import vecsim
from vecsim import ByRole

DOCS = Path(__file__).parent.parent / "docs"
BEGIN, END = "<!-- Written by tools/write_reference.py -->", "<!-- End of what it writes -->"


def sections_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [found for inner in get_args(annotation) for found in sections_in(inner)]


def key_table(section: type[BaseModel]) -> Iterator[str]:
    yield from ["| key | default | meaning |", "|---|---|---|"]
    for name, field in section.model_fields.items():
        if name == "kind":
            continue
        default = (
            f"`{str(field.default).lower()}`" if field.default is True else f"`{field.default}`"
        )
        if field.is_required():
            default = "required"
        elif field.default in (None, {}, []):
            default = ""
        if roles := [each for each in sections_in(field.annotation) if issubclass(each, ByRole)]:
            keys = ", ".join(f"`{role}`" for role in roles[0].model_fields)
            yield f"| `{name}` | | {field.description} By role: {keys}. |"
            continue
        inherited = (getattr(base, "model_fields", {}).get(name) for base in section.__mro__)
        meaning = next(each.description for each in inherited if each and each.description)
        yield f"| `{name}` | {default} | {meaning} |"
    yield ""


def settings_table(*agents: str) -> Iterator[str]:
    """Each agent's defaults side by side; a blank where it has no such setting."""
    registered = entry_points(group="vecsim.agents")
    kinds = [registered[name].load().settings_type.model_fields for name in agents]
    yield "| key | " + " | ".join(f"`{name}`" for name in agents) + " | meaning |"
    yield "|---" * (len(agents) + 2) + "|"
    for name, field in {name: field for kind in kinds for name, field in kind.items()}.items():
        defaults = (
            json.dumps(kind[name].default).strip('"') if name in kind else "" for kind in kinds
        )
        yield f"| `{name}` | {' | '.join(defaults)} | {field.description} |"
    yield ""


def describe(section: type[BaseModel], path: str, seen: dict[type, str]) -> Iterator[str]:
    """A section's keys, and then each section below it."""
    yield from key_table(section)
    for name, field in section.model_fields.items():
        if not (inner := sections_in(field.annotation)) or issubclass(inner[0], ByRole):
            continue
        below = f"{path}.{name}".lstrip(".")
        yield from [f"{'###' if path else '##'} `{below}`", ""]
        if inner[0] in seen:
            yield from [f"As `{seen[inner[0]]}`.", ""]
            continue
        for each in inner:
            seen[each] = below
            kind = each.model_fields.get("kind")
            lead = f"**`kind: {kind.default}`** " if kind else ""
            python = f"(`vecsim.{each.__name__}`) " * hasattr(vecsim, each.__name__)
            yield from [f"{lead}{python}{inspect.getdoc(each)}", ""]
            yield from describe(each, below, seen)


def column_table(name: str, columns: Mapping[str, Any]) -> Iterator[str]:
    yield from [f"### `{name}`", "", "| column | unit | meaning |", "|---|---|---|"]
    yield from (f"| `{key}` | {each.unit} | {each.meaning} |" for key, each in columns.items())
    yield ""


def observation_tables() -> Iterator[str]:
    tables = vecsim.observation_columns()
    included = {"tasks": tables["vehicles"][1], "servers": tables["cloud"][1]}
    for name, (meaning, columns) in tables.items():
        title = meaning.split("`")[1]  # each begins with how a policy reaches it
        yield from [
            f"## `{title}`",
            "",
            meaning,
            "",
            "| column | unit | meaning |",
            "|---|---|---|",
        ]
        for key, column in columns.items():
            if key not in included.get(name, ()):
                yield f"| `{key}` | {column.unit} | {column.meaning} |"
        yield ""


def pages() -> dict[Path, str]:
    tables = vecsim.trace_columns()
    bodies = {
        "scenarios.md": describe(vecsim.Scenario, "", {}),
        "traces.md": (line for table in tables.items() for line in column_table(*table)),
        "observations.md": observation_tables(),
        "studies.md": describe(vecsim.Study, "", {}),
        "learning.md": settings_table("ddpg", "dqn", "sac", "priced"),
        "papers/todm.md": settings_table("todm-ddpg", "todm-dqn", "todm-ac"),
        "papers/nlddpg.md": settings_table("nlddpg", "nldqn", "nlddpg-ddpg", "nlddpg-dqn"),
    }
    written = {}
    for name, lines in bodies.items():
        before, _, rest = (DOCS / name).read_text(encoding="utf-8").partition(BEGIN)
        written[DOCS / name] = "\n".join([before + BEGIN, "", *lines, END + rest.partition(END)[2]])
    return written


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
