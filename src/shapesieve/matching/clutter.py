"""Edges on a fit's body that no fit explains: the mark of a richer shape than the model's.

Only edges about as strong as the outline count. Those that run on past the shape belong to
something lying across it, and the surroundings say how many more to expect by chance.
"""

import numpy as np

from shapesieve.compiler import Record, helper, inline
from shapesieve.edges.operators import gradient_edges
from shapesieve.edges.probe import LANES
from shapesieve.edges.pyramid import OCTAVE
from shapesieve.geometry import X, Y, from_octave, to_octave
from shapesieve.matching.evidence import credit
from shapesieve.matching.fits import Points, Scene, explained, look_up, points_of, sight
from shapesieve.shapes.body import BODY, SHELTERED
from shapesieve.shapes.library import AROUND, LARGEST_MAPPED_RADIUS, SCORED_BLOCKS
from shapesieve.simd import bits, count_ones, load, lowest_one, splat, total, where

_SIDE = 256
_RING = 7  # pixels of surroundings beyond the shape's enclosing circle
_SQUARE = 2  # edges are linked through squares of 2 ** _SQUARE pixels
_SQUARES = _SIDE >> _SQUARE
_SLOPE_SHARE = 0.55
_PIXELS_PER_LENGTH = 1.3  # slanted edges are thicker than one pixel
_CROSSING_SHARE = 0.1  # enough crossing edges are hatching or a pattern
_HATCHED = 0.4

CLUTTER_SPACE = np.dtype(
    [("window", OCTAVE, 1), ("rows", "i2", 6 * (_SIDE + 64))]
    + [(name, "u1", _SIDE * (_SIDE + 1)) for name in ("edges", "slopes")]
    + [(name, "f4", _SIDE + 2 * LANES) for name in ("x", "y", "nx", "ny")]
    # By direction and row of squares, a bit for each square: it has a stray edge; that edge leaves.
    + [(name, "i8", (4, _SQUARES + 2)) for name in ("stray", "leaving")]
    + [("outside", "i8", 4)]  # stray pixels off the body, by quadrant
    + [("counts", "u1", (4, _SQUARES + 2, _SQUARES))]
)

_DIRECTIONS = np.exp(1j * np.pi / 4 * np.arange(8))
_SUMS = (np.arange(256)[:, None] >> np.arange(8) & 1) @ _DIRECTIONS + 1e-3
_NORMAL_X, _NORMAL_Y = (part.astype(np.float32) for part in (_SUMS.real, _SUMS.imag))
"""The mean direction of the edge types in a byte."""


@helper
def clutter(scene: Scene, space: Record, fits: np.ndarray, others: np.ndarray, fit: Record) -> float:
    """The length of unexplained edges on the body, as a share of the outline's."""
    shape, octave = scene.shapes[fit.shape], scene.octaves[fit.octave]
    reach = fit.radius / (1 << fit.octave) + _RING
    if reach > min(_SIDE / 2 - 1, LARGEST_MAPPED_RADIUS) or shape.body_area == 0:
        return 0.0
    x, y = to_octave(fit.pose[X], fit.octave), to_octave(fit.pose[Y], fit.octave)
    left, top, window = max(0, int(x - reach)), max(0, int(y - reach)), space.window[0]
    window.width = min(octave.width, int(x + reach)) - left
    window.height = min(octave.height, int(y + reach)) - top
    window.origin, window.stride = octave.origin + top * octave.stride + left, octave.stride
    window.min_slope = max(octave.min_slope, _SLOPE_SHARE * fit.slope)
    if min(window.width, window.height) <= 0:
        return 0.0
    gradient_edges(scene.pixels, window, space.edges, space.slopes, 0, _SIDE, 0, window.height, space.rows)

    rows = (window.height >> _SQUARE) + 3
    for direction in range(4):
        space.outside[direction] = 0
        for row in range(min(rows, _SQUARES + 2)):
            space.stray[direction, row] = space.leaving[direction, row] = 0
    inside = _mark_strays(scene, space, fits, others, fit, left, top)
    if inside == 0:
        return 0.0
    enclosed = _enclosed(space, min(rows, _SQUARES + 2), shape.line_art)
    zoom = fit.zoom / (1 << fit.octave)
    body = shape.body_area * zoom * zoom
    # A caption on one side does not make a shape's surroundings cluttered.
    a, b, c, d = space.outside[0], space.outside[1], space.outside[2], space.outside[3]
    outside = 4 * min(max(min(a, b), min(c, d)), max(a, b), max(c, d))  # the second lowest
    expected = outside * body / max(window.width * window.height - body, body / 4)
    excess = max(0.0, enclosed - expected) + _CROSSING_SHARE * max(0.0, inside - enclosed - expected * (1 - shape.line_art))
    length = _PIXELS_PER_LENGTH * shape.length * zoom
    if shape.line_art:  # where lines are as dense all around, a few of them make any symbol
        excess += max(0.0, expected - _HATCHED * length)
    return excess / length


@helper
def tolerance(scene: Scene, fit: Record) -> float:
    """The part of the user's `max_clutter` that a fit may have.

    Edges missing here and extra ones there suggest another shape, above all where the rim is
    whole: nothing that lies across a shape hides only its inside.
    """
    outline = scene.outlines[fit.outline]
    inner = inner_seen = rim = rim_seen = splat(0, np.float32, LANES)
    for index in range(min(outline.blocks, SCORED_BLOCKS)):
        points = points_of(scene.blocks[outline.first + index], fit)
        earned = credit(sight(scene, fit, points, fit.octave))
        sheltered = where(look_up(scene, fit, fit, points, AROUND)[0] & SHELTERED != 0, points.live, 0)
        inner, inner_seen = inner + sheltered, inner_seen + sheltered * earned
        rim, rim_seen = rim + points.live - sheltered, rim_seen + (1 - sheltered) * earned
    lost = (total(rim_seen) + 1) / (total(rim) + 1) - (total(inner_seen) + 8) / (total(inner) + 8)
    return min(max(2 * fit.score - 0.8, 0.5), 1.0) * min(max(2.1 - 4 * lost, 0.12), 1.0)


@inline
def _mark_strays(
    scene: Scene, space: Record, fits: np.ndarray, others: np.ndarray, fit: Record, left: int, top: int
) -> int:
    """Note the squares with unexplained edges, and count such pixels on the body."""
    window, count, inside = space.window[0], 0, 0
    ones = splat(1, np.float32, LANES)
    for row in range(window.height):
        for start in range(0, window.width, 32):
            found = bits(load(space.edges, row * _SIDE + start, 32) != 0)
            while found:
                column = start + lowest_one(found)
                found &= found - 1
                types = space.edges[row * _SIDE + column]
                space.x[count], space.y[count] = column, row
                space.nx[count], space.ny[count] = _NORMAL_X[types], _NORMAL_Y[types]
                count += 1
        while count >= LANES or (count > 0 and row == window.height - 1):
            first = max(0, count - LANES)
            x = from_octave(load(space.x, first, LANES) + left, fit.octave) - fit.pose[X]
            y = from_octave(load(space.y, first, LANES) + top, fit.octave) - fit.pose[Y]
            nx, ny = load(space.nx, first, LANES), load(space.ny, first, LANES)
            points = Points(x, y, nx, ny, ones * 0, ones)
            cells, known = look_up(scene, fit, fit, points, AROUND)
            strays = ~bits(known) & (1 << count - first) - 1
            on_body, sheltered = bits(cells & BODY != 0), bits(cells & SHELTERED != 0)
            for other in others if strays & on_body else others[:0]:
                strays &= ~bits(explained(scene, fits[other], fit, points, AROUND))
            inside += count_ones(strays & on_body)
            while strays:
                lane = lowest_one(strays)
                strays &= strays - 1
                _mark(space, first + lane, on_body >> lane & 1, ~sheltered >> lane & 1)
            count = first
    return inside


@inline
def _mark(space: Record, index: int, on_body: int, away: int) -> None:
    column, row = int(space.x[index]), int(space.y[index])
    window = space.window[0]
    space.outside[2 * (2 * row > window.height) + (2 * column > window.width)] += away & ~on_body
    types = np.int64(space.edges[row * _SIDE + column])
    types, column, row = (types | types >> 4) & 15, column >> _SQUARE, (row >> _SQUARE) + 1
    while types:
        direction = lowest_one(types)
        types &= types - 1
        if not space.stray[direction, row] >> column & 1:
            space.counts[direction, row, column] = 0
        space.stray[direction, row] |= 1 << column
        space.leaving[direction, row] |= away << column
        space.counts[direction, row, column] += on_body
        on_body = 0  # a pixel of two types counts once


@inline
def _enclosed(space: Record, rows: int, straight: bool) -> int:
    """Spread `leaving` along the stray edges, and count the pixels that it never reaches.

    On a drawing it keeps to one direction, or a crossing line would excuse all that it touches.
    """
    growing = True
    while growing:
        growing = False
        for step in range(2 * (rows - 2)):
            row = 1 + min(step, 2 * (rows - 2) - 1 - step)
            reached = 0
            for turn in range(4 if straight else 8):
                direction = turn & 3
                leaving = space.leaving[direction]
                near = leaving[row - 1] | leaving[row] | leaving[row + 1]
                reached = near if straight else reached | near
                grown = space.stray[direction, row] & (reached | reached << 1 | reached >> 1)
                growing |= grown & ~leaving[row] != 0
                leaving[row] |= grown
    count = 0
    for direction in range(4):
        for row in range(1, rows - 1):
            squares = space.stray[direction, row] & ~space.leaving[direction, row]
            while squares:
                count += space.counts[direction, row, lowest_one(squares)]
                squares &= squares - 1
    return count
