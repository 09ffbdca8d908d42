"""Turn detections into judged fits, the most promising first.

A detection that lies on the edges of a fit that it could not beat is never refined.
"""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, helper, inline, kernel
from shapesieve.core.geometry import ANGLE, FORM_SIZE, wrap
from shapesieve.core.threads import Workers
from shapesieve.core.vectors import total, where
from shapesieve.match.fit.fits import (
    FIT,
    Tables,
    explained,
    label_of,
    outline_at,
    points_of,
    separation,
    similar_pose,
)
from shapesieve.match.fit.neighbours import Grid, enter, overlapping
from shapesieve.match.fit.refine import WORKSPACE, refine
from shapesieve.match.placement import approach, place, settle, start_fit
from shapesieve.match.search.peaks import rank_peaks
from shapesieve.match.shapes.charts import AROUND
from shapesieve.match.verdict.differences import judge
from shapesieve.match.verdict.duels import DUEL_SPACE, choose_turn
from shapesieve.match.verdict.false_alarms import false_alarms, false_alarms_of_copy
from shapesieve.match.verdict.likelihood import SIGHTINGS_SIZE, likelihood_of, measure
from shapesieve.match.verdict.patches import Patch, make_patch

_TRUSTED, _BEYOND_DOUBT = 0.9, 0.1  # a score, and a clutter
_SAMPLING_ERROR = 0.06
_SLACK = 1 / 3  # of the least score, before a fit has taken any liberty
_DOUBTFUL = 1e-4, 1e5  # false alarms
_NEARLY_EXACT = 0.7
_OWN_EDGES = 0.25
_CLOSE_RIVAL = 0.8  # one with this share of a fit's likelihood always gets its duel
_DETECTIONS_PER_CALL = 4096  # between looks at the clock
_TRIALS = 3

_SPACE = np.dtype(
    [("refining", WORKSPACE, 1), ("duel", DUEL_SPACE, 1), ("sightings", "f4", SIGHTINGS_SIZE)]
)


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
    patch = make_patch(*tables.patch_room)
    order = rank_peaks(tables.shapes, cells, detections, workers)
    space, fits, count = np.empty(1, _SPACE), np.empty(0, FIT), 0
    for start in range(0, len(order), _DETECTIONS_PER_CALL):
        if start and workers.out_of_time():
            break
        part = detections[order[start : start + _DETECTIONS_PER_CALL]]
        if count + len(part) + _TRIALS > len(fits):
            grown = np.empty(2 * count + len(part) + _TRIALS, FIT)
            grown[:count], fits = fits[:count], grown
        count = _verify(tables, cells, part, demands, grid, space, patch, fits, count)
    return fits[:count]


@kernel
def _verify(
    tables: Tables,
    cells: np.ndarray,
    detections: np.ndarray,
    demands: Demands,
    grid: Grid,
    workspace: np.ndarray,
    patch: Patch,
    fits: np.ndarray,
    count: int,
) -> int:
    """Append to the first `count` of `fits`, and return their new number.

    `cells` are those that the `detections` name, and `workspace` holds one `_SPACE`. The fits
    after the last serve for trials.
    """
    space = workspace[0]
    work, sightings = space.refining[0], space.sightings
    for detection in detections:
        fit, cell = fits[count], cells[detection.cell]
        start_fit(tables, fit, cell, detection)
        start, length = max(0, cell.octave - 1), tables.shapes[fit.shape].length * fit.zoom
        hoped = likelihood_of(length, detection.share) if demands.prune else math.inf
        stronger = _accounted_for(tables, grid, fits, fit, start, detection.share, hoped, 0.0)
        challenger = stronger and _first_challenger(tables, fits, grid.nearby[:stronger], fit)
        if stronger and not challenger:
            continue
        min_score = demands.min_score * tables.shapes[fit.shape].usual_score
        least = (min_score - _SLACK * demands.min_score) * cell.common
        share = approach(tables, work, fit, cell, detection, min_score)
        if share < least:
            continue
        if demands.prune and not challenger:  # most look-alikes show here how little they have
            share /= cell.common
            hoped = likelihood_of(length, share + _SAMPLING_ERROR)
            stronger = _accounted_for(tables, grid, fits, fit, start, share, hoped, _TRUSTED)
            if stronger and not _first_challenger(tables, fits, grid.nearby[:stronger], fit):
                continue
        share = settle(tables, work, fit, start, 4, least)
        if share < least:
            continue
        if tables.freedoms[fit.shape].order > 1:
            choose_turn(tables, work, space.duel[0], fits[count : count + 2], start)
        if _repeats(grid, fits, fit, start):
            continue
        trials = fits[count : count + _TRIALS]
        place(tables, work, sightings, trials, cell.octave, share / cell.common, min_score)
        if fit.score < min_score or _repeats(grid, fits, fit, start):
            continue
        fit.false_alarms = false_alarms(tables, sightings, fit, demands.area)
        if fit.octave > 0 and _DOUBTFUL[0] < fit.false_alarms < _DOUBTFUL[1]:
            _look_closer(tables, work, sightings, fit, demands.area)
        if fit.false_alarms > demands.false_alarms and fit.exact < _NEARLY_EXACT:
            continue
        if judge(tables, patch, fits, grid.nearby[:0], fit):
            fit.false_alarms = min(
                fit.false_alarms, false_alarms_of_copy(tables, fit, demands.area)
            )
        if fit.false_alarms <= demands.false_alarms:
            enter(grid, fits, count)
            count += 1
    return count


@helper
def _accounted_for(
    tables: Tables,
    grid: Grid,
    fits: np.ndarray,
    fit: Record,
    octave: int,
    share: float,
    likelihood: float,
    least_score: float,
) -> int:
    """If stronger fits explain the `share` that a detection saw, list them in `grid.nearby`.

    Returns how many there are, or 0. A partial fit is discounted, since it may be a
    look-alike of what is really there.
    """
    count, nearest, least = 0, 0, math.inf
    for index in grid.nearby[: overlapping(grid, fits, fit)]:
        other = fits[index]
        strength = other.likelihood * min(_CLOSE_RIVAL, other.score**2)
        # Where copies are redrawn, a rigid look says little about another class.
        sure = other.clutter < _BEYOND_DOUBT and (not other.supple or other.shape == fit.shape)
        if sure and strength >= likelihood and other.score >= least_score:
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
def _look_closer(
    tables: Tables, work: Record, sightings: np.ndarray, fit: Record, area: float
) -> None:
    """A true shape fits the finer octave too, where chance has far less room."""
    octave, score, likelihood = fit.octave, fit.score, fit.likelihood
    refine(tables, work, fit, octave - 1, 12, 1.0, 3)
    measure(tables, sightings, fit, octave - 1)
    fit.false_alarms = min(fit.false_alarms, 2 * false_alarms(tables, sightings, fit, area))
    measure(tables, sightings, fit, octave)
    fit.score, fit.likelihood = score, likelihood


@helper
def _repeats(grid: Grid, fits: np.ndarray, fit: Record, octave: int) -> bool:
    """Whether refinement has led to a fit that is already there."""
    for index in grid.nearby[: overlapping(grid, fits, fit)]:
        other = fits[index]
        if other.shape == fit.shape and other.sign == fit.sign and other.mirrored == fit.mirrored:
            distance = separation(fit, other)
            for k in range(ANGLE, ANGLE + FORM_SIZE):
                distance += abs(wrap(fit.pose[k] - other.pose[k])) * fit.radius
            if distance < 0.7 * (1 << octave):
                return True
    return False
