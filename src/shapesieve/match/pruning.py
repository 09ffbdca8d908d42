"""Spare the work on a candidate whose edges likelier fits have: the selection would drop it."""

import math

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.geometry import ANGLE, FORM_SIZE, wrap
from shapesieve.core.vectors import total, where
from shapesieve.match.fit.fits import (
    Tables,
    explained,
    label_of,
    outline_at,
    points_of,
    separation,
    similar_pose,
)
from shapesieve.match.fit.neighbours import Grid, overlapping
from shapesieve.match.shapes.charts import AROUND
from shapesieve.match.verdict.likelihood import likelihood_of
from shapesieve.match.verdict.selection import stands

FREE_STANDING, RIVAL, OUTDONE = range(3)
"""A fit has edges of its own; or none, but it may win a duel; or not even that."""

_BEYOND_DOUBT = 0.1  # clutter
_OWN_EDGES = 0.25
_CLOSE_RIVAL = 0.8  # one with this share of a fit's likelihood always gets its duel


@helper
def is_accounted_for(
    tables: Tables, grid: Grid, fits: np.ndarray, fit: Record, share: float, least_score: float
) -> bool:
    """Whether likelier fits explain the `share` that a barely placed one has seen.

    Each fit lets one such candidate of another class through, to be its runner-up. A partial fit
    is discounted, since it may be a look-alike of what is really there.
    """
    hoped = likelihood_of(tables.shapes[fit.shape].length * fit.zoom, share)
    count, nearest, least = 0, 0, math.inf
    for index in grid.nearby[: overlapping(grid, fits, fit)]:
        other = fits[index]
        strength = other.likelihood * min(_CLOSE_RIVAL, other.score**2)
        if strength >= hoped and other.score >= least_score and _is_sure(other, fit, True):
            if separation(fit, other) < least:
                nearest, least = count, separation(fit, other)
            grid.nearby[count] = index
            count += 1
    if count == 0:
        return False
    outline = tables.outlines[outline_at(tables, fit, fit.octave)]
    first = points_of(tables.blocks[outline.first], fit)
    second = points_of(tables.blocks[outline.first + min(1, outline.blocks - 1)], fit)
    own, more = first.live, second.live * min(1, outline.blocks - 1)
    live = total(own + more)
    for step in range(count):  # the nearest alone is usually enough
        other = fits[grid.nearby[(nearest + step) % count]]
        own = where(explained(tables, other, fit, first, AROUND), 0, own)
        more = where(explained(tables, other, fit, second, AROUND), 0, more)
        if min(share, 1) - (live - total(own + more)) / live < _OWN_EDGES:
            return not _first_challenger(tables, fits, grid.nearby[:count], fit)
    return False


@inline
def _first_challenger(tables: Tables, fits: np.ndarray, stronger: np.ndarray, fit: Record) -> bool:
    for index in stronger:
        other = fits[index]
        if label_of(tables, other) != label_of(tables, fit) and similar_pose(other, fit):
            fit.challenged, first, other.challenged = True, not other.challenged, True
            if first:
                return True
    return False


@helper
def standing(tables: Tables, grid: Grid, fits: np.ndarray, fit: Record, early: bool) -> int:
    """How a placed fit fares beside likelier ones. It is `early` before it has taken liberties."""
    count, rival = 0, False
    for index in grid.nearby[: overlapping(grid, fits, fit)]:
        other = fits[index]
        grid.nearby[count] = index
        if other.likelihood > fit.likelihood and _is_sure(other, fit, early):
            close = other.shape != fit.shape or fit.likelihood > _CLOSE_RIVAL * other.likelihood
            count, rival = count + 1, rival or (close and similar_pose(other, fit))
    if count == 0 or stands(tables, fits, grid.nearby[:count], fit):
        return FREE_STANDING
    return RIVAL if rival else OUTDONE


@inline
def _is_sure(other: Record, fit: Record, early: bool) -> bool:
    """Where copies are redrawn, a first rigid look says little about another class."""
    if early and other.shape != fit.shape:
        return other.judged != 0 and other.clutter < _BEYOND_DOUBT and not other.supple
    return other.judged != 0 and other.clutter < 2 * _BEYOND_DOUBT


@helper
def is_repeat(grid: Grid, fits: np.ndarray, fit: Record, octave: int) -> bool:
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
