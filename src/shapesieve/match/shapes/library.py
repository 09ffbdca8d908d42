"""Prototypes packed into flat tables for the kernels, and their outlines placed in an image."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.bounds.chance import trials_of
from shapesieve.core.compiler import Record, inline, kernel
from shapesieve.core.geometry import Linear, apply, apply_to_normals
from shapesieve.core.vectors import (
    Lanes,
    convert,
    fabs,
    gather_words,
    load,
    maximum,
    minimum,
    where,
)
from shapesieve.edges.probe import LANES
from shapesieve.match.shapes.prototype import MIN_POINTS, RUNGS, Prototype
from shapesieve.match.shapes.tracing import Outline

_COPIED = ("x", "y", "nx", "ny", "free", "ahead", "behind")
BLOCK = np.dtype([(name, "f4", LANES) for name in (*_COPIED, "live", "trials", "group")])
"""Sixteen outline points about the anchor. `live` is 0 in the lanes that fill the last block.

`trials` is the part of an independent observation that a point is worth, and `group` its direction.
An outline's blocks are followed by one for each group, with a sample of that group's points.
"""

GROUPS = 4
SCORED_BLOCKS = 16

OUTLINE = np.dtype(
    [(name, "i8") for name in ("first", "blocks", "near_start", "near_half")]
    + [(name, "f8") for name in ("cell", "sharpness", "bend")]
)
"""`bend` is the mean of two cells over the length of the straight piece that a point lies on."""

SHAPE = np.dtype(
    [("label", "i8"), ("line_art", "i8"), ("nearly_round", "i8")]
    + [(name, "f8") for name in ("radius", "length", "body_area", "usual_score")]
    + [("outline", "i4", RUNGS)]
)

MAX_POINTS = 2048

CLOSE, AROUND = 0, 8
"""Where the edge types start in a cell of a nearness map, for its two distances."""
_DISTANCES = 1.25, 2.6
_LARGEST_MAPPED_RADIUS = 260


class Library(NamedTuple):
    shapes: np.ndarray
    outlines: np.ndarray
    blocks: np.ndarray
    nearness: np.ndarray
    """For each outline, a map of the edge types that lie near each cell."""


@inline
def outline_for(shape: Record, octave: int, log_scale: float) -> int:
    """The outline whose cells are closest to one pixel of that octave."""
    return shape.outline[min(max(round(2 * (octave - log_scale / math.log(2))), 0), RUNGS - 1)]


def pack(
    prototypes: Sequence[Prototype], labels: Sequence[int], rungs: Sequence[set[int]]
) -> Library:
    """Pack the given rungs of each prototype. Any other rung stands for the nearest of those."""
    shapes = np.zeros(len(prototypes), SHAPE)
    rows: list[tuple[float, ...]] = []
    blocks, maps = [], []
    block_count = map_size = 0
    for index, (prototype, wanted) in enumerate(zip(prototypes, rungs, strict=True)):
        usable = [k for k in sorted(wanted) if len(prototype.outline(k).points) >= MIN_POINTS]
        outlines = [prototype.outline(k) for k in usable] or [prototype.reference]
        gaps = np.abs(np.arange(RUNGS)[:, None] - (usable or [0]))
        nearest = len(rows) + gaps.argmin(axis=1)
        body = prototype.body
        sizes = prototype.radius, prototype.reference.length, body.area
        shapes[index] = (
            labels[index],
            body.line_art,
            prototype.nearly_round,
            *sizes,
            prototype.template.usual_score,
            nearest,
        )
        for outline in outlines:
            blocks.append(as_blocks(outline, prototype))
            maps.append(_nearness_map(outline, prototype))
            sharpness = float(outline.points["sharp"].mean())
            straight = outline.points["ahead"] + outline.points["behind"]
            bend = float(np.mean(2 * outline.cell / straight))
            layout = block_count, len(blocks[-1]) - GROUPS, map_size, len(maps[-1]) // 2
            rows.append((*layout, outline.cell, sharpness, bend))
            block_count += len(blocks[-1])
            map_size += maps[-1].size
    nearness = np.concatenate(maps, axis=None)
    return Library(shapes, np.array(rows, OUTLINE), np.concatenate(blocks), nearness)


def as_blocks(outline: Outline, prototype: Prototype) -> np.ndarray:
    points = outline.points[:MAX_POINTS]
    slots = np.arange(math.ceil(len(points) / LANES) * LANES).reshape(-1, LANES)
    groups = _direction_groups(points)
    trials = trials_of(
        points["run"], groups, min(len(points), SCORED_BLOCKS * LANES), prototype.body.line_art
    )
    samples = [np.flatnonzero(groups == group) for group in range(GROUPS)]
    live = np.vstack([slots < len(points), *(np.full(LANES, len(s) > 0) for s in samples)])
    slots = np.vstack([slots % len(points), *(np.resize(s, LANES) for s in samples)])
    blocks, filled = np.empty(len(slots), BLOCK), points[slots]
    for name in _COPIED:
        blocks[name] = filled[name]
    blocks["x"] -= prototype.anchor[0]
    blocks["y"] -= prototype.anchor[1]
    blocks["live"], blocks["trials"], blocks["group"] = live, trials[slots] * live, groups[slots]
    return blocks


def _direction_groups(points: np.ndarray) -> np.ndarray:
    """Sectors of 45° without polarity, centred on the outline's main directions."""
    turns = np.arctan2(points["ny"], points["nx"])
    main = np.angle(np.exp(4j * turns).sum()) / 4
    return np.rint((turns - main) / (np.pi / GROUPS)).astype(int) % GROUPS


def _nearness_map(outline: Outline, prototype: Prototype) -> np.ndarray:
    half = math.ceil(prototype.radius / outline.cell) + 8
    if half > _LARGEST_MAPPED_RADIUS:  # so fine an outline only polishes poses
        return np.zeros((1, 1), np.int32)
    x, y = (centre + np.arange(-half, half + 1) * outline.cell for centre in prototype.anchor)
    cells = prototype.body.sample(x, y)
    _paint(outline.every_point, *prototype.anchor, outline.cell, cells)
    return cells


@kernel
def _paint(points: np.ndarray, left: float, top: float, cell: float, cells: np.ndarray) -> None:
    side = len(cells)
    for index in range(len(points)):
        point = points[index]
        x, y = (point.x - left) / cell + side // 2, (point.y - top) / cell + side // 2
        sector = math.atan2(point.ny, point.nx) / (math.pi / 4)
        types = 1 << (round(sector - 0.35) & 7) | 1 << (round(sector + 0.35) & 7)
        if point.free:
            types |= (types << 4 | types >> 4) & 255
        for row in range(max(1, int(y) - 2), min(side - 1, int(y) + 4)):
            for column in range(max(1, int(x) - 2), min(side - 1, int(x) + 4)):
                squared = (column - x) ** 2 + (row - y) ** 2
                if squared <= _DISTANCES[0] ** 2:
                    cells[row, column] |= types << CLOSE
                if squared <= _DISTANCES[1] ** 2:
                    cells[row, column] |= types << AROUND


@inline
def lanes_of(field: np.ndarray) -> Lanes:
    return load(field, 0, LANES)


@inline
def place(block: Record, linear: Linear, sign: float) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """A block's offsets from the anchor and its normals in the image. `sign` -1 inverts it."""
    x, y = apply(linear, lanes_of(block.x), lanes_of(block.y))
    nx, ny = apply_to_normals(linear, lanes_of(block.nx), lanes_of(block.ny))
    return x, y, nx * sign, ny * sign


@inline
def edge_type(nx: Lanes, ny: Lanes) -> Lanes:
    """The edge type nearest to each normal."""
    slant = where(nx > 0, where(ny > 0, 1, 7), where(ny > 0, 3, 5))
    level, upright = fabs(ny) < fabs(nx) * 0.41421, fabs(nx) < fabs(ny) * 0.41421
    nearest = where(level, where(nx > 0, 0, 4), where(upright, where(ny > 0, 2, 6), slant))
    return convert(nearest, np.int32)


@inline
def types_near(nearness: np.ndarray, outline: Record, x: Lanes, y: Lanes) -> Lanes:
    """The cells of an outline's nearness map at offsets from its anchor, in template pixels."""
    half, factor = outline.near_half, 1 / outline.cell
    column = convert(minimum(maximum(x * factor + (half + 0.5), 0), 2 * half), np.int32)
    row = convert(minimum(maximum(y * factor + (half + 0.5), 0), 2 * half), np.int32)
    return gather_words(nearness, outline.near_start, row * (2 * half + 1) + column)
