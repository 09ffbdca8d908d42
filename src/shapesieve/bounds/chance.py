"""How many matches as good as this one chance alone would give.

Neighbouring points of an outline are far from independent, so a count is judged against a
binomial with fewer trials: one for each run of similar orientation, roughly.
"""

import math

import numpy as np

from shapesieve.core.compiler import helper

_TERMS = 200
_TRIALS_PER_RUN, _HALF_RUN = 2.0, 4.0
# A run of this many points earns one more trial. Scenes are full of long edges in one or two
# directions, which a shape's own main directions may line up with; its others cannot as well.
_LONG_RUN, _LONG_MAIN_RUN = 35, 120


def trials_of(
    runs: np.ndarray, groups: np.ndarray, counted: int, strokes: bool = False
) -> np.ndarray:
    """The part of a trial that each point is worth, when the first `counted` stand for all.

    Once a straight piece of edge agrees in place and direction, all its points agree, so a run
    is worth about two trials. `groups` numbers the points' directions. With `strokes`, a long run
    and the one on the other side of its stroke come together, and share their trials.
    """
    lengths = np.bincount(runs)[runs]
    shares = np.bincount(runs[:counted], minlength=runs.max() + 1)[runs]
    main = np.isin(groups, np.argsort(np.bincount(groups), kind="stable")[-2:])
    extra = np.where(
        main, np.minimum(lengths / _LONG_MAIN_RUN, 1) ** 2, np.minimum(lengths / _LONG_RUN, 2)
    )
    trials = _TRIALS_PER_RUN * lengths / (lengths + _HALF_RUN) + extra
    return trials / (1 + strokes * 0.7 * np.minimum(lengths / _LONG_RUN, 1)) / np.maximum(shares, 1)


@helper
def log_binomial_tail(hits: float, trials: float, chance: float) -> float:
    """ln P(Binomial(trials, chance) >= hits) for real counts: ln I_q(hits, trials - hits + 1).

    Near and below the mean it gives 0, which errs on the safe side.
    """
    if hits <= chance * (trials + 1):
        return 0.0
    misses = max(trials - hits, 0.0)
    log_first = math.lgamma(trials + 1) - math.lgamma(hits + 1) - math.lgamma(misses + 1)
    log_first += hits * math.log(chance) + (misses + 1) * math.log1p(-chance)
    series = term = 1.0
    for index in range(_TERMS):
        term *= chance * (trials + 1 + index) / (hits + 1 + index)
        series += term
        if term < 1e-5 * series:
            break
    return min(0.0, log_first + math.log(series))


@helper
def log_joint_tail(log_tails: float, tests: int) -> float:
    """Fisher's rule: ln P that independent tests give p-values whose logs sum to this or less."""
    series = term = 1.0
    for index in range(1, tests):
        term *= -log_tails / index
        series += term
    return log_tails + math.log(series)
