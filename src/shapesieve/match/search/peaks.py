"""Keep the detections that no neighbour in pose outdoes, and rank them by their promise."""

import math

import numpy as np

from shapesieve.core.compiler import Record, inline, kernel
from shapesieve.core.geometry import FORM_SIZE
from shapesieve.core.threads import Workers

_RESERVE = 0.88  # a share so low that a good fit of the same wheel outdoes it
_RATINGS_PER_CALL = 1 << 16  # between looks at the clock


def rank_peaks(
    shapes: np.ndarray, cells: np.ndarray, detections: np.ndarray, workers: Workers
) -> np.ndarray:
    """The peaks' indices: those of long outlines first, and whole ones well before partial ones."""
    promise, links = np.empty(len(detections), np.float32), np.empty(len(detections), np.int32)
    heads = np.full(1 << (2 * len(detections)).bit_length(), -1, np.int32)
    for start in range(0, len(detections), _RATINGS_PER_CALL):
        if start and workers.out_of_time():
            promise = promise[:start]
            break
        end = start + _RATINGS_PER_CALL
        _rate_peaks(shapes, cells, detections[:end], start, heads, links, promise)
    return _best_first(promise)


def _best_first(promise: np.ndarray) -> np.ndarray:
    """The peaks' indices. Keys without ties sort several times faster than a stable sort does."""
    peaks = np.flatnonzero(promise >= 0)
    return np.sort(peaks - (promise.view(np.int32)[peaks].astype(np.int64) << 32)) & 0xFFFFFFFF


@inline
def _slot(cell: Record, column: int, row: int, size: int) -> int:
    return (cell.shape * 83492791 + column * 73856093 + row * 19349663) & (size - 1)


@kernel
def _rate_peaks(
    shapes: np.ndarray,
    cells: np.ndarray,
    detections: np.ndarray,
    start: int,
    heads: np.ndarray,
    links: np.ndarray,
    promise: np.ndarray,
) -> None:
    """Give each detection its promise, or -inf if a neighbour in pose is better."""
    for index in range(start, len(detections)):
        here = detections[index]
        cell = cells[here.cell]
        length = shapes[cell.shape].length * math.exp(cell.form[1] + cell.form[2] / 2)
        promise[index] = length * here.share**3
        # Counts on fine teeth can mislead, so a keyed wheel's others wait in reserve.
        outdone = length * _RESERVE**3 if cell.common < 1 else -np.inf
        step = 1.01 * (1 << cell.octave)
        x, y = here.x / (2 * step) + 1024, here.y / (2 * step) + 1024
        for square in range(4):
            column, row = int(x + (square & 1) - 0.5), int(y + (square >> 1) - 0.5)
            other = heads[_slot(cell, column, row, len(heads))]
            while other >= 0:
                there = detections[other]
                near = abs(here.x - there.x) <= step and abs(here.y - there.y) <= step
                if near and _adjacent(shapes[cell.shape], cell, cells[there.cell]):
                    lesser = other if here.share > there.share else index
                    promise[lesser] = min(promise[lesser], outdone)
                other = links[other]
        slot = _slot(cell, int(x), int(y), len(heads))
        links[index], heads[slot] = heads[slot], index


@inline
def _adjacent(shape: Record, cell: Record, other: Record) -> bool:
    same = cell.shape == other.shape and cell.sign == other.sign and cell.mirrored == other.mirrored
    for k in range(FORM_SIZE):
        same &= abs(cell.form[k] - other.form[k]) <= 4.1 * cell.half[k]
    # A round shape's counts hardly tell its angles apart, so each is refined.
    return same and not (shape.nearly_round and cell.form[0] != other.form[0])
