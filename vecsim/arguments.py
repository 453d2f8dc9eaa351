"""Refusing a wrong argument of a public function, by its name."""

import inspect
import os
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, wraps
from numbers import Real
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

from vecsim.errors import ArgumentError, suggest

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

# For each annotation: its name in a message, and what passes for it.
_KINDS: dict[Any, tuple[str, Callable[[Any], bool]]] = {
    NoneType: ("None", lambda value: value is None),
    bool: ("True or False", lambda value: not isinstance(value, Collection) and value in (0, 1)),
    int: (
        "a whole number",
        lambda value: hasattr(value, "__index__") and not isinstance(value, Collection),
    ),
    float: ("a number", lambda value: isinstance(value, Real)),
    str: ("text", lambda value: isinstance(value, str)),
    os.PathLike: ("a path", lambda value: isinstance(value, os.PathLike)),
    Mapping: ("a dict", lambda value: isinstance(value, Mapping) and _are(value, str)),
    Sequence: (
        "a list",
        lambda value: isinstance(value, Collection) and not isinstance(value, str | Mapping),
    ),
    Iterable: ("a list", lambda value: isinstance(value, Iterable)),
    Callable: ("a function", callable),
    type: ("a class", lambda value: isinstance(value, type)),
}


def checked(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Make a function raise `ArgumentError` for an argument that its annotations do not allow."""
    title = function.__qualname__.removesuffix(".__init__")
    signature_of = cache(inspect.signature)

    @wraps(function)
    def checking(*given: _Parameters.args, **named: _Parameters.kwargs) -> _Result:
        signature = signature_of(function)
        try:
            arguments = signature.bind(*given, **named).arguments
        except TypeError as error:
            known = [name for name in signature.parameters if name != "self"]
            unknown = [name for name in named if name not in known]
            remedy = suggest(unknown[0], known) if unknown else f"it takes {', '.join(known)}."
            raise ArgumentError(f"{title}(): {error}; {remedy}") from None
        for name, value in arguments.items():
            check_argument(title, name, value, signature.parameters[name].annotation)
        return function(*given, **named)

    return checking


def check_argument(title: str, name: str, value: Any, annotation: Any) -> None:
    """Refuse a `value` that does not fit the parameter `name` of the function `title`."""
    if not _fits(value, annotation):
        *others, last = dict.fromkeys(
            _in_words(each) for each in _options(annotation) if each is not NoneType
        )
        allowed = f"{', '.join(others)} or {last}" if others else last
        raise ArgumentError(f"{title}(): `{name}` must be {allowed}, but is {reprlib.repr(value)}.")


def _options(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _fits(value: Any, annotation: Any) -> bool:
    return any(_is(value, each) for each in _options(annotation))


def _are(values: Collection[Any], annotation: Any) -> bool:
    return all(_fits(each, annotation) for each in values)


def _is(value: Any, annotation: Any) -> bool:
    kind, inner = get_origin(annotation) or annotation, get_args(annotation)
    if kind is tuple:
        return _is(value, Sequence) and len(value) == len(inner) and all(map(_fits, value, inner))
    if kind in _KINDS:
        return _KINDS[kind][1](value) and (
            kind is not Sequence or not inner or _are(value, inner[0])
        )
    return (
        kind in (Any, inspect.Parameter.empty)
        or not isinstance(kind, type)
        or isinstance(value, kind)
    )


def _in_words(annotation: Any) -> str:
    kind, inner = get_origin(annotation) or annotation, get_args(annotation)
    if kind is tuple:
        return f"a pair of {' and '.join(map(_in_words, inner))}"
    if kind is Sequence and inner[0] in _KINDS:
        return f"a list of which each item is {_in_words(inner[0])}"
    return _KINDS[kind][0] if kind in _KINDS else f"a {kind.__name__}"
