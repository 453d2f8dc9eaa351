"""The errors that vecsim raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class VecsimError(Exception):
    """Something the user can put right. The message names the place and the remedy."""


class ScenarioError(VecsimError):
    """A scenario, or a file that it names, cannot be used."""


class DecisionError(VecsimError):
    """A policy returned a malformed decision."""


class BacklogError(VecsimError):
    """More tasks were in flight than the scenario's `max_backlog`."""


class WriteError(VecsimError):
    """A file could not be written."""


class PolicyError(Exception):
    """A policy's own code raised; its exception is the `__cause__`."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A remedy for a misspelt name: the nearest known one, or else all of them."""
    names = list(known)
    if nearest := get_close_matches(word, names, n=1):
        return f"did you mean '{nearest[0]}'?"
    return f"choose from {', '.join(names)}"
