"""The pose that the characters of a line have in common, by robust least squares."""

from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import kernel

STRAY = np.array([2.5, 0.15])
"""How far a character's RISE and SIZE may be from its line's."""

_UNIT = 100.0  # columns
_TILT_STIFFNESS = 0.03


class CommonLine(NamedTuple):
    """The outputs RISE to SLANT as quadratics in the column."""

    middle: float
    terms: np.ndarray

    @classmethod
    def through(
        cls, columns: np.ndarray, poses: np.ndarray, weights: np.ndarray, bend_stiffness: float
    ) -> "CommonLine":
        """Only RISE may bend, and only it and SIZE may change along the line."""
        columns, poses, weights = (np.array(own, float) for own in (columns, poses, weights))
        terms = np.empty((3, 4))
        middle = _fit(columns, np.ascontiguousarray(poses), weights, bend_stiffness, terms)
        terms[1:, 2:] = terms[2, 1] = 0
        return cls(middle, terms)

    def at(self, columns: np.ndarray) -> np.ndarray:
        offsets = (columns[:, None] - self.middle) / _UNIT
        return self.terms[0] + offsets * (self.terms[1] + offsets * self.terms[2])


@kernel
def _fit(
    columns: np.ndarray, poses: np.ndarray, weights: np.ndarray, stiffness: float, terms: np.ndarray
) -> float:
    """Fit twice, the second time with less weight on strays. Return the middle column.

    `poses` has a row of four for each detection, whose `weights` are changed. `terms` gets a row
    for each power of the offset from the middle.
    """
    middle = total = 0.0
    for n in range(len(columns)):
        middle, total = middle + weights[n] * columns[n], total + weights[n]
    middle /= total
    for _ in range(2):
        a, b, c, d, e = 1e-9, 0.0, 0.0, 0.0, stiffness
        for n in range(len(columns)):
            x, w = (columns[n] - middle) / _UNIT, weights[n]
            a, b, c, d, e = a + w, b + w * x, c + w * x**2, d + w * x**3, e + w * x**4
        m = c + _TILT_STIFFNESS
        # The cofactors of [[a, b, c], [b, m, d], [c, d, e]].
        aa, ab, ac = m * e - d * d, c * d - b * e, b * d - c * m
        bb, bc, cc = a * e - c * c, b * c - a * d, a * m - b * b
        determinant = a * aa + b * ab + c * ac
        for output in range(4):
            p = q = r = 0.0
            for n in range(len(columns)):
                x, own = (columns[n] - middle) / _UNIT, weights[n] * poses[n, output]
                p, q, r = p + own, q + own * x, r + own * x * x
            terms[0, output] = (aa * p + ab * q + ac * r) / determinant
            terms[1, output] = (ab * p + bb * q + bc * r) / determinant
            terms[2, output] = (ac * p + bc * q + cc * r) / determinant
        for n in range(len(columns)):
            x, squares = (columns[n] - middle) / _UNIT, 0.0
            for output in range(2):
                fitted = terms[0, output] + x * (terms[1, output] + x * terms[2, output])
                squares += ((poses[n, output] - fitted) / STRAY[output]) ** 2
            weights[n] /= 1 + 4 * squares
    return middle
