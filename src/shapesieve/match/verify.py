"""Turn detections into accepted fits, the most promising first.

A detection that lies on the edges of a fit that it could not beat is never refined.
"""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, helper, inline, kernel
from shapesieve.core.geometry import ANGLE, FORM_SIZE, X, Y, wrap
from shapesieve.core.threads import Workers
from shapesieve.core.vectors import total, where
from shapesieve.match.fit.fits import (
    FIT,
    Grid,
    Tables,
    enter,
    explained,
    follow_pose,
    label_of,
    outline_at,
    overlapping,
    points_of,
    separation,
    similar_pose,
)
from shapesieve.match.fit.refine import WORKSPACE, refine
from shapesieve.match.search.peaks import evidence_of, rank_peaks
from shapesieve.match.shapes.library import AROUND
from shapesieve.match.verdict.evidence import (
    BLURRED,
    SIGHTINGS_SIZE,
    false_alarms,
    measure,
)
from shapesieve.match.verdict.keying import has_key, turn_to_key

_SCORING_RADIUS = 36  # a shape is scored on the octave where its radius is once to twice this
_WHOLE, _TRUSTED = 0.95, 0.9
_SAMPLING_ERROR = 0.06
# Of the least score, while few points have placed a fit.
_FIRST_SLACK, _SETTLED_SLACK = 1 / 3, 1 / 6
_DOUBTFUL = 1e-4, 1e5  # false alarms
_OWN_EDGES = 0.25
_CLOSE_RIVAL = 0.85  # one with this share of a fit's evidence always gets its duel
_PROMISING, _SURPRISE = 0.85, 0.35
_NEAR_MISS, _LOOSEST_RADIUS, _LOOSENESS_COST = 0.15, 18, 0.12
_DETECTIONS_PER_CALL = 4096  # between looks at the clock


class Demands(NamedTuple):
    min_score: float
    false_alarms: float
    area: float
    """How many positions were searched."""
    prune: bool
    """Whether to skip what a fit outdoes. Not if that fit may be dropped before it competes."""


def verify(
    tables: Tables,
    cells: np.ndarray,
    detections: np.ndarray,
    demands: Demands,
    grid: Grid,
    workers: Workers,
) -> np.ndarray:
    """The fits that meet the demands, before they compete."""
    promise, order = rank_peaks(tables.shapes, cells, detections, workers)
    if not demands.prune:
        promise.fill(np.inf)
    scratch = np.empty(1, WORKSPACE), np.empty(SIGHTINGS_SIZE, np.float32)
    fits, count = np.empty(min(len(order), _DETECTIONS_PER_CALL), FIT), 0
    for start in range(0, len(order), _DETECTIONS_PER_CALL):
        if start and workers.out_of_time():
            break
        part = order[start : start + _DETECTIONS_PER_CALL]
        if count + len(part) > len(fits):
            fits = np.resize(fits, 2 * (count + len(part)))
        count = _verify(
            tables, cells, detections, promise, part, demands, grid, *scratch, fits, count
        )
    return fits[:count]


@kernel
def _verify(
    tables: Tables,
    cells: np.ndarray,
    detections: np.ndarray,
    promise: np.ndarray,
    order: np.ndarray,
    demands: Demands,
    grid: Grid,
    workspace: np.ndarray,
    sightings: np.ndarray,
    fits: np.ndarray,
    count: int,
) -> int:
    work = workspace[0]
    for index in order:
        detection, fit = detections[index], fits[count]
        cell = cells[detection.cell]
        _start(tables, fit, cell, detection)
        start = max(0, cell.octave - 1)
        stronger = _accounted_for(
            tables, grid, fits, fit, start, detection.share, promise[index], 0.0
        )
        challenger = stronger and _first_challenger(tables, fits, grid.nearby[:stronger], fit)
        if stronger and not challenger:
            continue
        shape = tables.shapes[fit.shape]
        min_score = demands.min_score * shape.usual_score
        share = _approach(tables, work, fit, cell, detection, min_score) / cell.common
        if share < min_score - _FIRST_SLACK * demands.min_score:
            continue
        # Most look-alikes show here how little they have.
        hoped = evidence_of(shape.length * fit.zoom, share + _SAMPLING_ERROR)
        if demands.prune and not challenger:
            stronger = _accounted_for(tables, grid, fits, fit, start, share, hoped, _TRUSTED)
            if stronger and not _first_challenger(tables, fits, grid.nearby[:stronger], fit):
                continue
        share = _settle(tables, work, fit, start, min_score * cell.common) / cell.common
        if share < min_score - _SETTLED_SLACK * demands.min_score:
            continue
        if has_key(tables, fit):
            turn_to_key(tables, work, fit, start)
        if _repeats(fits, grid.nearby[: overlapping(grid, fits, fit)], fit, start):
            continue
        _score(tables, work, sightings, fit, start, cell.octave, min_score)
        if fit.score < min_score:
            continue
        fit.false_alarms = false_alarms(tables, sightings, fit, demands.area)
        if fit.octave > 0 and _DOUBTFUL[0] < fit.false_alarms < _DOUBTFUL[1]:
            _look_closer(tables, work, sightings, fit, demands.area)
        if fit.false_alarms <= demands.false_alarms:
            enter(grid, fits, count)
            count += 1
    return count


@inline
def _start(tables: Tables, fit: Record, cell: Record, detection: Record) -> None:
    fit.shape, fit.sign, fit.mirrored = cell.shape, cell.sign, cell.mirrored
    fit.kept, fit.challenged, fit.clutter, fit.tolerance, fit.drawn = True, False, 0, 1, False
    fit.pose[X], fit.pose[Y] = detection.x, detection.y
    for k in range(FORM_SIZE):
        fit.pose[ANGLE + k] = cell.form[k]
    follow_pose(fit, tables.shapes[fit.shape])


@helper
def _accounted_for(
    tables: Tables,
    grid: Grid,
    fits: np.ndarray,
    fit: Record,
    octave: int,
    share: float,
    evidence: float,
    least_score: float,
) -> int:
    """If stronger fits explain the `share` that a detection saw, list them in `grid.nearby`.

    Returns how many there are, or 0. A partial fit is discounted, since it may be a
    look-alike of what is really there.
    """
    count, nearest, least = 0, 0, math.inf
    for index in grid.nearby[: overlapping(grid, fits, fit)]:
        other = fits[index]
        strength = other.evidence * min(_CLOSE_RIVAL, other.score**2)
        if strength >= evidence and other.score >= least_score:
            distance = separation(fit, other)
            if distance < least:
                nearest, least = count, distance
            grid.nearby[count] = index
            count += 1
    if count == 0:
        return 0
    outline = tables.outlines[outline_at(tables, fit, octave)]
    first = points_of(tables.blocks[outline.first], fit)
    second = points_of(tables.blocks[outline.first + min(1, outline.blocks - 1)], fit)
    own, more = first.live, second.live * min(1, outline.blocks - 1)
    live = total(own + more)
    for step in range(count):  # the nearest alone is usually enough
        other = fits[grid.nearby[(nearest + step) % count]]
        own = where(explained(tables, other, fit, first, AROUND), 0, own)
        more = where(explained(tables, other, fit, second, AROUND), 0, more)
        if min(share, 1) - (live - total(own + more)) / live < _OWN_EDGES:
            return count
    return 0


@inline
def _first_challenger(tables: Tables, fits: np.ndarray, stronger: np.ndarray, fit: Record) -> bool:
    """Each fit lets one outdone detection of another class through, to be its runner-up."""
    for index in stronger:
        other = fits[index]
        if label_of(tables, other) != label_of(tables, fit) and similar_pose(other, fit):
            fit.challenged, first, other.challenged = True, not other.challenged, True
            if first:
                return True
    return False


@inline
def _approach(
    tables: Tables, work: Record, fit: Record, cell: Record, detection: Record, min_score: float
) -> float:
    """Take a first step on a few points, and return the share of them that find an edge."""
    octave = max(0, cell.octave - 1)
    if has_key(tables, fit):  # teeth can trap a fit that starts off centre, so centre on the rim
        refine(tables, work, fit, cell.octave, 4, 1.6, 2)
    share = refine(tables, work, fit, octave, 3, 1.6, 2)[0]
    promised = detection.share > _PROMISING and octave < cell.octave
    if not promised or share > min(detection.share, 1) - _SURPRISE:
        return share
    # The bin promised far more. Thin lines can hide from a start two pixels off.
    _start(tables, fit, cell, detection)
    if refine(tables, work, fit, cell.octave, 3, 1.6, 2)[0] < min_score - 0.1:
        return 0.0
    return refine(tables, work, fit, octave, 3, 1.6, 2)[0]


@helper
def _settle(tables: Tables, work: Record, fit: Record, octave: int, min_score: float) -> float:
    """Refine on the detection's octave, and return the share of the points that find an edge."""
    for _ in range(3):
        share, moved = refine(tables, work, fit, octave, 4, 1.0, 2)
        if moved < 0.4 or share < min_score - 0.1:
            break
    return share


@inline
def _look_closer(
    tables: Tables, work: Record, sightings: np.ndarray, fit: Record, area: float
) -> None:
    """A true shape fits the finer octave too, where chance has far less room."""
    octave, score, evidence = fit.octave, fit.score, fit.evidence
    refine(tables, work, fit, octave - 1, 12, 1.0, 3)
    measure(tables, sightings, fit, octave - 1)
    fit.false_alarms = min(fit.false_alarms, 2 * false_alarms(tables, sightings, fit, area))
    measure(tables, sightings, fit, octave)
    fit.score, fit.evidence = score, evidence


@inline
def _repeats(fits: np.ndarray, nearby: np.ndarray, fit: Record, octave: int) -> bool:
    """Whether refinement has led to a fit that is already there."""
    for index in nearby:
        other = fits[index]
        if other.shape == fit.shape and other.sign == fit.sign and other.mirrored == fit.mirrored:
            distance = separation(fit, other)
            for k in range(ANGLE, ANGLE + FORM_SIZE):
                distance += abs(wrap(fit.pose[k] - other.pose[k])) * fit.radius
            if distance < 0.7 * (1 << octave):
                return True
    return False


@inline
def _score(
    tables: Tables,
    work: Record,
    sightings: np.ndarray,
    fit: Record,
    start: int,
    top: int,
    min_score: float,
) -> None:
    octave = min(start, max(0, int(math.log2(fit.radius / _SCORING_RADIUS))))
    for finer in range(start - 1, octave - 1, -1):
        refine(tables, work, fit, finer, 8, 1.2, 2)
    measure(tables, sightings, fit, octave)
    # So far only a few points have placed it. Fine detail, such as text, needs them all.
    if min_score < fit.score < 0.97 and refine(tables, work, fit, octave, 12, 1.0, 3)[1] > 0.1:
        measure(tables, sightings, fit, octave)
    while octave < top and fit.score < _WHOLE and fit.blur > BLURRED:
        octave += 1
        refine(tables, work, fit, octave, 8, 1.0, 2)
        measure(tables, sightings, fit, octave)
    near_miss = min_score - _NEAR_MISS < fit.score < min_score
    if near_miss and octave < top and fit.radius / (2 << octave) > _LOOSEST_RADIUS:
        for level in octave + 1, octave:
            refine(tables, work, fit, level, 8, 1.0, 2)
        measure(tables, sightings, fit, octave)
        if fit.score < min_score and fit.exact < 0.6 * fit.score:
            # Real parts vary by a pixel or two all round. The looser score must clear a higher
            # bar, and earns no more evidence in the competition.
            evidence = fit.evidence
            refine(tables, work, fit, octave + 1, 8, 1.0, 2)
            measure(tables, sightings, fit, octave + 1)
            fit.score, fit.evidence = fit.score - _LOOSENESS_COST, evidence
