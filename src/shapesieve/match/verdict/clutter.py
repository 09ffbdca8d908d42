"""Edges on a fit's body that no fit explains: the mark of a richer shape than the model's.

Only edges about as strong as the outline count. Those that run on past the shape belong to
something lying across it, and the surroundings say how many more to expect by chance.
"""

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.geometry import X, Y, from_octave, to_octave
from shapesieve.core.vectors import bits, convert, count_ones, load, lowest_one, splat, store
from shapesieve.edges.operators import PIXELS_PER_LENGTH, gradient_edges
from shapesieve.edges.probe import LANES, gradient_at
from shapesieve.edges.pyramid import OCTAVE
from shapesieve.match.fit.fits import Points, Tables, explained, look_up
from shapesieve.match.shapes.body import BODY, LEAVING_CELLS, SHELTERED
from shapesieve.match.shapes.library import AROUND, CLOSE
from shapesieve.match.verdict.evidence import pixel_copy

_SIDE_BITS = 8
_SIDE = 1 << _SIDE_BITS
_RING = 11  # pixels of surroundings beyond the shape's enclosing circle
_SQUARE = 2  # edges are linked through squares of 2 ** _SQUARE pixels
_SQUARES = _SIDE >> _SQUARE
_MAP = (_SQUARES + 2) * _SQUARES
_GRADIENT_SHARE = 0.55
_CROSSING_SHARE = 0.1  # enough crossing edges are hatching or a pattern
_HATCHED = 0.4
_EXCUSING_SCORE = 0.75  # a weaker fit may itself be made of the stray edges
_PAPER_SAMPLES_PER_SIDE, _PAPER_CONTRAST = 16, 0.22
_LANE_NUMBERS = np.arange(LANES, dtype=np.int32)

CLUTTER_SPACE = np.dtype(
    [("window", OCTAVE, 1), ("rows", "i2", 6 * (_SIDE + 64))]
    + [(name, "u1", _SIDE * (_SIDE + 1)) for name in ("edges", "gradients")]
    # The edge pixels, and for each 16 of them a bit each: it is stray, on the body, away from it.
    + [("pixels", "i4", _SIDE * _SIDE + LANES), ("kinds", "i4", (_SIDE * _SIDE // LANES, 3))]
    # By direction and row of squares, a bit for each square: it has a stray edge; that edge leaves.
    + [(name, "i8", (4, _SQUARES + 2)) for name in ("stray", "leaving")]
    + [("outside", "i8", 4)]  # stray pixels off the body, by quadrant
    + [("greys", "i4", 256)]
    # The same as a byte for each square, and by direction its stray pixels on the body.
    + [("marks", "u1", _MAP), ("counts", "u1", 4 * _MAP)]
)


@helper
def clutter(
    tables: Tables, space: Record, fits: np.ndarray, others: np.ndarray, fit: Record
) -> float:
    """The length of unexplained edges on the body, as a share of the outline's."""
    shape, octave = tables.shapes[fit.shape], tables.octaves[fit.octave]
    reach = fit.radius / (1 << fit.octave) + _RING
    if reach > _SIDE / 2 - 1 or shape.body_area == 0:
        return 0.0
    x, y = to_octave(fit.pose[X], fit.octave), to_octave(fit.pose[Y], fit.octave)
    left, top, window = max(0, int(x - reach)), max(0, int(y - reach)), space.window[0]
    window.width = min(octave.width, int(x + reach)) - left
    window.height = min(octave.height, int(y + reach)) - top
    window.origin, window.stride = octave.origin + top * octave.stride + left, octave.stride
    window.min_gradient = max(octave.min_gradient, _GRADIENT_SHARE * fit.gradient)
    if min(window.width, window.height) <= 0:
        return 0.0
    if shape.line_art:  # anywhere but on a drawing, what shows through a wire shape says nothing
        fit.drawn, fit.paper = _on_paper(tables.pixels, window, 2 * fit.gradient, space.greys)
        fit.crossing = 0.0
        if not fit.drawn:
            return 0.0
    gradient_edges(
        tables.pixels, window, space.edges, space.gradients, 0, _SIDE, 0, window.height, space.rows
    )

    count = _list_edges(space)
    foreign, inside = _find_strays(tables, space, fits, others, fit, left, top, count)
    if foreign == 0:
        return 0.0
    rows, enclosed = min((window.height >> _SQUARE) + 3, _SQUARES + 2), 0
    if inside:
        _mark_strays(space, rows, count)
        enclosed = _enclosed(space, rows, shape.line_art)
    zoom = fit.zoom / (1 << fit.octave)
    body, length = shape.body_area * zoom * zoom, PIXELS_PER_LENGTH * shape.length * zoom
    # A caption on one side does not make a shape's surroundings cluttered.
    a, b, c, d = space.outside[0], space.outside[1], space.outside[2], space.outside[3]
    outside = 4 * min(max(min(a, b), min(c, d)), max(a, b), max(c, d))  # the second lowest
    covered = (body**0.5 + 2 * LEAVING_CELLS * shape.line_art) ** 2
    expected = outside * body / max(window.width * window.height - covered, body / 4)
    crossing = inside - enclosed
    if shape.line_art:
        # Where lines cross it and are as dense all around, a few of them make any symbol.
        fit.crossing = crossing / length
        hatching = max(0.0, min(expected, foreign) - _HATCHED * length)
        return (enclosed + _CROSSING_SHARE / 2 * crossing + hatching) / length
    excess = max(0.0, enclosed - expected) + _CROSSING_SHARE * max(0.0, crossing - expected)
    return excess / length


@inline
def _on_paper(
    pixels: np.ndarray, window: Record, contrast: float, counts: np.ndarray
) -> tuple[bool, int]:
    """Whether most of the window has one tone, with the rest to one side of it; and that tone."""
    for level in range(len(counts)):
        counts[level] = 0
    side = _PAPER_SAMPLES_PER_SIDE
    for index in range(side * side):
        row, column = index * window.height // side**2, index % side * window.width // side
        counts[pixels[window.origin + row * window.stride + column]] += 1
    median, below = 0, counts[0]
    while 2 * below < side * side:
        median += 1
        below += counts[median]
    darker = lighter = 0
    for level in range(len(counts)):
        darker += counts[level] * (level < median - _PAPER_CONTRAST * contrast)
        lighter += counts[level] * (level > median + _PAPER_CONTRAST * contrast)
    return min(
        darker, lighter
    ) < 0.02 * side * side and darker + lighter < 0.5 * side * side, median


@inline
def _list_edges(space: Record) -> int:
    window, count = space.window[0], 0
    for start in range(0, window.width, 64):
        wanted = -1 if window.width - start >= 64 else (1 << (window.width - start)) - 1
        for at in range(start, window.height * _SIDE, _SIDE):
            found = bits(load(space.edges, at, 64) != 0) & wanted
            slot, count = count, count + count_ones(found)
            while found:
                for step in range(8):  # spare writes cost less than a loop of unforeseen length
                    space.pixels[np.uint64(slot + step)] = at + lowest_one(found)
                    found &= found - 1
                slot += 8
    store(space.pixels, count, splat(0, np.int32, LANES))
    return count


@inline
def _find_strays(
    tables: Tables,
    space: Record,
    fits: np.ndarray,
    others: np.ndarray,
    fit: Record,
    left: int,
    top: int,
    count: int,
) -> tuple[int, int]:
    """Sort the listed edge pixels into kinds, and count the strays around the shape.

    Returns the edge pixels on the body that the fit does not explain, and that no fit does.
    """
    window, foreign, inside = space.window[0], 0, 0
    distance = CLOSE if pixel_copy(fit) else AROUND
    ones = splat(1, np.float32, LANES)
    for quadrant in range(4):
        space.outside[quadrant] = 0
    for first in range(0, count, LANES):
        pixels = load(space.pixels, first, LANES)
        column, row = pixels & (_SIDE - 1), pixels >> _SIDE_BITS
        x = from_octave(convert(column + left, np.float32), fit.octave) - fit.pose[X]
        y = from_octave(convert(row + top, np.float32), fit.octave) - fit.pose[Y]
        nx, ny = gradient_at(tables.pixels, window, row * window.stride + column)
        points = Points(x, y, nx, ny, ones * 0, ones)
        cells, known = look_up(tables, fit, fit, points, distance)
        strays = ~bits(known) & bits(load(_LANE_NUMBERS, 0, LANES) < count - first)
        on_body, away = bits(cells & BODY != 0), ~bits(cells & SHELTERED != 0)
        foreign += count_ones(strays & on_body)
        for other in others if strays & on_body else others[:0]:
            if fits[other].score >= _EXCUSING_SCORE:
                strays &= ~(on_body & bits(explained(tables, fits[other], fit, points, AROUND)))
        inside += count_ones(strays & on_body)
        kinds = space.kinds[first // LANES]
        kinds[0], kinds[1], kinds[2] = strays, on_body, away
        right, lower = bits(column * 2 > window.width), bits(row * 2 > window.height)
        for quadrant in range(4):
            within = (right if quadrant & 1 else ~right) & (lower if quadrant & 2 else ~lower)
            space.outside[quadrant] += count_ones(strays & away & ~on_body & within)
    return foreign, inside


@inline
def _mark_strays(space: Record, rows: int, count: int) -> None:
    """Note the squares with unexplained edges."""
    nothing = splat(0, np.uint8, _SQUARES)
    for at in range(0, rows * _SQUARES, _SQUARES):
        store(space.marks, at, nothing)
        for direction in range(4):
            store(space.counts, direction * _MAP + at, nothing)
    for first in range(0, count, LANES):
        kinds = space.kinds[first // LANES]
        strays, on_body, away = np.int64(kinds[0]), kinds[1], kinds[2]
        while strays:
            lane = lowest_one(strays)
            strays &= strays - 1
            _mark(
                space, space.pixels[np.uint64(first + lane)], on_body >> lane & 1, away >> lane & 1
            )
    for row in range(rows):
        marks = load(space.marks, row * _SQUARES, _SQUARES)
        for direction in range(4):
            space.stray[direction, row] = bits(marks & 1 << direction != 0)
            space.leaving[direction, row] = bits(marks & 16 << direction != 0)


@inline
def _mark(space: Record, pixel: int, on_body: int, away: int) -> None:
    square = ((pixel >> _SIDE_BITS + _SQUARE) + 1) * _SQUARES + ((pixel & _SIDE - 1) >> _SQUARE)
    types = np.int64(space.edges[np.uint64(pixel)])
    directions = (types | types >> 4) & 15
    space.marks[np.uint64(square)] |= directions * (1 + 16 * away)
    # A pixel of two types counts once.
    space.counts[np.uint64(lowest_one(directions) * _MAP + square)] += on_body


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
                count += space.counts[direction * _MAP + row * _SQUARES + lowest_one(squares)]
                squares &= squares - 1
    return count
