"""Could something lying across a shape account for what is missing, or is it another shape?"""

import math

import numpy as np

from shapesieve.compiler import Record, helper, inline
from shapesieve.edges.probe import LANES
from shapesieve.matching.evidence import credit
from shapesieve.matching.fits import Scene, look_up, points_of, sight
from shapesieve.shapes.body import SHELTERED
from shapesieve.shapes.library import AROUND, SCORED_BLOCKS
from shapesieve.simd import load, splat, store, total, where

_ROW = SCORED_BLOCKS * LANES
_DIRECTIONS, _DEPTHS = 16, 12

PLAUSIBILITY_SPACE = np.dtype([(name, "f4", _ROW) for name in ("x", "y", "missing")])

# Junctions and crossing lines take some of a drawn symbol's edges. More is a stroke that is absent.
_GAPS_IN_A_SYMBOL = 0.15
_ABSENT_STROKE_WEIGHT = 8.0
_LINE_ART_TOLERANCE = 0.5
_HOLLOW = 0.5  # losing this much more of the inside than of the rim counts as clutter itself


@helper
def weigh_missing(scene: Scene, space: Record, fit: Record) -> None:
    """Set the part of the user's `max_clutter` that a fit may have, and add to its clutter.

    Edges missing here and extra ones there suggest another shape, above all where the rim is
    whole: nothing that lies across a shape hides only its inside.
    """
    outline = scene.outlines[fit.outline]
    count = min(outline.blocks, SCORED_BLOCKS) * LANES
    inner = inner_seen = rim = rim_seen = splat(0, np.float32, LANES)
    for at in range(0, count, LANES):
        points = points_of(scene.blocks[outline.first + at // LANES], fit)
        earned = credit(sight(scene, fit, points, fit.octave))
        cells = look_up(scene, fit, fit, points, AROUND)[0]
        sheltered = where(cells & SHELTERED != 0, points.live, 0)
        inner, inner_seen = inner + sheltered, inner_seen + sheltered * earned
        rim, rim_seen = rim + points.live - sheltered, rim_seen + (1 - sheltered) * earned
        store(space.x, at, points.x)
        store(space.y, at, points.y)
        store(space.missing, at, points.live - 2 * earned)
    fit.tolerance = min(max(2 * fit.score - 0.8, 0.5), 1.0)
    if fit.drawn:
        gaps = 1 - fit.score - _hidden_from_one_side(space, count, fit.radius) / total(inner + rim)
        fit.clutter += _ABSENT_STROKE_WEIGHT * max(
            0.0, gaps - _GAPS_IN_A_SYMBOL * min(1, 5 * fit.score - 3)
        )
        fit.tolerance *= _LINE_ART_TOLERANCE
    else:
        lost = (total(rim_seen) + 1) / (total(rim) + 1) - (total(inner_seen) + 8) / (
            total(inner) + 8
        )
        fit.clutter += max(0.0, lost - _HOLLOW) * total(inner) / total(inner + rim)
        fit.tolerance *= min(max(2.1 - 4 * lost, 0.12), 1.0)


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
