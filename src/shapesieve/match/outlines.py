"""Lay a match's outline on an image, and say which of its points the image shows."""

from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, kernel
from shapesieve.core.geometry import X, Y
from shapesieve.core.vectors import store
from shapesieve.edges.probe import LANES
from shapesieve.match.fit.fits import Tables, points_of, sight
from shapesieve.match.verdict.likelihood import credit


class PlacedOutline(NamedTuple):
    points: np.ndarray
    """Rows of (x, y) in image pixels."""
    seen: np.ndarray
    """For each point, whether the image has an edge there."""


def placed_outline(tables: Tables, fit: Record) -> PlacedOutline:
    x, y, credits, live = np.empty(
        (4, tables.outlines[fit["outline"]]["blocks"] * LANES), np.float32
    )
    _place(tables, fit, x, y, credits, live)
    return PlacedOutline(np.column_stack([x, y])[live > 0], credits[live > 0] >= 0.5)


@kernel
def _place(
    tables: Tables, fit: Record, x: np.ndarray, y: np.ndarray, credits: np.ndarray, live: np.ndarray
) -> None:
    """Fill in each point's place, how far it is seen, and whether it is real or fills a block."""
    for at in range(0, len(x), LANES):
        points = points_of(tables.blocks[tables.outlines[fit.outline].first + at // LANES], fit)
        store(x, at, points.x + fit.pose[X])
        store(y, at, points.y + fit.pose[Y])
        store(credits, at, credit(sight(tables, fit, points, fit.octave), fit))
        store(live, at, points.live)
