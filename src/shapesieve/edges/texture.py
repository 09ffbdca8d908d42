"""Drop the faintest edges where texture crowds them, or every test would pass there."""

import numpy as np

from shapesieve.core.compiler import helper, inline
from shapesieve.core.vectors import bits, count_ones, load, store, where

BLOCK_WIDTH, BLOCK_HEIGHT = 32, 16

_CROWDED = int(0.24 * BLOCK_WIDTH * BLOCK_HEIGHT)
_PACKED = int(0.45 * BLOCK_WIDTH * BLOCK_HEIGHT)  # there any shape seems to be everywhere

STRONG_GRADIENT = 15
"""Grey levels per pixel. Only a packed block loses edges this steep; a model may lower it."""

_GROWTH = 1.25


@inline
def _count(
    edges: np.ndarray, gradients: np.ndarray, first: int, end: int, stride: int, least: int
) -> int:
    count = 0
    for at in range(first, end, stride):
        strong = load(gradients, at, BLOCK_WIDTH) >= least
        count += count_ones(bits(strong & (load(edges, at, BLOCK_WIDTH) != 0)))
    return count


@helper
def thin_texture(
    edges: np.ndarray,
    gradients: np.ndarray,
    origin: int,
    stride: int,
    width: int,
    min_gradient: float,
    kept_gradient: int,
    top: int,
    bottom: int,
) -> None:
    """Raise each block's threshold while it is crowded, but keep half of a crowd's edges."""
    for y in range(top, bottom, BLOCK_HEIGHT):
        for first in range(origin + y * stride, origin + y * stride + width, BLOCK_WIDTH):
            end = first + min(BLOCK_HEIGHT, bottom - y) * stride
            least, trial = 0, int(min_gradient)
            count = _count(edges, gradients, first, end, stride, least)
            while (count > _CROWDED and trial < kept_gradient) or count > _PACKED:
                trial = min(
                    int(trial * _GROWTH) + 1, kept_gradient if trial < kept_gradient else 255
                )
                count = _count(edges, gradients, first, end, stride, trial)
                least = trial if count > _CROWDED // 2 else least
            for at in range(first, end if least else first, stride):
                strong = load(gradients, at, BLOCK_WIDTH) >= least
                store(edges, at, where(strong, load(edges, at, BLOCK_WIDTH), 0))
