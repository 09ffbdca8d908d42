"""Move a fit onto the image's edges by robust least squares."""

import math

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.geometry import ANGLE, ASPECT, POSE_SIZE, SCALE, SHEAR, X, Y
from shapesieve.core.vectors import Lanes, fabs, load, minimum, splat, store, total, where
from shapesieve.edges.probe import LANES
from shapesieve.match.fit.fits import Points, Tables, outline_at, points_of, sight
from shapesieve.match.fit.warp import (
    CURVES,
    FLEX_SIZE,
    GROWTH,
    SKEW,
    STRETCH,
    curve_terms,
    follow,
    in_radii,
    normals_in_template,
    to_offsets,
)
from shapesieve.match.shapes.library import lanes_of

RIGID, STRETCHING, CURVING = 0, CURVES, FLEX_SIZE
"""How many numbers of its flex a fit may change: its `supple`."""

MAX_BLOCKS = 48
_ROW = MAX_BLOCKS * LANES
_FLEX = POSE_SIZE
# Exposure, blur and ink move all edges along their normals. Solving for that keeps a fit centred.
_SWELLING = _FLEX + FLEX_SIZE
_UNKNOWNS = _SWELLING + 1
_OFFSET, _TRUST, _WEIGHT, _WEIGHTED = (_ROW * (_UNKNOWNS + k) for k in range(4))

WORKSPACE = np.dtype(
    [
        ("rows", "f4", _ROW * (_UNKNOWNS + 4)),  # the Jacobian by parameter, then the rows above
        ("system", "f8", (_UNKNOWNS, _UNKNOWNS + 1)),
        ("active", "i8", _UNKNOWNS),
        ("size", "i8"),
        ("count", "i8"),
    ]
)

_AGREEMENT = 0.8
_CLOSE_PX = 1.2
_DAMPING = 2e-3  # holds still what the edges leave open, such as a rod's slide along itself
_SWELLING_DAMPING = 0.25  # so that scale, where it is free, explains a larger disc
_STIFFNESS = 0.004  # of the flex; it yields as the edges come close, and so prove reliable
_LONGEST_STEP_PX = 2.5
_MOST_FLEX = (0.07, 0.26, 0.08) + (0.16,) * 6
_MOST_SWELLING_PX = 0.8, 1.4  # of a part, and of strokes
_CORRELATED_POINTS = 1.8  # the gradient filter gives this many neighbours the same noise
_GRID_BIAS_PX, _GRID_BIAS_AT_THE_RIM_PX = 0.004, 0.009  # what no number of points averages away
_AXES = np.eye(1, LANES + 1, 1, np.float32)[0]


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
    for parameter in range(_FLEX + fit.supple):
        k = parameter - ANGLE
        if k < 0 or parameter >= _FLEX or freedom.low[k] < freedom.high[k]:
            work.active[size] = parameter
            size += 1
    work.active[size] = _SWELLING
    size += 1
    moved, work.size, work.count = 0.0, size, count
    for _ in range(rounds):
        residual = _weigh(work.rows, count, spread)
        _solve(work, fit, octave, count, size, _STIFFNESS * min(1.0, (spread / _CLOSE_PX) ** 2))
        moved += _advance(tables, work, fit, octave, count, size)
        spread = max(0.6 * spread, min(spread, 2.5 * residual))
    follow(fit)
    close = splat(0, np.float32, LANES)
    for at in range(0, count, LANES):
        found = load(work.rows, _TRUST + at, LANES) > 0
        close += where(found & (fabs(load(work.rows, _OFFSET + at, LANES)) < _CLOSE_PX), 1, 0)
    return total(close) / live, moved


@helper
def estimate_errors(tables: Tables, work: Record, fit: Record, octave: int) -> None:
    """Set a fit's `error` and `uncertainty` from what `refine` has just left in `work`."""
    rows, system, pixel = work.rows, work.system, float(1 << octave)
    fit.error = _weigh(rows, work.count, _CLOSE_PX) * pixel
    # The origin's x, its y and the angle move as three points would, with these normals.
    origin, zero = tables.shapes[fit.shape].origin, splat(0, np.float32, LANES)
    x, y = to_offsets(fit, zero + origin[0], zero + origin[1])
    points = Points(x, y, load(_AXES, 1, LANES), load(_AXES, 0, LANES), zero, zero)
    _store_jacobian(rows, 0, fit, points, zero + origin[0], zero + origin[1], _shear_rate(fit))
    rows[ANGLE * _ROW + 2] = 1 / fit.radius
    for lane in range(3):
        variance = 0.0
        for i in range(work.size):  # the system is triangular by now
            rate = rows[work.active[i] * _ROW + lane]
            variance += rate * rate / system[i, i]
            for j in range(i + 1, work.size):
                rows[work.active[j] * _ROW + lane] -= rate * system[i, j] / system[i, i]
        noise = fit.error * math.sqrt(_CORRELATED_POINTS * variance)
        bias = _GRID_BIAS_PX if lane < 2 else _GRID_BIAS_AT_THE_RIM_PX / fit.radius
        fit.uncertainty[lane] = math.hypot(noise, bias) if variance > 0 else 0.0


@inline
def _shear_rate(fit: Record) -> float:
    """A shear moves a point along the template's x, but without its aspect and its mirroring."""
    return math.exp(-fit.pose[ASPECT]) * (-1 if fit.mirrored else 1)


@inline
def _linearise(
    tables: Tables, work: Record, fit: Record, octave: int, first: int, count: int
) -> float:
    """Each point's offset and its rate of change. The form is measured in movement at the rim."""
    rows, upright = work.rows, _shear_rate(fit)
    found = live = gradients = splat(0, np.float32, LANES)
    for at in range(0, count, LANES):
        block = tables.blocks[first + at // LANES]
        points = points_of(block, fit)
        seen = sight(tables, fit, points, octave)
        _store_jacobian(rows, at, fit, points, lanes_of(block.x), lanes_of(block.y), upright)
        gradient = where(seen.agreement > _AGREEMENT, seen.gradient, 0)
        store(rows, _OFFSET + at, seen.offset)
        store(rows, _TRUST + at, gradient)
        found += where(gradient > 0, 1, 0)
        live, gradients = live + points.live, gradients + gradient
    # An edge much fainter than the rest is noisier, and more likely not the object's.
    per_gradient = 1.5 * total(found) / max(total(gradients), 1e-9)
    for at in range(_TRUST, _TRUST + count, LANES):
        trust = minimum(load(rows, at, LANES) * per_gradient, 1)
        store(rows, at, trust * trust)
    return total(live)


@inline
def _store_jacobian(
    rows: np.ndarray, at: int, fit: Record, points: Points, u: Lanes, v: Lanes, upright: float
) -> None:
    """How fast points move along their normals. They lie at `u`, `v` in the template."""
    per_radius = 1 / fit.radius
    x, y, nx, ny = points.x * per_radius, points.y * per_radius, points.nx, points.ny
    store(rows, X * _ROW + at, nx)
    store(rows, Y * _ROW + at, ny)
    store(rows, ANGLE * _ROW + at, nx * y - ny * x)
    store(rows, SCALE * _ROW + at, nx * x + ny * y)
    along = (nx * fit.linear[0] + ny * fit.linear[2]) * per_radius
    store(rows, ASPECT * _ROW + at, along * u)
    store(rows, SHEAR * _ROW + at, along * v * upright)
    store(rows, _SWELLING * _ROW + at, points.live * fit.sign)
    if not fit.supple:
        return
    u, v = in_radii(fit, u), in_radii(fit, v)
    per_zoom = fit.span / fit.radius
    nx, ny = normals_in_template(fit, points.nx * per_zoom, points.ny * per_zoom)
    at += _FLEX * _ROW
    store(rows, GROWTH * _ROW + at, nx * u + ny * v)
    store(rows, STRETCH * _ROW + at, nx * u - ny * v)
    store(rows, SKEW * _ROW + at, nx * v + ny * u)
    terms = curve_terms(u, v)
    for k in range(3):
        store(rows, (CURVES + k) * _ROW + at, nx * terms[k])
        store(rows, (CURVES + 3 + k) * _ROW + at, ny * terms[k])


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
def _solve(work: Record, fit: Record, octave: int, count: int, size: int, stiffness: float) -> None:
    """Solve the damped normal equations. The step ends up in the column after the last."""
    rows, system = work.rows, work.system
    for i in range(size):
        for at in range(0, count, LANES):
            weighted = load(rows, work.active[i] * _ROW + at, LANES) * load(
                rows, _WEIGHT + at, LANES
            )
            store(rows, _WEIGHTED + at, weighted)
        for j in range(i, size + 1):
            right = work.active[j] * _ROW if j < size else _OFFSET
            summed = splat(0, np.float32, LANES)
            for at in range(0, count, LANES):
                summed += load(rows, _WEIGHTED + at, LANES) * load(rows, right + at, LANES)
            system[i, j] = total(summed)
    weight = system[X, X] + system[Y, Y]
    for i in range(size):
        system[i, i] += _DAMPING * weight + 1e-9
        if _FLEX <= work.active[i] < _SWELLING:  # a spring pulls it back to the pose
            moved = fit.flex[work.active[i] - _FLEX] * fit.radius / (1 << octave)
            system[i, i] += stiffness * weight
            system[i, size] -= stiffness * weight * moved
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
    tables: Tables, work: Record, fit: Record, octave: int, count: int, size: int
) -> float:
    """Take the step, within the limits, and update the offsets to suit."""
    rows, freedom, moved = work.rows, tables.freedoms[fit.shape], 0.0
    for i in range(size):
        parameter = work.active[i]
        step = min(max(work.system[i, size], -_LONGEST_STEP_PX), _LONGEST_STEP_PX)
        unit = (1 << octave) / (fit.radius if ANGLE <= parameter < _SWELLING else 1.0)
        if parameter < _FLEX:
            value, k = fit.pose[parameter] + step * unit, parameter - ANGLE
            if k >= 0:
                value = min(max(value, freedom.low[k]), freedom.high[k])
            step, fit.pose[parameter] = (value - fit.pose[parameter]) / unit, value
        elif parameter < _SWELLING:
            k = parameter - _FLEX
            value = min(max(fit.flex[k] + step * unit, -_MOST_FLEX[k]), _MOST_FLEX[k])
            step, fit.flex[k] = (value - fit.flex[k]) / unit, value
        elif fit.supple and octave <= fit.octave:  # on coarser octaves all thin lines look alike
            most = _MOST_SWELLING_PX[tables.shapes[fit.shape].line_art] * (1 << fit.octave)
            fit.swelling = min(max(fit.swelling + step * unit, -most), most)
        # A curve moves most points by far less than its own number.
        moved += abs(step) * (
            1.0 if parameter < _FLEX + CURVES else 0.25 * (parameter != _SWELLING)
        )
        for at in range(0, count, LANES):
            change = load(rows, parameter * _ROW + at, LANES) * step
            store(rows, _OFFSET + at, load(rows, _OFFSET + at, LANES) - change)
    return moved
