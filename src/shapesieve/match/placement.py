"""Take a detection to its most likely fit: rigid, flexed, or with flipped edges."""

import math

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.geometry import ANGLE, FORM_SIZE, X, Y
from shapesieve.match.fit.fits import Tables, outline_at
from shapesieve.match.fit.refine import CURVING, RIGID, STRETCHING, refine
from shapesieve.match.fit.warp import FLEX_SIZE, distortion, flexing, follow
from shapesieve.match.verdict.likelihood import BLURRED, measure
from shapesieve.match.verdict.parameters import NOISE_FREE, SIMPLE

_SCORING_RADIUS = 36  # a shape is scored on the octave where its radius is once to twice this
_WHOLE, _CLOSE_PX = 0.93, 0.45  # a fit as good as that needs no liberties
_MOSTLY, _SLIGHT_PX, _GAIN = (
    0.65,
    0.6,
    0.02,
)  # what a liberty must promise: share, movement and gain
_STRAINED = 0.06
_SAMPLING_ERROR = 0.1  # of a share that a few points give
_PROMISING, _SURPRISE = 0.85, 0.35


@helper
def start_fit(tables: Tables, fit: Record, cell: Record, detection: Record) -> None:
    fit.shape, fit.sign, fit.mirrored = cell.shape, cell.sign, cell.mirrored
    fit.kept, fit.challenged, fit.clutter, fit.copy = True, False, 0, False
    fit.judged, fit.octave = False, max(0, cell.octave - 1)
    fit.free, fit.supple, fit.swelling, fit.span = 0, RIGID, 0, tables.shapes[cell.shape].radius
    fit.pose[X], fit.pose[Y] = detection.x, detection.y
    for k in range(FORM_SIZE):
        fit.pose[ANGLE + k] = cell.form[k]
    for k in range(FLEX_SIZE):
        fit.flex[k] = 0
    for k in range(3):
        fit.uncertainty[k] = 0
    follow(fit)


@inline
def approach(
    tables: Tables, work: Record, fit: Record, cell: Record, detection: Record, min_score: float
) -> float:
    """Take a first step on a few points, and return the share of them that find an edge."""
    octave = max(0, cell.octave - 1)
    if tables.freedoms[fit.shape].order > 1:  # teeth can trap a fit that starts off centre
        refine(tables, work, fit, cell.octave, 4, 1.6, 2)
    share = refine(tables, work, fit, octave, 3, 1.6, 2)[0]
    promised = detection.share > _PROMISING and octave < cell.octave
    if not promised or share > min(detection.share, 1) - _SURPRISE:
        return share
    # The bin promised far more. Thin lines can hide from a start two pixels off.
    challenged = fit.challenged
    start_fit(tables, fit, cell, detection)
    fit.challenged = challenged
    if refine(tables, work, fit, cell.octave, 3, 1.6, 2)[0] < min_score - _SAMPLING_ERROR:
        return 0.0
    return refine(tables, work, fit, octave, 3, 1.6, 2)[0]


@helper
def settle(
    tables: Tables, work: Record, fit: Record, octave: int, blocks: int, least: float
) -> float:
    """Refine until the fit is still or hopeless, and return the share of points on an edge."""
    for _ in range(3):
        share, moved = refine(tables, work, fit, octave, blocks, 1.6 if fit.supple else 1.0, 2)
        if moved < 0.4 or share < least:
            break
    return share


@helper
def place(
    tables: Tables,
    work: Record,
    sightings: np.ndarray,
    fits: np.ndarray,
    top: int,
    share: float,
    min_score: float,
    liberties: bool,
) -> None:
    """Score the first of three `fits`, and let it take the liberty that pays best, if any does.

    It has settled with that `share` one octave below `top`. The other two are room for trials.
    """
    fit, trial = fits[0], fits[2]
    fit.score, fit.likelihood, fit.error = 0, -math.inf, 0
    fit.octave = min(max(0, top - 1), max(0, int(math.log2(fit.radius / _SCORING_RADIUS))))
    fits[1] = fits[0]
    if share >= min_score - _SAMPLING_ERROR:
        _score(tables, work, sightings, fit, top, min_score)
    measured, passing = True, fit.score >= min_score
    for flipping in range(liberties * (1 if fit.free else 2)):
        if fit.score > _WHOLE and fit.error * (1 << fit.octave) < _CLOSE_PX:
            break
        if flipping and (fit.score > _WHOLE - _SAMPLING_ERROR or not may_flip(tables, fit)):
            break
        fits[2], least = fits[1], max(min(fit.score, _WHOLE - _SAMPLING_ERROR), min_score)
        if (
            _flip(tables, work, trial, top, least)
            if flipping
            else _flex(tables, work, trial, top, least, passing)
        ):
            _score(tables, work, sightings, trial, top, min_score)
            measured = _is_better(tables, trial, fit, min_score)
            if measured:
                fits[0] = fits[2]
    if not measured:
        measure(tables, sightings, fit, fit.octave)


@inline
def _is_better(tables: Tables, trial: Record, fit: Record, min_score: float) -> bool:
    if fit.score < min_score:
        return trial.score >= min_score or trial.likelihood > fit.likelihood
    # A photographed part is not that far out of shape: the flex has reached for what lies on it.
    strained = tables.noise > NOISE_FREE and distortion(trial) > _STRAINED
    return trial.likelihood > fit.likelihood and not strained


@inline
def _flex(tables: Tables, work: Record, fit: Record, top: int, least: float, passing: bool) -> bool:
    """Real copies are redrawn, bent or a little larger. A coarse octave sees how far they stray."""
    fit.supple = STRETCHING
    for step in range(4):
        share, moved = refine(tables, work, fit, max(top, 1), 3, 2.0, 2)
        if share < (max(least, _MOSTLY) if step else min(least, _MOSTLY) - _SAMPLING_ERROR / 2):
            return False
        if moved < 0.5:
            break
    slight = flexing(fit) * fit.radius < _SLIGHT_PX * (1 << fit.octave)
    # A shape that mostly fits may still be bent, and strokes may be bolder.
    if slight and not passing and not tables.shapes[fit.shape].line_art:
        return False
    fit.supple = CURVING
    refine(tables, work, fit, max(top, 1), 6, 1.6, 2)
    return settle(tables, work, fit, max(0, top - 1), 6, least) >= least + _GAIN


@inline
def may_flip(tables: Tables, fit: Record) -> bool:
    """Without polarity, a simple outline is found along the strokes of any letter."""
    intricate = tables.outlines[outline_at(tables, fit, fit.octave)].trials > 1.5 * SIMPLE
    return tables.shapes[fit.shape].signed_part != 0 and intricate


@inline
def _flip(tables: Tables, work: Record, fit: Record, top: int, least: float) -> bool:
    """Where a part lies on something brighter than itself, its edge is reversed."""
    fit.free = 1
    return settle(tables, work, fit, max(0, top - 1), 4, least) >= least + _GAIN


@helper
def _score(
    tables: Tables, work: Record, sightings: np.ndarray, fit: Record, top: int, min_score: float
) -> None:
    octave = fit.octave
    for finer in range(top - 2, octave - 1, -1):
        refine(tables, work, fit, finer, 6, 1.2, 2)
    measure(tables, sightings, fit, octave)
    # So far only a few points have placed it. Fine detail, such as text, needs them all.
    doubtful = min_score - _SAMPLING_ERROR / 2 < fit.score < 0.97
    if doubtful and refine(tables, work, fit, octave, 12, 1.0, 2)[1] > 0.15:
        measure(tables, sightings, fit, octave)
    while octave < top and fit.score < _WHOLE and fit.blur > BLURRED:
        octave += 1
        refine(tables, work, fit, octave, 8, 1.0, 2)
        measure(tables, sightings, fit, octave)
