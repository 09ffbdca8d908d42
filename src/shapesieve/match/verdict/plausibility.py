"""Could something lying across a shape account for what is missing, or is it another shape?"""

import math

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.geometry import X, Y, to_octave
from shapesieve.core.vectors import (
    Lanes,
    convert,
    fabs,
    gather_words,
    load,
    maximum,
    minimum,
    splat,
    store,
    total,
    where,
)
from shapesieve.edges.probe import LANES
from shapesieve.match.fit.fits import Points, Tables, look_up, points_of, sight
from shapesieve.match.shapes.body import SHELTERED
from shapesieve.match.shapes.library import AROUND, SCORED_BLOCKS
from shapesieve.match.verdict.evidence import credit, pixel_copy

_ROW = SCORED_BLOCKS * LANES
_DIRECTIONS, _DEPTHS = 16, 12

PLAUSIBILITY_SPACE = np.dtype([(name, "f4", _ROW) for name in ("x", "y", "missing")])

_BESIDE_PX = 0.6
_INK_PER_GRADIENT = 0.6
_GAPS_IN_A_SYMBOL = 0.06  # more of a drawn outline than this on bare paper is an absent stroke
_ABSENT_STROKE_WEIGHT, _RUNNING_ON_WEIGHT = 8.0, 2.5
_LINE_ART_TOLERANCE = 0.5
_HOLLOW = 0.5  # losing this much more of the inside than of the rim counts as clutter itself


@helper
def weigh_missing(tables: Tables, space: Record, fit: Record) -> None:
    """Set the part of the user's `max_clutter` that a fit may have, and add to its clutter.

    Edges missing here and extra ones there suggest another shape, above all where the rim is
    whole: nothing that lies across a shape hides only its inside.
    """
    outline = tables.outlines[fit.outline]
    count = min(outline.blocks, SCORED_BLOCKS) * LANES
    absent = inner = inner_seen = rim = rim_seen = splat(0, np.float32, LANES)
    for at in range(0, count, LANES):
        points = points_of(tables.blocks[outline.first + at // LANES], fit)
        earned = credit(sight(tables, fit, points, fit.octave), fit)
        cells = look_up(tables, fit, fit, points, AROUND)[0]
        sheltered = where(cells & SHELTERED != 0, points.live, 0)
        inner, inner_seen = inner + sheltered, inner_seen + sheltered * earned
        rim, rim_seen = rim + points.live - sheltered, rim_seen + (1 - sheltered) * earned
        store(space.x, at, points.x)
        store(space.y, at, points.y)
        missing = points.live - earned
        if fit.drawn:  # an edge that ink covers is no absent stroke
            for side in -_BESIDE_PX, _BESIDE_PX:
                missing = where(_blank(tables, fit, points, side), missing, 0)
                if not pixel_copy(fit):  # and a stroke may be drawn a little off
                    missing *= where(_blank(tables, fit, points, 3 * side), 1, 0.7)
        absent += missing
        store(space.missing, at, missing - earned)
    fit.tolerance = min(max(2 * fit.score - 0.8, 0.5), 1.0)
    if fit.drawn:
        gaps = (total(absent) - _hidden_from_one_side(space, count, fit.radius)) / total(
            inner + rim
        )
        allowed = _GAPS_IN_A_SYMBOL * min(max(5 * fit.score - 3.4, 0.0), 1.0)
        fit.clutter += _ABSENT_STROKE_WEIGHT * max(0.0, gaps - allowed)
        # A symbol that is cut short, with strokes running on from it, is part of another.
        fit.clutter += _RUNNING_ON_WEIGHT * fit.crossing * total(absent) / total(inner + rim)
        fit.tolerance *= _LINE_ART_TOLERANCE
        return
    rim_share = (total(rim_seen) + 1) / (total(rim) + 1)
    lost = rim_share - (total(inner_seen) + 8) / (total(inner) + 8)
    lost *= min(max((rim_share - 0.82) / 0.08, 0.0), 1.0)  # a bar across it breaks the rim too
    fit.clutter += max(0.0, lost - _HOLLOW) * total(inner) / total(inner + rim)
    fit.tolerance *= min(max(2.3 - 6 * lost, 0.12), 1.0)


@inline
def _blank(tables: Tables, fit: Record, points: Points, side: float) -> Lanes:
    """Whether there is bare paper `side` pixels along the normal."""
    octave = tables.octaves[fit.octave]
    x = to_octave(points.x + fit.pose[X], fit.octave) + points.nx * side + 0.5
    y = to_octave(points.y + fit.pose[Y], fit.octave) + points.ny * side + 0.5
    column = convert(minimum(maximum(x, 0), octave.width - 1), np.int32)
    row = convert(minimum(maximum(y, 0), octave.height - 1), np.int32)
    grey = gather_words(tables.pixels, octave.origin, row * octave.stride + column) & 255
    return fabs(convert(grey, np.float32) - fit.paper) < _INK_PER_GRADIENT * fit.gradient


@inline
def _hidden_from_one_side(space: Record, count: int, radius: float) -> float:
    """The most by which missing points outnumber seen ones beyond any straight line."""
    best = 0.0
    for direction in range(_DIRECTIONS):
        angle = math.tau * direction / _DIRECTIONS
        cos, sin = math.cos(angle), math.sin(angle)
        for depth in range(_DEPTHS):
            beyond = splat(0, np.float32, LANES)
            for at in range(0, count, LANES):
                along = load(space.x, at, LANES) * cos + load(space.y, at, LANES) * sin
                beyond += where(along > radius * depth / _DEPTHS, load(space.missing, at, LANES), 0)
            best = max(best, total(beyond))
    return best
