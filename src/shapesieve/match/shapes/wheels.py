"""Wheels that look the same at many turns but for a key: a keyway, a flat, a missing tooth.

A coarse search cannot see so small a part. It searches one period, and duels pick the turn.
"""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, kernel
from shapesieve.core.vectors import fabs, store, where
from shapesieve.edges.probe import LANES, probe
from shapesieve.match.shapes.library import GROUPS, as_blocks, lanes_of, place
from shapesieve.match.shapes.prototype import Prototype
from shapesieve.match.shapes.symmetry import ROUND, own_picture

_LOWEST_ORDER = 8  # the search tells fewer turns apart by itself
_FINEST_STEP = 2.0  # cells, at the rim
_LARGEST_KEY = 0.2
_RIM_RIPPLE, _ON_RIM = 0.05, 0.7  # of the radius; and the share of the directions that keep to it
_SAME = 0.9  # cells
_AGREEMENT = 0.7
_SAMPLED_BLOCKS = 12
_DIRECTIONS = np.exp(1j * np.linspace(0, math.tau, 180, endpoint=False))


class Repeat(NamedTuple):
    """A shape repeats `order` times about its `hub`, but for a `share` of its outline."""

    order: int = 1
    share: float = 0.0
    hub: complex = 0j


def near_repeat(prototype: Prototype, symmetry: int) -> Repeat:
    """How a shape nearly repeats, beyond its strict `symmetry`."""
    hub = None if symmetry == ROUND else _hub(prototype)
    if hub is None:
        return Repeat()
    wheel = _Wheel(prototype, hub)
    order = wheel.order()
    if order <= symmetry:
        return Repeat()
    offsets = wheel.offsets(np.arange(order) * math.tau / order, len(wheel.blocks))
    return Repeat(order, float(np.mean(offsets >= _SAME)), hub)


def _hub(prototype: Prototype) -> complex | None:
    """The centre of the rim as an offset from the anchor, if most of the rim is round."""
    x, y = _DIRECTIONS.real, _DIRECTIONS.imag
    reach, terms = (prototype.offsets @ [x, y]).max(axis=0), np.column_stack([x, y, x * x + y * y])
    errors = np.abs(reach - np.median(reach))
    for _ in range(4):
        near = errors <= np.quantile(errors, _ON_RIM)
        circle = np.linalg.lstsq(terms[near], reach[near])[0]
        errors = np.abs(reach - terms @ circle)
        if np.quantile(errors, _ON_RIM) > _RIM_RIPPLE * circle[2]:
            return None
    return complex(*circle[:2])


class _Wheel:
    """An outline about its hub, to be turned on the shape's own picture."""

    def __init__(self, prototype: Prototype, hub: complex) -> None:
        self.blocks = as_blocks(prototype.reference, prototype)[:-GROUPS]
        self.blocks["x"] -= hub.real
        self.blocks["y"] -= hub.imag
        self._points = np.count_nonzero(self.blocks["live"])
        self._picture = own_picture(prototype, hub.real, hub.imag)
        self._rim = math.tau * prototype.radius / prototype.reference.cell

    def offsets(self, turns: np.ndarray, blocks: int) -> np.ndarray:
        """For each turn and point, how far off the picture's edge lies."""
        offsets = np.empty((len(turns), len(self.blocks[:blocks]) * LANES), np.float32)
        _turn(*self._picture, self.blocks[:blocks], turns, offsets)
        return offsets[:, : self._points]

    def order(self) -> int:
        """The most turns that leave as little of the outline astray as any do, or 0."""
        orders = np.arange(_LOWEST_ORDER, int(self._rim / _FINEST_STEP))
        steps = np.array([orders // 2, (orders + 2) // 3, (orders + 4) // 5, orders**0])
        offsets = self.offsets((math.tau * steps / orders).ravel(), _SAMPLED_BLOCKS)
        strays = np.mean(offsets > _SAME, axis=1).reshape(steps.shape).max(axis=0)
        allowed = min(_LARGEST_KEY, 1.5 * strays.min(initial=1) + 0.02)
        return int(orders[strays <= allowed].max(initial=0))


@kernel
def _turn(
    pixels: np.ndarray,
    octave: Record,
    x: float,
    y: float,
    zoom: float,
    blocks: np.ndarray,
    turns: np.ndarray,
    offsets: np.ndarray,
) -> None:
    """For each of the `turns`, fill a row of `offsets` from the points of `blocks` to the edges."""
    for row in range(len(turns)):
        cos, sin = zoom * math.cos(turns[row]), zoom * math.sin(turns[row])
        for index in range(len(blocks)):
            dx, dy, nx, ny = place(blocks[index], (cos, sin, -sin, cos), 1.0)
            seen = probe(pixels, octave, dx + x, dy + y, nx, ny, lanes_of(blocks[index].free))
            found = (seen.gradient > 0) & (seen.agreement > _AGREEMENT)
            store(offsets[row], index * LANES, where(found, fabs(seen.offset), np.inf))
