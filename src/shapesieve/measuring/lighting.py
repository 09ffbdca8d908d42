"""How a part is lit: the smooth map from its master's greys to those of the aligned image."""

from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import helper, kernel
from shapesieve.measuring.golden import Golden

_FIELD = 6  # the terms of a quadratic in x and y
_SIZE = 2 * _FIELD + 1
_TONE, _CURVE = _FIELD, 2 * _FIELD
_ROUNDS = 3
_OUTLIER = 0.3  # of the contrast
_MOST_CURVE = 0.6
# In samples. Light that is added, as by glare, varies less than light that is reflected.
_SPRINGS = np.array([1e-6, *[0.05] * 5, 1e-6, *[0.005] * 5, 0.05])


class Lighting(NamedTuple):
    """A tone t from 0 to 1 shows as `bias + gain * (t + curve * t * (1 - t))`."""

    fields: np.ndarray
    """The bias and the gain at the mesh's nodes, as (rows, columns, 2)."""
    curve: float
    errors: np.ndarray
    """At the golden's samples, as shares of the contrast; NaN outside the image."""


def lighting_of(
    golden: Golden, grey: np.ndarray, inside: np.ndarray, mesh: tuple[int, ...]
) -> Lighting:
    """Fit it to the golden's samples, of which those in a defect do not count."""
    fields, errors = np.empty((*mesh[:2], 2)), np.empty(len(golden.tones))
    room = np.zeros((_SIZE + 2, _SIZE + 1)), np.zeros((2, 256), np.int64)
    curve = _fit(grey, inside, golden.samples, golden.tones, _SPRINGS, *room, fields, errors)
    return Lighting(fields, curve, errors)


@kernel
def _fit(
    grey: np.ndarray,
    inside: np.ndarray,
    samples: np.ndarray,
    tones: np.ndarray,
    springs: np.ndarray,
    room: np.ndarray,
    counts: np.ndarray,
    fields: np.ndarray,
    errors: np.ndarray,
) -> float:
    """Reweighted least squares from the median dark and light. Returns the curve.

    The arrays are those of `Golden` and `Lighting`. `room` holds the normal equations, then one
    sample's terms, then the solution; `counts` holds a histogram for each of the two tones.
    """
    system, terms, solution = room[:_SIZE], room[_SIZE], room[_SIZE + 1]
    for at in range(len(tones)):
        x, y = samples[at, 0], samples[at, 1]
        counts[int(tones[at] > 0.5), grey[y, x]] += inside[y, x] * (abs(tones[at] - 0.5) > 0.25)
    dark, light = _median(counts[0]), _median(counts[1])
    gain = light - dark if light != dark else 1.0
    solution[0], solution[_TONE] = dark, gain
    for round_ in range(_ROUNDS + 1):
        for i in range(_SIZE):
            for j in range(_SIZE + 1):
                system[i, j] = springs[i] * (i == j)
        for at in range(len(tones)):
            x, y, tone = samples[at, 0], samples[at, 1], tones[at]
            _fill_terms(terms, x / grey.shape[1], y / grey.shape[0], tone, dark / gain)
            error = terms[_SIZE] = grey[y, x]
            for i in range(_SIZE):
                error -= terms[i] * solution[i]
            errors[at] = error / gain if inside[y, x] else np.nan
            if round_ < _ROUNDS and abs(errors[at]) < _OUTLIER:
                weight = (1 - (errors[at] / _OUTLIER) ** 2) ** 2
                for i in range(_SIZE):
                    row, factor = system[i], weight * terms[i]
                    for j in range(_SIZE + 1):
                        row[j] += factor * terms[j]
        if round_ < _ROUNDS:
            system[0, _SIZE] += springs[0] * dark
            system[_TONE, _SIZE] += springs[_TONE] * gain
            _solve(system, solution)
    for y in range(fields.shape[0]):
        for x in range(fields.shape[1]):
            for tone in range(2):
                _fill_terms(
                    terms, x / (fields.shape[1] - 1), y / (fields.shape[0] - 1), tone, dark / gain
                )
                fields[y, x, tone] = 0
                for i in range(_SIZE):
                    fields[y, x, tone] += terms[i] * solution[i]
            fields[y, x, 1] = gain * max((fields[y, x, 1] - fields[y, x, 0]) / gain, 0.1)
    return min(max(solution[_CURVE] / gain, -_MOST_CURVE), _MOST_CURVE)


@helper
def _fill_terms(terms: np.ndarray, across: float, down: float, tone: float, dark: float) -> None:
    """`dark` is the grey of tone 0 over the contrast, so the second field scales the grey."""
    x, y = 2 * across - 1, 2 * down - 1
    terms[0], terms[1], terms[2], terms[3], terms[4], terms[5] = 1.0, x, y, x * x, x * y, y * y
    terms[_TONE], terms[_CURVE] = tone, tone * (1 - tone)
    for i in range(1, _FIELD):
        terms[_TONE + i] = terms[i] * (dark + tone)


@helper
def _median(counts: np.ndarray) -> float:
    wanted, level = 0, 0
    for count in counts:
        wanted += count
    while wanted > 2 * counts[level]:
        wanted, level = wanted - 2 * counts[level], level + 1
    return float(level)


@helper
def _solve(system: np.ndarray, solution: np.ndarray) -> None:
    """Gauss-Jordan elimination, which needs no pivots for normal equations."""
    for i in range(_SIZE):
        for j in range(_SIZE):
            factor = system[j, i] / system[i, i] * (i != j)
            for k in range(i, _SIZE + 1):
                system[j, k] -= factor * system[i, k]
    for i in range(_SIZE):
        solution[i] = system[i, _SIZE] / system[i, i]
