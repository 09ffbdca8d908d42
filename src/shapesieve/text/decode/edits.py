"""Line up a text that was read with the one that should be there."""

from collections.abc import Callable

import numpy as np

from shapesieve.core.compiler import kernel

Pair = tuple[int | None, int | None]

_PAIRED, _DOWN, _ACROSS = range(3)


def aligned(
    costs: np.ndarray, unmatched_rows: np.ndarray, unmatched_columns: np.ndarray
) -> tuple[float, list[Pair]]:
    """The cheapest way to pair rows with columns in order. None stands beside one left over."""
    row, column = costs.shape
    totals, moves = np.zeros((row + 1, column + 1)), np.empty((row + 1, column + 1), np.uint8)
    leftovers = unmatched_rows.astype(float), unmatched_columns.astype(float)
    _fill(costs.astype(float), *leftovers, totals, moves)
    pairs = []
    while row or column:
        move = moves.item(row, column)
        down, across = move != _ACROSS, move != _DOWN
        row, column = row - down, column - across
        pairs.append((row if down else None, column if across else None))
    return totals.item(-1), pairs[::-1]


@kernel
def _fill(
    costs: np.ndarray,
    unmatched_rows: np.ndarray,
    unmatched_columns: np.ndarray,
    totals: np.ndarray,
    moves: np.ndarray,
) -> None:
    """The table of an edit distance.

    `costs` is (rows, columns), and the two `unmatched` hold the cost of leaving each out. `totals`
    and `moves` have one more row and column, and get the least cost of each prefix and its last
    step.
    """
    for row in range(totals.shape[0]):
        for column in range(int(row == 0), totals.shape[1]):
            paired = down = across = np.inf
            if row and column:
                paired = totals[row - 1, column - 1] + costs[row - 1, column - 1]
            if row:
                down = totals[row - 1, column] + unmatched_rows[row - 1]
            if column:
                across = totals[row, column - 1] + unmatched_columns[column - 1]
            totals[row, column] = best = min(paired, down, across)
            moves[row, column] = _PAIRED if paired == best else _DOWN if down == best else _ACROSS


def edits(expected: str, seen: str, fold: Callable[[str], str]) -> tuple[int, list[Pair]]:
    """The edit distance, and the pairs of positions that give it."""
    differ = np.not_equal.outer(*(list(map(ord, fold(text))) for text in (expected, seen)))
    cost, pairs = aligned(differ, np.ones(len(expected)), np.ones(len(seen)))
    return round(cost), pairs
