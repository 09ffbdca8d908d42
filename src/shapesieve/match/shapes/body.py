"""A shape's body: where an edge that the template lacks speaks against a match."""

from typing import NamedTuple

import numpy as np

from shapesieve.match.shapes.appearance import PADDING, Appearance, all_around, frame_of
from shapesieve.match.shapes.tracing import Outline

BODY, SHELTERED = 1 << 16, 1 << 17
"""An edge of something that lies across the shape runs into cells that are not sheltered."""

_CONTRAST_PER_GRADIENT = 0.3
_THICKEST_LINE_PX, _INKED_SHARE = 4.6, 0.68
LEAVING_CELLS = 5  # a line that gets this far beyond a symbol is no part of it
_RIM_CELLS = 4  # an edge that nears the outline at a slant passes for a part of it
_TURNS = np.linspace(0, 2 * np.pi, 24, endpoint=False) + 1e-6


class Body(NamedTuple):
    """A part's material, without the holes that show what lies behind it. All of a drawn symbol."""

    cells: np.ndarray
    """With the bits BODY and SHELTERED."""
    cell: float
    line_art: bool

    @property
    def area(self) -> float:
        return np.count_nonzero(self.cells & BODY) * self.cell**2

    def sample(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Sample it on the grid of the given template columns and rows."""
        rows, columns = (
            ((along + 0.5) / self.cell + PADDING + 1).astype(int).clip(0, side + 1)
            for along, side in zip((y, x), self.cells.shape, strict=True)
        )
        return np.pad(self.cells, 1)[np.ix_(rows, columns)]


def body_of(appearance: Appearance, outline: Outline) -> Body:
    grey, known, _ = appearance.reduced(outline.cell)
    hull = _hull(outline, grey.shape) & known
    material = hull & (
        np.abs(grey - np.median(frame_of(grey))) > _CONTRAST_PER_GRADIENT * outline.gradient
    )
    thickness = 2 * np.count_nonzero(material) / len(outline.points)
    thin = thickness < _THICKEST_LINE_PX and material.sum() < _INKED_SHARE * hull.sum()
    rim = int(min(_RIM_CELLS, 1 + max(grey.shape) / 24))
    if thin:
        body, sheltered = ~_eroded(~hull, 2) & known, ~_eroded(~hull, LEAVING_CELLS)
    else:
        body, sheltered = material, _eroded(_walled_in(material) & known, rim)
    return Body((body * BODY | sheltered * SHELTERED).astype(np.int32), outline.cell, bool(thin))


def _eroded(flags: np.ndarray, steps: int) -> np.ndarray:
    for _ in range(steps):
        flags = all_around(flags)
    return flags


def _walled_in(material: np.ndarray) -> np.ndarray:
    """The cells with material to their left and right, above and below."""
    result = np.ones_like(material)
    for axis in 0, 1:
        seen = np.cumsum(material, axis)
        result &= (seen > 0) & (seen - material < material.sum(axis, keepdims=True))
    return result


def _hull(outline: Outline, shape: tuple[int, ...]) -> np.ndarray:
    """The cells inside the outline's convex hull, as the span that its half-planes leave a row."""
    x, y = ((outline.points[axis] + 0.5) / outline.cell - 0.5 + PADDING for axis in "xy")
    cos, sin = np.cos(_TURNS), np.sin(_TURNS)
    support = (x[:, None] * cos + y[:, None] * sin).max(axis=0)
    limits = (support - np.arange(shape[0])[:, None] * sin) / cos
    left, right = limits[:, cos < 0].max(axis=1), limits[:, cos > 0].min(axis=1)
    return (np.arange(shape[1]) >= left[:, None]) & (np.arange(shape[1]) <= right[:, None])
