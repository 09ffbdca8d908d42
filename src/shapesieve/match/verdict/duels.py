"""Decide between two fits by the parts that tell them apart (Amit §IX-A, B).

What two classes or two turns of a wheel have in common says nothing, and its noise would drown a
keyway or one letter of a caption. So the likelihood ratio is taken over the rest.
"""

import math

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.geometry import ANGLE, X, Y, apply
from shapesieve.core.vectors import bits, lowest_one, splat, store, total
from shapesieve.edges.probe import LANES
from shapesieve.match.fit.fits import Tables, look_up, outline_at, points_of, sight
from shapesieve.match.fit.refine import refine
from shapesieve.match.fit.warp import follow, linear_of
from shapesieve.match.shapes.charts import CLOSE
from shapesieve.match.shapes.library import BLOCK, lanes_of
from shapesieve.match.verdict.likelihood import (
    ALPHA,
    BETA,
    cost_of_clutter,
    cost_of_freedom,
    credit,
    misfit,
)

_TELLING_BLOCKS = 12
_TELLING = np.dtype([("blocks", BLOCK, _TELLING_BLOCKS), ("count", "i8"), ("length", "f8")])
"""A sample of the points that a rival lacks, and the length in pixels that each is for."""
DUEL_SPACE = np.dtype([("telling", _TELLING, 2)])

_MISFIT_BLOCKS, _MISFIT_POINTS = 6, 60  # misfits along an outline go together, so few count
_DETAIL_RADIUS = 128
_MOST_ROUNDS, _STILL_PX = 4, 0.3


@helper
def duel(tables: Tables, space: Record, fit: Record, rival: Record) -> float:
    """The log likelihood ratio of eq 11-12, plus which of the two fits the shared edges closer."""
    octave = min(fit.octave, rival.octave)
    _find_telling(tables, space.telling[0], fit, rival, octave)
    _find_telling(tables, space.telling[1], rival, fit, octave)
    closer = _misfit(tables, rival, octave) - _misfit(tables, fit, octave)
    shared = min(tables.outlines[fit.outline].points, _MISFIT_POINTS)
    return _ratio(tables, space, fit, rival, octave) + shared * closer


@helper
def choose_turn(tables: Tables, work: Record, space: Record, pair: np.ndarray, start: int) -> None:
    """Turn the first of a `pair` of fits by whole periods, to where it best beats its half turn.

    It has been placed on the octave `start`. The second fit is room for that rival.
    """
    fit, rival, freedom = pair[0], pair[1], tables.freedoms[pair[0].shape]
    octave = min(start, max(0, math.ceil(math.log2(fit.radius / _DETAIL_RADIUS))))
    for finer in range(start, octave - 1, -1):
        for _ in range(_MOST_ROUNDS):
            if refine(tables, work, fit, finer, 8, 1.2, 2)[1] < _STILL_PX:
                break
    pair[1] = pair[0]
    period, angle = math.tau / freedom.order, fit.pose[ANGLE]
    apart = (freedom.order + 2) // 3 * period
    _turn(rival, angle + apart, freedom.hub)
    _find_telling(tables, space.telling[0], fit, rival, octave)
    _find_telling(tables, space.telling[1], rival, fit, octave)
    best, chosen = -math.inf, angle
    first, last = (freedom.turns[0] - angle) / period, (freedom.turns[1] - angle) / period
    for step in range(round(first), round(last) + 1):
        turned = min(max(angle + step * period, freedom.low[0]), freedom.high[0])
        if abs(turned - angle - step * period) * fit.radius >= 1 << octave:
            continue  # the range ends more than a pixel short of this turn
        _turn(fit, turned, freedom.hub)
        _turn(rival, turned + apart, freedom.hub)
        # Without a reason to turn, it stays in the period that is nearest to 0.
        ratio = _ratio(tables, space, fit, rival, octave) + ALPHA * (step == 0)
        if ratio > best:
            best, chosen = ratio, turned
    _turn(fit, chosen, freedom.hub)
    refine(tables, work, fit, octave, 12, 1.0, 2)


@helper
def _turn(fit: Record, angle: float, hub: np.ndarray) -> None:
    """Set the angle, and keep the hub in its place."""
    x, y = apply(linear_of(fit), hub[0], hub[1])
    fit.pose[ANGLE] = angle
    follow(fit)
    dx, dy = apply(linear_of(fit), hub[0], hub[1])
    fit.pose[X], fit.pose[Y] = fit.pose[X] + x - dx, fit.pose[Y] + y - dy


@helper
def _find_telling(tables: Tables, telling: Record, fit: Record, rival: Record, octave: int) -> None:
    outline = tables.outlines[outline_at(tables, fit, octave)]
    chart, count, passed = outline_at(tables, rival, octave), 0, 0
    for block in tables.blocks[outline.first : outline.first + outline.blocks]:
        points = points_of(block, fit)
        lanes = bits(points.live > 0) & ~bits(look_up(tables, rival, chart, fit, points, CLOSE)[1])
        while lanes and count < _TELLING_BLOCKS * LANES:
            lane, own, slot = lowest_one(lanes), telling.blocks[count // LANES], count % LANES
            if slot == 0:
                for field in own.x, own.y, own.ny, own.free, own.live:
                    store(field, 0, splat(0, np.float32, LANES))
                store(own.nx, 0, splat(1, np.float32, LANES))
            own.x[slot], own.y[slot], own.free[slot] = (
                block.x[lane],
                block.y[lane],
                block.free[lane],
            )
            own.nx[slot], own.ny[slot], own.live[slot] = block.nx[lane], block.ny[lane], 1
            lanes, count = lanes & lanes - 1, count + 1
        passed += total(lanes_of(block.live))
        if count == _TELLING_BLOCKS * LANES:  # points come in an even order, so these will do
            break
    telling.count, telling.length = count, tables.shapes[fit.shape].length * fit.zoom / passed


@inline
def _ratio(tables: Tables, space: Record, fit: Record, rival: Record, octave: int) -> float:
    own = _support(tables, space.telling[0], fit, octave)
    return (own - _support(tables, space.telling[1], rival, octave)) / (1 << octave)


@helper
def _support(tables: Tables, telling: Record, fit: Record, octave: int) -> float:
    ratio = splat(0, np.float32, LANES)
    for block in telling.blocks[: (telling.count + LANES - 1) // LANES]:
        points = points_of(block, fit)
        seen = sight(tables, fit, points, octave)
        ratio += points.live * (credit(seen, fit) * (1 - 0.3 * misfit(seen)) * ALPHA - BETA)
    return total(ratio) * telling.length


@helper
def _misfit(tables: Tables, fit: Record, octave: int) -> float:
    outline = tables.outlines[outline_at(tables, fit, octave)]
    probed = misfits = splat(0, np.float32, LANES)
    for block in tables.blocks[outline.first : outline.first + min(outline.blocks, _MISFIT_BLOCKS)]:
        seen = sight(tables, fit, points_of(block, fit), octave)
        earned = credit(seen, fit)
        probed, misfits = probed + earned, misfits + earned * misfit(seen)
    return total(misfits) / max(total(probed), 1.0) + cost_of_freedom(fit) + cost_of_clutter(fit)
