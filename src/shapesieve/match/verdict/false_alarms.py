"""How many fits as good as this one chance alone would give."""

import math

import numpy as np

from shapesieve.bounds.chance import log_binomial_tail, log_joint_tail
from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.geometry import FORM_SIZE, X, Y
from shapesieve.core.vectors import Lanes, fabs, load, splat, total, where
from shapesieve.edges.probe import LANES, REACH, Sighting
from shapesieve.match.fit.fits import Points, Tables, explained, outline_at, points_of, sight
from shapesieve.match.fit.warp import flexing
from shapesieve.match.shapes.charts import AROUND
from shapesieve.match.shapes.library import GROUPS, SCORED_BLOCKS, lanes_of
from shapesieve.match.verdict.likelihood import (
    AGREEMENTS,
    EXACT_PX,
    GRADIENTS,
    OFFSETS,
    SEEN_AGREEMENT,
)

_COPY = 0.93  # a fit with that share of its points exact is a copy

# Ever stricter meanings of "an edge is here": offset, agreement, and share of the fit's gradient.
_PRECISIONS = (
    (1.4, SEEN_AGREEMENT, 0.0),
    (0.8, math.cos(math.radians(22)), 0.3),
    (0.35, math.cos(math.radians(13)), 0.5),
)
# Blocks of decoys for each direction: a few settle most fits, and a close call gets many.
_FEW_DECOYS, _MANY_DECOYS, _CLOSE_CALL = 2, 12, (1e-7, 1e4)
_DECOYS = (
    np.arange(GROUPS * _MANY_DECOYS * LANES) * np.array([[0.7548776662], [0.5698402910]]) % 1 * 2
    - 1
)
SCATTER_X, SCATTER_Y = _DECOYS.astype(np.float32)
_COPIED_RUN = 1e-4
_FEWEST_TRIALS = 1.5
_UNSEEN_DECOYS = 0.5  # a clean background has few edges, not none


@helper
def false_alarms(tables: Tables, sightings: np.ndarray, fit: Record, area: float) -> float:
    """The expected number of fits this good in `area` pixels like those around this one.

    Call it after `measure`. Each prototype and each precision gets an equal part of the allowance.
    """
    expected = _false_alarms(tables, sightings, fit, area, _FEW_DECOYS)
    if _CLOSE_CALL[0] < expected < _CLOSE_CALL[1]:
        return _false_alarms(tables, sightings, fit, area, _MANY_DECOYS)
    return expected


@helper
def _false_alarms(
    tables: Tables, sightings: np.ndarray, fit: Record, area: float, decoys: int
) -> float:
    freedom, shrink = tables.freedoms[fit.shape], 1 / (1 << fit.octave)
    tails, tests = (0.0, 0.0, 0.0), 0
    for group in range(GROUPS):
        trials, loose, fair, strict = _trials_met(tables, sightings, fit, group)
        if trials < _FEWEST_TRIALS:
            continue
        densities = _edge_densities(tables, fit, group, decoys)
        tails = (
            tails[0] + _log_tail(fit, 0, loose, trials, densities[0]),
            tails[1] + _log_tail(fit, 1, fair, trials, densities[1]),
            tails[2] + _log_tail(fit, 2, strict, trials, densities[2]),
        )
        tests += 1
    least = math.inf
    for precision in range(len(_PRECISIONS)):
        step = 2 * _tolerance(fit, precision)
        poses = max(1.0, area * (shrink / step) ** 2) * freedom.variants
        for k in range(FORM_SIZE):
            poses *= max(1.0, freedom.travel[k] * fit.zoom * shrink / step)
        poses *= (2 + flexing(fit) * fit.radius * shrink / step) ** fit.supple * (1 + fit.free)
        least = min(least, math.log(poses) + log_joint_tail(tails[precision], tests))
    return math.exp(least) * len(_PRECISIONS) * len(tables.shapes)


@inline
def _tolerance(fit: Record, precision: int) -> float:
    strictest = precision == len(_PRECISIONS) - 1
    return EXACT_PX if strictest and fit.exact > _COPY else _PRECISIONS[precision][0]


@inline
def _log_tail(fit: Record, precision: int, hits: float, trials: float, density: float) -> float:
    return log_binomial_tail(hits, trials, min(density * 2 * _tolerance(fit, precision), 0.99))


@inline
def _trials_met(
    tables: Tables, sightings: np.ndarray, fit: Record, group: int
) -> tuple[float, float, float, float]:
    """The trials of one direction, and those that succeed at each precision."""
    outline = tables.outlines[fit.outline]
    every = loose = fair = strict = splat(0, np.float32, LANES)
    for index in range(min(outline.blocks, SCORED_BLOCKS)):
        block, at = tables.blocks[outline.first + index], index * LANES
        trials = where(fabs(lanes_of(block.group) - group) < 0.5, lanes_of(block.trials), 0)
        offset, gradient = (
            load(sightings, OFFSETS + at, LANES),
            load(sightings, GRADIENTS + at, LANES),
        )
        seen = Sighting(offset, gradient, load(sightings, AGREEMENTS + at, LANES), gradient)
        every += trials
        loose += where(_counts(seen, fit, 0) & (offset < _tolerance(fit, 0)), trials, 0)
        fair += where(_counts(seen, fit, 1) & (offset < _tolerance(fit, 1)), trials, 0)
        strict += where(_counts(seen, fit, 2) & (offset < _tolerance(fit, 2)), trials, 0)
    return total(every), total(loose), total(fair), total(strict)


@inline
def _edge_densities(
    tables: Tables, fit: Record, group: int, blocks: int
) -> tuple[float, float, float]:
    """Edges of one direction per pixel across it, around the fit, at each precision.

    Outline points are scattered over the window as decoys. The fit's own edges are left out.
    """
    outline, frame = tables.outlines[fit.outline], tables.octaves[0]
    own = points_of(tables.blocks[outline.first + outline.blocks + group], fit)
    reach = fit.radius + 4 * (1 << fit.octave)
    tried = loose = fair = strict = splat(0, np.float32, LANES)
    for index in range(group * blocks, (group + 1) * blocks):
        x = load(SCATTER_X, index * LANES, LANES) * reach
        y = load(SCATTER_Y, index * LANES, LANES) * reach
        inside = fabs(x + (fit.pose[X] - frame.width / 2)) < frame.width / 2
        inside &= fabs(y + (fit.pose[Y] - frame.height / 2)) < frame.height / 2
        decoys = Points(x, y, own.nx, own.ny, own.free, where(inside, 1, 0))
        seen = sight(tables, fit, decoys, fit.octave)
        weight = where(explained(tables, fit, fit, decoys, AROUND), 0, decoys.live)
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
    return (seen.agreement > agreement) & (seen.gradient > share * fit.gradient)


@helper
def false_alarms_of_copy(tables: Tables, fit: Record, area: float) -> float:
    """For a fit with its template's own pixels. Each run of the outline is then a rare event."""
    trials = tables.outlines[outline_at(tables, fit, 0)].trials + _FEWEST_TRIALS
    return area * len(tables.shapes) * _COPIED_RUN**trials
