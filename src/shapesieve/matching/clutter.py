"""Edges on a fit's body that no fit explains: the mark of a richer shape than the model's.

Only edges about as strong as the outline count. Those that run on past the shape belong to
something lying across it, and the surroundings say how many more to expect by chance.
"""

import numpy as np

from shapesieve.compiler import Record, helper, inline
from shapesieve.edges.operators import gradient_edges
from shapesieve.edges.probe import LANES, gradient_at
from shapesieve.edges.pyramid import OCTAVE
from shapesieve.geometry import X, Y, from_octave, to_octave
from shapesieve.matching.evidence import pixel_copy
from shapesieve.matching.fits import Points, Scene, explained, look_up
from shapesieve.shapes.body import BODY, LEAVING_CELLS, SHELTERED
from shapesieve.shapes.library import AROUND, CLOSE
from shapesieve.simd import bits, count_ones, load, lowest_one, splat, where

_SIDE = 256
_RING = 11  # pixels of surroundings beyond the shape's enclosing circle
_SQUARE = 2  # edges are linked through squares of 2 ** _SQUARE pixels
_SQUARES = _SIDE >> _SQUARE
_SLOPE_SHARE = 0.55
_PIXELS_PER_LENGTH = 1.2  # slanted edges are thicker than one pixel
_CROSSING_SHARE = 0.1  # enough crossing edges are hatching or a pattern
_HATCHED = 0.4
_EXCUSING_SCORE = 0.75  # a weaker fit may itself be made of the stray edges
_PAPER_SAMPLES_PER_SIDE, _PAPER_CONTRAST = 16, 0.22
_LANE_NUMBERS = np.arange(LANES, dtype=np.int32)

CLUTTER_SPACE = np.dtype(
    [("window", OCTAVE, 1), ("rows", "i2", 6 * (_SIDE + 64))]
    + [(name, "u1", _SIDE * (_SIDE + 1)) for name in ("edges", "slopes")]
    + [(name, kind, _SIDE + 2 * LANES) for name, kind in (("x", "f4"), ("y", "f4"), ("at", "i4"))]
    # By direction and row of squares, a bit for each square: it has a stray edge; that edge leaves.
    + [(name, "i8", (4, _SQUARES + 2)) for name in ("stray", "leaving")]
    + [("outside", "i8", 4)]  # stray pixels off the body, by quadrant
    + [("greys", "i4", 256)]
    + [("counts", "u1", (4, _SQUARES + 2, _SQUARES))]
)


@helper
def clutter(
    scene: Scene, space: Record, fits: np.ndarray, others: np.ndarray, fit: Record
) -> float:
    """The length of unexplained edges on the body, as a share of the outline's."""
    shape, octave = scene.shapes[fit.shape], scene.octaves[fit.octave]
    reach = fit.radius / (1 << fit.octave) + _RING
    if reach > _SIDE / 2 - 1 or shape.body_area == 0:
        return 0.0
    x, y = to_octave(fit.pose[X], fit.octave), to_octave(fit.pose[Y], fit.octave)
    left, top, window = max(0, int(x - reach)), max(0, int(y - reach)), space.window[0]
    window.width = min(octave.width, int(x + reach)) - left
    window.height = min(octave.height, int(y + reach)) - top
    window.origin, window.stride = octave.origin + top * octave.stride + left, octave.stride
    window.min_slope = max(octave.min_slope, _SLOPE_SHARE * fit.slope)
    if min(window.width, window.height) <= 0:
        return 0.0
    if shape.line_art:  # anywhere but on a drawing, what shows through a wire shape says nothing
        fit.drawn, fit.paper = _on_paper(scene.pixels, window, 2 * fit.slope, space.greys)
        fit.crossing = 0.0
        if not fit.drawn:
            return 0.0
    gradient_edges(
        scene.pixels, window, space.edges, space.slopes, 0, _SIDE, 0, window.height, space.rows
    )

    rows = min((window.height >> _SQUARE) + 3, _SQUARES + 2)
    for direction in range(4):
        space.outside[direction] = 0
        for row in range(rows):
            space.stray[direction, row] = space.leaving[direction, row] = 0
    foreign, inside = _mark_strays(scene, space, fits, others, fit, left, top)
    if foreign == 0:
        return 0.0
    enclosed = _enclosed(space, rows, shape.line_art)
    zoom = fit.zoom / (1 << fit.octave)
    body, length = shape.body_area * zoom * zoom, _PIXELS_PER_LENGTH * shape.length * zoom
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
def _mark_strays(
    scene: Scene,
    space: Record,
    fits: np.ndarray,
    others: np.ndarray,
    fit: Record,
    left: int,
    top: int,
) -> tuple[int, int]:
    """Note the squares with unexplained edges.

    Returns the edge pixels on the body that the fit does not explain, and that no fit does.
    """
    window, count, foreign, inside = space.window[0], 0, 0, 0
    distance = CLOSE if pixel_copy(fit) else AROUND
    ones = splat(1, np.float32, LANES)
    for row in range(window.height):
        for start in range(0, window.width, 32):
            found = bits(load(space.edges, row * _SIDE + start, 32) != 0)
            while found:
                column = start + lowest_one(found)
                found &= found - 1
                space.x[count], space.y[count] = column, row
                space.at[count] = row * window.stride + column
                count += 1
        while count >= LANES or (count > 0 and row == window.height - 1):
            first = max(0, count - LANES)
            x = from_octave(load(space.x, first, LANES) + left, fit.octave) - fit.pose[X]
            y = from_octave(load(space.y, first, LANES) + top, fit.octave) - fit.pose[Y]
            listed = load(_LANE_NUMBERS, 0, LANES) < count - first
            nx, ny = gradient_at(
                scene.pixels, window, where(listed, load(space.at, first, LANES), 0)
            )
            points = Points(x, y, nx, ny, ones * 0, ones)
            cells, known = look_up(scene, fit, fit, points, distance)
            strays = ~bits(known) & bits(listed)
            on_body, sheltered = bits(cells & BODY != 0), bits(cells & SHELTERED != 0)
            foreign += count_ones(strays & on_body)
            for other in others if strays & on_body else others[:0]:
                if fits[other].score >= _EXCUSING_SCORE:
                    strays &= ~(on_body & bits(explained(scene, fits[other], fit, points, AROUND)))
            inside += count_ones(strays & on_body)
            while strays:
                lane = lowest_one(strays)
                strays &= strays - 1
                _mark(space, first + lane, on_body >> lane & 1, ~sheltered >> lane & 1)
            count = first
    return foreign, inside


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
