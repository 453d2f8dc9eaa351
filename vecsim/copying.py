"""Ways to write `__deepcopy__`, for the objects of a run that is copied in mid-run."""

from collections import deque
from copy import deepcopy
from typing import Any, TypeVar

Memo = dict[Any, Any]  # of `copy.deepcopy`: the copies so far, by the `id` of their originals

_Object = TypeVar("_Object")
_UNFILLED = "vecsim.copying"  # our own key in a memo


def share_items(items: list[Any] | dict[Any, Any], memo: Memo) -> None:
    """Let the copy of a list or dictionary have the same items, since those never change."""
    memo.setdefault(id(items), items.copy())


def copy_with(original: _Object, attributes: dict[str, Any], memo: Memo) -> _Object:
    """A copy of a plain object that has deep copies of these attributes, and no others."""
    twin = memo[id(original)] = object.__new__(type(original))
    vars(twin).update(deepcopy(attributes, memo))
    return twin


def copy_in_turn(original: _Object, memo: Memo) -> _Object:
    """The usual deep copy, but without recursion from one such object to the next.

    A part leads to its queue, that to other parts, and those to their vehicles and queues: a chain
    as long as the backlog. So each copy starts empty, and the outermost call fills them in turn.
    """
    reduced: Any = original.__reduce_ex__(4)
    make, arguments, state = reduced[:3]
    twin = memo[id(original)] = make(*arguments)
    if _UNFILLED in memo:
        memo[_UNFILLED].append((twin, state))
        return twin
    unfilled = memo[_UNFILLED] = deque([(twin, state)])
    while unfilled:
        empty, state = unfilled.popleft()
        _fill(empty, deepcopy(state, memo))
    del memo[_UNFILLED]
    return twin


def _fill(empty: Any, state: Any) -> None:
    if hasattr(empty, "__setstate__"):  # as every compiled class has
        empty.__setstate__(state)
        return
    for attributes in state if isinstance(state, tuple) else [state]:  # a pair, with `__slots__`
        for name, value in (attributes or {}).items():
            setattr(empty, name, value)
