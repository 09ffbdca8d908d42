"""Line up a text that was read with the one that should be there."""

from collections.abc import Callable

import numpy as np

Pair = tuple[int | None, int | None]


def aligned(
    costs: np.ndarray, unmatched_rows: np.ndarray, unmatched_columns: np.ndarray
) -> tuple[float, list[Pair]]:
    """The cheapest way to pair rows with columns in order. None stands beside one left over."""
    height, width = costs.shape
    pairing, row_costs, column_costs = (
        costs.tolist(),
        unmatched_rows.tolist(),
        unmatched_columns.tolist(),
    )
    best = [[(0.0, 0, 0)] * (width + 1) for _ in range(height + 1)]
    for row in range(height + 1):
        for column in range(not row, width + 1):
            moves = []
            if row and column:
                moves.append((best[row - 1][column - 1][0] + pairing[row - 1][column - 1], 1, 1))
            if row:
                moves.append((best[row - 1][column][0] + row_costs[row - 1], 1, 0))
            if column:
                moves.append((best[row][column - 1][0] + column_costs[column - 1], 0, 1))
            best[row][column] = min(moves, key=lambda move: move[0])
    pairs, row, column = [], height, width
    while row or column:
        _, down, across = best[row][column]
        row, column = row - down, column - across
        pairs.append((row if down else None, column if across else None))
    return best[height][width][0], pairs[::-1]


def edits(expected: str, seen: str, fold: Callable[[str], str]) -> tuple[int, list[Pair]]:
    """The edit distance, and the pairs of positions that give it."""
    differ = np.array([[a != b for b in fold(seen)] for a in fold(expected)], float)
    cost, pairs = aligned(
        differ.reshape(len(expected), len(seen)), np.ones(len(expected)), np.ones(len(seen))
    )
    return round(cost), pairs
