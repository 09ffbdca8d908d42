"""Matrix products whose rows and columns are lists of offsets into flat arrays.

With the right offsets, one inner loop is a convolution, a sparse one, or either gradient.
"""

import numpy as np

from shapesieve.core.compiler import inline, kernel
from shapesieve.core.memory import scratch
from shapesieve.core.vectors import AVX512, Lanes, load, maximum, multiply_add, splat, store

MULTIPLE = 32
"""Every matrix's width is a multiple of this."""

# Six rows of sums must fit in the registers. The order of additions is the same either way.
_LANES = 32 if AVX512 else 16
_ROWS = 6
_CACHED_TERMS = 256


@inline
def _sums(
    left: np.ndarray,
    rows: np.ndarray,
    first: int,
    terms: np.ndarray,
    right: np.ndarray,
    right_rows: np.ndarray,
    column: int,
) -> tuple[Lanes, ...]:
    last = len(rows) - 1
    r0, r1, r2 = rows[first], rows[min(first + 1, last)], rows[min(first + 2, last)]
    r3, r4 = rows[min(first + 3, last)], rows[min(first + 4, last)]
    r5 = rows[min(first + 5, last)]
    s0 = s1 = s2 = s3 = s4 = s5 = splat(0, np.float32, _LANES)
    for index in range(len(terms)):
        term, factors = terms[index], load(right, right_rows[index] + column, _LANES)
        s0 = multiply_add(left[np.uint64(r0 + term)], factors, s0)
        s1 = multiply_add(left[np.uint64(r1 + term)], factors, s1)
        s2 = multiply_add(left[np.uint64(r2 + term)], factors, s2)
        s3 = multiply_add(left[np.uint64(r3 + term)], factors, s3)
        s4 = multiply_add(left[np.uint64(r4 + term)], factors, s4)
        s5 = multiply_add(left[np.uint64(r5 + term)], factors, s5)
    return s0, s1, s2, s3, s4, s5


@kernel
def write_product(
    left: np.ndarray,
    rows: np.ndarray,
    terms: np.ndarray,
    right: np.ndarray,
    right_rows: np.ndarray,
    bias: np.ndarray,
    least: float,
    out: np.ndarray,
    out_rows: np.ndarray,
) -> None:
    """`out[out_rows[i] + n] = max(least, bias[n] + Σ left[rows[i] + terms[k]] * right[k, n])`.

    `left`, `right` and `out` are flat floats. The other arrays but `bias` hold offsets into them;
    row k of `right` starts at `right_rows[k]`.
    """
    for first in range(0, len(rows), _ROWS):
        for column in range(0, len(bias), _LANES):
            sums = _sums(left, rows, first, terms, right, right_rows, column)
            for row in range(min(_ROWS, len(rows) - first)):
                value = maximum(sums[row] + load(bias, column, _LANES), least)
                store(out, out_rows[first + row] + column, value)


@kernel
def add_product(
    left: np.ndarray,
    rows: np.ndarray,
    terms: np.ndarray,
    right: np.ndarray,
    right_rows: np.ndarray,
    width: int,
    out: np.ndarray,
    out_rows: np.ndarray,
) -> None:
    """With the arrays of `write_product`, add its sums to `out`, whose rows may overlap."""
    for start in range(0, len(terms), _CACHED_TERMS):
        some, their_rows = terms[start : start + _CACHED_TERMS], right_rows[start:]
        for first in range(0, len(rows), _ROWS):
            for column in range(0, width, _LANES):
                sums = _sums(left, rows, first, some, right, their_rows, column)
                for row in range(min(_ROWS, len(rows) - first)):
                    at = out_rows[first + row] + column
                    store(out, at, load(out, at, _LANES) + sums[row])


def aligned(matrix: np.ndarray) -> np.ndarray:
    """A float32 copy whose rows start on cache lines. A load across two of them costs double."""
    copy = scratch(matrix.size, np.dtype(np.float32)).reshape(matrix.shape)
    np.copyto(copy, matrix, "safe")
    return copy


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right` on the calling thread; BLAS would start threads of its own."""
    (height, depth), width = left.shape, right.shape[1]
    out = np.zeros((height, width), np.float32)
    rows, terms = np.arange(height), np.arange(depth)
    flat = left.ravel(), rows * depth, terms, right.ravel(), terms * width
    add_product(*flat, width, out.ravel(), rows * width)
    return out
