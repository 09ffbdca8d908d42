"""Turn a wheel's fit by whole periods, to where the image shows its key."""

import math

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.geometry import ANGLE, X, Y, apply
from shapesieve.core.vectors import total
from shapesieve.match.fit.fits import Tables, follow_pose, linear_of, points_of, sight
from shapesieve.match.fit.refine import refine
from shapesieve.match.verdict.evidence import credit, misfit

_MOST_ROUNDS, _STILL_PX = 4, 0.3


@inline
def has_key(tables: Tables, fit: Record) -> bool:
    return tables.freedoms[fit.shape].key[0].order > 0


@helper
def turn_to_key(tables: Tables, work: Record, fit: Record, start: int) -> None:
    """`start` is the octave on which the fit has been placed so far."""
    freedom = tables.freedoms[fit.shape]
    key = freedom.key[0]
    octave = min(start, max(0, round(math.log2(key.cell * fit.zoom))))
    for finer in range(start, octave - 1, -1):
        for _ in range(_MOST_ROUNDS):
            if refine(tables, work, fit, finer, 8, 1.2, 2)[1] < _STILL_PX:
                break
    period, angle = math.tau / key.order, fit.pose[ANGLE]
    x, y = apply(linear_of(fit), key.hub[0], key.hub[1])
    x, y = x + fit.pose[X], y + fit.pose[Y]
    best, chosen = -math.inf, angle
    first, last = (freedom.turns[0] - angle) / period, (freedom.turns[1] - angle) / period
    for step in range(round(first), round(last) + 1):
        turned = min(max(angle + step * period, freedom.low[0]), freedom.high[0])
        if abs(turned - angle - step * period) * fit.radius >= 1 << octave:
            continue  # the range ends more than a pixel short of this turn
        _turn(tables, fit, turned, x, y)
        support = _seen(tables, fit, key.points[0], octave)
        support -= _seen(tables, fit, key.points[1], octave)
        if support > best:
            best, chosen = support, turned
    _turn(tables, fit, chosen, x, y)
    refine(tables, work, fit, octave, 12, 1.0, 2)


@inline
def _turn(tables: Tables, fit: Record, angle: float, x: float, y: float) -> None:
    """Set the angle, and keep the hub at (x, y)."""
    fit.pose[ANGLE], hub = angle, tables.freedoms[fit.shape].key[0].hub
    follow_pose(fit, tables.shapes[fit.shape])
    dx, dy = apply(linear_of(fit), hub[0], hub[1])
    fit.pose[X], fit.pose[Y] = x - dx, y - dy


@inline
def _seen(tables: Tables, fit: Record, block: Record, octave: int) -> float:
    """How many of a block's points meet an edge."""
    if block.live[0] == 0:
        return 0.0
    seen = sight(tables, fit, points_of(block, fit), octave)
    return total(credit(seen, fit) * (1 - 0.5 * misfit(seen)))
