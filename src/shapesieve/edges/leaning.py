"""Halve each edge type by the way that its gradient leans, so that it fires less on clutter.

A type accepts 37° to either side of its direction. Its halves accept that to one side and 14° to
the other. So a plane is 30% sparser, and a test passes about a quarter as often by chance.

Planes come in sheets of eight, a bit each in a byte per pixel:

- plane `t` is type `t` leaning back, from y towards x, and `8 + t` leaning on;
- plane `FREE + d` is direction `d` in either polarity leaning back, and `FREE + 4 + d` leaning on.
"""

import numpy as np

from shapesieve.core.compiler import Record, inline
from shapesieve.core.vectors import Lanes, bits, splat, where
from shapesieve.edges.operators import GRADIENT_UNIT, ROW_LANES, gradients, size_of

FREE, PLANES = 16, 24
SHEETS, SIGNED_SHEETS = PLANES // 8, range(FREE // 8)

_NOISE_PER_MIN_GRADIENT = 0.5  # a faint edge's direction is uncertain, so it may lean further


@inline
def lean_bit(plane: int) -> int:
    """The bit of a plane's number that is set if it leans on."""
    return 4 if plane >= FREE else 8


@inline
def type_bits(plane: int) -> int:
    """The bits of a plane's number that give its type, or its direction if it has no polarity."""
    return lean_bit(plane) - 1


@inline
def _leans(along: Lanes, across: Lanes, noise: int, direction: int) -> tuple[Lanes, Lanes]:
    """A direction's two bits where it may be leaning back, and where on."""
    lean, limit = where(along < 0, 0 - across, across), (size_of(along) >> 2) + noise
    both = splat(0x11 << direction, np.uint8, ROW_LANES)
    return where(lean < limit, both, 0), where(0 - lean < limit, both, 0)


@inline
def split_by_lean(
    pixels: np.ndarray, octave: Record, at: int, edges: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """The three sheets for a run of pixels, which starts at `at` and has these edges."""
    if not bits(edges != 0):
        return edges, edges, edges
    straight = int(octave.min_gradient * GRADIENT_UNIT * _NOISE_PER_MIN_GRADIENT)
    diagonal = int(straight * 2**0.5)
    gx, gy = gradients(pixels, at, octave.stride)
    a, b = _leans(gx, gy, straight, 0), _leans(gx + gy, gy - gx, diagonal, 1)
    c, d = _leans(gy, 0 - gx, straight, 2), _leans(gy - gx, 0 - gx - gy, diagonal, 3)
    back, on = edges & (a[0] | b[0] | c[0] | d[0]), edges & (a[1] | b[1] | c[1] | d[1])
    return back, on, (back | back >> 4) & 15 | (on | on << 4) & 240
