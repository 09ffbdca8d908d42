"""A shape's body, and the zones around it in which a stray edge means different things."""

from typing import NamedTuple

import numpy as np

from shapesieve.match.shapes.appearance import PADDING, Appearance
from shapesieve.match.shapes.masks import frame_of
from shapesieve.match.shapes.tracing import Outline

ZONES = 16
"""Where the zones' byte starts in a cell of a chart."""

BODY, ENCLOSED, SHELTERED, HULL, NEAR, KNOWN = (1 << bit for bit in range(6))
"""A cell is on the part's material; on that or in its holes; well inside its rim; within its
convex hull; so near the hull that an edge which ends there belongs to the shape; and one that the
template truly shows."""

_CONTRAST_PER_GRADIENT = 0.3
_THICKEST_LINE_PX, _INKED_SHARE = 4.6, 0.68
_TURNS = np.linspace(0, 2 * np.pi, 24, endpoint=False) + 1e-6


class Body(NamedTuple):
    """A part's material, without the holes that show what lies behind it. All of a drawn symbol."""

    cells: np.ndarray
    """With the bits BODY and ENCLOSED."""
    cell: float
    line_art: bool
    stroke: float
    """The material's mean thickness in template pixels."""

    def sample(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Sample it on the grid of the given template columns and rows."""
        rows, columns = (
            ((along + 0.5) / self.cell + PADDING + 1).astype(int).clip(0, side + 1)
            for along, side in zip((y, x), self.cells.shape, strict=True)
        )
        return np.pad(self.cells, 1)[np.ix_(rows, columns)]


def body_of(appearance: Appearance, outline: Outline) -> Body:
    grey, known, _ = appearance.reduced(outline.cell)
    y, x = ((np.arange(side) + 0.5 - PADDING) * outline.cell - 0.5 for side in grey.shape)
    hull = hull_of(outline, x, y) & known
    ink = np.abs(grey - np.median(frame_of(grey)))
    material = hull & (ink > _CONTRAST_PER_GRADIENT * outline.gradient)
    thickness = 2 * np.count_nonzero(material) / len(outline.points)
    thin = thickness < _THICKEST_LINE_PX and material.sum() < _INKED_SHARE * hull.sum()
    body = hull if thin else material
    darkest = ink[known].max(initial=1)
    stroke = 2 * ink[known & (ink > darkest / 4)].sum() / darkest * outline.cell**2 / outline.length
    cells = (body * BODY | _walled_in(body) * ENCLOSED).astype(np.uint8)
    return Body(cells, outline.cell, bool(thin), float(stroke))


def _walled_in(material: np.ndarray) -> np.ndarray:
    """The cells with material to their left and right, above and below."""
    result = np.ones_like(material)
    for axis in 0, 1:
        seen = np.cumsum(material, axis)
        result &= (seen > 0) & (seen - material < material.sum(axis, keepdims=True))
    return result


def hull_of(outline: Outline, x: np.ndarray, y: np.ndarray, margin: float = 0.0) -> np.ndarray:
    """Where a grid of template columns and rows is within a margin of the outline's convex hull."""
    cos, sin, points = np.cos(_TURNS), np.sin(_TURNS), outline.points
    support = (points["x"][:, None] * cos + points["y"][:, None] * sin).max(axis=0) + margin
    limits = (support - y[:, None] * sin) / cos  # the span that each half-plane leaves a row
    left, right = limits[:, cos < 0].max(axis=1), limits[:, cos > 0].min(axis=1)
    return (x >= left[:, None]) & (x <= right[:, None])
