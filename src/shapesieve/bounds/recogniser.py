"""The paper's recogniser: accept every pose whose band holds enough points (eq 2, section 7)."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shapesieve.bounds import checks
from shapesieve.bounds.bands import OutlineBand, as_complex, turn, wrapped_degrees
from shapesieve.core.compiler import kernel
from shapesieve.core.errors import OptionError

_MOST_CELLS = 1 << 26
_TIE_BREAK = 1e-6 + 1e-6j  # a band whose sides both run through cell centres keeps one of them


class Hypothesis(NamedTuple):
    """The outline turned by `angle` degrees about (0, 0), then moved by (x, y).

    Attributes
    ----------
    support
        How many points its band holds.
    x, y, angle
        The pose. Angles run counter-clockwise on screen, in (-180, 180].
    """

    support: int
    x: float
    y: float
    angle: float


class Recogniser:
    """A Hough transform over translations, or over translations and all angles.

    Parameters
    ----------
    outline
        An (n, 2) array of points about 1 px apart, in any order.
    error
        The half width of its band, in pixels.
    transform
        `"translation"`, or `"euclidean"` for all angles too.
    step
        Points move to the centres of square cells of this side, at most `error`. Neighbouring poses
        differ by about that much, so halving it costs four times the work, or eight with angles.

    Examples
    --------
    >>> from shapesieve import bounds
    >>> box = [(x, y) for x in range(61) for y in range(31) if x in (0, 60) or y in (0, 30)]
    >>> placed = [(x + 100, y + 80) for x, y in box]
    >>> scene = bounds.MixedModel([placed], image_size=256, error=2, saliency=30).draw(1000, rng=0)
    >>> best = bounds.Recogniser(box, error=2).best(scene)
    >>> best.x, best.y
    (100.0, 80.0)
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
        self._runs = [
            self._runs_of(OutlineBand(cells * turn(a), error / step)) for a in self._angles
        ]

    def best(self, points: ArrayLike) -> Hypothesis:
        """Find the pose that holds the most points.

        Parameters
        ----------
        points
            The scene's edge points, as an (n, 2) array.

        Returns
        -------
        Hypothesis
            The pose, and how many points it holds.
        """
        peaks = (
            self._hypothesis(votes, corner, angle, int(votes.argmax()))
            for votes, corner, angle in self._tallies(points)
        )
        return max(peaks, key=lambda peak: peak.support)

    def accept(self, points: ArrayLike, threshold: int) -> list[Hypothesis]:
        """Find every pose that holds enough points.

        Parameters
        ----------
        points
            The scene's edge points, as an (n, 2) array.
        threshold
            The fewest that a pose's band must hold.

        Returns
        -------
        list of Hypothesis
            Best first. Neighbouring poses are not merged.
        """
        threshold = checks.whole("threshold", threshold)
        accepted = [
            self._hypothesis(votes, corner, angle, index)
            for votes, corner, angle in self._tallies(points)
            for index in np.flatnonzero(votes >= threshold).tolist()
        ]
        return sorted(accepted, key=lambda hypothesis: -hypothesis.support)

    def _runs_of(self, band: OutlineBand) -> np.ndarray:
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
    """Mark only the ends of each run of votes, then sum along the rows.

    `voters` has each point's cell `(x, y)`, and `runs` the band as rows of `(y, first x, end x)`
    from there. `votes[y, x]` gets the number of points in the band of the pose at that cell.
    """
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
