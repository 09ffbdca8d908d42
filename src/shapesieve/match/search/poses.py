"""The poses that a user allows, cut into cells of about one pixel's movement."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapesieve.core.errors import OptionError
from shapesieve.core.geometry import FORM_SIZE
from shapesieve.match.shapes.prototype import Prototype
from shapesieve.match.shapes.symmetry import ROUND, symmetry_order
from shapesieve.match.shapes.template import POLARITIES, Polarity
from shapesieve.match.shapes.wheels import Repeat, near_repeat

Range = tuple[float, float]

MAX_CELLS = 500_000

CELL = np.dtype(
    [("shape", "i4"), ("octave", "i2"), ("sign", "i1"), ("mirrored", "?")]
    + [("form", "f4", FORM_SIZE), ("half", "f4", FORM_SIZE), ("common", "f4")]
)
"""A box of forms of one prototype, about `form`. `octave` is where its search starts.

A keyed wheel's cell stands for other turns too, which have a share of the outline in `common`.
"""

SCALE_LIMITS = 0.05, 20.0
_LIMITS = {"scale": SCALE_LIMITS, "aspect": (0.25, 4.0), "shear": (-45.0, 45.0)}
_MAX_OCTAVE = 9
_COARSER_PER_RANGE = 0.12
_MOVEMENT_PX = 0.9  # of the outline, between a cell's centre and its side
_WIDEST_HALF = math.radians(9)  # beyond this an edge leaves its type


@dataclass(frozen=True)
class PoseRange:
    """The options of `Model.build`, checked."""

    angle: Range = (-180.0, 180.0)
    scale: Range = (1.0, 1.0)
    aspect: Range = (1.0, 1.0)
    shear: Range = (0.0, 0.0)
    mirror: bool = False
    polarity: Polarity = "same"

    def __post_init__(self) -> None:
        for name in "angle", *_LIMITS:
            object.__setattr__(self, name, _checked_range(name, getattr(self, name)))
        object.__setattr__(self, "mirror", bool(self.mirror))
        if self.polarity not in POLARITIES:
            raise OptionError(f"polarity must be 'same', 'either' or 'any', not {self.polarity!r}")

    @property
    def limits(self) -> np.ndarray:
        """The lowest and the highest form, as two rows."""
        start, end = self.angle
        span = min(end - start, 360) if end >= start else (end - start) % 360
        start = -180 if span == 360 else start - 360 * round((start + span / 2) / 360)
        angles, slants = np.radians([[start, start + span], self.shear])
        return np.column_stack([angles, np.log(self.scale), np.log(self.aspect), np.tan(slants)])

    @property
    def rigid_or_scaled(self) -> bool:
        return self.aspect == (1, 1) and self.shear == (0, 0)


def _checked_range(name: str, value: object) -> Range:
    try:
        low, high = map(float, np.broadcast_to(np.asarray(value, float), 2))
    except (TypeError, ValueError):
        raise OptionError(f"{name} must be a number or (low, high), not {value!r}") from None
    if not (math.isfinite(low) and math.isfinite(high)):
        raise OptionError(f"{name} must be finite, not {value!r}")
    if name in _LIMITS and not _LIMITS[name][0] <= low <= high <= _LIMITS[name][1]:
        least, most = _LIMITS[name]
        raise OptionError(f"{name} must be (low, high) within {least:g} to {most:g}, not {value!r}")
    return low, high


class PoseGrid(NamedTuple):
    cells: np.ndarray
    limits: np.ndarray
    """The forms between which refinement may move."""
    levers: np.ndarray
    """Template pixels that the outline moves for a unit change of each number of the form."""
    repeat: Repeat
    turns: tuple[float, float]
    """The angles that differ, among which a nearly repeating shape has a choice."""


def pose_grid(prototype: Prototype, poses: PoseRange) -> PoseGrid:
    """Cover the range with cells, leaving out the turns that repeat the shape.

    The caller numbers their `shape`.
    """
    limits = poses.limits
    searched, repeat, symmetry = limits.copy(), Repeat(), 1
    if poses.rigid_or_scaled and poses.angle[0] != poses.angle[1]:
        repeat = near_repeat(prototype, symmetry := symmetry_order(prototype))
    turns = _one_period(limits[0, 0], limits[1, 0], symmetry)
    searched[:, 0] = _one_period(*turns, repeat.order)
    if np.ptp(searched[:, 0]) == 0:
        limits[:, 0] = searched[:, 0]
    elif np.ptp(limits[:, 0]) > math.tau - 1e-9:
        limits[:, 0] = -np.inf, np.inf

    levers = _levers(prototype)
    signs = (1, -1) if prototype.template.polarity_within(poses.polarity) == "either" else (1,)
    variants = list(itertools.product(signs, (False, True) if poses.mirror else (False,)))
    pieces = []
    for octave, box in _by_octave(prototype, searched):
        zoom = math.exp(box[1, 1] + max(0, box[1, 2])) / 2**octave
        ranged = int(np.count_nonzero(np.ptp(box, axis=0)))
        # Movements from several ranges add up, but seldom all at one point of the outline.
        halves = np.minimum(_MOVEMENT_PX / max(1, ranged) ** 0.25 / (levers * zoom), _WIDEST_HALF)
        counts = np.maximum(1, np.ceil(np.ptp(box, axis=0) / (2 * halves))).astype(int)
        check_cell_count(int(counts.prod()) * len(variants))
        for sign, mirrored in variants:
            whole = 0, octave, sign, mirrored, box.mean(0), np.ptp(box, 0) / 2, 1 - repeat.share
            pieces.append(split(np.array([whole], CELL), counts))
    return PoseGrid(np.concatenate(pieces), limits, levers, repeat, turns)


def _one_period(low: float, high: float, order: int) -> tuple[float, float]:
    """The part of a range of angles that is nearest to 0."""
    width = 0 if order == ROUND else min(math.tau / order, high - low)
    start = min(max(-width / 2, low), high - width)
    return start, start + width


def split(cells: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Cut each cell into `counts` parts along each number of the form."""
    steps = (2 * np.indices(tuple(counts)).reshape(FORM_SIZE, -1).T + 1) / counts - 1
    parts = np.repeat(cells, len(steps))
    parts["form"] += np.tile(steps, (len(cells), 1)) * parts["half"]
    parts["half"] /= counts
    return parts


def check_cell_count(count: int) -> None:
    if count > MAX_CELLS:
        raise OptionError(
            f"the shapes and ranges need more than {MAX_CELLS:,} pose bins; "
            "narrow the angle, scale, aspect or shear, or use fewer shapes"
        )


def _levers(prototype: Prototype) -> np.ndarray:
    """Only movement across an edge leaves its strip, but a corner feels any."""
    (x, y), points = prototype.offsets.T, prototype.reference.points
    nx, ny = points["nx"], points["ny"]
    across = np.abs([y * nx - x * ny, x * nx + y * ny, x * nx, y * nx])
    reach = [prototype.radius, prototype.radius, np.abs(x).max(), np.abs(y).max()]
    return np.maximum(np.quantile(across, 0.9, axis=1), 0.55 * np.maximum(reach, 1))


def _by_octave(prototype: Prototype, box: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Cut the scales where the shape has grown enough for the next octave."""
    # Each further range doubles what a finer octave costs, so aspect and shear start coarser.
    squeeze = min(0, box[0, 2]) / 2 + _COARSER_PER_RANGE * np.count_nonzero(np.ptp(box, axis=0)[2:])
    starts = [
        prototype.smallest_log_scale(octave) - squeeze for octave in range(1, _MAX_OCTAVE + 1)
    ]
    low, high = np.searchsorted(starts, box[:, 1], side="right").tolist()
    parts = []
    for octave, scales in enumerate(
        itertools.pairwise([box[0, 1], *starts[low:high], box[1, 1]]), low
    ):
        parts.append((octave, box.copy()))
        parts[-1][1][:, 1] = scales
    return parts
