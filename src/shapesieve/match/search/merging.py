"""Pair up bins with similar edge maps, so that one test can reject both (Amit §X-A).

Partners may be neighbouring poses of one class, or different classes at any angles.
"""

import math

import numpy as np

from shapesieve.core.compiler import kernel
from shapesieve.edges.leaning import type_bits

_GRID, _TYPES = 6, 8
_SIZE = _TYPES * _GRID * _GRID
_BUCKET = 384
_LEAST_LIKENESS = 0.6


def blurred_features(bins: np.ndarray) -> np.ndarray:
    """For each bin, its features blurred onto a coarse grid for each type."""
    maps = np.zeros((len(bins), _TYPES, _GRID, _GRID), np.float32)
    _accumulate(bins, float(np.quantile(bins["reach"], 0.75)) + 1, maps)
    return maps.reshape(len(bins), _SIZE)


@kernel
def _accumulate(bins: np.ndarray, reach: float, maps: np.ndarray) -> None:
    """Add each bin's features to its entry of `maps`, by edge type, row and column."""
    for index in range(len(bins)):
        bin_ = bins[index]
        for slot in range(bin_.features):
            x = min(max((bin_.dx[slot] / reach + 1) / 2, 0.0), 0.999) * (_GRID - 1)
            y = min(max((bin_.dy[slot] / reach + 1) / 2, 0.0), 0.999) * (_GRID - 1)
            kind = bin_.plane[slot] & type_bits(bin_.plane[slot])
            for corner in range(4):
                column, row = int(x) + (corner & 1), int(y) + (corner >> 1)
                share = (1 - abs(x - column)) * (1 - abs(y - row))
                maps[index, kind, row, column] += share


def nearest_pairs(maps: np.ndarray) -> np.ndarray:
    """Disjoint pairs of row indices, the most alike first. The work grows as n log n."""
    units = maps / np.maximum(np.linalg.norm(maps, axis=1, keepdims=True), 1e-9)
    pairs = [bucket[_match(units[bucket])] for bucket in _buckets(units, np.arange(len(units)))]
    return np.concatenate(pairs)


def _buckets(units: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Halve the rows along their main axis until each part is small."""
    if len(rows) <= _BUCKET:
        return [rows]
    sample = units[rows[:: math.ceil(len(rows) / _BUCKET)]]
    sample = sample - sample.mean(axis=0)
    axis = sample[0]
    for _ in range(4):
        axis = np.einsum("ij,i->j", sample, np.einsum("ij,j->i", sample, axis))
        axis /= max(float(np.abs(axis).max()), 1e-9)
    ordered = rows[np.argsort(np.einsum("ij,j->i", units[rows], axis), kind="stable")]
    return [part for half in np.array_split(ordered, 2) for part in _buckets(units, half)]


def _match(units: np.ndarray) -> np.ndarray:
    """Take mutual nearest neighbours, again and again. einsum starts no BLAS threads."""
    likeness = np.einsum("ik,jk->ij", units, units)
    np.fill_diagonal(likeness, 0)
    pairs, rows = [np.empty((0, 2), int)], np.arange(len(units))
    while len(rows) > 1:
        own, nearest = np.arange(len(rows)), likeness.argmax(axis=1)
        mutual = (nearest[nearest] == own) & (likeness[own, nearest] > _LEAST_LIKENESS)
        if not mutual.any():
            break
        pairs.append(np.column_stack([rows, rows[nearest]])[mutual & (own < nearest)])
        rows, likeness = rows[~mutual], likeness[np.ix_(~mutual, ~mutual)]
    return np.concatenate(pairs)
