"""The layers of spread edges that a model needs, and where a window's lie in memory."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shapesieve.core.memory import LINE
from shapesieve.edges.leaning import SIGNED_SHEETS
from shapesieve.edges.texture import BLOCK_HEIGHT, BLOCK_WIDTH
from shapesieve.edges.windows import LAYOUTS_KEPT, Window

SPREADS = (2, 3, 4, 6)
"""The widths of strip, in pixels, that a test may use."""

LAYER = np.dtype(
    [(name, "i8") for name in ("origin", "stride", "width", "height", "top", "bottom")]
    + [(name, "i8") for name in ("first_sheet", "sheets", "sheet_size", "start", "blank", "spread")]
)
"""Maps of a whole octave, one for each sheet, of which only a window's surroundings may exist.

`origin` is where pixel (0, 0) of the first sheet would be, and `top` to `bottom` are the rows that
exist. In the buffer they come after `blank` rows of zeros, which begin at `start`.
"""


class LayerPlan(NamedTuple):
    """One layer of spread edges that a model needs."""

    octave: int
    spread: int
    margin: int
    """How far outside the image its tests read."""
    reach: int = 0
    """The largest offset of a feature."""
    sheets: range = SIGNED_SHEETS

    @property
    def halo(self) -> int:
        """How far outside a window the edges can affect its tests."""
        return self.reach + 2 * SPREADS[-1]


class Part(NamedTuple):
    """The pixels of one octave that a window needs, and the layers that are made from them."""

    octave: int
    extent: tuple[int, int, int, int]
    """Their origin, stride, width and height in the pyramid."""
    layers: np.ndarray


@lru_cache(LAYOUTS_KEPT)
def lay_out(
    plans: tuple[LayerPlan, ...], extents: tuple[tuple[int, ...], ...], window: Window
) -> tuple[np.ndarray, int, list[Part]]:
    """The table of layers, their size in bytes, and each octave's part."""
    layers, size, parts = np.zeros(len(plans), LAYER), 0, []
    for octave, (first, pitch, width, height) in enumerate(extents):
        own = [index for index, plan in enumerate(plans) if plan.octave == octave]
        if not own:
            continue
        halo = max(plans[index].halo for index in own)
        box = _surroundings(window.on_octave(octave), halo, width, height)
        extent = first + box.top * pitch + box.left, pitch, box.width, box.height
        parts.append(Part(octave, extent, layers[own[0] : own[-1] + 1]))
        for index in own:
            _, spread, margin, _, sheets = plans[index]
            # One row's right margin is the next row's left one.
            stride, blank = padded_stride(box.width + max(margin, SPREADS[-1])), margin + 2
            length = (box.height + 2 * blank) * stride
            origin = size + (blank - box.top) * stride - box.left
            place = origin, stride, width, height, box.top, box.bottom
            layers[index] = *place, sheets.start, len(sheets), length, size, blank, spread
            size += length * len(sheets)
    return layers, size, parts


def _surroundings(window: Window, halo: int, width: int, height: int) -> Window:
    """Whole blocks, so that texture is thinned as in the whole image."""
    return Window(
        max(0, (window.left - halo) // BLOCK_WIDTH * BLOCK_WIDTH),
        max(0, (window.top - halo) // BLOCK_HEIGHT * BLOCK_HEIGHT),
        min(width, -(-(window.right + halo) // BLOCK_WIDTH) * BLOCK_WIDTH),
        min(height, -(-(window.bottom + halo) // BLOCK_HEIGHT) * BLOCK_HEIGHT),
    )


def padded_stride(width: int) -> int:
    """An odd number of cache lines, so that the rows of a column do not evict each other."""
    return (-(-width // LINE) | 1) * LINE
