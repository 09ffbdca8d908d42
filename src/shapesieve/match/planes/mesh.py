"""Resample an image through a smooth map that is known at the nodes of a square mesh."""

import numpy as np

from shapesieve.core.compiler import inline, kernel
from shapesieve.core.memory import scratch
from shapesieve.core.vectors import (
    Lanes,
    convert,
    floor,
    gather_listed,
    load,
    maximum,
    minimum,
    splat,
    store,
    where,
)
from shapesieve.edges.probe import LANES
from shapesieve.edges.pyramid import Pyramid

RAMP = np.arange(LANES, dtype=np.float32)


def nodes_over(shape: tuple[int, ...], spacing: int) -> np.ndarray:
    """(rows, columns, 2) of (x, y), from pixel (0, 0) to past the last. 16 divides `spacing`."""
    counts = [-(-side // spacing) + 1 for side in shape[::-1]]
    return np.ascontiguousarray(np.indices(counts).T * float(spacing))


def resampled(pyramid: Pyramid, nodes: np.ndarray, spacing: int) -> tuple[np.ndarray, np.ndarray]:
    """The picture under a mesh whose nodes lie at these pixels, and where that is in the image.

    Outside it, the image's border repeats.
    """
    shape = (nodes.shape[0] - 1) * spacing, (nodes.shape[1] - 1) * spacing
    grey, inside = scratch(2 * shape[0] * shape[1]).reshape(2, *shape)
    room = np.empty(spacing * LANES, np.int32), np.empty((2, spacing * LANES), np.float32)
    _resample(*pyramid, nodes, RAMP, *room, grey, inside)
    return grey, inside


@inline
def strip_of(
    field: np.ndarray, row: int, x: int, layer: int, spacing: int, ramp: Lanes
) -> tuple[Lanes, Lanes]:
    """A layer of the nodes' values for 16 pixels from x on, in a row of cells.

    Gives them along the cells' top, and their step for each pixel downwards.
    """
    column = x // spacing
    across = (ramp + (x - column * spacing)) * (1 / spacing)
    above, below = field[row, column, layer], field[row + 1, column, layer]
    top = across * (field[row, column + 1, layer] - above) + above
    bottom = across * (field[row + 1, column + 1, layer] - below) + below
    return top, (bottom - top) * (1 / spacing)


@kernel
def _resample(
    pixels: np.ndarray,
    octaves: np.ndarray,
    nodes: np.ndarray,
    steps: np.ndarray,
    offsets: np.ndarray,
    shares: np.ndarray,
    grey: np.ndarray,
    inside: np.ndarray,
) -> None:
    """Fill the pictures `grey` and `inside` bilinearly from a pyramid. `steps` holds 0 to 15.

    `offsets` and the two rows of `shares` are room for the whole and the fractional places of a
    strip's pixels. Listing them first makes fetching the pixels much faster.
    """
    octave, ramp, one = octaves[0], load(steps, 0, LANES), splat(1, np.uint8, LANES)
    origin, stride, width, height = octave.origin, octave.stride, octave.width, octave.height
    spacing = len(offsets) // LANES
    for row in range(len(nodes) - 1):
        for column in range(0, grey.shape[1], LANES):
            first_x, step_x = strip_of(nodes, row, column, 0, spacing, ramp)
            first_y, step_y = strip_of(nodes, row, column, 1, spacing, ramp)
            for line in range(spacing):
                x, y = first_x + step_x * line, first_y + step_y * line
                within = (x > -1) & (x < width) & (y > -1) & (y < height)
                store(inside[row * spacing + line], column, where(within, one, 0))
                x, y = minimum(maximum(x, 0), width - 1), minimum(maximum(y, 0), height - 1)
                left, top, at = floor(x), floor(y), line * LANES
                store(offsets, at, convert(top, np.int32) * stride + convert(left, np.int32))
                store(shares[0], at, x - left)
                store(shares[1], at, y - top)
            for line in range(spacing):
                at = line * LANES
                right, down = load(shares[0], at, LANES), load(shares[1], at, LANES)
                upper = _between(gather_listed(pixels, origin, offsets, at, LANES), right)
                lower = _between(gather_listed(pixels, origin + stride, offsets, at, LANES), right)
                level = convert(upper + (lower - upper) * down + 0.5, np.int32)
                store(grey[row * spacing + line], column, convert(level, np.uint8))


@inline
def _between(words: Lanes, share: Lanes) -> Lanes:
    first = convert(words & 255, np.float32)
    return first + (convert((words >> 8) & 255, np.float32) - first) * share
