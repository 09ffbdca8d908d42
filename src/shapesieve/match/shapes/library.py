"""Prototypes packed into flat tables for the kernels, and their outlines placed in an image."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.bounds.chance import trials_of
from shapesieve.core.compiler import Record, inline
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
from shapesieve.match.shapes.charts import chart_of, roles_of
from shapesieve.match.shapes.prototype import MIN_POINTS, RUNGS, Prototype
from shapesieve.match.shapes.tracing import Outline

_COPIED = ("x", "y", "nx", "ny", "free", "ahead", "behind")
BLOCK = np.dtype(
    [(name, "f4", LANES) for name in (*_COPIED, "live", "trials", "group")]
    + [("roles", "i4", LANES)]
)
"""Sixteen outline points about the anchor. `live` is 0 in the lanes that fill the last block.

`trials` is the part of an independent observation that a point is worth, and `group` its direction.
An outline's blocks are followed by one for each group, with a sample of that group's points.
"""

GROUPS = 4
SCORED_BLOCKS = 16

OUTLINE = np.dtype(
    [(name, "i8") for name in ("first", "blocks", "points", "chart", "height", "width")]
    + [(name, "f8") for name in ("left", "top", "ground", "cell", "trials", "sharpness", "bend")]
)
"""Where its blocks and its chart start, and the chart's size and place.

`bend` is the mean of two cells over the length of the straight piece that a point lies on."""

SHAPE = np.dtype(
    [("label", "i8"), ("line_art", "i8"), ("signed_part", "i8"), ("nearly_round", "i8")]
    + [(name, "f8") for name in ("radius", "length", "stroke", "usual_score")]
    + [("origin", "f8", 2), ("outline", "i4", RUNGS)]
)

MAX_POINTS = 2048


class Library(NamedTuple):
    shapes: np.ndarray
    outlines: np.ndarray
    blocks: np.ndarray
    charts: np.ndarray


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
        sizes = prototype.radius, prototype.reference.length, prototype.body.stroke
        shapes[index] = (
            labels[index],
            prototype.body.line_art,
            not prototype.body.line_art and prototype.free_share < 0.5,
            prototype.nearly_round,
            *sizes,
            prototype.template.usual_score,
            prototype.landmarks[0],
            nearest,
        )
        for outline in outlines:
            blocks.append(as_blocks(outline, prototype))
            chart = chart_of(outline, prototype)
            blocks[-1]["roles"] = roles_of(blocks[-1], chart, outline.cell)
            maps.append(chart.cells)
            sharpness = float(outline.points["sharp"].mean())
            straight = outline.points["ahead"] + outline.points["behind"]
            bend = float(np.mean(2 * outline.cell / straight))
            trials = blocks[-1]["trials"][:-GROUPS][:SCORED_BLOCKS].sum()
            layout = block_count, len(blocks[-1]) - GROUPS, min(len(outline.points), MAX_POINTS)
            charted = map_size, *chart.cells.shape, *chart[1:]
            rows.append((*layout, *charted, outline.cell, trials, sharpness, bend))
            block_count += len(blocks[-1])
            map_size += maps[-1].size
    charts = np.concatenate([*maps, np.zeros(64, np.int32)], axis=None)  # vectors may overrun
    return Library(shapes, np.array(rows, OUTLINE), np.concatenate(blocks), charts)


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
def chart_at(charts: np.ndarray, outline: Record, x: Lanes, y: Lanes) -> Lanes:
    """The cells of an outline's chart at offsets from its anchor, in template pixels."""
    x, y = (x - outline.left) * (1 / outline.cell), (y - outline.top) * (1 / outline.cell)
    column = convert(minimum(maximum(x + 0.5, 0), outline.width - 1), np.int32)
    row = convert(minimum(maximum(y + 0.5, 0), outline.height - 1), np.int32)
    return gather_words(charts, outline.chart, row * outline.width + column)
