"""Walk along a fit's outline on its patch, and say what became of the points that are missing."""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.geometry import X, Y
from shapesieve.core.vectors import (
    Lanes,
    bits,
    convert,
    fabs,
    gather_words,
    invert,
    load,
    lowest_one,
    splat,
    store,
    total,
    where,
)
from shapesieve.edges.probe import LANES
from shapesieve.match.fit.fits import Tables, points_of, sight
from shapesieve.match.shapes.charts import BEYOND_A_LINE, FACES_OUT, INNER, SHOWN, STEP, THICK
from shapesieve.match.shapes.library import SCORED_BLOCKS, lanes_of
from shapesieve.match.verdict.likelihood import credit
from shapesieve.match.verdict.parameters import LIKE_A_TONE, LOST_INSIDE, ONE_SIDED, SIMPLE
from shapesieve.match.verdict.patches import BORDER, EXCUSED, GAIN_COUNTS, LOSS_COUNTS, Patch, mark

_BESIDE, _FARTHEST_SHIFT = 2.5, 6  # cells along a normal
_INWARD = 0.4  # an edge that lies further in may be that of a cover with the background's tone
_FAINT = 0.3  # of the fit's gradient; such an edge may be mere grain
_FEW_POINTS, _RIM_BLOCKS = 8, 6
_IN_FRAME, _OUTSIDE = 1, 2


class Rim(NamedTuple):
    """The greys on the two sides of the part of the rim that is seen."""

    darker: float
    lighter: float
    step: float
    evenness: float
    """From 1 where they are the same all round, to 0 where they say nothing of the rest."""
    hollow: float
    """The share of the outline that is seen as a thin line where the template has a step."""


class Absences(NamedTuple):
    """Shares of an outline."""

    gaps: float
    """Missing, with nothing over them."""
    inside: float
    """Missing inside a rim that is seen."""
    displaced: float
    """Missing, but the rim's step lies nearby."""
    covered: float
    """Of the rim: under something, cut off, or beyond the frame."""
    pinning: float
    """Of the edges that stop the shape from sliding along itself: seen."""
    rim: Rim


@inline
def _has(block: Record, role: int) -> Lanes:
    return lanes_of(block.roles) & role != 0


@inline
def _cells(patch: Patch, chart: Record, block: Record, along: Lanes) -> Lanes:
    """The cells that far along the normals of a block's points."""
    x = (lanes_of(block.x) - chart.left) * (1 / chart.cell) + lanes_of(block.nx) * along
    y = (lanes_of(block.y) - chart.top) * (1 / chart.cell) + lanes_of(block.ny) * along
    rows, columns = convert(y + (BORDER + 0.5), np.int32), convert(x + (BORDER + 0.5), np.int32)
    return rows * patch.window[0].stride + columns


@inline
def _grey(patch: Patch, chart: Record, block: Record, along: Lanes) -> Lanes:
    return convert(
        gather_words(patch.grey, 0, _cells(patch, chart, block, along)) & 255, np.float32
    )


@helper
def absences(
    tables: Tables,
    patch: Patch,
    fit: Record,
    chart: Record,
    octave: int,
    ground: float,
    drawn: bool,
) -> Absences:
    """`ground` is the grey around the shape. If it is `drawn`, missing points are marked."""
    blocks = chart.blocks if drawn else min(chart.blocks, SCORED_BLOCKS // 2)
    points, inner, pinning = _find_missing(tables, patch, fit, chart, octave, blocks)
    rim = _rim(
        patch, fit, chart, tables.blocks[chart.first :][: min(blocks, _RIM_BLOCKS)], ground, drawn
    )
    tolerance = LIKE_A_TONE * rim.step
    may_shift = rim.evenness > 0 and chart.trials < 3 * SIMPLE
    lost = inside = displaced = covered = cut = cut_x = cut_y = splat(0, np.float32, LANES)
    for index in range(blocks):
        block, states = tables.blocks[chart.first + index], load(patch.points, index * LANES, LANES)
        missing, outside, within = states > 0, states > _IN_FRAME, _has(block, INNER)
        on_rim, outward = missing & invert(outside | within), where(_has(block, FACES_OUT), 1, -1)
        lost, inside = (
            lost + where(missing, 1, 0),
            inside + where(missing & within & invert(outside), 1, 0),
        )
        under = on_rim
        if bits(on_rim):
            under &= fabs(_grey(patch, chart, block, outward * _BESIDE) - ground) > tolerance
            under &= fabs(_grey(patch, chart, block, outward * BEYOND_A_LINE) - ground) > tolerance
            bitten = where(on_rim & invert(under) & _has(block, THICK), 1, 0)
            cut, cut_x, cut_y = (
                cut + bitten,
                cut_x + bitten * lanes_of(block.x),
                cut_y + bitten * lanes_of(block.y),
            )
            if may_shift:
                shift = where(on_rim, _shift(patch, chart, block, rim, tolerance) * outward, 0)
                displaced += where(shift > 0, 1, where(shift < 0, _INWARD, 0))
                under &= fabs(shift) < 1
        covered += where(under | outside, 1, 0)
        if drawn:
            _mark_missing(patch, chart, block, bits(missing), bits(outside))
    hidden = total(covered)
    # Something with the background's tone may have cut a piece off one side of a part.
    one_sided = math.hypot(total(cut_x), total(cut_y)) > ONE_SIDED * fit.span * total(cut)
    if one_sided and tables.shapes[fit.shape].signed_part:
        hidden += total(cut)
    on_rim = max(points - inner, 1.0)
    excess = total(inside) / (inner + _FEW_POINTS) - (total(lost) - total(inside)) / on_rim
    suspect = min(max((excess - LOST_INSIDE[0]) / (LOST_INSIDE[1] - LOST_INSIDE[0]), 0.0), 1.0)
    gaps, shifted = (total(lost) - hidden) / points, total(displaced) * rim.evenness / points
    return Absences(gaps, total(inside) * suspect / points, shifted, hidden / on_rim, pinning, rim)


@inline
def _find_missing(
    tables: Tables, patch: Patch, fit: Record, chart: Record, octave: int, blocks: int
) -> tuple[float, float, float]:
    """Note which points are missing, and where; and which are clearly seen, as -1.

    Returns the numbers of all points and of inner ones, and the pinning.
    """
    frame, margin = tables.octaves[0], 1 << octave
    every = inner = seen = every_cos = every_sin = seen_cos = seen_sin = splat(0, np.float32, LANES)
    for index in range(blocks):
        block = tables.blocks[chart.first + index]
        points = points_of(block, fit)
        framed = fabs(points.x + (fit.pose[X] + 0.5 - frame.width / 2)) < frame.width / 2 - margin
        framed &= (
            fabs(points.y + (fit.pose[Y] + 0.5 - frame.height / 2)) < frame.height / 2 - margin
        )
        sighted = sight(tables, fit, points, octave)
        shown = where(credit(sighted, fit) >= 0.5, 1, 0)
        missing = where(_has(block, SHOWN), points.live - shown, 0) * where(
            framed, _IN_FRAME, _OUTSIDE
        )
        store(
            patch.points,
            index * LANES,
            missing - where(sighted.gradient > _FAINT * fit.gradient, shown, 0),
        )
        every, inner, seen = (
            every + points.live,
            inner + where(_has(block, INNER), points.live, 0),
            seen + shown,
        )
        cos, sin = points.nx * points.nx - points.ny * points.ny, points.nx * points.ny * 2
        every_cos, every_sin = every_cos + cos * points.live, every_sin + sin * points.live
        seen_cos, seen_sin = seen_cos + cos * shown, seen_sin + sin * shown
    # Twice the smaller eigenvalue of the normals' scatter: how well they fix the weaker direction.
    pinned = total(seen) - math.hypot(total(seen_cos), total(seen_sin))
    possible = total(every) - math.hypot(total(every_cos), total(every_sin))
    return total(every), total(inner), (pinned + 1) / (possible + 1)


@inline
def _rim(
    patch: Patch, fit: Record, chart: Record, blocks: np.ndarray, ground: float, drawn: bool
) -> Rim:
    every = seen = dark = light = squares = hollow = splat(0, np.float32, LANES)
    for index in range(len(blocks)):
        block, shown = blocks[index], load(patch.points, index * LANES, LANES) < 0
        on_rim = where(shown & invert(_has(block, INNER)), 1, 0)
        darker, lighter = _grey(patch, chart, block, -_BESIDE), _grey(patch, chart, block, _BESIDE)
        seen, dark, light = seen + on_rim, dark + on_rim * darker, light + on_rim * lighter
        squares += on_rim * (darker * darker + lighter * lighter)
        if drawn:
            bare = shown & _has(block, STEP)
            for along in -BEYOND_A_LINE, BEYOND_A_LINE:
                bare &= fabs(_grey(patch, chart, block, along) - ground) < 2 * _FAINT * fit.gradient
            hollow += where(bare, 1, 0)
        every += lanes_of(block.live)
    count = max(total(seen), 1.0)
    low, high = total(dark) / count, total(light) / count
    spread = math.sqrt(max(total(squares) / count - low**2 - high**2, 0.0))
    evenness = min(max(2 - spread / (0.6 * LIKE_A_TONE * abs(high - low) + 1e-6), 0.0), 1.0)
    step = max(abs(high - low), 2 * fit.gradient)  # the first is 0 where edges flip
    return Rim(low, high, step, evenness, total(hollow) / total(every))


@inline
def _mark_missing(patch: Patch, chart: Record, block: Record, missing: int, outside: int) -> None:
    """Ink over the rim may be a neighbour's, so only a loss counts there."""
    store(patch.cells, 0, _cells(patch, chart, block, 0.0))
    while missing:
        lane, missing = lowest_one(missing), missing & missing - 1
        marks = LOSS_COUNTS | (GAIN_COUNTS if block.roles[lane] & INNER else 0)
        mark(patch, patch.cells[lane], EXCUSED if outside >> lane & 1 else marks)


@helper
def _shift(patch: Patch, chart: Record, block: Record, rim: Rim, tolerance: float) -> Lanes:
    """For each point, how many cells along its normal the rim's own step lies; or 0."""
    shift = splat(0, np.float32, LANES)
    for distance in range(_FARTHEST_SHIFT, 0, -1):
        for side in range(-1, 2, 2):
            along, between = side * distance, rim.darker if side > 0 else rim.lighter
            same = fabs(_grey(patch, chart, block, along - _BESIDE) - rim.darker) < tolerance
            same &= fabs(_grey(patch, chart, block, along + _BESIDE) - rim.lighter) < tolerance
            same &= (
                fabs(_grey(patch, chart, block, along / 2 - 1.5 * side) - between) < 1.5 * tolerance
            )
            shift = where(same, along, shift)
    # Where the step is still in its place, the edge merely turns another way.
    stays = _grey(patch, chart, block, 1.0) - _grey(patch, chart, block, -1.0)
    return where(stays / (rim.lighter - rim.darker) > 0.5, 0, shift)
