"""Move a fit onto the image's edges by robust least squares."""

import math

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.geometry import ANGLE, ASPECT, POSE_SIZE, SCALE, SHEAR, X, Y
from shapesieve.core.vectors import fabs, load, minimum, splat, store, total, where
from shapesieve.edges.probe import LANES
from shapesieve.match.fit.fits import Tables, follow_pose, outline_at, points_of, sight
from shapesieve.match.shapes.library import lanes_of

MAX_BLOCKS = 48
_ROW = MAX_BLOCKS * LANES
# Exposure, blur and ink move all edges along their normals. Solving for that keeps a fit centred.
_SWELLING = POSE_SIZE
_UNKNOWNS = POSE_SIZE + 1
_OFFSET, _TRUST, _WEIGHT = (_ROW * (_UNKNOWNS + k) for k in range(3))

WORKSPACE = np.dtype(
    [
        ("rows", "f4", _ROW * (_UNKNOWNS + 3)),  # the Jacobian by parameter, then the rows above
        ("system", "f8", (_UNKNOWNS, _UNKNOWNS + 1)),
        ("active", "i8", _UNKNOWNS),
    ]
)

_AGREEMENT = 0.8
_CLOSE_PX = 1.2
_DAMPING = 2e-3  # holds still what the edges leave open, such as a rod's slide along itself
_SWELLING_DAMPING = 0.25  # so that scale, where it is free, explains a larger disc
_LONGEST_STEP_PX = 2.5


@helper
def refine(
    tables: Tables, work: Record, fit: Record, octave: int, blocks: int, spread: float, rounds: int
) -> tuple[float, float]:
    """Find the edges once, and solve `rounds` times with ever less patience for outliers.

    `spread` is the offset, in pixels of the octave, at which a point starts to lose weight.
    Returns the share of the points that end up close to an edge, and the distance moved.
    """
    outline = tables.outlines[outline_at(tables, fit, octave)]
    count = min(blocks, outline.blocks, MAX_BLOCKS) * LANES
    live = _linearise(tables, work, fit, octave, outline.first, count)
    freedom, size = tables.freedoms[fit.shape], 0
    for parameter in range(POSE_SIZE):
        if parameter < ANGLE or freedom.low[parameter - ANGLE] < freedom.high[parameter - ANGLE]:
            work.active[size] = parameter
            size += 1
    work.active[size] = _SWELLING
    size += 1
    moved = 0.0
    for _ in range(rounds):
        residual = _weigh(work.rows, count, spread)
        _solve(work, count, size)
        moved += _advance(work, fit, freedom, octave, count, size)
        spread = max(0.6 * spread, min(spread, 2.5 * residual))
    follow_pose(fit, tables.shapes[fit.shape])
    close = splat(0, np.float32, LANES)
    for at in range(0, count, LANES):
        found = load(work.rows, _TRUST + at, LANES) > 0
        close += where(found & (fabs(load(work.rows, _OFFSET + at, LANES)) < _CLOSE_PX), 1, 0)
    return total(close) / live, moved


@inline
def _linearise(
    tables: Tables, work: Record, fit: Record, octave: int, first: int, count: int
) -> float:
    """Each point's offset and its rate of change. The form is measured in movement at the rim."""
    rows, per_radius = work.rows, 1 / fit.radius
    tall = math.exp(fit.pose[SCALE]) * per_radius
    cos, sin = math.cos(fit.pose[ANGLE]) * tall, math.sin(fit.pose[ANGLE]) * tall
    found = live = gradients = splat(0, np.float32, LANES)
    for at in range(0, count, LANES):
        block = tables.blocks[first + at // LANES]
        points = points_of(block, fit)
        seen = sight(tables, fit, points, octave)
        x, y, nx, ny = points.x * per_radius, points.y * per_radius, points.nx, points.ny
        store(rows, X * _ROW + at, nx)
        store(rows, Y * _ROW + at, ny)
        store(rows, ANGLE * _ROW + at, nx * y - ny * x)
        store(rows, SCALE * _ROW + at, nx * x + ny * y)
        along = (nx * fit.linear[0] + ny * fit.linear[2]) * per_radius
        store(rows, ASPECT * _ROW + at, along * lanes_of(block.x))
        store(rows, SHEAR * _ROW + at, (nx * cos - ny * sin) * lanes_of(block.y))
        store(rows, _SWELLING * _ROW + at, points.live)
        gradient = where(seen.agreement > _AGREEMENT, seen.gradient, 0)
        store(rows, _OFFSET + at, seen.offset)
        store(rows, _TRUST + at, gradient)
        found, live, gradients = (
            found + where(gradient > 0, 1, 0),
            live + points.live,
            gradients + gradient,
        )
    # An edge much fainter than the rest is noisier, and more likely not the object's.
    per_gradient = 1.5 * total(found) / max(total(gradients), 1e-9)
    for at in range(_TRUST, _TRUST + count, LANES):
        trust = minimum(load(rows, at, LANES) * per_gradient, 1)
        store(rows, at, trust * trust)
    return total(live)


@inline
def _weigh(rows: np.ndarray, count: int, spread: float) -> float:
    weights = squares = splat(0, np.float32, LANES)
    for at in range(0, count, LANES):
        offset = load(rows, _OFFSET + at, LANES)
        ratio = offset * offset * (1 / spread**2)
        weight = load(rows, _TRUST + at, LANES) / (1 + ratio * ratio)
        store(rows, _WEIGHT + at, weight)
        weights, squares = weights + weight, squares + weight * offset * offset
    return math.sqrt(total(squares) / max(total(weights), 1e-9))


@inline
def _solve(work: Record, count: int, size: int) -> None:
    """Solve the damped normal equations. The step ends up in the column after the last."""
    rows, system = work.rows, work.system
    for i in range(size):
        for j in range(i, size + 1):
            left, right = work.active[i] * _ROW, work.active[j] * _ROW if j < size else _OFFSET
            summed = splat(0, np.float32, LANES)
            for at in range(0, count, LANES):
                weighted = load(rows, left + at, LANES) * load(rows, _WEIGHT + at, LANES)
                summed += weighted * load(rows, right + at, LANES)
            system[i, j] = total(summed)
    damping = _DAMPING * (system[X, X] + system[Y, Y]) + 1e-9
    for i in range(size):
        system[i, i] += damping
    system[size - 1, size - 1] *= 1 + _SWELLING_DAMPING
    for i in range(size):
        for row in range(i + 1, size):
            factor = system[i, row] / system[i, i]
            for j in range(row, size + 1):
                system[row, j] -= factor * system[i, j]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            system[i, size] -= system[i, j] * system[j, size]
        system[i, size] /= system[i, i]


@inline
def _advance(
    work: Record, fit: Record, freedom: Record, octave: int, count: int, size: int
) -> float:
    """Take the step, within the limits, and update the offsets to suit."""
    rows, moved = work.rows, 0.0
    for i in range(size):
        parameter = work.active[i]
        step = min(max(work.system[i, size], -_LONGEST_STEP_PX), _LONGEST_STEP_PX)
        if parameter != _SWELLING:
            unit = (1 << octave) / (fit.radius if parameter >= ANGLE else 1.0)
            value, k = fit.pose[parameter] + step * unit, parameter - ANGLE
            if k >= 0:
                value = min(max(value, freedom.low[k]), freedom.high[k])
            step, fit.pose[parameter] = (value - fit.pose[parameter]) / unit, value
            moved += abs(step)
        for at in range(0, count, LANES):
            change = load(rows, parameter * _ROW + at, LANES) * step
            store(rows, _OFFSET + at, load(rows, _OFFSET + at, LANES) - change)
    return moved
