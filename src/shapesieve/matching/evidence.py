"""How much of a fit's outline the image shows, and how likely that is to be chance."""

import math

import numpy as np

from shapesieve.chance import log_binomial_tail
from shapesieve.compiler import Record, helper, inline
from shapesieve.edges.probe import LANES, REACH, Sighting
from shapesieve.geometry import FORM_SIZE, X, Y
from shapesieve.matching.fits import Points, Scene, explained, outline_at, points_of, sight
from shapesieve.shapes.library import AROUND
from shapesieve.simd import Lanes, fabs, load, maximum, minimum, splat, store, total, where

# Amit's eq 5, for an edge that shows with probability p on a shape and q elsewhere.
_P, _Q = 0.8, 0.05
ALPHA = math.log(_P * (1 - _Q) / ((1 - _P) * _Q))
BETA = math.log((1 - _Q) / (1 - _P))

SCORED_BLOCKS = 16
_ROW = SCORED_BLOCKS * LANES
_OFFSET, _AGREEMENT, _SLOPE = 0, _ROW, 2 * _ROW
SIGHTINGS_SIZE = 3 * _ROW

# A point has full credit up to the first offset, in pixels, and none beyond the second.
_ON, _OFF = 0.9, 1.7
_SEEN_AGREEMENT = math.cos(math.radians(32))

# Ever stricter meanings of "an edge is here": offset, agreement, and share of the fit's slope.
_PRECISIONS = (
    (1.4, _SEEN_AGREEMENT, 0.0),
    (0.8, math.cos(math.radians(22)), 0.3),
    (0.35, math.cos(math.radians(13)), 0.5),
)
_DECOY_BLOCKS = 10
_DECOYS = np.arange(_DECOY_BLOCKS * LANES) * np.array([[0.7548776662], [0.5698402910]]) % 1 * 2 - 1
_DECOY_X, _DECOY_Y = _DECOYS.astype(np.float32)
_UNSEEN_DECOYS = 1.0  # a clean background has few edges, not none


@inline
def credit(seen: Sighting) -> Lanes:
    """How far each point counts as seen, from 0 to 1."""
    closeness = minimum(maximum((_OFF - fabs(seen.offset)) * (1 / (_OFF - _ON)), 0), 1)
    return where((seen.slope > 0) & (seen.agreement > _SEEN_AGREEMENT), closeness, 0)


@inline
def log_likelihood_ratio(length: float, share: float) -> float:
    """Amit's eq 5, against background, for an outline of which a share is seen."""
    return length * (ALPHA * share - BETA)


@helper
def measure(scene: Scene, sightings: np.ndarray, fit: Record, octave: int) -> None:
    """Score the fit on an octave, and leave what each point saw in `sightings`."""
    fit.octave, fit.outline = octave, outline_at(scene, fit, octave)
    outline = scene.outlines[fit.outline]
    live = credits = errors = slopes = sharpness = splat(0, np.float32, LANES)
    for index in range(min(outline.blocks, SCORED_BLOCKS)):
        points = points_of(scene.blocks[outline.first + index], fit)
        seen = sight(scene, fit, points, octave)
        earned = credit(seen)
        live, credits, slopes = live + points.live, credits + earned, slopes + earned * seen.slope
        errors += earned * minimum(seen.offset * seen.offset + 6 * (1 - seen.agreement), 1)
        sharpness += earned * seen.sharpness
        store(sightings, _OFFSET + index * LANES, fabs(seen.offset))
        store(sightings, _AGREEMENT + index * LANES, seen.agreement)
        store(sightings, _SLOPE + index * LANES, seen.slope)
    earned = max(total(credits), 1e-9)
    fit.score, fit.slope = total(credits) / total(live), total(slopes) / earned
    fit.blur = outline.sharpness * earned / max(total(sharpness), 1e-9)
    # Between two fits that see the same points, the closer one is the better explanation.
    quality = fit.score - 0.2 * total(errors) / total(live)
    fit.evidence = log_likelihood_ratio(scene.shapes[fit.shape].length * fit.zoom, quality)


@helper
def false_alarms(scene: Scene, sightings: np.ndarray, fit: Record, area: float) -> float:
    """The expected number of fits this good in `area` pixels like those around this one.

    Call it after `measure`. Each prototype and each precision gets an equal part of the allowance.
    """
    outline, freedom = scene.outlines[fit.outline], scene.freedoms[fit.shape]
    blocks, shrink = min(outline.blocks, SCORED_BLOCKS), 1 / (1 << fit.octave)
    live = total(_live_points(scene, outline.first, blocks))
    densities, least = _edge_densities(scene, fit), 0.0
    for index in range(len(_PRECISIONS)):
        tolerance, agreement, share = _PRECISIONS[index]
        hits = splat(0, np.float32, LANES)
        for at in range(0, blocks * LANES, LANES):
            close = load(sightings, _OFFSET + at, LANES) < tolerance
            close &= load(sightings, _AGREEMENT + at, LANES) > agreement
            hits += where(close & (load(sightings, _SLOPE + at, LANES) > share * fit.slope), 1, 0)
        step = 2 * tolerance
        poses = max(1.0, area * (shrink / step) ** 2) * freedom.variants
        for k in range(FORM_SIZE):
            poses *= max(1.0, freedom.travel[k] * fit.zoom * shrink / step)
        chance = min(densities[index] * step, 0.99)
        tail = log_binomial_tail(total(hits) / live * outline.freedom, outline.freedom, chance)
        least = min(least, math.log(poses) + tail) if index else math.log(poses) + tail
    return math.exp(least) * len(_PRECISIONS) * len(scene.shapes)


@inline
def _live_points(scene: Scene, first: int, blocks: int) -> Lanes:
    return load(scene.blocks[first + blocks - 1].live, 0, LANES) + (blocks - 1)


@inline
def _edge_densities(scene: Scene, fit: Record) -> tuple[float, float, float]:
    """Edges per pixel across the outline's directions, around the fit, at each precision.

    The outline's points are scattered over the window as decoys. The fit's own edges are left out.
    """
    outline, frame = scene.outlines[fit.outline], scene.octaves[0]
    reach = fit.radius + 4 * (1 << fit.octave)
    tried = loose = fair = strict = splat(0, np.float32, LANES)
    for index in range(_DECOY_BLOCKS):
        own = points_of(scene.blocks[outline.first + index % outline.blocks], fit)
        x = load(_DECOY_X, index * LANES, LANES) * reach
        y = load(_DECOY_Y, index * LANES, LANES) * reach
        inside = (fabs(x + (fit.pose[X] - frame.width / 2)) < frame.width / 2) & (
            fabs(y + (fit.pose[Y] - frame.height / 2)) < frame.height / 2
        )
        decoys = Points(x, y, own.nx, own.ny, own.free, where(inside, 1, 0))
        seen = sight(scene, fit, decoys, fit.octave)
        weight = where(explained(scene, fit, fit, decoys, AROUND), 0, decoys.live)
        tried += weight
        loose += where(_counts(seen, fit, 0), weight, 0)
        fair += where(_counts(seen, fit, 1), weight, 0)
        strict += where(_counts(seen, fit, 2), weight, 0)
    pixels = (total(tried) + 1) * 2 * REACH * 0.9  # a probe's mean length across the edge
    return (
        (total(loose) + _UNSEEN_DECOYS) / pixels,
        (total(fair) + _UNSEEN_DECOYS) / pixels,
        (total(strict) + _UNSEEN_DECOYS) / pixels,
    )


@inline
def _counts(seen: Sighting, fit: Record, precision: int) -> Lanes:
    _, agreement, share = _PRECISIONS[precision]
    return (seen.agreement > agreement) & (seen.slope > share * fit.slope)
