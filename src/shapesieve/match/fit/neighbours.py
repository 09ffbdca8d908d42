"""Find the fits that lie near a fit."""

from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, inline
from shapesieve.core.geometry import X, Y
from shapesieve.edges.windows import Window


class Grid(NamedTuple):
    """Fits by position. A square is as wide as the largest shape, so nine hold all overlaps."""

    heads: np.ndarray
    left: float
    top: float
    side: float
    nearby: np.ndarray


def make_grid(window: Window, radius: float) -> Grid:
    side = max(2 * radius, 16.0)
    heads = np.full((int(window.height / side) + 3, int(window.width / side) + 3), -1, np.int32)
    return Grid(heads, float(window.left), float(window.top), side, np.empty(256, np.int64))


@inline
def _square(grid: Grid, fit: Record) -> tuple[int, int]:
    rows, columns = grid.heads.shape
    row = min(max(int((fit.pose[Y] - grid.top) / grid.side), 0), rows - 3)
    return row + 1, min(max(int((fit.pose[X] - grid.left) / grid.side), 0), columns - 3) + 1


@inline
def enter(grid: Grid, fits: np.ndarray, index: int) -> None:
    square = _square(grid, fits[index])
    fits[index].next, grid.heads[square] = grid.heads[square], index


@inline
def overlapping(grid: Grid, fits: np.ndarray, fit: Record) -> int:
    """List in `grid.nearby` the fits that may touch this one, and return how many."""
    row, column = _square(grid, fit)
    count = 0
    for square in range(9):
        index = grid.heads[row + square // 3 - 1, column + square % 3 - 1]
        while index >= 0 and count < len(grid.nearby):
            other = fits[index]
            dx, dy = fit.pose[X] - other.pose[X], fit.pose[Y] - other.pose[Y]
            grid.nearby[count] = index
            count += (dx * dx + dy * dy < (fit.radius + other.radius) ** 2) & (other.kept != 0)
            index = other.next
    return count
