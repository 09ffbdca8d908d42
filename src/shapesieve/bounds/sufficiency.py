"""Chernoff bounds over a cover of all poses (Lemma 3, Theorem 1, Corollaries 5 and 6, Claim 7)."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from shapesieve.bounds import checks
from shapesieve.bounds.cover import TRANSFORMS, cover_constant, outer_perimeter
from shapesieve.bounds.task import Task, library_of


class Bound(NamedTuple):
    """A sufficient size.

    Attributes
    ----------
    size
        The sufficient number of points, before rounding up.
    v
        The free parameter that gives it. Every positive value gives a valid bound.
    """

    size: float
    v: float


class UnionBound(NamedTuple):
    """The chance that any wrong pose holds k points is at most `exp(exponent(v)) / (1 + v)**k`."""

    points: int
    chance: float
    density: float
    freedom: int
    gamma: float

    @classmethod
    def of(cls, library: list[Task]) -> "UnionBound":
        gamma = sum(
            task.objects
            * cover_constant(
                image_size=task.image_size,
                error=task.error,
                perimeter=task.perimeter,
                transform=task.transform,
            )
            for task in library
        )
        return cls(
            points=library[0].points,
            chance=max(task.effective_similarity for task in library),
            density=max(task.density for task in library),
            freedom=TRANSFORMS[library[0].transform].freedom,
            gamma=gamma,
        )

    def exponent(self, v: np.ndarray) -> np.ndarray:
        slack = self.freedom / (v * self.points)  # the best eta for this v
        log_members = math.log(self.gamma) + self.freedom * np.log(self.density / slack)
        # A cover has at least one member. Without the floor the bound falls for ever as v -> 0.
        return v * self.points * (self.chance + slack) + np.maximum(log_members, 0)

    def size(self, delta: float, v: float | None = None) -> Bound:
        def size_at(v: np.ndarray) -> np.ndarray:
            return (self.exponent(v) - math.log(delta)) / np.log1p(v)

        if v is None:
            return Bound(*map(float, _least(size_at)))
        return Bound(float(size_at(np.array(checks.number("v", v)))), v)

    def false_alarm(self, thresholds: np.ndarray) -> np.ndarray:
        """The smallest delta for which each threshold is sufficient."""
        exponents, _ = _least(lambda v: self.exponent(v) - thresholds[:, None] * np.log1p(v))
        return np.exp(np.minimum(exponents, 0))


def _least(function: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The minimum over v along the last axis, and its place, by ever finer grids of log v."""
    centre, steps = np.zeros(1), np.linspace(-1, 1, 33)
    for reach in 16.0 ** np.arange(1, -5, -1):
        grid = centre + reach * steps
        values = function(np.exp(grid))
        best = values.argmin(axis=-1, keepdims=True)
        centre = np.take_along_axis(np.broadcast_to(grid, values.shape), best, -1)
    return values.min(axis=-1), np.exp(centre[..., 0])


def sufficient_bound(*tasks: Task, v: float | None = None, **parameters: Any) -> Bound:
    """`sufficient_size` before rounding, at the given `v` or else the best one.

    The size may exceed the number of points, in which case it guarantees nothing.

    Parameters
    ----------
    *tasks
        A `Task`, or several that form a library.
    v
        The free parameter of Chernoff's bound, above 0. By default the best one.
    **parameters
        The keywords of `Task`. They describe the task, or replace those fields in all of `tasks`.

    Returns
    -------
    Bound
        The size, and the `v` that gives it.
    """
    library = library_of(tasks, parameters)
    return UnionBound.of(library).size(library[0].delta, v)


def clutter_free_bound(*tasks: Task, v: float | None = None, **parameters: Any) -> Bound:
    """The sufficient size when every point comes from one wrong object (Corollary 5).

    That object's perimeter is taken to be the sought one's. `saliency`, `coverage` and `band_area`
    play no part.

    Parameters
    ----------
    *tasks
        A `Task`, or several that form a library.
    v
        The free parameter of Chernoff's bound, above 0. By default the best one.
    **parameters
        The keywords of `Task`. They describe the task, or replace those fields in all of `tasks`.

    Returns
    -------
    Bound
        The size, and the `v` that gives it.
    """
    library = library_of(tasks, parameters)
    union = UnionBound.of(library)._replace(
        chance=max(task.similarity for task in library),
        density=max(
            task.image_size**2 / (2 * outer_perimeter(task.perimeter, task.error) * task.error)
            for task in library
        ),
    )
    return union.size(library[0].delta, v)


def single_pose_bound(threshold: int, /, *tasks: Task, **parameters: Any) -> float:
    """Chernoff's bound on the chance that one given wrong pose holds `threshold` points (eq 6).

    For a mean count m below the threshold k it is `(m / k) ** k * exp(k - m)`. The paper prints it
    without the factor `exp(k)`, and so too small.

    Parameters
    ----------
    threshold
        A number of points.
    *tasks
        A `Task`, or several that form a library.
    **parameters
        The keywords of `Task`. They describe the task, or replace those fields in all of `tasks`.

    Returns
    -------
    float
        The bound, which is 1 up to the mean count.
    """
    threshold = checks.whole("threshold", threshold, 0)
    union = UnionBound.of(library_of(tasks, parameters))
    mean = union.points * union.chance
    if threshold <= mean:
        return 1.0
    return math.exp(threshold * math.log(mean / threshold) + threshold - mean)
