"""A fit: one shape at one refined pose, and how it lies on the image and on other fits."""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.geometry import (
    FORM_SIZE,
    POSE_SIZE,
    Linear,
    X,
    Y,
    apply,
    inverse,
    linear_part,
    mean_log_scale,
    to_octave,
)
from shapesieve.core.vectors import Lanes, where
from shapesieve.edges.probe import Sighting, probe
from shapesieve.edges.windows import Window
from shapesieve.match.shapes.keys import KEY
from shapesieve.match.shapes.library import edge_type, lanes_of, outline_for, place, types_near

FIT = np.dtype(
    [("pose", "f8", POSE_SIZE), ("shape", "i8"), ("mirrored", "i8"), ("sign", "f8")]
    # These follow from the pose.
    + [("linear", "f8", 4), ("zoom", "f8"), ("radius", "f8")]
    # Where it is scored, and what was measured there.
    + [("octave", "i8"), ("outline", "i8")]
    + [(name, "f8") for name in ("score", "evidence", "gradient", "blur", "exact", "false_alarms")]
    + [("clutter", "f8"), ("tolerance", "f8"), ("drawn", "i8"), ("paper", "f8"), ("crossing", "f8")]
    # The competition: the closest other label or -1, and the next fit in its square of the grid.
    + [("kept", "i8"), ("challenged", "i8"), ("runner_up", "i8"), ("margin", "f8"), ("next", "i8")]
)

FREEDOM = np.dtype(
    [(name, "f8", FORM_SIZE) for name in ("low", "high", "travel")]
    + [("variants", "f8"), ("turns", "f8", 2), ("key", KEY, 1)]
)
"""What a prototype may do: the limits of its form, and how far its outline moves between them.

`turns` are the angles from which its key picks, if it has one.
"""


class Tables(NamedTuple):
    """The image's pyramid and the model's tables."""

    pixels: np.ndarray
    octaves: np.ndarray
    shapes: np.ndarray
    outlines: np.ndarray
    blocks: np.ndarray
    nearness: np.ndarray
    freedoms: np.ndarray


class Points(NamedTuple):
    """Sixteen outline points: offsets from the anchor in full-size pixels, and unit normals."""

    x: Lanes
    y: Lanes
    nx: Lanes
    ny: Lanes
    free: Lanes
    live: Lanes


@inline
def linear_of(fit: Record) -> Linear:
    return fit.linear[0], fit.linear[1], fit.linear[2], fit.linear[3]


@helper
def follow_pose(fit: Record, shape: Record) -> None:
    """Bring the derived fields up to date."""
    a, b, c, d = linear_part(fit.pose, fit.mirrored != 0)
    fit.linear[0], fit.linear[1], fit.linear[2], fit.linear[3] = a, b, c, d
    fit.zoom = math.sqrt(abs(a * d - b * c))
    fit.radius = shape.radius * math.sqrt(max(a * a + c * c, b * b + d * d))


@inline
def outline_at(tables: Tables, fit: Record, octave: int) -> int:
    return outline_for(tables.shapes[fit.shape], octave, mean_log_scale(fit.pose))


@inline
def points_of(block: Record, fit: Record) -> Points:
    x, y, nx, ny = place(block, linear_of(fit), fit.sign)
    return Points(x, y, nx, ny, lanes_of(block.free), lanes_of(block.live))


@inline
def sight(tables: Tables, fit: Record, points: Points, octave: int) -> Sighting:
    """The image's edges at a fit's points. Offsets are in pixels of the octave."""
    x, y = to_octave(points.x + fit.pose[X], octave), to_octave(points.y + fit.pose[Y], octave)
    seen = probe(tables.pixels, tables.octaves[octave], x, y, points.nx, points.ny, points.free)
    return Sighting(seen.offset, seen.gradient * points.live, seen.agreement, seen.sharpness)


@inline
def look_up(
    tables: Tables, by: Record, fit: Record, points: Points, distance: int
) -> tuple[Lanes, Lanes]:
    """The cells of `by`'s nearness map under a fit's points, and which have the point's type."""
    back = inverse(linear_of(by))
    x, y = apply(back, points.x + (fit.pose[X] - by.pose[X]), points.y + (fit.pose[Y] - by.pose[Y]))
    a, b, c, d = linear_of(by)  # normals go back by the transpose; their length does not matter
    nx, ny = apply((a * by.sign, c * by.sign, b * by.sign, d * by.sign), points.nx, points.ny)
    cells = types_near(tables.nearness, tables.outlines[by.outline], x, y)
    near = cells >> distance & 255
    # A thin line has both polarities, and must not serve a shape and its inverse.
    either = points.free + abs(by.sign - fit.sign) > 0
    near = where(either, near | near >> 4 | near << 4, near)
    return cells, (near >> edge_type(nx, ny) & 1) != 0


@inline
def explained(tables: Tables, by: Record, fit: Record, points: Points, distance: int) -> Lanes:
    """Which of a fit's points lie near an edge of `by` of the same type: Amit's spread G."""
    return look_up(tables, by, fit, points, distance)[1]


@inline
def separation(fit: Record, other: Record) -> float:
    return math.sqrt((fit.pose[X] - other.pose[X]) ** 2 + (fit.pose[Y] - other.pose[Y]) ** 2)


@inline
def similar_pose(fit: Record, other: Record) -> bool:
    smaller, larger = min(fit.radius, other.radius), max(fit.radius, other.radius)
    return separation(fit, other) < 0.5 * smaller and larger < 1.6 * smaller


@inline
def label_of(tables: Tables, fit: Record) -> int:
    return tables.shapes[fit.shape].label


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
