"""Kernels that measure how much of one band lies on another, and raise it.

A pose is a row `(x, y, angle, log scale)` that carries the model's centre to (x, y) from the
scene's centre. Directions are binned into the bits of one word.
"""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import helper, kernel

DIRECTIONS = 32
REJECTED = -1.0
"""The overlap of a pose that is not allowed."""

_FRACTION_BITS = 8
DIRECTION_UNITS = DIRECTIONS << _FRACTION_BITS
"""Directions are finer than bins until they are turned, so that they are rounded only once."""


class Samples(NamedTuple):
    """Even places in a model's band: an outline point, and an offset that scaling leaves alone."""

    x: np.ndarray
    y: np.ndarray
    offset_x: np.ndarray
    offset_y: np.ndarray
    directions: np.ndarray


class Raster(NamedTuple):
    """A scene's band, centred and with an empty rim. A cell has a bit per direction it accepts."""

    cells: np.ndarray
    pitch: float


class Limits(NamedTuple):
    """The poses allowed."""

    least_angle: float
    most_angle: float
    least_scale: float
    most_scale: float
    precision: float
    """How far a pose must move some outline point. Zero when two shapes are compared."""
    period: float
    """The angle after which the shape repeats, or zero for a round one."""


@helper
def _turn_of(angle: float) -> int:
    """What to add to a direction, including the half bin that makes truncation round."""
    return round(-angle / math.tau * DIRECTION_UNITS) + (1 << _FRACTION_BITS - 1)


@helper
def _bin_of(direction: int, turned: int) -> int:
    return (direction + turned) >> _FRACTION_BITS & DIRECTIONS - 1


@kernel
def vote(
    voters: Samples,
    targets: np.ndarray,
    starts: np.ndarray,
    pitch: float,
    slices: np.ndarray,
    votes: np.ndarray,
    peaks: np.ndarray,
) -> None:
    """Find the best few shifts for each row `(angle, log scale, blind radius)` of `slices`.

    `targets[starts[bin]:starts[bin + 1]]` are the scene's cells that accept a direction, as flat
    offsets from the centre of `votes`, which is square. There are at most 255 voters. Shifts
    within the blind radius are passed over. `peaks[slice, rank]` receives `(x, y, votes)`.
    """
    side = round(math.sqrt(len(votes)))
    half = side // 2
    for index in range(len(slices)):
        angle, scale = slices[index, 0], math.exp(slices[index, 1])
        cos, sin, turned = math.cos(angle) / pitch, math.sin(angle) / pitch, _turn_of(angle)
        for cell in range(len(votes)):
            votes[cell] = 0
        for voter in range(len(voters.x)):
            x, y = voters.x[voter] * scale, voters.y[voter] * scale
            origin = (half - round(cos * y - sin * x)) * side + half - round(cos * x + sin * y)
            direction = _bin_of(voters.directions[voter], turned)
            for target in targets[starts[direction] : starts[direction + 1]]:
                votes[np.uint64(origin + target)] += 1
        _erase(votes, side, half, half, slices[index, 2] / pitch)
        for rank in range(peaks.shape[1]):
            best = _first_highest(votes)
            row, column = divmod(best, side)
            peaks[index, rank, 0] = (column - half) * pitch
            peaks[index, rank, 1] = (row - half) * pitch
            peaks[index, rank, 2] = votes[best]
            _erase(votes, side, column, row, 2.0)


@helper
def _first_highest(votes: np.ndarray) -> int:
    """By blocks, because a maximum vectorises and a search for its place does not."""
    highest, block = np.uint8(0), 0
    for first in range(0, len(votes), 512):
        part, top = votes[first : first + 512], np.uint8(0)
        for cell in range(len(part)):
            top = max(top, part[cell])
        if top > highest:
            highest, block = top, first
    while votes[block] != highest:
        block += 1
    return block


@helper
def _erase(votes: np.ndarray, side: int, x: int, y: int, radius: float) -> None:
    reach = int(radius)
    for row in range(max(0, y - reach), min(side, y + reach + 1)):
        for column in range(max(0, x - reach), min(side, x + reach + 1)):
            if (row - y) ** 2 + (column - x) ** 2 < radius**2:
                votes[row * side + column] = 0


@helper
def _overlap(samples: Samples, raster: Raster, pose: np.ndarray) -> float:
    single, cells = np.float32, raster.cells
    cos, sin = single(math.cos(pose[2]) / raster.pitch), single(math.sin(pose[2]) / raster.pitch)
    scale, turned = single(math.exp(pose[3])), _turn_of(pose[2])
    shift_x = single((pose[0] / raster.pitch) + len(cells) / 2)
    shift_y = single((pose[1] / raster.pitch) + len(cells) / 2)
    last, hits = np.uint32(len(cells) - 1), 0
    for index in range(len(samples.x)):
        x = samples.x[index] * scale + samples.offset_x[index]
        y = samples.y[index] * scale + samples.offset_y[index]
        # A negative place wraps round to a large one, so both end on the empty rim.
        column = min(np.uint32(np.int32(cos * x + sin * y + shift_x)), last)
        row = min(np.uint32(np.int32(cos * y - sin * x + shift_y)), last)
        hits += cells[row, column] >> _bin_of(samples.directions[index], turned) & 1
    return hits / len(samples.x)


@helper
def _admit(pose: np.ndarray, outline: np.ndarray, limits: Limits) -> bool:
    """Bring a pose into range and out to the precision, where a self-overlap is often highest."""
    for _ in range(6):
        pose[2] = min(max(pose[2], limits.least_angle), limits.most_angle)
        pose[3] = min(max(pose[3], limits.least_scale), limits.most_scale)
        if limits.precision == 0:
            return True
        home = round(pose[2] / limits.period) * limits.period if limits.period else pose[2]
        scale = math.exp(pose[3])
        cos = scale * math.cos(pose[2]) - math.cos(home)
        sin = scale * math.sin(pose[2]) - math.sin(home)
        squared = 0.0
        for point in outline:
            x = cos * point.real + sin * point.imag + pose[0]
            y = cos * point.imag - sin * point.real + pose[1]
            squared = max(squared, x * x + y * y)
        if squared > limits.precision**2:
            return True
        if squared < 1e-12:
            return False
        factor = 1.002 * limits.precision / math.sqrt(squared)
        pose[0], pose[1], pose[3] = pose[0] * factor, pose[1] * factor, pose[3] * factor
        pose[2] = home + (pose[2] - home) * factor
    return False


@kernel
def climb(
    samples: Samples,
    raster: Raster,
    outline: np.ndarray,
    limits: Limits,
    moves: np.ndarray,
    steps: np.ndarray,
    patience: int,
    poses: np.ndarray,
    overlaps: np.ndarray,
    trial: np.ndarray,
) -> None:
    """Improve each pose in place, going on to the next step after `patience` failed moves.

    Aligned edges make sharp ridges in any direction, on which moves along the axes would stall.
    So `moves` holds many directions, tried in turn.

    `poses` and the unit `moves` are rows `(x, y, angle, log scale)`, and `steps` are lengths in
    pixels. `outline` has the model's points as x + iy. `overlaps` gets each pose's final overlap,
    or `REJECTED`; `trial` is room for one pose.
    """
    for index in range(len(poses)):
        pose, best, move = poses[index], REJECTED, 0
        if _admit(pose, outline, limits):
            best = _overlap(samples, raster, pose)
        for step in steps:
            failures = 0
            while failures < patience:
                for axis in range(4):
                    trial[axis] = pose[axis] + step * moves[move, axis]
                value = REJECTED
                if _admit(trial, outline, limits):
                    value = _overlap(samples, raster, trial)
                if value > best:
                    best, failures = value, 0
                    for axis in range(4):
                        pose[axis] = trial[axis]
                else:
                    failures, move = failures + 1, (move + 1) % len(moves)
        overlaps[index] = best
