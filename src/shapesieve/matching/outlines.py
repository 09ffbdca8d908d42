"""Lay a match's outline on an image, and say which of its points the image shows."""

from typing import NamedTuple

import numpy as np

from shapesieve.compiler import Record, kernel
from shapesieve.edges.probe import LANES
from shapesieve.geometry import X, Y
from shapesieve.matching.evidence import credit
from shapesieve.matching.fits import Scene, points_of, sight
from shapesieve.simd import store


class PlacedOutline(NamedTuple):
    points: np.ndarray
    """Rows of (x, y) in image pixels."""
    seen: np.ndarray
    """For each point, whether the image has an edge there."""


def placed_outline(scene: Scene, fit: Record) -> PlacedOutline:
    x, y, credits, live = np.empty(
        (4, scene.outlines[fit["outline"]]["blocks"] * LANES), np.float32
    )
    _place(scene, fit, x, y, credits, live)
    return PlacedOutline(np.column_stack([x, y])[live > 0], credits[live > 0] >= 0.5)


@kernel
def _place(
    scene: Scene, fit: Record, x: np.ndarray, y: np.ndarray, credits: np.ndarray, live: np.ndarray
) -> None:
    for at in range(0, len(x), LANES):
        points = points_of(scene.blocks[scene.outlines[fit.outline].first + at // LANES], fit)
        store(x, at, points.x + fit.pose[X])
        store(y, at, points.y + fit.pose[Y])
        store(credits, at, credit(sight(scene, fit, points, fit.octave), fit))
        store(live, at, points.live)
