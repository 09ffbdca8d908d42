"""Find the image's edge near each of 16 expected points, to a fraction of a pixel.

The search runs along the pixel row or column that is closer to the normal. It needs no
interpolation, and the parabola through three gradients is exact for a sharp step.
"""

from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.vectors import (
    Lanes,
    convert,
    fabs,
    floor,
    gather_words,
    maximum,
    minimum,
    splat,
    sqrt,
    where,
)
from shapesieve.edges.operators import GRADIENT_UNIT

LANES = 16

REACH = 2.0
"""An edge is found up to this many pixels away along the row or column."""


class Sighting(NamedTuple):
    offset: Lanes
    """From the expected point to the edge, along the normal."""
    gradient: Lanes
    """Grey levels per pixel, or 0 where there is no edge."""
    agreement: Lanes
    """The cosine between the edge's normal and the expected one."""
    sharpness: Lanes
    """How fast the gradient falls off beside the edge: 1 for a step, near 0 in blur."""


@inline
def _byte(words: Lanes, index: int) -> Lanes:
    return (words >> (8 * index)) & 255


@inline
def _sample(rows: tuple[Lanes, ...], index: int, level: Lanes) -> tuple[Lanes, Lanes]:
    """The smoothed grey, and the difference across the search line, at one of eight steps."""
    half, byte, own = 3 * (index // 4), index % 4, rows[index]
    first = where(level, _byte(rows[half], byte), _byte(own, 0))
    middle = where(level, _byte(rows[half + 1], byte), _byte(own, 1))
    last = where(level, _byte(rows[half + 2], byte), _byte(own, 2))
    return convert((first + last) * 3 + middle * 10, np.float32), convert(last - first, np.float32)


@inline
def _consider(
    best: tuple[Lanes, ...],
    samples: tuple[tuple[Lanes, Lanes], ...],
    distance: Lanes,
    wanted: Lanes,
    free: Lanes,
) -> tuple[Lanes, ...]:
    """Keep the middle of five samples if it is a gradient peak, stronger or nearer than `best`."""
    along = samples[3][0] - samples[1][0]
    sign = where(free, where(along < 0, -1, 1), wanted)
    before, peak = (samples[2][0] - samples[0][0]) * sign, along * sign
    after = (samples[4][0] - samples[2][0]) * sign
    merit = peak * (1 - 0.3 * fabs(distance))
    better = (peak > before) & (peak >= after) & (merit > best[0])
    across = (samples[1][1] + samples[3][1]) * 3 + samples[2][1] * 10
    return (
        where(better, merit, best[0]),
        where(better, distance, best[1]),
        where(better, before, best[2]),
        where(better, peak, best[3]),
        where(better, after, best[4]),
        where(better, across * sign, best[5]),
    )


@helper
def probe(
    pixels: np.ndarray, octave: Record, x: Lanes, y: Lanes, nx: Lanes, ny: Lanes, free: Lanes
) -> Sighting:
    """Look for edges that get brighter along the unit normals; either way where `free` > 0."""
    level = fabs(nx) >= fabs(ny)
    inside = (x > -1) & (x < octave.width) & (y > -1) & (y < octave.height)
    x, y = where(inside, x, 0), where(inside, y, 0)
    along, across = where(level, x, y), where(level, y, x)
    n_along, n_across = where(level, nx, ny), where(level, ny, nx)
    start, line = floor(along), floor(across + 0.5)

    # Eight words hold the 8x3 patch: three rows in two halves, or eight rows of three pixels.
    stride, origin = octave.stride, octave.origin
    left = convert(where(level, start - 3, line - 1), np.int32)
    at = convert(where(level, line - 1, start - 3), np.int32) * stride + left
    second = where(level, at + 4, at + 3 * stride)
    rows = (
        gather_words(pixels, origin, at),
        gather_words(pixels, origin + stride, at),
        gather_words(pixels, origin + 2 * stride, at),
        gather_words(pixels, origin, second),
        gather_words(pixels, origin + stride, second),
        gather_words(pixels, origin + 2 * stride, second),
        gather_words(pixels, origin + 3 * stride, second),
        gather_words(pixels, origin + 4 * stride, second),
    )
    s0, s1 = _sample(rows, 0, level), _sample(rows, 1, level)
    s2, s3 = _sample(rows, 2, level), _sample(rows, 3, level)
    s4, s5 = _sample(rows, 4, level), _sample(rows, 5, level)
    s6, s7 = _sample(rows, 6, level), _sample(rows, 7, level)

    wanted, either, gap = where(n_along < 0, -1, 1), free > 0, start - along
    zero = splat(0, np.float32, LANES)
    best: tuple[Lanes, ...] = zero, zero, zero, zero, zero, zero
    best = _consider(best, (s0, s1, s2, s3, s4), gap - 1, wanted, either)
    best = _consider(best, (s1, s2, s3, s4, s5), gap, wanted, either)
    best = _consider(best, (s2, s3, s4, s5, s6), gap + 1, wanted, either)
    best = _consider(best, (s3, s4, s5, s6, s7), gap + 2, wanted, either)
    _, distance, before, peak, after, sideways = best

    bend = maximum(2 * peak - before - after, 1)
    offset = (distance + 0.5 * (after - before) / bend) * n_along + (line - across) * n_across
    size = maximum(sqrt(peak * peak + sideways * sideways), 1)
    agreement = (peak * n_along + sideways * n_across) * wanted / size
    gradient = size * (1 / GRADIENT_UNIT)
    found = inside & (gradient > octave.min_gradient)
    return Sighting(offset, where(found, gradient, 0), agreement, minimum(bend / size, 1))


@inline
def gradient_at(pixels: np.ndarray, octave: Record, offsets: Lanes) -> tuple[Lanes, Lanes]:
    """The gradient at whole pixels, given as offsets from the octave's first."""
    above = gather_words(pixels, octave.origin - octave.stride - 1, offsets)
    level = gather_words(pixels, octave.origin - 1, offsets)
    below = gather_words(pixels, octave.origin + octave.stride - 1, offsets)
    falling, rising = _byte(below, 2) - _byte(above, 0), _byte(above, 2) - _byte(below, 0)
    gx = (falling + rising) * 3 + (_byte(level, 2) - _byte(level, 0)) * 10
    gy = (falling - rising) * 3 + (_byte(below, 1) - _byte(above, 1)) * 10
    return convert(gx, np.float32), convert(gy, np.float32)
