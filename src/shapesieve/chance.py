"""How many matches as good as this one chance alone would give.

Neighbouring points of an outline are far from independent, so a count is judged against a
binomial with fewer trials: one for each run of similar orientation, roughly.
"""

import math

from shapesieve.compiler import helper

_TERMS = 200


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
