"""How a template should look in an image, at any reduction."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shapesieve.match.shapes.masks import all_around, without_scraps
from shapesieve.match.shapes.template import Template

PADDING = 4
"""Reduced pixels added on each side."""

# Nothing is much darker than black or lighter than white, so such a rim has a known polarity.
_NEARLY_BLACK, _NEARLY_WHITE = 24, 240


class Reduced(NamedTuple):
    grey: np.ndarray
    known: np.ndarray
    """Where the gradient depends on no hidden pixel."""
    free: np.ndarray
    """Where an edge may have either polarity."""


@dataclass(frozen=True, eq=False)
class Appearance:
    grey: np.ndarray
    visible: np.ndarray | None = None
    alpha: np.ndarray | None = None
    """Set for a cut-out, whose silhouette is part of its outline."""
    featureless: bool = False
    """Whether it has no clear edges, so that whatever varies in it must serve."""

    @cached_property
    def noise(self) -> float:
        """The standard deviation of the template's noise."""
        twist = np.abs(np.diff(np.diff(self.grey.astype(np.int16), axis=0), axis=1))
        if self.visible is not None:
            twist = twist[self.visible[1:, 1:]]
        return float(np.quantile(twist, 1 / 3)) / 0.86 if twist.size > 400 else 0.0

    @cached_property
    def _rim(self) -> np.ndarray:
        """The greys just inside a cut-out's silhouette."""
        assert self.alpha is not None
        solid = self.alpha > self.alpha.max() // 2
        return self.grey[solid & ~all_around(np.pad(solid, 1))[1:-1, 1:-1]].astype(np.float32)

    @cached_property
    def _backdrop(self) -> int:
        """The grey against which most of the silhouette shows."""
        return max((255, 0, 128), key=lambda grey: np.quantile(np.abs(self._rim - grey), 0.2))

    def reduced(self, cell: float, phase: float = 0.0) -> Reduced:
        """Average over squares of `cell` pixels, the first starting `PADDING - phase` cells out."""
        grey = self.grey.astype(np.float32)
        free = np.zeros((), bool)
        if self.alpha is not None:
            opacity = self.alpha / np.float32(self.alpha.max())
            grey = (grey - self._backdrop) * opacity
        inside = self.alpha is not None
        if self.visible is None:
            grey = _shrink(grey, cell, phase, inside)
            known = np.ones(grey.shape, bool)
        else:
            share = _shrink(self.visible.astype(np.float32), cell, phase, False)
            grey = _shrink(grey * self.visible, cell, phase, inside) / np.maximum(share, 1e-6)
            known = all_around(share > 0.3)
        if self.alpha is not None:
            grey += self._backdrop
            low, high = np.quantile(self._rim, [0.1, 0.9])
            if high > _NEARLY_BLACK and low < _NEARLY_WHITE:
                free = ~all_around(_shrink(opacity, cell, phase, True) > 0.7)
        return Reduced(grey, known, np.broadcast_to(free, grey.shape))


def appearances(template: Template) -> tuple[Appearance | None, Appearance | None]:
    """The template as a cut-out, and as a picture with parts to ignore, where each is plausible.

    Transparency may mean either. Soft edges and clear corners mark a cut-out; an eraser leaves
    hard ones.
    """
    grey, alpha, mask = template.grey, template.alpha, template.mask
    if alpha is None:
        return None, Appearance(grey, without_scraps(grey) if mask is None else mask)
    solid = alpha == alpha.max()
    erased = (solid | (alpha == 0)).all() or solid[[0, 0, -1, -1], [0, -1, 0, -1]].sum() >= 2
    inner = Appearance(grey, solid if mask is None else solid & mask) if erased else None
    return Appearance(grey, mask, alpha), inner


def _shrink(values: np.ndarray, cell: float, phase: float, zero_outside: bool) -> np.ndarray:
    """Exact area averages. Beyond the frame the picture is zero, or repeats its border."""
    for _ in range(2):
        length = len(values)
        bounds = (np.arange(math.ceil(length / cell) + 2 * PADDING + 1) - PADDING + phase) * cell
        if zero_outside:
            bounds = bounds.clip(0, length)
        row = np.floor(bounds).astype(int).clip(0, length - 1)
        sums = np.cumsum(values, axis=0, dtype=np.float64)
        integral = sums[row] + (bounds - row - 1)[:, None] * values[row]
        values = (np.diff(integral, axis=0) / cell).T
    return np.ascontiguousarray(values, np.float32)
