"""Turn detections into judged fits, the most promising first."""

from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, inline, kernel
from shapesieve.core.threads import Workers
from shapesieve.match.fit.fits import FIT, Tables, outline_at
from shapesieve.match.fit.neighbours import Grid, enter
from shapesieve.match.fit.refine import WORKSPACE, refine
from shapesieve.match.placement import approach, may_flip, place, settle, start_fit
from shapesieve.match.pruning import FREE_STANDING, OUTDONE, is_accounted_for, is_repeat, standing
from shapesieve.match.search.peaks import rank_peaks
from shapesieve.match.verdict.differences import judge
from shapesieve.match.verdict.duels import DUEL_SPACE, choose_turn
from shapesieve.match.verdict.false_alarms import false_alarms, false_alarms_of_copy
from shapesieve.match.verdict.likelihood import SIGHTINGS_SIZE, likelihood_of, measure
from shapesieve.match.verdict.patches import Patch, make_patch

_TRUSTED = 0.9  # a score
_SAMPLING_ERROR = 0.06
_SLACK = 1 / 3  # of the least score, before a fit has taken any liberty
_USUAL_SHARE = 0.97  # of the least score; the bin tests pass less only when they are lowered
_DOUBTFUL = 1e-4, 1e5  # false alarms
_NEARLY_EXACT = 0.7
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
    copies: np.ndarray,
    demands: Demands,
    grid: Grid,
    workers: Workers,
) -> np.ndarray:
    """The fits that meet the demands, after those of the exact `copies`, before they compete."""
    patch = make_patch(*tables.patch_room)
    order = rank_peaks(tables.shapes, cells, detections, workers)
    space, fits, count = np.empty(1, _SPACE), copies, len(copies)
    if count:
        _enter_all(grid, fits)
    for start in range(0, len(order), _DETECTIONS_PER_CALL):
        if start and workers.out_of_time():
            break
        part = detections.take(order[start : start + _DETECTIONS_PER_CALL])
        if count + len(part) + _TRIALS > len(fits):
            grown = np.empty(2 * count + len(part) + _TRIALS, FIT)
            grown[:count].view(np.uint8)[:], fits = fits[:count].view(np.uint8), grown
        count = _verify(tables, cells, part, demands, grid, space, patch, fits, count)
    return fits[:count]


@kernel
def _enter_all(grid: Grid, fits: np.ndarray) -> None:
    """Link each of the `fits` into the grid."""
    for index in range(len(fits)):
        enter(grid, fits, index)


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
    for detection in detections:
        fit, cell = fits[count], cells[detection.cell]
        placed = _place(tables, space, grid, fits, count, cell, detection, demands)
        if placed and _assess(tables, space, patch, grid, fits, fit, demands):
            enter(grid, fits, count)
            count += 1
    return count


@inline
def _place(
    tables: Tables,
    space: Record,
    grid: Grid,
    fits: np.ndarray,
    count: int,
    cell: Record,
    detection: Record,
    demands: Demands,
) -> bool:
    """Refine a detection into `fits[count]`, for as long as it may reach the score and stand."""
    fit, work, shape = fits[count], space.refining[0], tables.shapes[cell.shape]
    start_fit(tables, fit, cell, detection)
    start, min_score = fit.octave, demands.min_score * shape.usual_score
    if demands.prune and is_accounted_for(tables, grid, fits, fit, detection.share, 0.0):
        return False
    # Only reversed edges can save what the bin tests would usually drop.
    fit.free = detection.share < _USUAL_SHARE * demands.min_score and may_flip(tables, fit)
    least = (min_score - _SLACK * demands.min_score / (1 + fit.free)) * cell.common
    share = approach(tables, work, fit, cell, detection, min_score)
    if share < least:
        return False
    hoped, fresh = share / cell.common + _SAMPLING_ERROR, demands.prune and not fit.challenged
    if fresh and is_accounted_for(tables, grid, fits, fit, hoped, _TRUSTED):
        return False  # most look-alikes show here how little they have
    share = settle(tables, work, fit, start, 4, least) / cell.common
    if share * cell.common < least:
        return False
    if tables.freedoms[fit.shape].order > 1:
        choose_turn(tables, work, space.duel[0], fits[count : count + 2], start)
    fit.outline, rank = outline_at(tables, fit, start), FREE_STANDING
    fit.likelihood = likelihood_of(shape.length * fit.zoom, min(share + _SAMPLING_ERROR, _TRUSTED))
    if demands.prune and not shape.line_art:  # strokes gain too much by flexing to say so early
        rank = standing(tables, grid, fits, fit, True)
    if rank == OUTDONE or is_repeat(grid, fits, fit, start):
        return False
    trials, liberties = fits[count : count + _TRIALS], rank == FREE_STANDING
    place(tables, work, space.sightings, trials, cell.octave, share, min_score, liberties)
    return fit.score >= min_score and not is_repeat(grid, fits, fit, start)


@inline
def _assess(
    tables: Tables,
    space: Record,
    patch: Patch,
    grid: Grid,
    fits: np.ndarray,
    fit: Record,
    demands: Demands,
) -> bool:
    """Set a scored fit's chance and clutter, and say whether it enters the selection."""
    rank = standing(tables, grid, fits, fit, False) if demands.prune else FREE_STANDING
    if rank == OUTDONE:
        return False
    fit.false_alarms = false_alarms(tables, space.sightings, fit, demands.area)
    if fit.octave > 0 and _DOUBTFUL[0] < fit.false_alarms < _DOUBTFUL[1]:
        _look_closer(tables, space.refining[0], space.sightings, fit, demands.area)
    # A rival is judged only if it wins its duel, and a likely accident only if it may be a copy.
    rare = fit.false_alarms <= demands.false_alarms
    wanted = rank == FREE_STANDING if rare else fit.exact > _NEARLY_EXACT
    if wanted and judge(tables, patch, fits, grid.nearby[:0], fit):
        fit.false_alarms = min(fit.false_alarms, false_alarms_of_copy(tables, fit, demands.area))
    return fit.false_alarms <= demands.false_alarms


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
