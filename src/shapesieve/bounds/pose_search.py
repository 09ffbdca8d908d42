"""The pose at which one band overlaps another most: Hough voting, then climbing from the peaks."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from shapesieve.bounds.bands import even_sequence
from shapesieve.bounds.outline import PreparedOutline
from shapesieve.bounds.overlap import REJECTED, Limits, climb, vote

_VOTERS = 128
_CELLS_PER_RADIUS = 24
_CELLS_PER_SLICE = 1.5  # how far the outline's farthest point moves between angles or scales
_SEEDS = 12
_FINALISTS = 2
_PATIENCE = 8
_SELF_EFFORT = 4  # poses beside the identity crowd out the rest, and a library has few such pairs


class _Stage(NamedTuple):
    samples: int
    steps: tuple[float, ...]
    """Shares of the band's half width."""


_ROUGH = _Stage(256, (0.7, 0.3))
_FINE = _Stage(640, (0.25, 0.1, 0.04))
_MEASURE = _Stage(1 << 20, ())  # climbing fits the noise of its samples, so it reads too high


def best_overlap(
    model: PreparedOutline, scene: PreparedOutline, error: float, limits: Limits, effort: int
) -> tuple[float, np.ndarray]:
    """The highest overlap found, and its pose."""
    effort *= _SELF_EFFORT if limits.precision else 1
    radius = max(error, model.radius * math.exp(limits.most_scale))
    # Bands are widened to suit the voting cells, and narrow again by halves while climbing.
    finest = max(radius, scene.radius) / (_CELLS_PER_RADIUS * math.sqrt(effort))
    widths = [error * 2**level for level in range(max(0, round(math.log2(finest / error))), -1, -1)]
    free = limits.least_angle < limits.most_angle, limits.least_scale < limits.most_scale
    moves = _moves(*free) / (1, 1, radius, radius)

    poses = _peaks(model, scene, widths[0], radius, limits, _SEEDS * effort)
    if limits.precision:
        poses = np.vstack([poses, moves * limits.precision])

    def climbed(poses: np.ndarray, width: float, stage: _Stage) -> tuple[np.ndarray, np.ndarray]:
        samples = model.samples(width, stage.samples * effort)
        schedule = moves, np.array(stage.steps) * width, round(_PATIENCE * math.sqrt(effort))
        overlaps, trial = np.empty(len(poses)), np.empty(4)
        climb(samples, scene.raster(width), model.points, limits, *schedule, poses, overlaps, trial)
        order = np.argsort(-overlaps, kind="stable")
        return poses[order], overlaps[order]

    for width in widths:
        poses, _ = climbed(poses, width, _ROUGH)
    poses, _ = climbed(poses[: _FINALISTS * effort], error, _FINE)
    poses, overlaps = climbed(poses, error, _MEASURE)
    assert overlaps[0] != REJECTED  # the moves include plain shifts, which are always allowed
    return float(overlaps[0]), poses[0]


@cache
def _moves(turning: bool, scaling: bool) -> np.ndarray:
    """Unit moves in opposite pairs: along each free axis, then in all directions evenly."""
    free = np.array([True, True, turning, scaling])
    moves = np.vstack([np.eye(4)[free], ndtri(even_sequence(32, 4)) * free])
    moves /= np.linalg.norm(moves, axis=1, keepdims=True)
    return np.stack([moves, -moves], axis=1).reshape(-1, 4)


def _peaks(
    model: PreparedOutline,
    scene: PreparedOutline,
    pitch: float,
    radius: float,
    limits: Limits,
    count: int,
) -> np.ndarray:
    """The `count` poses with the most votes."""
    slices = _slices(limits, _CELLS_PER_SLICE * pitch / radius, model.radius)
    side = 2 * (math.ceil((radius + scene.radius) / pitch) + 3) + 1
    columns, rows, starts = scene.targets(pitch)
    peaks = np.empty((len(slices), 1 + math.ceil(count / len(slices)), 3))
    targets, votes = (rows * side + columns).astype(np.int32), np.empty(side * side, np.uint8)
    vote(model.samples(pitch, _VOTERS), targets, starts, pitch, slices, votes, peaks)
    best = np.argsort(-peaks[..., 2], axis=None, kind="stable")[:count]
    which, rank = np.divmod(best, peaks.shape[1])
    return np.column_stack([peaks[which, rank, :2], slices[which, :2]])


def _slices(limits: Limits, step: float, radius: float) -> np.ndarray:
    """Rows of angle, log scale, and the shift below which a pose is surely within the precision."""
    angles = _steps(limits.least_angle, limits.most_angle, step)
    scales = _steps(limits.least_scale, limits.most_scale, step)
    angle, scale = np.repeat(angles, len(scales)), np.tile(scales, len(angles))
    home = np.round(angle / limits.period) * limits.period if limits.period else angle
    moved = radius * np.abs(np.exp(scale + 1j * (angle - home)) - 1)
    return np.column_stack([angle, scale, np.maximum(limits.precision - moved, 0)])


def _steps(low: float, high: float, step: float) -> np.ndarray:
    if math.isinf(high):
        return math.tau * np.fft.fftfreq(4 * math.ceil(math.tau / step / 4))  # with right angles
    return np.linspace(low, high, math.ceil((high - low) / step) + 1)
