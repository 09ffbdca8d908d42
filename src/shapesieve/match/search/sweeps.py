"""Sweep a bin's test over the vectors of a tile that its parent left, and list where it passes."""

import numpy as np

from shapesieve.core.compiler import Record, inline
from shapesieve.core.vectors import bits, count_ones, lowest_one, store
from shapesieve.match.search.bins import FINEST
from shapesieve.match.search.lattice import VECTOR, Tile, passing

WHOLE_TILE = FINEST
"""The level that stands above the roots, and has left every vector."""

NOTE = np.dtype(
    # The latest sweep's bits, which of their bytes are not 0, and the note that has those bits.
    [("alive", "u1", VECTOR), ("lanes", "i8"), ("source", "i8")]
    # For each level, the first byte of a vector that its current bin left.
    + [("start", "i8", WHOLE_TILE + 2)]
)
"""A tile needs one for each vector, and one more."""


@inline
def sweep(
    planes: np.ndarray,
    offsets: np.ndarray,
    threshold: int,
    notes: np.ndarray,
    above: int,
    level: int,
) -> tuple[int, int]:
    """Test the vectors in which the level `above` passed, and note those in which this one does.

    Returns their number, and that of their bytes with a survivor.
    """
    for note in notes:
        # No branch or address here waits for the count, so the next vector can start.
        alive = passing(planes, note.start[above], offsets, threshold)
        store(note.alive, 0, alive)
        note.lanes = bits(alive != 0)
    kept = found = 0
    for number in range(len(notes)):
        lanes, note = notes[number].lanes, notes[np.uint64(kept)]
        note.start[level], note.lanes, note.source = notes[number].start[above], lanes, number
        kept, found = kept + (lanes != 0), found + count_ones(lanes)
    return kept, found


@inline
def list_survivors(
    tile: Tile, notes: np.ndarray, vector: int, end: int, children: np.ndarray, places: np.ndarray
) -> tuple[int, int]:
    """List a coarse bin's places while there is room. Returns the note reached, and how many.

    It is one loop over all set bits: nested ones would each end unpredictably.
    """
    count, lanes, per_pitch = 0, notes[vector].lanes, 1 / tile.pitch
    while vector < end and count < len(places):
        note, lane = notes[np.uint64(vector)], np.uint64(lowest_one(lanes))
        alive = notes[np.uint64(note.source)].alive
        at, bands = note.start[FINEST - 1] + np.int64(lane), np.int64(alive[lane])
        row = int((at + 0.5) * per_pitch)
        column, line = at - row * tile.pitch, lowest_one(bands) * tile.band + row
        _set(places[np.uint64(count)], children, 2 * (tile.left + column), 2 * (tile.top + line))
        count += (column < tile.width) & (row < tile.band) & (line < tile.height)
        if bands & (bands - 1):
            alive[lane] = bands & (bands - 1)
            continue
        lanes &= lanes - 1
        vector += lanes == 0
        lanes |= notes[np.uint64(vector)].lanes * (lanes == 0)
    notes[vector].lanes = lanes
    return vector, count


@inline
def _set(place: Record, children: np.ndarray, x: int, y: int) -> None:
    place.first_child, place.children, place.x, place.y = children[0], len(children), x, y
