"""A chart says what a template has in each cell about its outline: edge types, zones and tone."""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import kernel
from shapesieve.match.shapes.appearance import PADDING
from shapesieve.match.shapes.body import (
    BODY,
    ENCLOSED,
    HULL,
    KNOWN,
    NEAR,
    SHELTERED,
    ZONES,
    hull_of,
)
from shapesieve.match.shapes.masks import all_around, frame_of
from shapesieve.match.shapes.prototype import Prototype
from shapesieve.match.shapes.tracing import Outline

CLOSE, AROUND, TONE = 0, 8, 24
"""Where a cell's bytes start: the edge types within each of two distances, and the tone."""

TONES = 0.04, 0.96
"""The quantiles of the grey around the edges that are the tones 0 and 255."""

SHOWN, INNER, FACES_OUT, THICK, STEP = (1 << bit for bit in range(5))
"""A point's roles: the template truly shows it; it is no part of the rim; its normal points out of
the shape; deep material lies behind it; it is no side of a thin line."""

BEYOND_A_LINE = 4.5
"""Cells along a normal."""

_DISTANCES = 1.25, 2.6
_NEAR_CELLS, _BEYOND_CELLS = 7, 2
_RIM_CELLS = 4  # an edge that nears the outline at a slant passes for a part of it
_CLEAR_STEP = 100
_MOST_CELLS = 1 << 19  # a finer outline only polishes poses


class Chart(NamedTuple):
    cells: np.ndarray
    left: float
    top: float
    """The first cell's centre, as an offset from the anchor."""
    ground: int
    """The tone around the shape."""


def chart_of(outline: Outline, prototype: Prototype) -> Chart:
    """Its cells are those of the reduced template, so a copy's pixels fall on them exactly."""
    cell, margin = outline.cell, _NEAR_CELLS + _BEYOND_CELLS
    columns, rows = (
        np.arange(math.floor(along.min()) - margin, math.ceil(along.max()) + margin + 1)
        for along in ((outline.points[axis] + 0.5) / cell - 0.5 for axis in "xy")
    )
    if len(columns) * len(rows) > _MOST_CELLS:
        return Chart(np.zeros((1, 1), np.int32), 0.0, 0.0, 0)
    x, y = (columns + 0.5) * cell - 0.5, (rows + 0.5) * cell - 0.5
    grey, known, _ = prototype.appearance.reduced(cell)
    within = np.ix_(
        (rows + PADDING).clip(0, len(grey) - 1), (columns + PADDING).clip(0, len(grey.T) - 1)
    )
    height, width = prototype.appearance.grey.shape
    framed = np.outer(
        (y > 0.4 * cell) & (y < height - 1 - 0.4 * cell),
        (x > 0.4 * cell) & (x < width - 1 - 0.4 * cell),
    )
    zones = prototype.body.sample(x, y)
    zones[hull_of(outline, x, y, cell)] |= HULL
    zones[hull_of(outline, x, y, _NEAR_CELLS * cell)] |= NEAR
    zones[known[within] & framed] |= KNOWN
    sheltered = (zones & ENCLOSED != 0) & known[within]
    for _ in range(min(_RIM_CELLS, 1 + (min(zones.shape) - 2 * margin) // 12)):
        sheltered = all_around(sheltered)
    if not prototype.reference.textured:
        zones[sheltered] |= SHELTERED
    cells = zones.astype(np.int32) << ZONES
    _paint(outline.every_point, x[0], y[0], cell, cells)
    grey = grey[within]
    low, high = np.quantile(grey[cells >> AROUND & 255 != 0], TONES, method="inverted_cdf")
    tones = np.rint((grey - low) * (255 / max(high - low, 1))).clip(0, 255).astype(np.int32)
    ground = int(np.median(frame_of(tones)))
    return Chart(
        cells | tones << TONE, x[0] - prototype.anchor[0], y[0] - prototype.anchor[1], ground
    )


def roles_of(blocks: np.ndarray, chart: Chart, cell: float) -> np.ndarray:
    """For each point of an outline's blocks."""

    def at(along: float | np.ndarray) -> np.ndarray:
        x = (blocks["x"] - chart.left) / cell + along * blocks["nx"]
        y = (blocks["y"] - chart.top) / cell + along * blocks["ny"]
        places = np.rint([y, x]).astype(int)
        return chart.cells.flat[np.ravel_multi_index(tuple(places), chart.cells.shape, "clip")]

    ahead, behind = (at(along) >> ZONES & ENCLOSED != 0 for along in (2, -2))
    thick = at(np.where(ahead, BEYOND_A_LINE, -BEYOND_A_LINE)) >> ZONES & BODY != 0
    step = (at(BEYOND_A_LINE) >> TONE & 255) - (at(-BEYOND_A_LINE) >> TONE & 255) > _CLEAR_STEP
    shown = at(0) >> ZONES & KNOWN != 0
    return (
        shown * SHOWN | (ahead & behind) * INNER | ~ahead * FACES_OUT | thick * THICK | step * STEP
    )


@kernel
def _paint(points: np.ndarray, left: float, top: float, cell: float, cells: np.ndarray) -> None:
    """Set the types of the outline's `points` in the chart's `cells` that are near them."""
    height, width = cells.shape
    for index in range(len(points)):
        point = points[index]
        x, y = (point.x - left) / cell, (point.y - top) / cell
        sector = math.atan2(point.ny, point.nx) / (math.pi / 4)
        types = 1 << (round(sector - 0.35) & 7) | 1 << (round(sector + 0.35) & 7)
        if point.free:
            types |= (types << 4 | types >> 4) & 255
        for row in range(max(1, int(y) - 2), min(height - 1, int(y) + 4)):
            for column in range(max(1, int(x) - 2), min(width - 1, int(x) + 4)):
                squared = (column - x) ** 2 + (row - y) ** 2
                if squared <= _DISTANCES[0] ** 2:
                    cells[row, column] |= types << CLOSE
                if squared <= _DISTANCES[1] ** 2:
                    cells[row, column] |= types << AROUND
