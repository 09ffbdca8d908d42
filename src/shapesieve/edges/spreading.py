"""Spread edges: each type ORed along a strip across the edge (Amit §VI-D).

They are computed once for an image and shared by every test.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from shapesieve.compiler import inline, kernel
from shapesieve.edges.operators import OPERATORS, STEP_X, STEP_Y, Operator, scratch_for
from shapesieve.edges.pyramid import OCTAVE, Pyramid
from shapesieve.edges.texture import BLOCK_HEIGHT, BLOCK_WIDTH, STRONG_SLOPE, thin_texture
from shapesieve.edges.windows import Window
from shapesieve.simd import Lanes, load, splat, store
from shapesieve.workers import Workers

SPREADS = (2, 3, 4, 6)
"""The widths of strip, in pixels, that a test may use."""

LAYER = np.dtype(
    [(name, "i8") for name in ("origin", "stride", "width", "height", "top", "bottom")]
)
"""A map of a whole octave, of which only a window and its surroundings may exist.

`origin` is where pixel (0, 0) would be, and `top` to `bottom` are the rows that exist.
"""


class LayerPlan(NamedTuple):
    """One map of spread edges that a model needs."""

    octave: int
    spread: int
    margin: int
    """How far outside the image its tests read."""
    reach: int = 0
    """The largest offset of a feature."""

    @property
    def halo(self) -> int:
        """How far outside a window the edges can affect its tests."""
        return self.reach + 2 * SPREADS[-1]


class SpreadEdges(NamedTuple):
    cells: np.ndarray
    """All layers in one flat buffer, each surrounded by its margin of zeros."""
    layers: np.ndarray
    window: Window
    """The positions, in full-size pixels, for which they were made."""

    def view(self, layer: int) -> np.ndarray:
        """One layer of a whole image."""
        origin, stride, width, height, _, _ = self.layers.item(layer)
        return self.cells[origin : origin + height * stride].reshape(height, stride)[:, :width]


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
    kept_slope: int = STRONG_SLOPE,
    window: Window | None = None,
) -> SpreadEdges:
    """Compute the planned layers, which come sorted by octave, for a window or the whole image."""
    sizes = [row[2:4] for row in pyramid.octaves.tolist()]
    window = window or Window(0, 0, *sizes[0])
    halos = {plan.octave: plan.halo for plan in sorted(plans, key=lambda plan: plan.reach)}
    boxes = {k: _surroundings(window.on_octave(k), halo, *sizes[k]) for k, halo in halos.items()}
    rows, starts, size = [], [], 0
    for plan in plans:
        box = boxes[plan.octave]
        first, stride, length = _layout(box.width, box.height, plan.margin)
        origin = size + first - box.top * stride - box.left
        rows.append((origin, stride, *sizes[plan.octave], box.top, box.bottom))
        starts.append((size + first, stride))
        size += length
    # One block, since glibc keeps a large one for the next search but gives back several smaller.
    memory = np.empty(size + 2 * max(_edge_bytes(box) for box in boxes.values()), np.uint8)
    spread, room = SpreadEdges(memory[:size], np.array(rows, LAYER), window), memory[size:]
    spread.cells.fill(0)
    for index, plan in enumerate(plans):
        box = boxes[plan.octave]
        if index == 0 or plan.octave != plans[index - 1].octave:
            edges = find_edges(pyramid, plan.octave, operator, workers, kept_slope, box, room)
        work = partial(_spread, *edges, spread.cells, *starts[index], box.width, plan.spread)
        workers.over_rows(work, box.height, box.width)
    return spread


def _surroundings(window: Window, halo: int, width: int, height: int) -> Window:
    """Whole blocks, so that texture is thinned as in the whole image."""
    return Window(
        max(0, (window.left - halo) // BLOCK_WIDTH * BLOCK_WIDTH),
        max(0, (window.top - halo) // BLOCK_HEIGHT * BLOCK_HEIGHT),
        min(width, -(-(window.right + halo) // BLOCK_WIDTH) * BLOCK_WIDTH),
        min(height, -(-(window.bottom + halo) // BLOCK_HEIGHT) * BLOCK_HEIGHT),
    )


def find_edges(
    pyramid: Pyramid,
    index: int,
    operator: Operator,
    workers: Workers,
    kept_slope: int = STRONG_SLOPE,
    box: Window | None = None,
    room: np.ndarray | None = None,
) -> tuple[np.ndarray, int, int]:
    """An octave's edges as a flat buffer, with the index of the first pixel and the row stride."""
    first, pitch, width, height, min_slope = pyramid.octaves.item(index)
    if box:
        first, width, height = first + box.top * pitch + box.left, box.width, box.height
    octave = np.array([(first, pitch, width, height, min_slope)], OCTAVE)[0]
    origin, stride, length = _layout(width, height, SPREADS[-1])
    room = np.empty(2 * length, np.uint8) if room is None else room
    edges = room[:length]
    edges.fill(0)
    maps = edges, room[length : 2 * length], origin, stride

    def find(top: int, bottom: int) -> None:
        OPERATORS[operator](pyramid.pixels, octave, *maps, top, bottom, scratch_for(width))
        thin_texture(*maps, width, min_slope, kept_slope, top, bottom)

    workers.over_rows(find, height, width, BLOCK_HEIGHT)
    return edges, origin, stride


def _edge_bytes(box: Window) -> int:
    return _layout(box.width, box.height, SPREADS[-1])[2]


def _layout(width: int, height: int, margin: int) -> tuple[int, int, int]:
    """Origin, stride and length. One row's right margin is the next row's left one."""
    stride = width + max(margin, 64 + SPREADS[-1])
    return (margin + 1) * stride, stride, (height + 2 * margin + 2) * stride


@kernel
def _spread(
    edges: np.ndarray,
    origin: int,
    stride: int,
    cells: np.ndarray,
    first_cell: int,
    cell_stride: int,
    width: int,
    spread: int,
    top: int,
    bottom: int,
) -> None:
    for y in range(top, bottom):
        read, write = origin + y * stride, first_cell + y * cell_stride
        # Each width gets its own copy of the loop, with the strips unrolled.
        if spread == SPREADS[0]:
            _spread_row(edges, read, stride, cells, write, width, SPREADS[0])
        elif spread == SPREADS[1]:
            _spread_row(edges, read, stride, cells, write, width, SPREADS[1])
        elif spread == SPREADS[2]:
            _spread_row(edges, read, stride, cells, write, width, SPREADS[2])
        else:
            _spread_row(edges, read, stride, cells, write, width, SPREADS[3])


@inline
def _spread_row(
    edges: np.ndarray,
    read: int,
    stride: int,
    cells: np.ndarray,
    write: int,
    width: int,
    spread: int,
) -> None:
    for x in range(0, width, 64):
        at = read + x
        straight = _along(edges, at, stride, spread, 0) | _along(edges, at, stride, spread, 2)
        slanted = _along(edges, at, stride, spread, 1) | _along(edges, at, stride, spread, 3)
        store(cells, write + x, straight | slanted)


@inline
def _along(edges: np.ndarray, at: int, stride: int, spread: int, direction: int) -> Lanes:
    first, last = strip(spread, direction)
    step, either = STEP_Y[direction] * stride + STEP_X[direction], splat(0, np.uint8, 64)
    for along in range(first, last + 1):
        either |= load(edges, at + along * step, 64)
    return either & (0x11 << direction)
