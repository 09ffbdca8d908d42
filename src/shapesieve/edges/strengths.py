"""The eight edge types with a strength in place of a bit, as maps that weights can be learned on.

Small, blurred print loses too much when its edges are thinned and thresholded, so a line of text
keeps them whole. A whole image keeps the thinned edges, summed over cells.
"""

import numpy as np

from shapesieve.core.compiler import inline, kernel
from shapesieve.core.vectors import (
    Lanes,
    convert,
    fabs,
    load,
    maximum,
    minimum,
    reinterpret,
    splat,
    sqrt,
    store,
    total,
    where,
)
from shapesieve.edges.operators import gradient_edges, scratch_for
from shapesieve.edges.pyramid import Pyramid

TYPES = 8
CELL = 4
"""The side of a cell, in pixels of its octave."""

LANES = 16
"""The width of a line's map is a multiple of this."""

_FLAT_GRADIENT = 0.25  # grey levels per pixel; keeps a blank line from being stretched to noise


@inline
def _gradient(grey: np.ndarray, at: int, stride: int) -> tuple[Lanes, Lanes]:
    falling = load(grey, at + stride + 1, LANES) - load(grey, at - stride - 1, LANES)
    rising = load(grey, at - stride + 1, LANES) - load(grey, at + stride - 1, LANES)
    across = load(grey, at + 1, LANES) - load(grey, at - 1, LANES)
    down = load(grey, at + stride, LANES) - load(grey, at - stride, LANES)
    return (falling + rising) * (3 / 32) + across * (10 / 32), (falling - rising) * (
        3 / 32
    ) + down * (10 / 32)


@kernel
def line_strengths(
    grey: np.ndarray, height: int, width: int, planes: np.ndarray, start: int, local: np.ndarray
) -> None:
    """Fill `width` columns of flat planes from `start` on, relative to the local edge density.

    `grey` is flat and has one more pixel on each side. `local` has room for 2 * width floats.
    """
    stride, plane = width + 2, len(planes) // TYPES
    overall = 0.0
    for x in range(0, width, LANES):
        sums = splat(0, np.float32, LANES)
        for y in range(height // 4, height - height // 4):
            gx, gy = _gradient(grey, (y + 1) * stride + x + 1, stride)
            sums += sqrt(gx * gx + gy * gy)
        store(local, x, sums * (2 / height))
        overall += total(sums) * (2 / height) / width
    reach = height // 2
    for x in range(width):
        near = 0.0
        for other in range(max(0, x - reach), min(width, x + reach + 1)):
            near += local[other]
        near /= min(width, x + reach + 1) - max(0, x - reach)
        local[width + x] = 1 / (0.7 * near + 0.3 * overall + _FLAT_GRADIENT)
    for y in range(height):
        for x in range(0, width, LANES):
            gx, gy = _gradient(grey, (y + 1) * stride + x + 1, stride)
            gain = load(local, width + x, LANES)
            gain = gain / (1 + 0.15 * gain * sqrt(gx * gx + gy * gy))  # glare must not dominate
            gx, gy = gx * gain, gy * gain
            diagonal = minimum(fabs(gx), fabs(gy)) * 2**0.5
            right, down = maximum(gx - fabs(gy), 0), maximum(gy - fabs(gx), 0)
            left, up = maximum(0 - gx - fabs(gy), 0), maximum(0 - gy - fabs(gx), 0)
            lower, upper = where(gy > 0, diagonal, 0), where(gy > 0, 0, diagonal)
            at = start + y * (plane // height) + x
            store(planes, at, right)
            store(planes, at + plane, where(gx > 0, lower, 0))
            store(planes, at + 2 * plane, down)
            store(planes, at + 3 * plane, where(gx > 0, 0, lower))
            store(planes, at + 4 * plane, left)
            store(planes, at + 5 * plane, where(gx > 0, 0, upper))
            store(planes, at + 6 * plane, up)
            store(planes, at + 7 * plane, where(gx > 0, upper, 0))


def cell_strengths(pyramid: Pyramid, index: int, top: int, bottom: int) -> np.ndarray:
    """The edges of some rows of an octave as (type, row, column), in a border of empty cells."""
    _, _, width, height, _ = pyramid.octaves.item(index)
    stride, bottom = -(-width // 64) * 64, min(bottom, height)
    rows = -(-(bottom - top) // (2 * CELL)) * 2
    edges, gradients = np.zeros((2, rows * CELL * stride), np.uint8)
    planes = np.zeros((TYPES, rows + 2, stride // CELL + 2), np.float32)
    maps = edges, gradients, -top * stride, stride
    gradient_edges(pyramid.pixels, pyramid.octaves[index], *maps, top, bottom, scratch_for(width))
    _sum_cells(edges, gradients, stride, planes.ravel())
    return planes


@kernel
def _sum_cells(edges: np.ndarray, gradients: np.ndarray, stride: int, planes: np.ndarray) -> None:
    """Write the root of the summed gradient of each type in each cell.

    `edges` has a bit for each type and `gradients` a byte, both in rows of `stride`. `planes` is
    (type, row, column), flat, with a border of one cell.
    """
    for y in range(0, len(edges) // stride, CELL):
        for x in range(0, stride, 64):
            for kind in range(TYPES):
                sums = splat(0, np.uint32, 16)
                for at in range(y * stride + x, (y + CELL) * stride, stride):
                    shown = where(
                        load(edges, at, 64) & (1 << kind) != 0, load(gradients, at, 64), 0
                    )
                    fours = reinterpret(shown, np.uint32)
                    sums += (fours & 0xFF00FF) + (fours >> 8 & 0xFF00FF)
                strength = sqrt(convert((sums & 0xFFFF) + (sums >> 16), np.float32)) * 0.1
                cell = (y // CELL + 1) * (stride // CELL + 2) + x // CELL + 1
                store(planes, kind * (len(planes) // TYPES) + cell, strength)
