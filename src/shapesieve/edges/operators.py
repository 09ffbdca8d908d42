"""Eight oriented binary edge types, one bit each in a byte per pixel (Amit §V-A).

Type `t` is an edge that gets brighter in the direction `t * 45°`, from x towards y. Types `t` and
`t + 4` differ only in polarity. Each is thinned along its own direction, so a strip across an
edge holds that edge once, and two neighbouring types may fire at one pixel.
"""

from typing import Literal

import numpy as np

from shapesieve.core.compiler import Record, helper, inline, kernel
from shapesieve.core.vectors import Lanes, convert, load, maximum, minimum, splat, store, where

Operator = Literal["gradient", "comparison"]

STEP_X = (1, 1, 0, -1)
STEP_Y = (0, 1, 1, 1)
"""The pixel step in the direction of types 0 to 3."""

PIXELS_PER_LENGTH = 1.2
"""Edge pixels for each pixel of an outline's length. Slanted edges are thicker than one."""

GRADIENT_UNIT = 32
"""What the (3, 10, 3) gradient filter gives for one grey level per pixel."""

ROW_LANES = 32
"""Pixels that are handled at once."""


def scratch_for(width: int) -> np.ndarray:
    """Room for three rows each of the x and y gradients."""
    return np.empty(6 * (width + 2 * ROW_LANES), np.int16)


@inline
def _row(pixels: np.ndarray, at: int) -> Lanes:
    return convert(load(pixels, at, ROW_LANES), np.int16)


@inline
def size_of(value: Lanes) -> Lanes:
    return maximum(value, 0 - value)


@inline
def _types(rising: Lanes, falling: Lanes, direction: int) -> Lanes:
    nothing = splat(0, np.uint8, ROW_LANES)
    return where(rising, 1 << direction, where(falling, 16 << direction, nothing))


@inline
def _ridge(before: Lanes, here: Lanes, after: Lanes, bar: Lanes, direction: int) -> Lanes:
    """Peaks of a directional derivative. A tie goes to one side, so that no step is lost."""
    rising = (here > maximum(before, bar)) & (here >= after)
    falling = (here < before) & (0 - here > bar) & (here <= after)
    return _types(rising, falling, direction)


@inline
def _bar(across: Lanes, threshold: int) -> Lanes:
    """What a derivative must exceed: the threshold, and the other one over the tangent of 37°."""
    size = size_of(across)
    return maximum(size + (size >> 2) + (size >> 4), threshold)


@inline
def gradients(pixels: np.ndarray, at: int, stride: int) -> tuple[Lanes, Lanes]:
    """The x and y gradients of a run of pixels."""
    up, down = at - stride, at + stride
    falling = _row(pixels, down + 1) - _row(pixels, up - 1)
    rising = _row(pixels, up + 1) - _row(pixels, down - 1)
    gx = (falling + rising) * 3 + (_row(pixels, at + 1) - _row(pixels, at - 1)) * 10
    return gx, (falling - rising) * 3 + (_row(pixels, down) - _row(pixels, up)) * 10


@helper
def _gradient_row(pixels: np.ndarray, at: int, octave: Record, rows: np.ndarray, to: int) -> None:
    for x in range(0, octave.width + 2, ROW_LANES):
        gx, gy = gradients(pixels, at + x, octave.stride)
        store(rows, to + x, gx)
        store(rows, len(rows) // 2 + to + x, gy)


@inline
def _gradient_at(rows: np.ndarray, at: int) -> tuple[Lanes, Lanes]:
    return load(rows, at, ROW_LANES), load(rows, len(rows) // 2 + at, ROW_LANES)


@inline
def _write(edges: np.ndarray, row: int, x: int, width: int, found: Lanes) -> None:
    inside = load(_LANE_NUMBERS, 0, ROW_LANES) < min(width - x, ROW_LANES)
    store(edges, row + x, where(inside, found, 0))


_LANE_NUMBERS = np.arange(ROW_LANES, dtype=np.uint8)


@kernel
def gradient_edges(
    pixels: np.ndarray,
    octave: Record,
    edges: np.ndarray,
    gradients: np.ndarray,
    origin: int,
    stride: int,
    top: int,
    bottom: int,
    rows: np.ndarray,
) -> None:
    """Mark the peaks of the smoothed gradient in rows `top` to `bottom`, and note the gradients.

    `pixels` is the pyramid's buffer. `edges` gets a bit for each edge type and `gradients` the grey
    levels per pixel, both a byte at `origin + y * stride + x`. `rows` is from `scratch_for`.
    """
    length, width = len(rows) // 6, octave.width
    straight = int(octave.min_gradient * GRADIENT_UNIT)
    diagonal = int(octave.min_gradient * GRADIENT_UNIT * 2**0.5)
    for y in range(top - 2, bottom):
        below = (y + 3) % 3 * length
        _gradient_row(pixels, octave.origin + (y + 1) * octave.stride - 1, octave, rows, below)
        if y < top:
            continue
        above, middle = (y + 1) % 3 * length, (y + 2) % 3 * length
        for x in range(0, width, ROW_LANES):
            up, mid, down = above + x + 1, middle + x + 1, below + x + 1
            gx, gy = _gradient_at(rows, mid)
            before, after = _gradient_at(rows, mid - 1), _gradient_at(rows, mid + 1)
            found = _ridge(before[0], gx, after[0], _bar(gy, straight), 0)
            before, after = _gradient_at(rows, up), _gradient_at(rows, down)
            found |= _ridge(before[1], gy, after[1], _bar(gx, straight), 2)
            (bx, by), (ax, ay) = _gradient_at(rows, up - 1), _gradient_at(rows, down + 1)
            found |= _ridge(bx + by, gx + gy, ax + ay, _bar(gy - gx, diagonal), 1)
            (bx, by), (ax, ay) = _gradient_at(rows, up + 1), _gradient_at(rows, down - 1)
            found |= _ridge(by - bx, gy - gx, ay - ax, _bar(gx + gy, diagonal), 3)
            _write(edges, origin + y * stride, x, width, found)
            gx, gy = size_of(gx), size_of(gy)
            gradient = maximum(gx, gy) + (minimum(gx, gy) >> 2) >> 5
            store(gradients, origin + y * stride + x, convert(gradient, np.uint8))


@helper
def comparison_edges(
    pixels: np.ndarray,
    octave: Record,
    edges: np.ndarray,
    gradients: np.ndarray,
    origin: int,
    stride: int,
    top: int,
    bottom: int,
) -> None:
    """The paper's operator: a difference that exceeds the six around it.

    It may equal the difference ahead of it, or a step through a pixel's centre would be lost.
    """
    threshold = int(2 * octave.min_gradient)
    for y in range(top, bottom):
        for x in range(0, octave.width, ROW_LANES):
            at = octave.origin + y * octave.stride + x
            here = _row(pixels, at)
            found, steepest = splat(0, np.uint8, ROW_LANES), splat(0, np.int16, ROW_LANES)
            for direction in range(4):
                along = STEP_Y[direction] * octave.stride + STEP_X[direction]
                across = STEP_X[direction] * octave.stride - STEP_Y[direction]
                there = _row(pixels, at + along)
                bar = maximum(size_of(here - _row(pixels, at - along)), threshold)
                bar = maximum(bar, size_of(there - _row(pixels, at + 2 * along)) - 1)
                for side in (across, -across):
                    bar = maximum(bar, size_of(here - _row(pixels, at + side)))
                    bar = maximum(bar, size_of(there - _row(pixels, at + along + side)))
                found |= _types(there - here > bar, here - there > bar, direction)
                steepest = maximum(steepest, size_of(there - here))
            _write(edges, origin + y * stride, x, octave.width, found)
            store(gradients, origin + y * stride + x, convert(steepest >> 1, np.uint8))


OPERATORS = ("gradient", "comparison")

EDGE_LAG = {"gradient": 0.0, "comparison": 0.5}
"""How many steps before an edge each operator marks it."""
