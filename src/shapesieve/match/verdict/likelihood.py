"""A fit's log likelihood ratio against background: Amit's eq 3, less the costs of its freedom."""

import math

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.vectors import Lanes, fabs, maximum, minimum, splat, store, total, where
from shapesieve.edges.probe import LANES, Sighting
from shapesieve.match.fit.fits import Tables, outline_at, points_of, sight
from shapesieve.match.fit.warp import flexing
from shapesieve.match.shapes.library import SCORED_BLOCKS

BLURRED = 1.8
"""A fit whose edges are this many times softer than its template's moves up an octave."""

_ROW = SCORED_BLOCKS * LANES
OFFSETS, AGREEMENTS, GRADIENTS = 0, _ROW, 2 * _ROW
SIGHTINGS_SIZE = 3 * _ROW

# A point has full credit up to the first offset, in pixels, and none beyond the second.
_ON, _OFF = 0.9, 1.7
_SMALL_RADIUS, _SMALLEST_TOLERANCE = 14, 0.6  # a small shape is allowed less
EXACT_PX = 0.15
SEEN_AGREEMENT = math.cos(math.radians(32))

# Amit's eq 5, for an edge that shows with probability p on its shape and q on anything else.
_P, _Q = 0.85, 0.15
ALPHA, BETA = math.log(_P * (1 - _Q) / ((1 - _P) * _Q)), math.log((1 - _Q) / (1 - _P))
# Costs, as shares of the outline: for a loose fit, for flexing at all and by how much, for letting
# edges flip, and for clutter.
_MISFIT, _FLEXING, _FLEX, _FLIPPING, _CLUTTER, _MOST_CLUTTER = 0.2, 0.02, 0.4, 0.1, 0.4, 0.6


@inline
def credit(seen: Sighting, fit: Record) -> Lanes:
    """How far each point counts as seen, from 0 to 1."""
    offset = fabs(seen.offset) * (
        1 / min(max(fit.radius / _SMALL_RADIUS, _SMALLEST_TOLERANCE), 1.0)
    )
    closeness = minimum(maximum((_OFF - offset) * (1 / (_OFF - _ON)), 0), 1)
    return where((seen.gradient > 0) & (seen.agreement > SEEN_AGREEMENT), closeness, 0)


@inline
def misfit(seen: Sighting) -> Lanes:
    """How far each point is from a perfect fit, from 0 to 1."""
    return minimum(seen.offset * seen.offset + 6 * (1 - seen.agreement), 1)


@inline
def likelihood_of(length: float, share: float) -> float:
    return length * (ALPHA * share - BETA)


@inline
def cost_of_freedom(fit: Record) -> float:
    """What a fit's liberties take from the ratio, for each pixel of its outline."""
    return ALPHA * ((fit.supple != 0) * (_FLEXING + _FLEX * flexing(fit)) + _FLIPPING * fit.free)


@inline
def cost_of_clutter(fit: Record) -> float:
    """The same for its differences. Another shape still explains the edges that it shares."""
    return ALPHA * _CLUTTER * min(fit.clutter, _MOST_CLUTTER)


@helper
def measure(tables: Tables, sightings: np.ndarray, fit: Record, octave: int) -> None:
    """Score the fit on an octave, and leave what each point saw in `sightings`."""
    fit.octave, fit.outline = octave, outline_at(tables, fit, octave)
    outline = tables.outlines[fit.outline]
    live = credits = errors = exact = gradients = sharpness = squares = splat(0, np.float32, LANES)
    for index in range(min(outline.blocks, SCORED_BLOCKS)):
        points = points_of(tables.blocks[outline.first + index], fit)
        seen = sight(tables, fit, points, octave)
        earned = credit(seen, fit)
        live, credits = live + points.live, credits + earned
        gradients += earned * seen.gradient
        errors += earned * misfit(seen)
        squares += earned * seen.offset * seen.offset
        exact += where(fabs(seen.offset) < EXACT_PX, earned, 0)
        sharpness += earned * seen.sharpness
        store(sightings, OFFSETS + index * LANES, fabs(seen.offset))
        store(sightings, AGREEMENTS + index * LANES, seen.agreement)
        store(sightings, GRADIENTS + index * LANES, seen.gradient)
    earned = max(total(credits), 1e-9)
    fit.score, fit.gradient = total(credits) / total(live), total(gradients) / earned
    fit.exact, fit.error = total(exact) / total(live), math.sqrt(total(squares) / earned)
    fit.blur = outline.sharpness * earned / max(total(sharpness), 1e-9)
    # Between two fits that see the same points, the closer one is the better explanation.
    share = fit.score - _MISFIT * total(errors) / total(live)
    length = tables.shapes[fit.shape].length * fit.zoom
    fit.likelihood = likelihood_of(length, share) - length * cost_of_freedom(fit)
