"""Whether a wall stands between two antennas."""

from typing import Any, Self

import numpy as np

from vecsim.columns import Array, Columns, spans

_SMALLEST_CELL = 25.0  # m; about a street's width, so that a ray along one meets few walls
_MOST_CELLS_ACROSS = 2000
_PAIRS = 2**18


class Walls:
    """`walls` has the columns x, y, end_x, end_y, base and height (m), and its `building`.

    They are listed by the cells of a grid, so a ray meets only the walls near it. The cells of one
    column follow each other, so all that a ray may meet in that column is one run of rows.
    """

    def __init__(self, walls: Columns) -> None:
        ends = np.array([[walls.x, walls.end_x], [walls.y, walls.end_y]]).reshape(2, -1)
        low, high = (ends.min(axis=1), ends.max(axis=1)) if len(walls) else np.zeros((2, 2))
        self._cell = max(_SMALLEST_CELL, float((high - low).max()) / _MOST_CELLS_ACROSS)
        self._left, self._bottom = low.tolist()
        self._columns, self._rows = ((high - low) // self._cell + 1).astype(int).tolist()
        x, y = (walls.x - self._left) / self._cell, (walls.y - self._bottom) / self._cell
        dx, dy = (walls.end_x - walls.x) / self._cell, (walls.end_y - walls.y) / self._cell
        cell, wall = _cells_of(x, y, dx, dy, self._columns, self._rows)
        table = np.column_stack([x, y, dx, dy, walls.height, walls.building, walls.base])[wall]
        self._table: Any = table.ravel().data
        self._first: Any = cell.searchsorted(np.arange(self._columns * self._rows + 1)).data
        self._last_wall: Any = np.full(_PAIRS, -1, np.int32).data

    def __deepcopy__(self, _memo: dict[int, Any]) -> Self:
        return self  # no run changes its answers

    def hide(
        self,
        x: float,
        y: float,
        z: float,
        far_x: float,
        far_y: float,
        far_z: float,
        host: int = -1,
        pair: int = 0,
    ) -> bool:
        """Whether the straight line between two points (m) meets a wall. The
        building `host` does not count. `pair` is any number for these two antennas: the wall that
        last stood between them mostly still does, so it is tried first."""
        x, y = (x - self._left) / self._cell, (y - self._bottom) / self._cell
        far_x, far_y = (far_x - self._left) / self._cell, (far_y - self._bottom) / self._cell
        dx, dy, dz, memory = far_x - x, far_y - y, far_z - z, pair & (_PAIRS - 1)
        wall = self._last_wall[memory]
        if wall >= 0 and self._meets(wall, x, y, z, dx, dy, dz, host):
            return True
        west, east = min(x, far_x), max(x, far_x)
        column, last = _index(x, self._columns), _index(far_x, self._columns)
        step = 1 if last >= column else -1  # from the vehicle on, since walls line its street
        while True:
            entry, leaving = y, far_y
            if east - west > 1e-9:
                entry = y + (min(max(column + 0.0, west), east) - x) * dy / dx
                leaving = y + (min(max(column + 1.0, west), east) - x) * dy / dx
            low = column * self._rows + _index(min(entry, leaving), self._rows)
            high = column * self._rows + _index(max(entry, leaving), self._rows)
            for wall in range(self._first[low], self._first[high + 1]):
                if self._meets(wall, x, y, z, dx, dy, dz, host):
                    self._last_wall[memory] = wall
                    return True
            if column == last:
                return False
            column += step

    def _meets(
        self, wall: int, x: float, y: float, z: float, dx: float, dy: float, dz: float, host: int
    ) -> bool:
        at = 7 * wall
        to_x, to_y = self._table[at] - x, self._table[at + 1] - y
        wall_x, wall_y = self._table[at + 2], self._table[at + 3]
        start_side, across = to_x * dy - to_y * dx, dx * wall_y - dy * wall_x
        if start_side * (start_side - across) > 0.0 or across == 0.0:
            return False  # both of its ends lie on one side of the ray
        along = (to_x * wall_y - to_y * wall_x) / across
        in_front = self._table[at + 6] <= z + along * dz < self._table[at + 4]
        return 0.0 <= along <= 1.0 and in_front and self._table[at + 5] != host


def _index(place: float, count: int) -> int:
    """The cell of a place along one axis, or the nearest one."""
    index = int(min(max(place, 0.0), count - 1.0))
    return index  # noqa: RET504, as Cython makes a C cast only into a typed variable


def _cells_of(x: Array, y: Array, dx: Array, dy: Array, columns: int, rows: int) -> Any:
    """Each cell with each wall that may touch it, in order. A wall is taken in pieces of at most a
    cell's length, and a piece's bounds touch at most four cells."""
    count = np.hypot(dx, dy).astype(int) + 1
    wall, piece = np.arange(len(x)).repeat(count), spans(0 * count, count)
    shares = np.array([piece, piece + 1]) / count[wall]
    column = (x[wall] + shares * dx[wall]).clip(0, columns - 1).astype(int)
    row = (y[wall] + shares * dy[wall]).clip(0, rows - 1).astype(int)
    cell = column[:, None] * rows + row
    return np.divmod(np.unique(cell * len(x) + wall), max(len(x), 1))
