"""Turn a whole image, so that text at an angle lies level. Pillow takes several times as long."""

import math

import numpy as np

from shapesieve.core.compiler import Record, inline, kernel
from shapesieve.core.vectors import (
    Lanes,
    convert,
    floor,
    gather_words,
    load,
    maximum,
    minimum,
    store,
    where,
)
from shapesieve.edges.pyramid import Pyramid, octave_view

_LANES = 16
_LANE_NUMBERS = np.arange(_LANES, dtype=np.float32)
_TILE = 64  # the pixels that a tile reads stay in the cache, whatever the angle


def middle_of(grey: np.ndarray) -> complex:
    return complex(grey.shape[1] - 1, grey.shape[0] - 1) / 2


def turned(pyramid: Pyramid, spin: complex) -> np.ndarray:
    """The image with its direction `spin` along x, about its middle, on the grey of its border."""
    grey = octave_view(pyramid, 0)
    paper = float(np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])))
    (height, width), cosine, sine = grey.shape, abs(spin.real), abs(spin.imag)
    rows, columns = round(height * cosine + width * sine), round(width * cosine + height * sine)
    padded = np.empty((rows, math.ceil(columns / _TILE) * _TILE), np.uint8)
    level = padded[:, :columns]
    corner = middle_of(grey) - middle_of(level) * spin
    _resample(pyramid.pixels, pyramid.octaves[0], corner, spin, paper, padded)
    return level


@kernel
def _resample(
    pixels: np.ndarray,
    octave: Record,
    corner: complex,
    spin: complex,
    paper: float,
    out: np.ndarray,
) -> None:
    """Bilinear. It reads into the border that an octave has.

    `pixels` is the pyramid's bytes, and `out` gets the turned image, in rows of whole tiles.
    """
    lanes, right, bottom = load(_LANE_NUMBERS, 0, _LANES), octave.width - 0.5, octave.height - 0.5
    for tile in range(0, out.shape[1], _TILE):
        for row in range(len(out)):
            for column in range(tile, tile + _TILE, _LANES):
                first = corner + complex(column, row) * spin
                x, y = lanes * spin.real + first.real, lanes * spin.imag + first.imag
                inside = (x > -0.5) & (x < right) & (y > -0.5) & (y < bottom)
                left = floor(minimum(maximum(x, -1), right))
                top = floor(minimum(maximum(y, -1), bottom))
                at = convert(top, np.int32) * octave.stride + convert(left, np.int32)
                upper = _between(gather_words(pixels, octave.origin, at), x - left)
                lower = _between(gather_words(pixels, octave.origin + octave.stride, at), x - left)
                value = where(inside, upper + (lower - upper) * (y - top), paper)
                store(out[row], column, convert(convert(value + 0.5, np.int32), np.uint8))


@inline
def _between(words: Lanes, share: Lanes) -> Lanes:
    """From each word's first pixel towards its second."""
    first, second = convert(words & 255, np.float32), convert(words >> 8 & 255, np.float32)
    return first + (second - first) * share
