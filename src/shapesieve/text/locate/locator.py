"""Find rows of characters with a coarse model on the edges of each octave (Amit §X)."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import kernel
from shapesieve.core.threads import Workers
from shapesieve.edges.pyramid import Pyramid, build_pyramid
from shapesieve.edges.strengths import CELL, cell_strengths
from shapesieve.text.locate.line_tracing import VOTE, trace_lines
from shapesieve.text.network.convolutions import Layer, Weights, Wiring, forward, wire

SPACING = 2 * CELL
"""Pixels of an octave between the places that vote."""
USUAL_HEIGHT = 14.0
"""Each octave finds characters from about 0.7 to 1.4 times this high."""

# What the last layer says at each place: the log odds of text, of a serial rather than words,
# and of light on dark; then the line's pose.
TEXT, PLATE, INVERTED, DROP, SIZE, TURN, SLANT = range(7)
POSE_UNITS = np.array([2, 0.15, 0.06, 0.12], np.float32)
"""Of the outputs DROP to SLANT: pixels, log, radians and tangent."""

LAYERS = (
    Layer(32, (4, 4), step=(2, 2)),
    Layer(32, (3, 3), padding=(1, 1)),
    Layer(32, (3, 3), spacing=(1, 2), padding=(1, 2)),
    Layer(32, (3, 3), spacing=(2, 3), padding=(2, 3)),
    Layer(32, (1, 1)),
)

_MIN_GRADIENT = 1.5
_STEM_GRADIENTS = 0.45  # about two faint stems, of ten rows each
_LEAST_ODDS = -2.5
_BAND_PIXELS, _PIXELS_PER_THREAD = 1 << 20, 1 << 18
_BAND_OVERLAP = 5 * SPACING  # as far as the layers reach


class Places(NamedTuple):
    """The places of one map that have enough stems to be worth the model."""

    wiring: list[Wiring]
    x: np.ndarray
    y: np.ndarray


def reading_pyramid(grey: np.ndarray) -> Pyramid:
    depth = int(math.log2(max(1, min(grey.shape[0], 1.5 * grey.shape[1]) / 11))) + 1
    return build_pyramid(grey, depth, _MIN_GRADIENT)


def places_in(planes: np.ndarray) -> Places:
    active = np.empty((planes.shape[1] // 2 - 1, planes.shape[2] // 2 - 1), bool)
    _mark_stems(planes, active, np.zeros((2, planes.shape[2] + 2), np.float32))
    y, x = cells = np.divmod(np.flatnonzero(active), active.shape[1])
    centre = (SPACING - 1) / 2
    return Places(wire(LAYERS, planes.shape, cells), x * SPACING + centre, y * SPACING + centre)


@kernel
def _mark_stems(planes: np.ndarray, active: np.ndarray, columns: np.ndarray) -> None:
    """The coarsest test: upright edges of both polarities nearby.

    `planes` is from `cell_strengths`, `active` gets a flag for each place, and `columns` is room
    for two padded rows of sums.
    """
    for y in range(len(active)):
        for side in range(2):
            sums, rows = columns[side, 1:], planes[4 * side, 2 * y : 2 * y + 4]
            a, b, c, d = rows[0], rows[1], rows[2], rows[3]
            for x in range(len(a)):
                sums[x] = a[x] * a[x] + b[x] * b[x] + c[x] * c[x] + d[x] * d[x]
        for x in range(active.shape[1]):
            rising = falling = 0.0
            for near in range(2 * x, 2 * x + 6):
                rising, falling = rising + columns[0, near], falling + columns[1, near]
            active[y, x] = min(rising, falling) > _STEM_GRADIENTS


def locate(weights: Weights, pyramid: Pyramid, workers: Workers) -> np.ndarray:
    """Candidate lines, as `tracing.LINE` records in the image's pixels."""
    bands = []
    for octave, (_, _, width, height, _) in enumerate(pyramid.octaves.tolist()):
        pixels = width * height
        count = max(-(-pixels // _BAND_PIXELS), min(workers.threads, pixels // _PIXELS_PER_THREAD))
        rows = max(-(-height // (count * SPACING)) * SPACING, 4 * _BAND_OVERLAP)
        bands += [(octave, top, top + rows) for top in range(0, height, rows)]
    work = partial(_votes, weights, pyramid, workers)
    votes = workers.map(work, bands, small=len(bands) == len(pyramid.octaves))
    return trace_lines(np.concatenate(votes, dtype=VOTE, casting="no"))


def _votes(
    weights: Weights, pyramid: Pyramid, workers: Workers, band: tuple[int, int, int]
) -> np.ndarray:
    if workers.out_of_time():
        return np.empty(0, VOTE)
    octave, top, bottom = band
    first = max(0, top - _BAND_OVERLAP)
    planes = cell_strengths(pyramid, octave, first, bottom + _BAND_OVERLAP)
    wiring, x, y = places_in(planes)
    said = forward(weights, wiring, planes)[-1].reshape(-1, LAYERS[-1].channels)
    y = y + first
    chosen = np.flatnonzero((said[:, TEXT] > _LEAST_ODDS) & (y > top) & (y < bottom))
    votes = np.empty(len(chosen), VOTE)
    _fill_votes(said, x, y, chosen, 1 << octave, votes)
    return votes


@kernel
def _fill_votes(
    said: np.ndarray, x: np.ndarray, y: np.ndarray, chosen: np.ndarray, zoom: int, votes: np.ndarray
) -> None:
    """Turn the network's outputs into VOTE records, in the image's pixels.

    `said` has a row of outputs for each place, at `x` and `y` in the octave. `votes` gets a record
    for each index in `chosen`.
    """
    for index in range(len(chosen)):
        vote, place = votes[index], chosen[index]
        own = said[place]
        vote.x = (x[place] + 0.5) * zoom - 0.5
        vote.y = (y[place] + own[DROP] * POSE_UNITS[0] + 0.5) * zoom - 0.5
        vote.height = USUAL_HEIGHT * math.exp(min(max(own[SIZE] * POSE_UNITS[1], -1), 1)) * zoom
        vote.turn, vote.slant = own[TURN] * POSE_UNITS[2], own[SLANT] * POSE_UNITS[3]
        vote.text, vote.plate = 1 / (1 + math.exp(-own[TEXT])), 1 / (1 + math.exp(-own[PLATE]))
        vote.inverted = 1 / (1 + math.exp(-own[INVERTED]))
        vote.taken = False
