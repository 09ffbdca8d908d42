"""Spread edges: each type ORed along a strip across the edge (Amit §VI-D).

They are computed once for an image and shared by every test.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from shapesieve.compiler import inline, kernel
from shapesieve.edges.operators import OPERATORS, STEP_X, STEP_Y, Operator, scratch_for
from shapesieve.edges.pyramid import Pyramid
from shapesieve.edges.texture import BLOCK_HEIGHT, STRONG_SLOPE, thin_texture
from shapesieve.simd import load, splat, store
from shapesieve.workers import Workers

SPREADS = (2, 3, 4, 6)
"""The widths of strip, in pixels, that a test may use."""

LAYER = np.dtype([("origin", "i8"), ("stride", "i8"), ("width", "i8"), ("height", "i8")])


class LayerPlan(NamedTuple):
    """One map of spread edges that a model needs."""

    octave: int
    spread: int
    margin: int
    """How far outside the image its tests read."""


class SpreadEdges(NamedTuple):
    cells: np.ndarray
    """All layers in one flat buffer, each surrounded by its margin of zeros."""
    layers: np.ndarray

    def view(self, layer: int) -> np.ndarray:
        origin, stride, width, height = self.layers.item(layer)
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
) -> SpreadEdges:
    """Compute the planned layers, which come sorted by octave."""
    rows, size = [], 0
    for plan in plans:
        _, _, width, height, _ = pyramid.octaves.item(plan.octave)
        origin, stride, length = _layout(width, height, plan.margin)
        rows.append((size + origin, stride, width, height))
        size += length
    spread = SpreadEdges(np.zeros(size, np.uint8), np.array(rows, LAYER))
    for index, plan in enumerate(plans):
        if index == 0 or plan.octave != plans[index - 1].octave:
            edges = find_edges(pyramid, plan.octave, operator, workers, kept_slope)
        _, _, width, height = rows[index]
        work = partial(_spread, *edges, spread.cells, spread.layers[index], plan.spread)
        workers.over_rows(work, height, width)
    return spread


def find_edges(
    pyramid: Pyramid,
    index: int,
    operator: Operator,
    workers: Workers,
    kept_slope: int = STRONG_SLOPE,
) -> tuple[np.ndarray, int, int]:
    """An octave's edges as a flat buffer, with the index of the first pixel and the row stride."""
    _, _, width, height, min_slope = pyramid.octaves.item(index)
    origin, stride, length = _layout(width, height, SPREADS[-1])
    edges = np.zeros(length, np.uint8)
    maps = edges, np.empty(length, np.uint8), origin, stride

    def find(top: int, bottom: int) -> None:
        octave = pyramid.octaves[index]
        OPERATORS[operator](pyramid.pixels, octave, *maps, top, bottom, scratch_for(width))
        thin_texture(*maps, width, min_slope, kept_slope, top, bottom)

    workers.over_rows(find, height, width, BLOCK_HEIGHT)
    return edges, origin, stride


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
    layer: np.void,
    spread: int,
    top: int,
    bottom: int,
) -> None:
    width = layer["width"]
    for y in range(top, bottom):
        write = layer["origin"] + y * layer["stride"]
        for x in range(0, width, 64):
            result = splat(0, np.uint8, 64)
            for direction in range(4):
                first, last = strip(spread, direction)
                step = STEP_Y[direction] * stride + STEP_X[direction]
                either = splat(0, np.uint8, 64)
                for along in range(first, last + 1):
                    either |= load(edges, origin + y * stride + x + along * step, 64)
                result |= either & (0x11 << direction)
            store(cells, write + x, result)
