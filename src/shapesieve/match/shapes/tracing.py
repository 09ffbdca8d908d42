"""Trace a template's edges into chains of sub-pixel points."""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import helper, kernel
from shapesieve.edges.operators import GRADIENT_UNIT
from shapesieve.match.shapes.appearance import PADDING, Appearance
from shapesieve.match.shapes.grain import in_grain, typical_gradient

POINT = np.dtype(
    [
        (name, "f4")
        for name in ("x", "y", "nx", "ny", "free", "ahead", "behind", "gradient", "sharp")
    ]
    + [("run", "i4")]
)
"""An edge point in template pixels, with the unit normal towards the brighter side.

`ahead` and `behind` say how far the edge runs straight along the tangent `(-ny, nx)`. A `run`
is a stretch of one orientation.
"""

# Shares of the template's typical gradient.
_FAINTEST, _FULL_WEIGHT = 0.15, 0.6
_CRISP = 0.4
_TEXTURED_SHARE = 0.25
_ENOUGH_PEAKS = 16
_SHORTEST_CHAIN = 5
_LINK_AGREEMENT = 0.5
_STRAIGHT_AGREEMENT, _STRAIGHT_PX, _STRAIGHT_POINTS = 0.9, 0.5, 6
_RUN_AGREEMENT = math.cos(math.radians(30))


class Outline(NamedTuple):
    points: np.ndarray
    """Ordered so that any first few are spread evenly. Faint edges have fewer points."""
    every_point: np.ndarray
    """With the faint edges and specks that `points` leaves out."""
    cell: float
    gradient: float
    """The typical gradient, in grey levels per cell."""
    textured: bool = False
    """Whether the edges of a texture inside it were left out."""

    @property
    def length(self) -> float:
        steps = np.maximum(np.abs(self.points["nx"]), np.abs(self.points["ny"]))
        return float((1 / steps).sum()) * self.cell


def trace(appearance: Appearance, cell: float) -> Outline:
    """The outline as an image shows it when one of its pixels covers `cell` of the template's."""
    grey, known, free = appearance.reduced(cell)
    points, rows, columns, gradients = _peaks(grey, known)
    if appearance.featureless and len(points) < _ENOUGH_PEAKS:
        return _any_changes(grey, cell)
    points["free"] = free[rows, columns]
    if cell > 1.2:
        _discount_aliasing(points, appearance.reduced(cell, 0.5).grey)
    for axis, side in ("x", appearance.grey.shape[1]), ("y", appearance.grey.shape[0]):
        outside = np.abs(points[axis] + 0.5 - PADDING - side / cell / 2) > side / cell / 2 + 0.4
        points["gradient"][outside] = 0
    typical = typical_gradient(points["gradient"])
    noise = 0 if appearance.featureless else appearance.noise / cell
    strong = points["gradient"] > max(_FAINTEST * typical, min(2 * noise, typical / 2), 0.4)
    if typical < 1.6 * noise:
        strong[:] = False
    points, rows, columns = points[strong], rows[strong], columns[strong]

    grid = np.full(grey.shape, -1, np.int32)
    grid[rows, columns] = np.arange(len(points))
    order, chains = np.zeros((2, len(points)), np.int64)
    _link(points, rows, columns, grid, order, chains)
    points = points[order]
    _measure_straightness(points, chains)
    for axis in "x", "y":
        points[axis] = (points[axis] + 0.5 - PADDING) * cell - 0.5
    for extent in "ahead", "behind":
        points[extent] *= cell

    weight = np.minimum(1, points["gradient"] / (_FULL_WEIGHT * typical)) ** 1.5
    textured = appearance.noise > 0.5 and len(points) > 0
    if textured:
        grain = in_grain(points, (rows[order], columns[order]), gradients, noise)
        textured = weight[grain].sum() > _TEXTURED_SHARE * weight.sum()
        weight[grain & textured] = 1e-9
    long_enough = np.bincount(chains, weight)[chains] >= _SHORTEST_CHAIN * 0.7
    if weight[long_enough].sum() > 0.5 * weight.sum():  # or the shape is made of specks
        weight[~long_enough] = 1e-9
    # Multiples of the golden ratio are evenly spread, however many are taken.
    rank = (np.arange(1, len(points) + 1) * 0.6180339887 % 1) / weight
    kept = np.argsort(rank, kind="stable")[: np.count_nonzero(rank < 1)]
    if appearance.featureless and len(kept) < _ENOUGH_PEAKS:
        return _any_changes(grey, cell)
    return Outline(points[kept], points, cell, typical, bool(textured))


def _any_changes(grey: np.ndarray, cell: float) -> Outline:
    """An outline for a picture without edges: the cells in which it changes most."""
    gx, gy = _gradients(grey)
    size = np.hypot(gx, gy)[PADDING:-PADDING, PADDING:-PADDING]
    rows, columns = np.unravel_index(
        np.resize(np.argsort(-size, None)[:_ENOUGH_PEAKS], _ENOUGH_PEAKS), size.shape
    )
    points = np.zeros(_ENOUGH_PEAKS, POINT)
    turns = np.arctan2(gy, gx)[rows + PADDING, columns + PADDING]
    points["x"], points["y"] = (columns + 0.5) * cell - 0.5, (rows + 0.5) * cell - 0.5
    points["nx"], points["ny"], points["gradient"] = (
        np.cos(turns),
        np.sin(turns),
        max(size.max(), 0.1),
    )
    points["ahead"] = points["behind"] = points["sharp"] = 1
    return Outline(points, points, cell, float(points["gradient"][0]))


def _gradients(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gx, gy = np.zeros((2, *grey.shape), np.float32)
    for source, target in (grey, gx), (grey.T, gy.T):
        step = (source[:, 2:] - source[:, :-2]) / GRADIENT_UNIT
        target[1:-1, 1:-1] = 3 * (step[:-2] + step[2:]) + 10 * step[1:-1]
    return gx, gy


def _peaks(grey: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, ...]:
    """Gradient peaks, placed as `edges.probe` places them; their cells; and all gradients."""
    gx, gy = _gradients(grey.round(3))
    rows, columns = np.nonzero(known & (gx * gx + gy * gy > 0.1))
    inner = (np.minimum(rows, columns) > 1) & (rows < len(grey) - 2) & (columns < len(grey.T) - 2)
    rows, columns = rows[inner], columns[inner]
    level = np.abs(gx[rows, columns]) >= np.abs(gy[rows, columns])
    before, peak, after = (
        np.where(level, gx[rows, columns + step], gy[rows + step, columns]) for step in (-1, 0, 1)
    )
    sign = np.sign(peak)
    before, peak, after = before * sign, peak * sign, after * sign
    top = (peak > before) & (peak >= after)
    rows, columns, level = rows[top], columns[top], level[top]
    bend = (2 * peak - before - after)[top]
    shift = 0.5 * (after - before)[top] / bend
    points = np.zeros(len(rows), POINT)
    points["x"], points["y"] = columns + shift * level, rows + shift * ~level
    points["gradient"] = gradient = np.hypot(gx[rows, columns], gy[rows, columns])
    points["nx"], points["ny"] = gx[rows, columns] / gradient, gy[rows, columns] / gradient
    points["sharp"] = np.minimum(bend / gradient, 1)
    # A ridge on smooth shading moves with the light, so it counts for less than its gradient.
    points["gradient"] *= np.sqrt(np.minimum(1, points["sharp"] / _CRISP))
    return points, rows, columns, gx + 1j * gy


def _discount_aliasing(points: np.ndarray, shifted: np.ndarray) -> None:
    """Weaken the edges that fade when the pixel grid moves by half a cell."""
    gx, gy = _gradients(shifted)
    x, y = points["x"] - 0.5, points["y"] - 0.5
    left, top = x.astype(int), y.astype(int)
    gradient = np.zeros(len(points), np.float32)
    for column in left, left + 1:
        for row in top, top + 1:
            share = (1 - np.abs(x - column)) * (1 - np.abs(y - row))
            gradient += share * (gx[row, column] * points["nx"] + gy[row, column] * points["ny"])
    points["gradient"] = np.minimum(points["gradient"], 1.5 * gradient.clip(0))


@helper
def _take_next(
    points: np.ndarray, grid: np.ndarray, index: int, row: int, column: int, heading: int
) -> int:
    """Remove from the grid the point that best continues the edge; -1 if none does."""
    here, best, least = points[index], -1, 2.6
    best_row, best_column = row, column
    for y in range(row - 2, row + 3):
        for x in range(column - 2, column + 3):
            if grid[y, x] < 0:
                continue
            there = points[grid[y, x]]
            dx, dy = there.x - here.x, there.y - here.y
            cost = math.hypot(dx, dy) + abs(dx * here.nx + dy * here.ny)
            onward = heading * (dy * here.nx - dx * here.ny) > 0
            if (
                onward
                and cost < least
                and here.nx * there.nx + here.ny * there.ny > _LINK_AGREEMENT
            ):
                best, least, best_row, best_column = grid[y, x], cost, y, x
    grid[best_row, best_column] = -1
    return best


@kernel
def _link(
    points: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    grid: np.ndarray,
    order: np.ndarray,
    chains: np.ndarray,
) -> None:
    """Order the points chain by chain, each along its tangent."""
    count = 0
    for seed in range(len(points)):
        if grid[rows[seed], columns[seed]] < 0:
            continue
        grid[rows[seed], columns[seed]] = -1
        first = count
        order[count], chains[count] = seed, seed
        count += 1
        for heading in range(-1, 2, 2):
            index = _take_next(points, grid, seed, rows[seed], columns[seed], heading)
            while index >= 0:
                order[count], chains[count] = index, seed
                count += 1
                index = _take_next(points, grid, index, rows[index], columns[index], heading)
            if heading < 0:
                for step in range((count - first) // 2):
                    low, high = first + step, count - 1 - step
                    order[low], order[high] = order[high], order[low]


@kernel
def _measure_straightness(points: np.ndarray, chains: np.ndarray) -> None:
    """Fill in `ahead` and `behind`, and number the runs of one orientation."""
    run = 0
    for index in range(len(points)):
        here = points[index]
        turned = here.nx * points[run].nx + here.ny * points[run].ny < _RUN_AGREEMENT
        if turned or chains[index] != chains[run]:
            run = index
        here.run = run
        for heading in range(-1, 2, 2):
            extent = 0.0
            for other in range(index + heading, index + heading * _STRAIGHT_POINTS, heading):
                if not 0 <= other < len(points) or chains[other] != chains[index]:
                    break
                there = points[other]
                dx, dy = there.x - here.x, there.y - here.y
                bent = here.nx * there.nx + here.ny * there.ny < _STRAIGHT_AGREEMENT
                if bent or abs(dx * here.nx + dy * here.ny) > _STRAIGHT_PX:
                    break
                extent = math.hypot(dx, dy)
            if heading > 0:
                here.ahead = extent + 0.8
            else:
                here.behind = extent + 0.8
