"""Lay a mesh over a match, and pull it onto the image's edges.

No pose fits a real part everywhere: lenses, thickness and handling move its edges by a pixel or
two. Such movement is smooth, so a defect is what remains.
"""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import inline, kernel
from shapesieve.core.geometry import to_octave
from shapesieve.core.vectors import load, store, where
from shapesieve.edges.probe import LANES, probe
from shapesieve.edges.pyramid import Pyramid
from shapesieve.match.matches import Match
from shapesieve.match.planes.mesh import nodes_over
from shapesieve.measuring.masters import Master
from shapesieve.measuring.surroundings import Surroundings

SPACING = 32
DEPTH = 3

_MOST_ROUNDS, _SETTLED_PX = 4, 0.4  # for each octave, and in its pixels
_POINTS_PER_SAMPLE, _FEWEST_SAMPLES = 8, 256
_AGREEMENT = 0.8
_SPRING = 0.3  # in samples; it holds a node still along a straight edge

X, Y, NX, NY, FREE, OFFSET, GRADIENT = range(7)


class _Frame(NamedTuple):
    nodes: np.ndarray
    """In template pixels, as rows of (x, y)."""
    samples: list[np.ndarray]
    """For each octave, the rows X to FREE for points of the outline."""
    down: np.ndarray
    across: np.ndarray
    """The matrices that blur the columns and the rows of the mesh."""


def _frame_of(master: Master) -> _Frame:
    return master.remembered("frame", lambda: _new_frame(master))


def _new_frame(master: Master) -> _Frame:
    nodes, points = nodes_over(master.grey.shape, SPACING), master.outline.points
    samples, names = [], ("x", "y", "nx", "ny", "free")
    for octave in range(DEPTH):
        count = max(_FEWEST_SAMPLES, (len(points) >> octave) // _POINTS_PER_SAMPLE // LANES * LANES)
        samples.append(np.array([np.resize(points[name], count) for name in names]))
    down, across = (
        np.exp(-0.5 * np.subtract.outer(*[np.arange(n)] * 2).clip(-9, 9) ** 2)
        for n in nodes.shape[:2]
    )
    return _Frame(master.in_template(nodes.reshape(-1, 2)), samples, down, across)


def _sighted(
    pyramid: Pyramid, octave: int, match: Match, frame: _Frame, nodes: np.ndarray
) -> np.ndarray:
    table = np.empty((GRADIENT + 1, frame.samples[octave].shape[1]), np.float32)
    sign = -1.0 if match.inverted != match.mirrored else 1.0
    _sight(*pyramid, octave, nodes, frame.samples[octave], sign, table)
    return table


def aligned_nodes(around: Surroundings, match: Match, master: Master) -> np.ndarray:
    """Where the master's mesh lies in the surroundings."""
    frame = _frame_of(master)
    nodes = (match.to_image(frame.nodes) - around.corner).reshape(len(frame.down), -1, 2).copy()
    for octave in reversed(range(DEPTH)):
        for _ in range(_MOST_ROUNDS):
            sums = np.zeros((5, *nodes.shape[:2]))
            _gather(
                frame.samples[octave],
                _sighted(around.pyramid, octave, match, frame, nodes),
                1 << octave,
                sums,
            )
            if _move(frame.down @ sums @ frame.across, nodes) < _SETTLED_PX * (1 << octave):
                break
    return nodes


def through_mesh(nodes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Where (n, 2) pixels of the master lie."""
    _carry(nodes, carried := np.array(points, float, order="C"))
    return carried


def outline_gain(
    around: Surroundings, octave: int, match: Match, master: Master, nodes: np.ndarray
) -> float:
    """How many times steeper the outline's edges are in an octave than on the template."""
    frame = _frame_of(master)
    seen = _sighted(around.pyramid, octave, match, frame, nodes)[GRADIENT]
    ratios = seen / np.resize(master.outline.points["gradient"], len(seen))
    return float(np.median(ratios[seen > 0])) if seen.any() else 0.0


@inline
def _bilinear(nodes: np.ndarray, x: float, y: float, axis: int) -> tuple[float, float, float]:
    """One coordinate of a master's pixel in the image, and its steps across and down its cell."""
    u, v = x / SPACING, y / SPACING
    column = min(max(int(u), 0), nodes.shape[1] - 2)
    row = min(max(int(v), 0), nodes.shape[0] - 2)
    u, v, corner = u - column, v - row, nodes[row, column, axis]
    right, down = nodes[row, column + 1, axis] - corner, nodes[row + 1, column, axis] - corner
    twist = nodes[row + 1, column + 1, axis] - corner - right - down
    return corner + right * u + (down + twist * u) * v, right, down


@kernel
def _carry(nodes: np.ndarray, points: np.ndarray) -> None:
    """Replace `points`, rows of (x, y) in the master, by their places among the mesh's `nodes`."""
    for point in points:
        x, y = point[0], point[1]
        point[0], point[1] = _bilinear(nodes, x, y, 0)[0], _bilinear(nodes, x, y, 1)[0]


@kernel
def _sight(
    pixels: np.ndarray,
    octaves: np.ndarray,
    index: int,
    nodes: np.ndarray,
    samples: np.ndarray,
    sign: float,
    table: np.ndarray,
) -> None:
    """Carry `samples` through the mesh's `nodes`, and probe one octave of a pyramid there.

    `table` gets the rows X to GRADIENT in the image; a gradient of 0 means no edge.
    """
    for at in range(samples.shape[1]):
        for axis in range(2):
            place, right, down = _bilinear(nodes, samples[X, at], samples[Y, at], axis)
            table[X + axis, at] = to_octave(place, index)
            table[NY - axis, at] = down * samples[NX, at] - right * samples[NY, at]  # the tangent
        factor = sign / math.sqrt(table[NX, at] ** 2 + table[NY, at] ** 2)
        table[NX, at], table[NY, at] = table[NX, at] * factor, -table[NY, at] * factor
    for at in range(0, samples.shape[1], LANES):
        x, y, free = (
            load(table[X], at, LANES),
            load(table[Y], at, LANES),
            load(samples[FREE], at, LANES),
        )
        nx, ny = load(table[NX], at, LANES), load(table[NY], at, LANES)
        seen = probe(pixels, octaves[index], x, y, nx, ny, free)
        store(table[OFFSET], at, seen.offset * (1 << index))
        store(table[GRADIENT], at, where(seen.agreement > _AGREEMENT, seen.gradient, 0))


@kernel
def _gather(samples: np.ndarray, table: np.ndarray, pixel: int, sums: np.ndarray) -> None:
    """Add each edge in `table` to the normal equations of its nearest node.

    `sums` has a layer of the mesh for each of xx, xy, yy, and the pulls along x and y.
    """
    for at in range(samples.shape[1]):
        if table[GRADIENT, at] > 0:
            column, row = int(samples[X, at] / SPACING + 0.5), int(samples[Y, at] / SPACING + 0.5)
            nx, ny, offset = table[NX, at], table[NY, at], table[OFFSET, at]
            weight = 1 / (1 + 0.5 * (offset / pixel) ** 2)
            sums[0, row, column] += weight * nx * nx
            sums[1, row, column] += weight * nx * ny
            sums[2, row, column] += weight * ny * ny
            sums[3, row, column] += weight * nx * offset
            sums[4, row, column] += weight * ny * offset


@kernel
def _move(sums: np.ndarray, nodes: np.ndarray) -> float:
    """Solve the equations of `_gather`, and move `nodes`, (rows, columns, 2), by the result.

    Returns the longest move.
    """
    longest = 0.0
    for row in range(nodes.shape[0]):
        for column in range(nodes.shape[1]):
            own = sums[:, row, column]
            xx, xy, yy = own[0] + _SPRING, own[1], own[2] + _SPRING
            factor = 1 / (xx * yy - xy * xy)
            dx, dy = (yy * own[3] - xy * own[4]) * factor, (xx * own[4] - xy * own[3]) * factor
            nodes[row, column, 0] += dx
            nodes[row, column, 1] += dy
            longest = max(longest, dx * dx + dy * dy)
    return math.sqrt(longest)
