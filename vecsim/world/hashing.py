"""The hash from which all random numbers come."""

from typing import Any

_MASK = 0xFFFFFFFFFFFFFFFF
_FIRST, _SECOND = 0xBF58476D1CE4E5B9, 0x94D049BB133111EB


def scramble(value: Any) -> Any:
    """SplitMix64's output function, on a Python int or a uint64 array."""
    return _scramble(value)


def _scramble(value: Any) -> Any:
    value = (value ^ value >> 30) * _FIRST & _MASK
    value = (value ^ value >> 27) * _SECOND & _MASK
    return value ^ value >> 31


class HashedTable:
    """Random `values`, of which a hash picks one for each vehicle and station. The stations are
    known by their `keys`. It is read for many senders at once, or for one."""

    def __init__(self, values: Any, keys: Any) -> None:
        self.values, self.keys = values, keys
        self.numbers, self._keys = values.data, keys.data  # indexing these gives plain numbers

    def __reduce__(self) -> tuple[Any, ...]:
        return HashedTable, (self.values, self.keys)

    def hashes(self, vehicle: Any, station: Any) -> Any:
        """For arrays of vehicles and stations."""
        return scramble(vehicle.astype(self.keys.dtype) + self.keys[station])

    def hash(self, vehicle: int, station: int) -> int:
        return _scramble(vehicle + self._keys[station])

    def rehash(self, value: int) -> int:
        return _scramble(value)
