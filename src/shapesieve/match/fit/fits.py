"""A fit: one shape under one warp, and how it lies on the image and on other fits."""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, inline
from shapesieve.core.geometry import FORM_SIZE, X, Y, mean_log_scale, to_octave
from shapesieve.core.vectors import Lanes, where
from shapesieve.edges.probe import Sighting, probe
from shapesieve.match.fit.warp import (
    WARP,
    normals_in_image,
    normals_in_template,
    to_offsets,
    to_template,
)
from shapesieve.match.shapes.library import chart_at, edge_type, lanes_of, outline_for

KINDS_OF_DIFFERENCE = 12

FIT = np.dtype(
    WARP
    # `sign` is -1 if it is inverted, and `free` 1 if each edge may have either polarity.
    + [("shape", "i8"), ("sign", "f8"), ("free", "f8")]
    # A supple fit may flex, and its edges may all lie `swelling` pixels along their normals.
    # A `copy` has the very pixels of its template.
    + [("supple", "i8"), ("swelling", "f8"), ("copy", "i8"), ("uncertainty", "f8", 3)]
    # Where it is scored, and what was measured there.
    + [("octave", "i8"), ("outline", "i8")]
    + [(name, "f8") for name in ("score", "gradient", "blur", "exact", "error", "false_alarms")]
    + [
        ("likelihood", "f8"),
        ("clutter", "f8"),
        ("judged", "i8"),
        ("differences", "f8", KINDS_OF_DIFFERENCE),
    ]
    # The competition: the closest other label or -1, and the next fit in its square of the grid.
    + [("kept", "i8"), ("challenged", "i8"), ("runner_up", "i8"), ("margin", "f8"), ("next", "i8")]
)

FREEDOM = np.dtype(
    [(name, "f8", FORM_SIZE) for name in ("low", "high", "travel")]
    + [("variants", "f8"), ("turns", "f8", 2), ("order", "i8"), ("hub", "f8", 2)]
)
"""What a prototype may do: the limits of its form, and how far its outline moves between them.

It nearly repeats `order` times about its `hub`, so the search leaves a choice among its `turns`.
"""


class Tables(NamedTuple):
    """The image's pyramid and the model's tables."""

    pixels: np.ndarray
    octaves: np.ndarray
    shapes: np.ndarray
    outlines: np.ndarray
    blocks: np.ndarray
    charts: np.ndarray
    freedoms: np.ndarray
    patch_room: tuple[int, int]
    noise: float
    weights: np.ndarray
    """What each kind of difference adds to a fit's clutter."""


class Points(NamedTuple):
    """Sixteen outline points: offsets from the anchor in full-size pixels, and unit normals."""

    x: Lanes
    y: Lanes
    nx: Lanes
    ny: Lanes
    free: Lanes
    live: Lanes


@inline
def outline_at(tables: Tables, fit: Record, octave: int) -> int:
    return outline_for(tables.shapes[fit.shape], octave, mean_log_scale(fit.pose))


@inline
def points_of(block: Record, fit: Record) -> Points:
    x, y = lanes_of(block.x), lanes_of(block.y)
    nx, ny = normals_in_image(fit, x, y, lanes_of(block.nx), lanes_of(block.ny))
    x, y = to_offsets(fit, x, y)
    x, y, free = x + nx * fit.swelling, y + ny * fit.swelling, lanes_of(block.free) + fit.free
    return Points(x, y, nx * fit.sign, ny * fit.sign, free, lanes_of(block.live))


@inline
def sight(tables: Tables, fit: Record, points: Points, octave: int) -> Sighting:
    """The image's edges at a fit's points. Offsets are in pixels of the octave."""
    x, y = to_octave(points.x + fit.pose[X], octave), to_octave(points.y + fit.pose[Y], octave)
    seen = probe(tables.pixels, tables.octaves[octave], x, y, points.nx, points.ny, points.free)
    return Sighting(seen.offset, seen.gradient * points.live, seen.agreement, seen.sharpness)


@inline
def look_up(
    tables: Tables, by: Record, outline: int, fit: Record, points: Points, distance: int
) -> tuple[Lanes, Lanes]:
    """The cells of one of `by`'s charts under a fit's points, and which have the point's type."""
    x, y = points.x + (fit.pose[X] - by.pose[X]), points.y + (fit.pose[Y] - by.pose[Y])
    x, y = to_template(by, x, y)
    nx, ny = normals_in_template(by, points.nx * by.sign, points.ny * by.sign)
    cells = chart_at(tables.charts, tables.outlines[outline], x, y)
    near = cells >> distance & 255
    # A thin line has both polarities, and must not serve a shape and its inverse.
    either = points.free + (by.free + abs(by.sign - fit.sign)) > 0
    near = where(either, near | near >> 4 | near << 4, near)
    return cells, (near >> edge_type(nx, ny) & 1) != 0


@inline
def explained(tables: Tables, by: Record, fit: Record, points: Points, distance: int) -> Lanes:
    """Which of a fit's points lie near an edge of `by` of the same type: Amit's spread G."""
    return look_up(tables, by, by.outline, fit, points, distance)[1]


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
