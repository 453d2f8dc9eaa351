"""Data for a page's scripts, compressed. `page/unpacking.js` reverses it."""

import base64
import json
import zlib
from typing import Any

import numpy as np

from vecsim.columns import Array, Table


class Words(list[Any]):
    """A long list of plain data, which is worth compressing."""


def packed(data: Any) -> Any:
    """Nested data for JSON. Each array, column and `Words` in it becomes compressed text.

    Numbers keep 32 bits.
    """
    if isinstance(data, dict | Table):
        return {name: packed(data[name]) for name in data}
    if isinstance(data, Words):
        return _compressed("json", json.dumps(data).encode())
    if not isinstance(data, np.ndarray):
        return data
    kind = "f4" if data.dtype.kind == "f" else "i4"
    values = np.ascontiguousarray(data, f"<{kind}").reshape(-1, 1)
    # The first bytes of all values, then the second, and so on: like bytes compress better.
    return _compressed(kind, values.view(np.uint8).T.tobytes())


def coarse(values: Array) -> Array:
    """With about five significant digits, which saves the last byte of each."""
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x80) & 0xFFFFFF00).view(np.float32)


def _compressed(kind: str, content: bytes) -> dict[str, str]:
    return {"packed": kind, "bytes": base64.b64encode(zlib.compress(content, 4)).decode()}
