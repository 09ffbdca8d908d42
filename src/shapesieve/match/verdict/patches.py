"""A patch: the image under a fit, on the cells of its chart, and the edges that this lacks."""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.geometry import X, Y, to_octave
from shapesieve.core.memory import scratch
from shapesieve.core.vectors import (
    Lanes,
    bits,
    convert,
    floor,
    gather_words,
    load,
    lowest_one,
    maximum,
    minimum,
    splat,
    store,
    where,
)
from shapesieve.edges.operators import ROW_LANES, gradient_edges, scratch_for
from shapesieve.edges.probe import LANES
from shapesieve.edges.pyramid import OCTAVE
from shapesieve.match.fit.fits import Points, Tables, look_up
from shapesieve.match.fit.warp import to_offsets
from shapesieve.match.shapes.body import ZONES
from shapesieve.match.shapes.charts import AROUND, CLOSE, TONE
from shapesieve.match.shapes.library import MAX_POINTS

BORDER = 8
EDGE_BAND = 1 << 7
"""Beside the zones, the bit for a cell that lies near one of the template's edges."""

LOSS_COUNTS, GAIN_COUNTS, EXCUSED = 1, 2, 4
"""The marks of a cell. Ink that is gained does not count where it is excused."""

_DISC = (np.hypot(*np.mgrid[-2:3, -2:6]) < 2.5).astype(np.uint8).ravel()
_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)
_GAP, _CONE = 7, math.radians(28)
_STRAIGHT = math.cos(math.radians(18))


def _continuations() -> np.ndarray:
    """For the cells around an edge, the types that carry it on: beside it, or further along."""
    y, x = np.mgrid[-_GAP : _GAP + 1, -_GAP : LANES - _GAP]
    distance, types = np.hypot(x, y), np.zeros(x.shape, np.uint8)
    for kind in range(8):
        across = x * math.cos(kind * math.pi / 4) + y * math.sin(kind * math.pi / 4)
        along = (np.abs(across) < math.sin(_CONE) * distance) & (distance < _GAP + 0.5)
        types[along | (distance < 2)] |= 1 << kind
    return types.ravel()


CONTINUATIONS = _continuations()


class Patch(NamedTuple):
    """Planes of bytes that all have the layout of `window`, with a border."""

    window: np.ndarray
    grey: np.ndarray
    tones: np.ndarray
    zones: np.ndarray
    """The chart's tones and zones."""
    strays: np.ndarray
    """The types of the edges that have none like them close by in the chart."""
    marks: np.ndarray
    rows: np.ndarray
    cells: np.ndarray
    headings: np.ndarray
    points: np.ndarray
    """Room for a list of cells with a direction each, and a note on each point of an outline."""


def make_patch(size: int, width: int) -> Patch:
    """Room for planes of that many bytes, with rows that wide."""
    grey, tones, zones, strays, marks = scratch(5 * size).reshape(5, size)
    lists = (
        scratch(size, np.dtype(np.int32)),
        scratch(size, np.dtype(np.complex64)),
        np.empty(MAX_POINTS, np.float32),
    )
    return Patch(np.empty(1, OCTAVE), grey, tones, zones, strays, marks, scratch_for(width), *lists)


def patch_room(outlines: np.ndarray) -> tuple[int, int]:
    """What `make_patch` needs for the largest of these charts."""
    strides = (outlines["width"] | ROW_LANES - 1) + 1 + 2 * BORDER
    return int((strides * (outlines["height"] + 2 * BORDER + 1)).max()), int(strides.max())


@helper
def cut_patch(
    tables: Tables, patch: Patch, fit: Record, chart: Record, octave: int, least: float
) -> None:
    """Fill a patch from an octave, with the stray edges whose gradient is over `least`."""
    window, source = patch.window[0], tables.octaves[octave]
    window.width, window.height = chart.width, chart.height
    window.stride = stride = (chart.width | ROW_LANES - 1) + 1 + 2 * BORDER
    window.origin, window.min_gradient = BORDER * stride + BORDER, max(least, source.min_gradient)
    for at in range(0, (chart.height + 2 * BORDER) * stride, LANES):
        for plane in patch.strays, patch.zones, patch.marks:
            store(plane, at, splat(0, np.uint8, LANES))
    for row in range(-2, chart.height + 2):
        for column in range(-2, chart.width + 2, LANES):
            dx, dy = _offsets(fit, chart, row, column)
            dx, dy = to_octave(dx + fit.pose[X], octave), to_octave(dy + fit.pose[Y], octave)
            grey = (_bilinear(tables.pixels, source, dx, dy) - 127.5) * fit.sign + 128
            at = window.origin + row * stride + column
            store(patch.grey, at, convert(convert(grey, np.int32), np.uint8))
    # The gradients' sizes are not wanted, and the tones overwrite them.
    gradient_edges(
        patch.grey,
        window,
        patch.strays,
        patch.tones,
        window.origin,
        stride,
        0,
        chart.height,
        patch.rows,
    )
    for row in range(chart.height):
        for column in range(0, chart.width, LANES):
            at = window.origin + row * stride + column
            cells = load(tables.charts, chart.chart + row * chart.width + column, LANES)
            cells = where(load(_LANE_NUMBERS, 0, LANES) < chart.width - column, cells, 0)
            own = convert(cells >> CLOSE, np.uint8)
            if fit.free:
                own |= own << 4 | own >> 4
            store(patch.strays, at, load(patch.strays, at, LANES) & (own ^ 255))
            store(patch.tones, at, convert(cells >> TONE, np.uint8))
            store(
                patch.zones,
                at,
                convert(cells >> ZONES | minimum(cells >> AROUND & 255, 1) * EDGE_BAND, np.uint8),
            )


@inline
def _bilinear(pixels: np.ndarray, octave: Record, x: Lanes, y: Lanes) -> Lanes:
    x, y = minimum(maximum(x, 0), octave.width - 1), minimum(maximum(y, 0), octave.height - 1)
    left, top = floor(x), floor(y)
    at = convert(top, np.int32) * octave.stride + convert(left, np.int32)
    above = _between(gather_words(pixels, octave.origin, at), x - left)
    below = _between(gather_words(pixels, octave.origin + octave.stride, at), x - left)
    return above + (below - above) * (y - top)


@inline
def _between(words: Lanes, share: Lanes) -> Lanes:
    first = convert(words & 255, np.float32)
    return first + (convert(words >> 8 & 255, np.float32) - first) * share


@helper
def mark(patch: Patch, cell: int, marks: int) -> None:
    """Mark the cells within two of this one."""
    for row in range(5):
        at = cell + (row - 2) * patch.window[0].stride - 2
        store(patch.marks, at, load(patch.marks, at, 8) | load(_DISC, 8 * row, 8) * marks)


@helper
def excuse_neighbours(
    tables: Tables, patch: Patch, fits: np.ndarray, others: np.ndarray, fit: Record, chart: Record
) -> None:
    """Take out the strays that lie on the outlines of the `others` among `fits`."""
    window = patch.window[0]
    for row in range(window.height if len(others) else 0):
        for column in range(0, window.width, LANES):
            at, near = window.origin + row * window.stride + column, 0
            strays = bits(load(patch.strays, at, LANES) != 0)
            x, y = _offsets(fit, chart, row, column)
            points = Points(x, y, x, y, x, x)  # only their positions matter
            for other in others if strays else others[:0]:
                cells = look_up(tables, fits[other], fits[other].outline, fit, points, AROUND)[0]
                near |= strays & bits(cells >> AROUND & 255 != 0)
            while near:
                cell, near = at + lowest_one(near), near & near - 1
                patch.strays[cell] = 0
                mark(patch, cell, EXCUSED)


@inline
def _offsets(fit: Record, chart: Record, row: int, column: int) -> tuple[Lanes, Lanes]:
    """Where a run of a chart's cells lies in the image, from the fit's position."""
    x = (load(_LANE_NUMBERS, 0, LANES) + column) * chart.cell + chart.left
    return to_offsets(fit, x, splat(chart.top + row * chart.cell, np.float32, LANES))


@helper
def take_strays(patch: Patch, zone: int, wanted: int, straight: bool) -> int:
    """Take out the strays whose bits of `zone` are `wanted`, and all that carry them on.

    They are listed in `cells`; returns how many. An edge is followed round curves, and across the
    gap where it crosses a stroke. With `straight` it keeps its direction, or on a drawing a
    crossing line would take along all that it touches.
    """
    window, end = patch.window[0], 0
    for start in range(window.origin, window.origin + window.height * window.stride, ROW_LANES):
        seeds = (load(patch.zones, start, ROW_LANES) & zone ^ wanted) < 1
        lanes = bits(seeds & (load(patch.strays, start, ROW_LANES) != 0))
        while lanes:
            cell, lanes = start + lowest_one(lanes), lanes & lanes - 1
            end = _take(patch, cell, _heading(patch, cell) if straight else 0j, end)
    done = 0
    while done < end:
        at, types, heading = cell_of(patch, done), patch.cells[done] & 255, patch.headings[done]
        done += 1
        for row in range(2 * _GAP + 1):
            start = at + (row - _GAP) * window.stride - _GAP
            onward = load(patch.strays, start, LANES) & load(CONTINUATIONS, row * LANES, LANES)
            lanes = bits(onward & types != 0)
            while lanes:
                cell, lanes = start + lowest_one(lanes), lanes & lanes - 1
                if not straight or (_heading(patch, cell) * np.conj(heading)).real > _STRAIGHT:
                    end = _take(patch, cell, heading, end)
    return end


@inline
def _heading(patch: Patch, cell: int) -> complex:
    """The gradient's direction at a cell, as x + iy."""
    grey, stride, gx, gy = patch.grey, patch.window[0].stride, 0.0, 0.0
    for side in range(-1, 2):
        weight = 3 if side else 10
        gx += weight * (np.float64(grey[cell + side * stride + 1]) - grey[cell + side * stride - 1])
        gy += weight * (np.float64(grey[cell + stride + side]) - grey[cell - stride + side])
    return complex(gx, gy) * (1 / math.sqrt(gx * gx + gy * gy + 1e-9))


@inline
def _take(patch: Patch, cell: int, heading: complex, end: int) -> int:
    patch.cells[end], patch.strays[cell] = cell << 8 | patch.strays[cell], 0
    patch.headings[end] = heading
    return end + 1


@inline
def cell_of(patch: Patch, index: int) -> int:
    """A listed cell. Its entry's lowest byte holds its types."""
    return patch.cells[index] >> 8
