"""Run a top test at 512 lattice positions at once, with one bit for each.

The lattice has a step of two pixels. A tile of it is cut into eight bands, which share each byte
of a bit plane, so that a feature's offset in the image is a whole number of bytes.
"""

from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.vectors import (
    AVX512,
    Lanes,
    convert,
    full_add,
    load,
    prefetch,
    reinterpret,
    splat,
    store,
    where,
)
from shapesieve.match.search.bins import FEATURE_LANES, feature_lanes

BANDS = 8
VECTOR, _TWO_VECTORS = 64, 128
LATTICE_FEATURES = 32
"""More would leave fewer survivors, but cost as much as they save."""


class Tile(NamedTuple):
    """A part of the lattice, and the layout of its bit planes. All units are lattice steps."""

    left: int
    top: int
    width: int
    height: int
    band: int
    halo: int
    pitch: int
    plane_size: int
    planes: int

    @property
    def size(self) -> int:
        """Each plane comes in four phases of the lattice. One more, of zeros, pads the tests."""
        return (4 * self.planes + 1) * self.plane_size

    @property
    def vectors(self) -> int:
        return -(-self.band * self.pitch // VECTOR)


def make_tile(left: int, top: int, width: int, height: int, reach: int, sheets: range) -> Tile:
    band, halo = -(-height // BANDS), (reach + 1) // 2
    pitch = width + 2 * halo
    plane_size = (band + 2 * halo) * pitch + VECTOR
    return Tile(left, top, width, height, band, halo, pitch, plane_size, 8 * len(sheets))


@inline
def _swap_bits(low: Lanes, high: Lanes, distance: int, mask: int) -> tuple[Lanes, Lanes]:
    moved = ((low >> distance) ^ high) & (mask * 0x0101010101010101)
    return low ^ (moved << distance), high ^ moved


@inline
def _band_row(edges: np.ndarray, layer: Record, x: int, y: int) -> Lanes:
    """Every second pixel of a row, or zeros for a row that the layer lacks."""
    at = layer.origin + (y if layer.top <= y < layer.bottom else layer.top - 2) * layer.stride + x
    pairs = reinterpret(load(edges, at, _TWO_VECTORS), np.uint16)
    return reinterpret(convert(pairs, np.uint8), np.uint64)


@helper
def fill_planes(edges: np.ndarray, layer: Record, tile: Tile, planes: np.ndarray) -> None:
    """Transpose a layer's bytes of eight planes into bytes of eight bands."""
    jump, gap = 2 * tile.band, 4 * tile.plane_size
    # A tile's last vector reads on past the rows, and its bits may count towards a bin's gain.
    for end in range(tile.plane_size, tile.planes * gap + 1, tile.plane_size):
        store(planes, end - VECTOR, splat(0, np.uint8, VECTOR))
    for row in range(2 * (tile.band + 2 * tile.halo)):
        y = 2 * (tile.top - tile.halo) + row
        for part in range(tile.planes // 4):
            sheet, odd = part >> 1, part & 1
            start = (32 * sheet + 2 * (row & 1) + odd) * tile.plane_size + (row >> 1) * tile.pitch
            left = 2 * (tile.left - tile.halo) + odd + sheet * layer.sheet_size
            for column in range(0, tile.pitch, VECTOR):
                x, at = left + 2 * column, start + column
                r0, r1 = _band_row(edges, layer, x, y), _band_row(edges, layer, x, y + jump)
                r2 = _band_row(edges, layer, x, y + 2 * jump)
                r3 = _band_row(edges, layer, x, y + 3 * jump)
                r4 = _band_row(edges, layer, x, y + 4 * jump)
                r5 = _band_row(edges, layer, x, y + 5 * jump)
                r6 = _band_row(edges, layer, x, y + 6 * jump)
                r7 = _band_row(edges, layer, x, y + 7 * jump)
                (r0, r1), (r2, r3) = _swap_bits(r0, r1, 1, 0x55), _swap_bits(r2, r3, 1, 0x55)
                (r4, r5), (r6, r7) = _swap_bits(r4, r5, 1, 0x55), _swap_bits(r6, r7, 1, 0x55)
                (r0, r2), (r1, r3) = _swap_bits(r0, r2, 2, 0x33), _swap_bits(r1, r3, 2, 0x33)
                (r4, r6), (r5, r7) = _swap_bits(r4, r6, 2, 0x33), _swap_bits(r5, r7, 2, 0x33)
                pairs = (r0, r4), (r1, r5), (r2, r6), (r3, r7)
                for kind in range(4):
                    rising, falling = _swap_bits(pairs[kind][0], pairs[kind][1], 4, 0x0F)
                    store(planes, at + kind * gap, reinterpret(rising, np.uint8))
                    store(planes, at + (kind + 4) * gap, reinterpret(falling, np.uint8))
    for at in range(tile.planes * gap, tile.planes * gap + tile.plane_size):
        planes[at] = 0


@inline
def locate_features(bin_: Record, layer: Record, tile: Tile, offsets: np.ndarray) -> None:
    """Write where each feature's bits start. The slots that are left get the plane of zeros."""
    for at in range(0, LATTICE_FEATURES, FEATURE_LANES):
        dx, dy, plane = feature_lanes(bin_, at)
        phase = 4 * (plane - 8 * layer.first_sheet) + 2 * (dy & 1) + (dx & 1)
        within = ((dy >> 1) + tile.halo) * tile.pitch + (dx >> 1) + tile.halo
        store(offsets, at, where(plane < 0, 4 * tile.planes, phase) * tile.plane_size + within)


@inline
def _add_pair(ones: Lanes, planes: np.ndarray, at: int, offsets: np.ndarray, index: int) -> Lanes:
    first, second = at + offsets[np.uint64(index)], at + offsets[np.uint64(index + 1)]
    # The processor cannot follow one stream for each feature. With narrow vectors it need not.
    if AVX512:
        prefetch(planes, first, _TWO_VECTORS), prefetch(planes, second, _TWO_VECTORS)
    return full_add(load(planes, first, VECTOR), load(planes, second, VECTOR), ones)


@inline
def _add_eight(
    digits: tuple[Lanes, ...], planes: np.ndarray, at: int, offsets: np.ndarray, index: int
) -> tuple[tuple[Lanes, ...], Lanes]:
    """Add eight features to the three lowest digits. Returns those, and the carry."""
    ones, twos, fours = digits
    ones, first = _add_pair(ones, planes, at, offsets, index)
    ones, second = _add_pair(ones, planes, at, offsets, index + 2)
    twos, early = full_add(first, second, twos)
    ones, first = _add_pair(ones, planes, at, offsets, index + 4)
    ones, second = _add_pair(ones, planes, at, offsets, index + 6)
    twos, late = full_add(first, second, twos)
    fours, carry = full_add(early, late, fours)
    return (ones, twos, fours), carry


@inline
def _digit(number: int, place: int) -> Lanes:
    return splat(-(number >> place & 1), np.uint8, VECTOR)


@inline
def passing(planes: np.ndarray, at: int, offsets: np.ndarray, threshold: int) -> Lanes:
    """The positions, as bits of 64 bytes, where at least `threshold` features fire."""
    start = LATTICE_FEATURES - threshold  # so that reaching it carries into the top digit
    low: tuple[Lanes, ...] = _digit(start, 0), _digit(start, 1), _digit(start, 2)
    low, first = _add_eight(low, planes, at, offsets, 0)
    low, second = _add_eight(low, planes, at, offsets, 8)
    eights, early = full_add(first, second, _digit(start, 3))
    low, first = _add_eight(low, planes, at, offsets, 16)
    low, second = _add_eight(low, planes, at, offsets, 24)
    late = full_add(first, second, eights)[1]
    return full_add(early, late, _digit(start, 4))[1] | _digit(start, 5)
