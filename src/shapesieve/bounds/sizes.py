"""The thresholds of a task: sufficient, necessary and safe from misses (sections 3 to 6).

Each function takes the keywords of `Task`, or a `Task`, or several that form a library. Keywords
given with tasks replace those fields in all of them.
"""

import bisect
import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincc

from shapesieve.bounds import checks
from shapesieve.bounds.sufficiency import UnionBound, sufficient_bound
from shapesieve.bounds.task import Task, library_of
from shapesieve.core.errors import OptionError


class Assessment(NamedTuple):
    """What thresholds can do for a task. A size above the number of points cannot be reached.

    Attributes
    ----------
    necessary
        A lower threshold gives false alarms too often.
    sufficient
        From this threshold on, false alarms are proven rare enough.
    largest_safe
        A higher threshold misses the true pose too often.
    effective_similarity
        The most that the chance can be of one point supporting a given wrong pose.
    """

    necessary: int
    sufficient: int
    largest_safe: int
    effective_similarity: float

    @property
    def feasible(self) -> bool:
        """Whether some threshold is proven to keep both kinds of failure within delta."""
        return self.sufficient <= self.largest_safe

    @property
    def verdict(self) -> Literal["guaranteed", "unproven", "impossible"]:
        """`feasible`, with the tasks that the bounds leave open told from the hopeless ones."""
        if self.feasible:
            return "guaranteed"
        return "unproven" if self.necessary <= self.largest_safe else "impossible"


class Roc(NamedTuple):
    """The chances of failure at each threshold.

    Attributes
    ----------
    thresholds
        From 1 to the number of points.
    miss
        That the true pose holds fewer points.
    false_alarm_lower
        That the worst single wrong pose holds as many: the paper's curve.
    false_alarm_upper
        Theorem 1's bound on any wrong pose holding as many.
    """

    thresholds: np.ndarray
    miss: np.ndarray
    false_alarm_lower: np.ndarray
    false_alarm_upper: np.ndarray


def assess(*tasks: Task, **parameters: Any) -> Assessment:
    """All three thresholds, and whether the task can be met. A hopeless task is not an error.

    Parameters
    ----------
    *tasks
        A `Task`, or several that form a library.
    **parameters
        The keywords of `Task`. They describe the task, or replace those fields in all of `tasks`.

    Returns
    -------
    Assessment
        The necessary, sufficient and largest safe thresholds, with `feasible` and `verdict`.

    Examples
    --------
    >>> from shapesieve import bounds
    >>> task = bounds.Task(image_size=512, points=10_000, error=2, perimeter=400, delta=0.001)
    >>> sizes = bounds.assess(task, saliency=20, similarity=0.5)
    >>> sizes.sufficient, sizes.largest_safe, sizes.verdict
    (907, 999, 'guaranteed')
    """
    library = library_of(tasks, parameters)
    points, delta = library[0].points, library[0].delta
    wrong, right = effective_similarity(*library), _hit_chance(library)

    counts = range(1, points + 1)
    unreliable = bisect.bisect(counts, False, key=lambda k: _at_least(k, points, wrong) < delta)
    safe = bisect.bisect(counts, False, key=lambda k: _fewer(k, points, right) > delta)
    return Assessment(unreliable + 1, math.ceil(sufficient_bound(*library).size), safe, wrong)


def sufficient_size(*tasks: Task, **parameters: Any) -> int:
    """The threshold at which, with chance `1 - delta`, no wrong pose at all is accepted.

    Parameters
    ----------
    *tasks
        A `Task`, or several that form a library.
    **parameters
        The keywords of `Task`. They describe the task, or replace those fields in all of `tasks`.

    Returns
    -------
    int
        A number of points, proven for any method of search (Theorem 1).

    Raises
    ------
    OptionError
        If the image has fewer points than that.

    Examples
    --------
    >>> from shapesieve import bounds
    >>> task = bounds.Task(image_size=512, points=10_000, error=2, perimeter=400, delta=0.001)
    >>> bounds.sufficient_size(task)
    174
    """
    library = library_of(tasks, parameters)
    return _reachable("sufficient", assess(*library).sufficient, library[0])


def necessary_size(*tasks: Task, **parameters: Any) -> int:
    """The lowest threshold that the worst single wrong pose reaches with chance below `delta`.

    Parameters
    ----------
    *tasks
        A `Task`, or several that form a library.
    **parameters
        The keywords of `Task`. They describe the task, or replace those fields in all of `tasks`.

    Returns
    -------
    int
        A number of points. It is a true lower bound where some pose attains the effective
        similarity.

    Raises
    ------
    OptionError
        If the image has fewer points than that.

    Examples
    --------
    >>> from shapesieve import bounds
    >>> task = bounds.Task(image_size=512, points=10_000, error=2, perimeter=400, delta=0.001)
    >>> bounds.necessary_size(task)
    87
    """
    library = library_of(tasks, parameters)
    return _reachable("necessary", assess(*library).necessary, library[0])


def largest_safe_threshold(*tasks: Task, **parameters: Any) -> int:
    """The highest threshold that the true pose fails with chance at most `delta`, exactly.

    Parameters
    ----------
    *tasks
        A `Task`, or several that form a library.
    **parameters
        The keywords of `Task`. They describe the task, or replace those fields in all of `tasks`.

    Returns
    -------
    int
        A number of points, or 0 if even one is missed too often.
    """
    return assess(*tasks, **parameters).largest_safe


def miss_bound(*tasks: Task, constant: float = 3, **parameters: Any) -> float:
    """Chernoff's lower estimate of `largest_safe_threshold` (eq 20), or 0 if there is none.

    Parameters
    ----------
    *tasks
        A `Task`, or several that form a library.
    constant
        The paper's is 3. Any from 2 up is valid, and 2 is the tightest.
    **parameters
        The keywords of `Task`. They describe the task, or replace those fields in all of `tasks`.

    Returns
    -------
    float
        A number of points, not rounded.
    """
    constant = checks.number("constant", constant, 2, ends="[)")
    library = library_of(tasks, parameters)
    mean = library[0].points * _hit_chance(library)
    return max(0.0, mean - math.sqrt(-constant * mean * math.log(library[0].delta)))


def effective_similarity(*tasks: Task, **parameters: Any) -> float:
    """The most that the chance can be of one point supporting a given wrong pose.

    Parameters
    ----------
    *tasks
        A `Task`, or several that form a library.
    **parameters
        The keywords of `Task`. They describe the task, or replace those fields in all of `tasks`.

    Returns
    -------
    float
        From 0 to 1; for a library, that of its worst task.
    """
    return max(task.effective_similarity for task in library_of(tasks, parameters))


def roc_curve(*tasks: Task, **parameters: Any) -> Roc:
    """Misses against false alarms, for each threshold from 1 to the number of points.

    Parameters
    ----------
    *tasks
        A `Task`, or several that form a library.
    **parameters
        The keywords of `Task`. They describe the task, or replace those fields in all of `tasks`.

    Returns
    -------
    Roc
        Arrays of the thresholds, the chance of a miss, and both bounds on that of a false alarm.
    """
    library = library_of(tasks, parameters)
    union = UnionBound.of(library)
    thresholds = np.arange(1, union.points + 1)
    return Roc(
        thresholds,
        _fewer(thresholds, union.points, _hit_chance(library)),
        _at_least(thresholds, union.points, union.chance),
        union.false_alarm(thresholds),
    )


def _hit_chance(library: list[Task]) -> float:
    return min(task.hit_chance for task in library)


def _at_least(count: ArrayLike, points: int, chance: float) -> Any:
    """The upper tail of the binomial distribution."""
    return betainc(count, points + 1 - np.asarray(count), chance)


def _fewer(count: ArrayLike, points: int, chance: float) -> Any:
    """`1 - _at_least`, without losing a small result to rounding."""
    return betaincc(count, points + 1 - np.asarray(count), chance)


def _reachable(kind: str, size: int, task: Task) -> int:
    if size > task.points:
        raise OptionError(
            f"no threshold meets this task: the {kind} size, {size}, exceeds points={task.points}; "
            "it needs more points, a larger delta or a lower similarity"
        )
    return size
