"""Spread edges: each plane ORed along a strip across the edge (Amit §VI-D).

They are computed once for an image and shared by every test.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, helper, inline, kernel
from shapesieve.core.memory import LINE, scratch
from shapesieve.core.threads import Workers
from shapesieve.core.vectors import Lanes, load, splat, store
from shapesieve.edges.layers import SPREADS, LayerPlan, Part, lay_out, padded_stride
from shapesieve.edges.leaning import SHEETS, split_by_lean
from shapesieve.edges.maps import mark_edges
from shapesieve.edges.operators import OPERATORS, ROW_LANES, STEP_X, STEP_Y, Operator, scratch_for
from shapesieve.edges.pyramid import OCTAVE, Pyramid
from shapesieve.edges.texture import BLOCK_HEIGHT, STRONG_GRADIENT
from shapesieve.edges.windows import Window

_LAG = SPREADS[-1] // 2  # a row is spread when this many more have been marked
_RING = 2 * BLOCK_HEIGHT  # rows of edges that are kept, so that they never leave the cache


class SpreadEdges(NamedTuple):
    cells: np.ndarray
    """All layers in one flat buffer, each sheet surrounded by its margin of zeros."""
    layers: np.ndarray
    window: Window
    """The positions, in full-size pixels, for which they were made."""

    def planes(self, index: int) -> np.ndarray:
        """A whole image's layer as booleans, by plane, y and x. Absent sheets are empty."""
        origin, stride, width, height, _, _, first, count, size, *_ = self.layers.item(index)
        sheets = np.zeros((SHEETS, height, width), np.uint8)
        for sheet in range(count):
            own = self.cells[origin + sheet * size :][: height * stride]
            sheets[first + sheet] = own.reshape(height, stride)[:, :width]
        return np.unpackbits(sheets, axis=0, bitorder="little").view(bool)


@inline
def strip(spread: int, direction: int) -> tuple[int, int]:
    """The first and last step of a strip. Diagonal steps are longer, so there are fewer."""
    steps = max(2, (3 * spread) // 4) if direction & 1 else spread
    return -((steps - 1) // 2), steps // 2


def spread_edges(
    pyramid: Pyramid,
    plans: Sequence[LayerPlan],
    operator: Operator,
    workers: Workers,
    kept_gradient: int = STRONG_GRADIENT,
    window: Window | None = None,
) -> SpreadEdges:
    """Compute the planned layers, which come sorted by octave, for a window or the whole image."""
    extents = tuple(row[:4] for row in pyramid.octaves.tolist())
    window = window or Window(0, 0, *extents[0][2:])
    layers, size, parts = lay_out(tuple(plans), extents, window)
    cells, number = scratch(size), OPERATORS.index(operator)

    def fill(part: Part, top: int, bottom: int) -> None:
        octave = np.array([(*part.extent, pyramid.octaves.item(part.octave)[-1])], OCTAVE)
        width = part.extent[2]
        pitch = padded_stride(width + 2 * LINE)
        space = scratch((SHEETS + 1) * _RING * pitch), pitch, scratch_for(width)
        _fill(
            pyramid.pixels, octave, number, kept_gradient, cells, part.layers, top, bottom, *space
        )

    for part in parts:
        workers.over_rows(partial(fill, part), part.extent[3], part.extent[2], BLOCK_HEIGHT)
    return SpreadEdges(cells, layers, window)


@kernel
def _fill(
    pixels: np.ndarray,
    octaves: np.ndarray,
    operator: int,
    kept_gradient: int,
    cells: np.ndarray,
    layers: np.ndarray,
    top: int,
    bottom: int,
    ring: np.ndarray,
    pitch: int,
    rows: np.ndarray,
) -> None:
    """Take some rows of an octave from pixels to spread edges, a block's height at a time.

    `pixels` is the pyramid's buffer, and `octaves` one `OCTAVE` record for the part to be done.
    `cells` gets a byte of eight planes for each pixel and sheet, where the `LAYER` records in
    `layers` say. `ring` holds the latest rows of edges, `pitch` apart; `rows` is working space.
    """
    octave, sheet = octaves[0], _RING * pitch
    # After the sheets come a block's edges and gradients.
    edges, gradients = ring[SHEETS * sheet :], ring[SHEETS * sheet + BLOCK_HEIGHT * pitch :]
    _clear(ring, 0, len(ring))
    for start in range(max(0, top - BLOCK_HEIGHT), bottom + _LAG, BLOCK_HEIGHT):
        end, origin = min(start + BLOCK_HEIGHT, octave.height), -start * pitch
        if start < end:
            mark_edges(
                pixels,
                octave,
                operator,
                kept_gradient,
                edges,
                gradients,
                origin,
                pitch,
                start,
                end,
                rows,
            )
        for y in range(start, start + BLOCK_HEIGHT):
            row = y % _RING * pitch + LINE
            for x in range(0, octave.width, ROW_LANES):
                marked = load(edges, origin + y * pitch + x, ROW_LANES) & (255 if y < end else 0)
                parts = split_by_lean(pixels, octave, octave.origin + y * octave.stride + x, marked)
                for index in range(SHEETS):
                    store(ring, index * sheet + row + x, parts[index])
        first, last = max(top, start - _LAG), min(bottom, start + BLOCK_HEIGHT - _LAG)
        for index in range(len(layers)):
            _spread(ring, pitch, cells, layers[index], octave.width, first, last)
    for index in range(len(layers)):
        _clear_margins(cells, layers[index], top == 0, bottom == octave.height)


@inline
def _clear_margins(cells: np.ndarray, layer: Record, upper: bool, lower: bool) -> None:
    below = (layer.blank + layer.bottom - layer.top) * layer.stride
    for sheet in range(layer.sheets):
        start = layer.start + sheet * layer.sheet_size
        _clear(cells, start, start + upper * layer.blank * layer.stride)
        _clear(cells, start + below, start + lower * layer.sheet_size)


@inline
def _clear(cells: np.ndarray, start: int, end: int) -> None:
    for at in range(start, end, LINE):
        store(cells, at, splat(0, np.uint8, LINE))


@helper
def _spread(
    ring: np.ndarray,
    pitch: int,
    cells: np.ndarray,
    layer: Record,
    width: int,
    top: int,
    bottom: int,
) -> None:
    for sheet in range(layer.sheets):
        edges = ring[(layer.first_sheet + sheet) * _RING * pitch :]
        for y in range(top, bottom):
            write = layer.start + sheet * layer.sheet_size + (layer.blank + y) * layer.stride
            row = cells[write : write + (width + LINE - 1) // LINE * LINE]
            # Each width gets its own copy of the loop, with the strips unrolled.
            if layer.spread == SPREADS[0]:
                _spread_row(edges, y, pitch, row, SPREADS[0])
            elif layer.spread == SPREADS[1]:
                _spread_row(edges, y, pitch, row, SPREADS[1])
            elif layer.spread == SPREADS[2]:
                _spread_row(edges, y, pitch, row, SPREADS[2])
            else:
                _spread_row(edges, y, pitch, row, SPREADS[3])
            for beyond in range(width, width + _LAG):  # strips reach out of the frame
                cells[write + beyond] = 0
            _clear(cells, write + len(row), write + layer.stride)


@inline
def _spread_row(edges: np.ndarray, y: int, pitch: int, row: np.ndarray, spread: int) -> None:
    for x in range(0, len(row), LINE):
        straight = _along(edges, x, y, pitch, spread, 0) | _along(edges, x, y, pitch, spread, 2)
        slanted = _along(edges, x, y, pitch, spread, 1) | _along(edges, x, y, pitch, spread, 3)
        store(row, x, straight | slanted)


@inline
def _along(edges: np.ndarray, x: int, y: int, pitch: int, spread: int, direction: int) -> Lanes:
    first, last = strip(spread, direction)
    either = splat(0, np.uint8, LINE)
    for step in range(first, last + 1):
        row = (y + step * STEP_Y[direction]) % _RING * pitch + LINE
        either |= load(edges, row + x + step * STEP_X[direction], LINE)
    return either & (0x11 << direction)
