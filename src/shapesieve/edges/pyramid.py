"""An image at full size and halved repeatedly, with each octave's faintest trustworthy edge."""

import math
from typing import Any, NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, helper, inline, kernel
from shapesieve.core.memory import scratch
from shapesieve.core.threads import Workers
from shapesieve.core.vectors import convert, load, reinterpret, splat, store

BORDER = 8
"""Pixels repeated around each octave, so that no kernel needs a case for the frame."""

OCTAVE = np.dtype(
    [("origin", "i8"), ("stride", "i8"), ("width", "i8"), ("height", "i8"), ("min_gradient", "f8")]
)

# Gradients are in grey levels per pixel. A sharp step of c levels has a gradient of c / 2.
_MIN_GRADIENT_RANGE = 0.7, 14.0
_GRADIENT_PER_NOISE = 1.0  # two standard deviations of the gradient of white noise
_GRADIENT_PER_RANGE = 1 / 40  # a dim image has dim edges
_NOISE_SAMPLES_PER_SIDE = 32
_STRIP_PIXELS = 1 << 20  # halved while they are still in the cache


class Pyramid(NamedTuple):
    pixels: np.ndarray
    """All octaves in one flat buffer."""
    octaves: np.ndarray


def build_pyramid(
    grey: np.ndarray, depth: int, min_gradient: float, workers: Workers | None = None
) -> Pyramid:
    """Build `depth` octaves. `min_gradient` is the edge threshold for a clean, well-lit image."""
    height, width = grey.shape
    rows, size = [], 0
    for _ in range(depth):
        stride = width + 2 * BORDER + 64  # a vector may overrun the end of a row
        rows.append((size + BORDER * stride + BORDER, stride, width, height, 0.0))
        size += stride * (height + 2 * BORDER)
        width, height = (width + 1) // 2, (height + 1) // 2
    pyramid = Pyramid(scratch(size), np.array(rows, OCTAVE))
    full, multiple = octave_view(pyramid, 0), 1 << (depth - 1)
    step = math.ceil(_STRIP_PIXELS / grey.shape[1] / multiple) * multiple

    def fill(top: int) -> None:
        full[top : top + step] = grey[top : top + step]
        _fill_rows(*pyramid, top, top + step)

    (workers or Workers(1)).map(fill, range(0, len(grey), step), small=len(grey) < 4 * step)
    _finish(*pyramid, min_gradient, np.empty(512, np.int32))
    return pyramid


def octave_view(pyramid: Pyramid, index: int) -> np.ndarray:
    origin, stride, width, height, _ = pyramid.octaves.item(index)
    return pyramid.pixels[origin : origin + stride * height].reshape(height, stride)[:, :width]


def noise_of(pyramid: Pyramid) -> float:
    """The standard deviation of the noise at full size, in grey levels."""
    return _noise(*pyramid, np.empty(512, np.int32))


@kernel
def _noise(pixels: np.ndarray, octaves: np.ndarray, counts: np.ndarray) -> float:
    """`pixels` and `octaves` are a pyramid's, and `counts` is room for a histogram."""
    return _sample_noise(pixels, octaves[0], counts)[0]


@kernel
def _fill_rows(pixels: np.ndarray, octaves: np.ndarray, top: int, bottom: int) -> None:
    """Carry some full-size rows down the octaves, and repeat the ends of each row.

    `pixels` holds the grey levels of all octaves, each where its `OCTAVE` record in `octaves` says.
    """
    for index in range(len(octaves)):
        octave = octaves[index]
        for y in range(top >> index, min(bottom >> index, octave.height)):
            if index:
                _halve_row(pixels, octaves[index - 1], octave, y)
            row = octave.origin + y * octave.stride
            left, right = pixels[row], pixels[row + octave.width - 1]
            store(pixels, row - BORDER, splat(left, np.uint8, BORDER))
            store(pixels, row + octave.width, splat(right, np.uint8, BORDER))


@kernel
def _finish(
    pixels: np.ndarray, octaves: np.ndarray, min_gradient: float, counts: np.ndarray
) -> None:
    """Repeat each octave's first and last rows, and set its `min_gradient` from its noise.

    `pixels` holds the grey levels of all octaves, each where its `OCTAVE` record in `octaves` says.
    `counts` is room for a histogram of 512 levels.
    """
    noise = 255.0
    for index in range(len(octaves)):
        octave = octaves[index]
        _repeat_rows(pixels, octave)
        measured, grey_range = _sample_noise(pixels, octave, counts)
        # Halving lowers noise; a measure that does not fall is seeing the scene's detail.
        noise = min(measured, 0.6 * noise)
        gradient = max(
            min(min_gradient, grey_range * _GRADIENT_PER_RANGE), noise * _GRADIENT_PER_NOISE
        )
        octave.min_gradient = min(max(gradient, _MIN_GRADIENT_RANGE[0]), _MIN_GRADIENT_RANGE[1])


@inline
def _halve_row(pixels: np.ndarray, source: Record, target: Record, y: int) -> None:
    read, write = source.origin + 2 * y * source.stride, target.origin + y * target.stride
    below = read + source.stride * (2 * y + 1 < source.height)
    for x in range(0, target.width, 32):
        upper = reinterpret(load(pixels, read + 2 * x, 64), np.uint16)
        lower = reinterpret(load(pixels, below + 2 * x, 64), np.uint16)
        summed = (upper & 255) + (upper >> 8) + (lower & 255) + (lower >> 8)
        store(pixels, write + x, convert((summed + 2) >> 2, np.uint8))


@helper
def _repeat_rows(pixels: np.ndarray, octave: Record) -> None:
    origin, stride, width, height = octave.origin, octave.stride, octave.width, octave.height
    last = origin + (height - 1) * stride
    for step in range(stride, (BORDER + 1) * stride, stride):
        for x in range(-BORDER, width + BORDER, 64):
            store(pixels, origin - step + x, load(pixels, origin + x, 64))
            store(pixels, last + step + x, load(pixels, last + x, 64))


@helper
def _sample_noise(pixels: np.ndarray, octave: Record, counts: np.ndarray) -> tuple[float, int]:
    """The noise's standard deviation and the range of grey, from a grid of 2x2 blocks."""
    for level in range(len(counts)):
        counts[level] = 0
    side, stride = _NOISE_SAMPLES_PER_SIDE, octave.stride
    darkest, brightest = 255, 0
    for j in range(side):
        row = octave.origin + j * octave.height // side * stride
        for i in range(side):
            at = row + (i * side + j) * octave.width // (side * side)
            grey: Any = np.int64(pixels[at])
            twist = grey - pixels[at + 1] - pixels[at + stride] + pixels[at + stride + 1]
            counts[abs(twist)] += 1
            darkest, brightest = min(darkest, grey), max(brightest, grey)
    # The lowest third is noise even in a crowded scene. For Gaussian noise it ends at 0.86 sigma.
    wanted, level = side * side / 3, 0
    while counts[level] < wanted:
        wanted -= counts[level]
        level += 1
    return max(0.0, level - 0.5 + wanted / counts[level]) / 0.86, brightest - darkest
