"""The errors that vecsim raises on purpose.

A message names an argument as Python does. `cli.spelling` turns those names into options.
"""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class VecsimError(Exception):
    """A mistake that the user can put right. The message names the place and the remedy."""


class ArgumentError(VecsimError, TypeError, ValueError):
    """A function was given an argument of the wrong kind, or one that it does not have."""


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

    def own_traceback(self) -> str:
        """The cause's traceback, without the frames of vecsim that led to it."""
        cause = self.__cause__ or self
        frames, ours = cause.__traceback__, Path(__file__).parent
        while frames and Path(frames.tb_frame.f_code.co_filename).is_relative_to(ours):
            frames = frames.tb_next
        return "".join(
            traceback.format_exception(type(cause), cause, frames or cause.__traceback__)
        )


def suggest(word: str, known: Iterable[str]) -> str:
    """A remedy for a misspelt `word`: the nearest of the `known` names, or else all of them."""
    names = list(known)
    if nearest := get_close_matches(word, names, n=1):
        return f"did you mean '{nearest[0]}'?"
    return f"choose from {', '.join(names)}"
