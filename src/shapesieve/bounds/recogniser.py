"""The paper's recogniser: accept every pose whose band holds enough points (eq 2, section 7)."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shapesieve.bounds import checks
from shapesieve.bounds.bands import Band, as_complex, turn, wrapped_degrees
from shapesieve.core.compiler import kernel
from shapesieve.core.errors import OptionError

_MOST_CELLS = 1 << 26
_TIE_BREAK = 1e-6 + 1e-6j  # a band whose sides both run through cell centres keeps one of them


class Hypothesis(NamedTuple):
    """The outline turned by `angle` degrees about (0, 0), then moved by (x, y)."""

    support: int
    """How many points its band holds."""
    x: float
    y: float
    angle: float


class Recogniser:
    """A Hough transform over translations, or over translations and all angles.

    Points move to the centres of square cells of side `step`. Neighbouring poses differ by about
    that much, so halving it costs four times the work, or eight with angles.
    """

    def __init__(
        self,
        outline: ArrayLike,
        *,
        error: float,
        transform: Literal["translation", "euclidean"] = "translation",
        step: float = 1.0,
    ) -> None:
        points = as_complex(checks.point_array("outline", outline))
        error = checks.number("error", error)
        checks.choice("transform", transform, ("translation", "euclidean"))
        self._step = checks.number("step", step, 0, error, "(]")
        # A pivot on the grid keeps the translations whole multiples of the step.
        self._pivot = complex(np.round(points.mean() / step) * step)
        cells = (points - self._pivot) / step
        radius = np.abs(cells).max()
        self._reach = math.ceil(radius + error / step) + 1
        self._check_size(2 * self._reach, 2 * self._reach)
        turns = max(1, math.ceil(math.tau * radius)) if transform == "euclidean" else 1
        self._angles = math.tau * np.fft.fftfreq(turns)
        self._runs = [self._runs_of(Band(cells * turn(a), error / step)) for a in self._angles]

    def best(self, points: ArrayLike) -> Hypothesis:
        """The pose that holds the most of an (n, 2) array of points."""
        peaks = (
            self._hypothesis(votes, corner, angle, int(votes.argmax()))
            for votes, corner, angle in self._tallies(points)
        )
        return max(peaks, key=lambda peak: peak.support)

    def accept(self, points: ArrayLike, threshold: int) -> list[Hypothesis]:
        """Every pose that holds at least `threshold` points, best first."""
        threshold = checks.whole("threshold", threshold)
        accepted = [
            self._hypothesis(votes, corner, angle, index)
            for votes, corner, angle in self._tallies(points)
            for index in np.flatnonzero(votes >= threshold).tolist()
        ]
        return sorted(accepted, key=lambda hypothesis: -hypothesis.support)

    def _runs_of(self, band: Band) -> np.ndarray:
        """Rows of (y, first x, end x): the pivot's cells from which cell (0, 0) is in the band."""
        axis = 0.5 - np.arange(-self._reach, self._reach + 1)
        places = axis + 1j * axis[:, None] + _TIE_BREAK
        inside = band.contains(places.ravel()).reshape(places.shape)
        rows, columns = np.nonzero(np.diff(inside, axis=1, prepend=False, append=False))
        return np.column_stack([rows[::2], columns[::2], columns[1::2]]).astype(np.uint64)

    def _tallies(self, points: ArrayLike) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
        """For each angle, the votes for the pivot's cell, and the cell that comes first."""
        cells = np.floor(checks.point_array("points", points) / self._step)
        first = cells.min(axis=0)
        width, height = cells.max(axis=0) - first + 2 * self._reach + 2
        self._check_size(width, height)
        votes = np.empty((int(height), int(width)), np.int32)
        voters = (cells - first).astype(np.uint64)
        for angle, runs in zip(self._angles, self._runs, strict=True):
            _tally(voters, runs, votes)
            yield votes, first - self._reach, angle

    def _hypothesis(
        self, votes: np.ndarray, corner: np.ndarray, angle: float, index: int
    ) -> Hypothesis:
        row, column = divmod(index, votes.shape[1])
        pivot = complex(corner[0] + column, corner[1] + row) * self._step
        shift = pivot - self._pivot * turn(angle)
        return Hypothesis(int(votes[row, column]), shift.real, shift.imag, wrapped_degrees(angle))

    def _check_size(self, width: float, height: float) -> None:
        if width * height > _MOST_CELLS:
            raise OptionError(f"step {self._step:g} is too fine for points so far apart")


@kernel
def _tally(voters: np.ndarray, runs: np.ndarray, votes: np.ndarray) -> None:
    """Mark only the ends of each run of votes, then sum along the rows."""
    for y in range(votes.shape[0]):
        for x in range(votes.shape[1]):
            votes[y, x] = 0
    for voter in range(len(voters)):
        left, top = voters[voter, 0], voters[voter, 1]
        for run in range(len(runs)):
            votes[top + runs[run, 0], left + runs[run, 1]] += 1
            votes[top + runs[run, 0], left + runs[run, 2]] -= 1
    for y in range(votes.shape[0]):
        total = 0
        for x in range(votes.shape[1]):
            total += votes[y, x]
            votes[y, x] = total
