"""How many turns bring a shape back onto itself."""

import math

import numpy as np

from shapesieve.core.compiler import Record, helper, kernel
from shapesieve.core.vectors import fabs, total, where
from shapesieve.edges.probe import LANES, probe
from shapesieve.edges.pyramid import build_pyramid
from shapesieve.match.shapes.appearance import PADDING
from shapesieve.match.shapes.library import GROUPS, as_blocks, lanes_of, place
from shapesieve.match.shapes.prototype import Prototype

ROUND = 0
"""The order of a shape that no turn changes."""

_CENTRING_BLOCKS = 4
_HIGHEST_ORDER = 61
_OFF_PERIOD = math.tau * 10.37 / _HIGHEST_ORDER  # tells a disc from a gear with that many teeth
_MEAN_OFFSET, _MEAN_AGREEMENT = 0.2, 0.985
_STRAY_OFFSET, _STRAY_AGREEMENT = 0.9, 0.7


def symmetry_order(prototype: Prototype) -> int:
    """The test is strict: a keyway or one missing tooth breaks the symmetry."""
    return _order(*own_picture(prototype), as_blocks(prototype.reference, prototype)[:-GROUPS])


def own_picture(
    prototype: Prototype, dx: float = 0.0, dy: float = 0.0
) -> tuple[np.ndarray, Record, float, float, float]:
    """The picture of the reference outline, where an offset from the anchor lies, and its zoom."""
    outline, (left, top) = prototype.reference, prototype.anchor
    grey = prototype.appearance.reduced(outline.cell).grey
    pixels, octaves = build_pyramid(np.rint(grey).clip(0, 255), 1, 0.0)
    octaves["min_gradient"] = 0.1 * outline.gradient
    x, y = ((centre + 0.5) / outline.cell - 0.5 + PADDING for centre in (left + dx, top + dy))
    return pixels, octaves[0], x, y, 1 / outline.cell


@kernel
def _order(
    pixels: np.ndarray, octave: Record, x: float, y: float, zoom: float, blocks: np.ndarray
) -> int:
    """`pixels` and `octave` hold the shape's picture, and `blocks` its outline about (x, y)."""
    for order in range(_HIGHEST_ORDER, 1, -1):
        # A small turn moves nothing far, so large multiples of it come first.
        for turns in (order // 2, (order + 2) // 3, (order + 4) // 5, 1):
            angle = math.tau * turns / order
            if not _unchanged(pixels, octave, blocks, x, y, zoom, angle):
                break
        else:
            if order < _HIGHEST_ORDER:
                return order
            return ROUND if _unchanged(pixels, octave, blocks, x, y, zoom, _OFF_PERIOD) else order
    return 1


@helper
def _unchanged(
    pixels: np.ndarray,
    octave: Record,
    blocks: np.ndarray,
    x: float,
    y: float,
    zoom: float,
    angle: float,
) -> bool:
    cos, sin = zoom * math.cos(angle), zoom * math.sin(angle)
    # The centroid may miss the centre by half a pixel, which turning doubles.
    for _ in range(3):
        pull_x = pull_y = 0.0
        for index in range(min(len(blocks), _CENTRING_BLOCKS)):
            dx, dy, nx, ny = place(blocks[index], (cos, sin, -sin, cos), 1.0)
            seen = probe(pixels, octave, dx + x, dy + y, nx, ny, lanes_of(blocks[index].free))
            offset = where(
                (seen.gradient > 0) & (seen.agreement > _STRAY_AGREEMENT), seen.offset, 0
            )
            pull_x, pull_y = pull_x + total(offset * nx), pull_y + total(offset * ny)
        share = 1.5 / (min(len(blocks), _CENTRING_BLOCKS) * LANES)
        x, y = x + share * pull_x, y + share * pull_y
    strays = offsets = agreements = 0.0
    for index in range(len(blocks)):
        dx, dy, nx, ny = place(blocks[index], (cos, sin, -sin, cos), 1.0)
        seen = probe(pixels, octave, dx + x, dy + y, nx, ny, lanes_of(blocks[index].free))
        kept = (seen.gradient > 0) & (fabs(seen.offset) < _STRAY_OFFSET)
        kept &= seen.agreement > _STRAY_AGREEMENT
        strays += total(where(kept, 0, 1))
        offsets += total(where(kept, fabs(seen.offset) - _MEAN_OFFSET, 0))
        agreements += total(where(kept, seen.agreement - _MEAN_AGREEMENT, 0))
        if strays > 1:
            return False
    return offsets < 0 < agreements
