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
    splat,
    store,
    total,
    where,
)
from shapesieve.edges.probe import LANES
from shapesieve.match.fit.fits import Tables, points_of, sight
from shapesieve.match.shapes.body import BODY, ENCLOSED, KNOWN
from shapesieve.match.shapes.library import lanes_of
from shapesieve.match.verdict.likelihood import credit
from shapesieve.match.verdict.parameters import LIKE_A_TONE, LOST_INSIDE, ONE_SIDED
from shapesieve.match.verdict.patches import (
    BORDER,
    EXCUSED,
    GAIN_COUNTS,
    LOSS_COUNTS,
    Patch,
    mark,
)

# Cells along a point's normal: to the tones on its two sides, beyond any thin line, and as far as a
# displaced edge is looked for.
_BESIDE, _BEYOND, _FARTHEST_SHIFT = 2.5, 4.5, 6
_INWARD = 0.4  # an edge that lies further in may be that of a cover with the background's tone
_FAINT = 0.3  # of the fit's gradient; such an edge may be mere grain
_FEW_POINTS = 8


class Rim(NamedTuple):
    """The greys on the two sides of the part of the rim that is seen."""

    darker: float
    lighter: float
    step: float
    evenness: float
    """From 1 where they are the same all round, to 0 where they say nothing of the rest."""
    seen: float
    """That part's share of the rim."""


class Absences(NamedTuple):
    """Shares of an outline."""

    gaps: float
    """Missing, with nothing over them."""
    inside: float
    """Missing inside a rim that is seen."""
    displaced: float
    """Missing, but the same step lies nearby."""
    hollow: float
    """Seen, but as a thin line where the template has a step."""
    covered: float
    """Of the rim: under something, cut off, or beyond the frame."""
    pinning: float
    """Of the edges that stop the shape from sliding along itself: seen."""
    step: float
    """The rim's contrast, in grey levels."""


@inline
def _cells(patch: Patch, chart: Record, block: Record, along: float) -> Lanes:
    """The cells that far along the normals of a block's points, from the patch's first byte."""
    x = (lanes_of(block.x) - chart.left) * (1 / chart.cell) + lanes_of(block.nx) * along
    y = (lanes_of(block.y) - chart.top) * (1 / chart.cell) + lanes_of(block.ny) * along
    rows, columns = convert(y + (BORDER + 0.5), np.int32), convert(x + (BORDER + 0.5), np.int32)
    return rows * patch.window[0].stride + columns


@helper
def _at(plane: np.ndarray, patch: Patch, chart: Record, block: Record, along: float) -> Lanes:
    return gather_words(plane, 0, _cells(patch, chart, block, along)) & 255


@inline
def _grey(patch: Patch, chart: Record, block: Record, along: float) -> Lanes:
    return convert(_at(patch.grey, patch, chart, block, along), np.float32)


@inline
def _faces_out(patch: Patch, chart: Record, block: Record) -> Lanes:
    return _at(patch.zones, patch, chart, block, 2.0) & ENCLOSED < 1


@inline
def _outside(patch: Patch, chart: Record, block: Record, outward: Lanes, along: float) -> Lanes:
    return where(outward, _grey(patch, chart, block, along), _grey(patch, chart, block, -along))


@helper
def absences(
    tables: Tables, patch: Patch, fit: Record, chart: Record, octave: int, ground: float
) -> Absences:
    """Also marks the cells around the missing points. `ground` is the grey around the shape."""
    rim, inner, hollow, pinning = _sort_points(tables, patch, fit, chart, octave)
    tolerance = LIKE_A_TONE * rim.step
    lost = inside = displaced = covered = cut = cut_x = cut_y = splat(0, np.float32, LANES)
    for index in range(chart.blocks):
        at, block = 3 * LANES * index, tables.blocks[chart.first + index]
        missing, framed, within = (
            load(patch.points, at, LANES) > 0,
            load(patch.points, at + LANES, LANES) > 0,
            load(patch.points, at + 2 * LANES, LANES) > 0,
        )
        if not bits(missing):
            continue
        on_rim = missing & framed & invert(within)
        outward = _faces_out(patch, chart, block)
        shift = _shift(patch, chart, block, rim, tolerance) * where(outward, 1, -1)
        displaced += where(on_rim, where(shift > 0, 1, where(shift < 0, _INWARD, 0)), 0)
        under = on_rim
        for along in _BESIDE, _BEYOND:
            under &= fabs(_outside(patch, chart, block, outward, along) - ground) > tolerance
        covered += where(on_rim & under & (fabs(shift) < 1) | missing & invert(framed), 1, 0)
        behind = _at(patch.zones, patch, chart, block, -_BEYOND)
        thick = where(outward, behind, _at(patch.zones, patch, chart, block, _BEYOND)) & BODY != 0
        bitten = where(on_rim & invert(under) & thick, 1, 0)
        cut, cut_x, cut_y = (
            cut + bitten,
            cut_x + bitten * lanes_of(block.x),
            cut_y + bitten * lanes_of(block.y),
        )
        lost, inside = lost + where(missing, 1, 0), inside + where(missing & framed & within, 1, 0)
        marks = where(framed, where(within, LOSS_COUNTS | GAIN_COUNTS, LOSS_COUNTS), EXCUSED)
        store(patch.cells, 0, _cells(patch, chart, block, 0.0))
        store(patch.cells, LANES, convert(where(missing, marks, 0), np.int32))
        for lane in range(LANES):
            if patch.cells[LANES + lane]:
                mark(patch, patch.cells[lane], patch.cells[LANES + lane])
    hidden = total(covered)
    # Something with the background's tone may have cut a piece off one side of a part.
    one_sided = math.hypot(total(cut_x), total(cut_y)) > ONE_SIDED * fit.span * total(cut)
    if one_sided and tables.shapes[fit.shape].signed_part:
        hidden += total(cut)
    excess = total(inside) / (inner + _FEW_POINTS) - (1 - rim.seen)
    suspect = min(max((excess - LOST_INSIDE[0]) / (LOST_INSIDE[1] - LOST_INSIDE[0]), 0.0), 1.0)
    return Absences(
        (total(lost) - hidden) / chart.points,
        total(inside) * suspect / chart.points,
        total(displaced) * rim.evenness / chart.points,
        hollow / chart.points,
        hidden / max(chart.points - inner, 1),
        pinning,
        rim.step,
    )


@inline
def _sort_points(
    tables: Tables, patch: Patch, fit: Record, chart: Record, octave: int
) -> tuple[Rim, float, float, float]:
    """Note for each point whether it is missing, in the frame, and inside the rim.

    Returns the rim, the numbers of inner and of hollow points, and the pinning.
    """
    frame, margin = tables.octaves[0], 1 << octave
    inner = hollow = seen = dark = light = squares = splat(0, np.float32, LANES)
    every_cos = every_sin = seen_cos = seen_sin = shown_count = inner
    for index in range(chart.blocks):
        at, block = 3 * LANES * index, tables.blocks[chart.first + index]
        points = points_of(block, fit)
        x, y = points.x + fit.pose[X], points.y + fit.pose[Y]
        framed = (
            (x > margin)
            & (y > margin)
            & (x < frame.width - 1 - margin)
            & (y < frame.height - 1 - margin)
        )
        sighted = sight(tables, fit, points, octave)
        shown = where(credit(sighted, fit) >= 0.5, 1, 0)
        outward = _faces_out(patch, chart, block)
        behind = _at(patch.zones, patch, chart, block, -2.0) & ENCLOSED != 0
        within = where(behind & invert(outward), points.live, 0)
        known = _at(patch.zones, patch, chart, block, 0.0) & KNOWN != 0
        store(patch.points, at, where(known, points.live - shown, 0))
        store(patch.points, at + LANES, where(framed, 1, 0))
        store(patch.points, at + 2 * LANES, within)
        on_rim = where(sighted.gradient > _FAINT * fit.gradient, shown * (1 - within), 0)
        darker, lighter = _grey(patch, chart, block, -_BESIDE), _grey(patch, chart, block, _BESIDE)
        inner, seen, dark, light = (
            inner + within,
            seen + on_rim,
            dark + on_rim * darker,
            light + on_rim * lighter,
        )
        squares += on_rim * (darker * darker + lighter * lighter)
        step = _at(patch.tones, patch, chart, block, _BEYOND) - _at(
            patch.tones, patch, chart, block, -_BEYOND
        )
        found = fabs(_grey(patch, chart, block, _BEYOND) - _grey(patch, chart, block, -_BEYOND))
        hollow += where((step > 100) & (found < 0.6 * fit.gradient), shown, 0)
        cos, sin = points.nx * points.nx - points.ny * points.ny, points.nx * points.ny * 2
        every_cos, every_sin = every_cos + cos * points.live, every_sin + sin * points.live
        seen_cos, seen_sin, shown_count = (
            seen_cos + cos * shown,
            seen_sin + sin * shown,
            shown_count + shown,
        )
    count = max(total(seen), 1.0)
    darker, lighter = total(dark) / count, total(light) / count
    step = max(abs(lighter - darker), 2 * fit.gradient)  # the first is 0 where edges flip
    spread = math.sqrt(max(total(squares) / count - darker**2 - lighter**2, 0.0))
    evenness = min(max(2 - spread / (0.6 * LIKE_A_TONE * abs(lighter - darker) + 1e-6), 0.0), 1.0)
    # Twice the smaller eigenvalue of the normals' scatter: how well they fix the weaker direction.
    pinned = total(shown_count) - math.hypot(total(seen_cos), total(seen_sin))
    possible = chart.points - math.hypot(total(every_cos), total(every_sin))
    rim = Rim(
        darker,
        lighter,
        step,
        evenness,
        count / max(chart.points - total(inner), 1.0),
    )
    return rim, total(inner), total(hollow), (pinned + 1) / (possible + 1)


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
