"""Probe an image across expected edges, and fit circles and lines to the points that are found."""

import math

import numpy as np

from shapesieve.core.compiler import Record, helper, inline, kernel
from shapesieve.core.geometry import to_octave
from shapesieve.core.vectors import fabs, load, maximum, splat, store, where
from shapesieve.edges.probe import LANES, probe

CIRCLE, LINE, JAW = range(3)
"""A jaw is a short edge that may be curved, and stands for its middle point."""

FEATURE = np.dtype(
    # Its probes, which are a multiple of 16, and how many of them must find it.
    [("kind", "i8"), ("first", "i8"), ("count", "i8"), ("needed", "i8")]
    # It gets brighter towards `sign` times its normal, or either way for 0, within `reach` steps.
    + [("sign", "f8"), ("reach", "f8")]
    # The centre or middle; the radius or the unit tangent; and their standard deviations.
    + [(name, "f8") for name in ("x", "y", "radius", "dx", "dy", "spread", "radius_spread", "turn")]
    # In image pixels: how far its points lie from where they were expected, and from the fit.
    + [("seen", "i8"), ("shift", "f8"), ("scatter", "f8"), ("gradient", "f8")]
)
"""Its probes are evenly spaced, and its normal is their direction turned a quarter from y to x."""

X, Y, NX, NY, OFFSET, GRADIENT, SHARPNESS, KEPT = range(8)
ROWS = 8
"""The rows of a table with a column for each probe."""

U, V, Z = range(3)

_STRIDE_PX = 3.0  # a probe sees two pixels either way
_AGREEMENT = 0.8
_TRIALS, _ROUNDS = 10, 3
_TRIAL_PX, _TIGHTEST_PX, _LOOSEST_PX, _OUT_OF_ROUND = 0.7, 0.3, 1.2, 0.02
_SHARED_PX = 2.5  # probes nearer to each other than this see the same noise
_BIAS_PX = 0.015  # of an edge's position, which no number of probes averages out
_BLUR_PER_SHARPNESS = 0.3  # square pixels; fitted to discs under Gaussian blur


@kernel
def find_points(
    pixels: np.ndarray,
    octaves: np.ndarray,
    index: int,
    corner: np.ndarray,
    features: np.ndarray,
    handedness: float,
    points: np.ndarray,
    table: np.ndarray,
) -> None:
    """Move `points`, rows of (x, y) in full-size pixels, onto the edges of one octave of a pyramid.

    The pyramid starts at `corner`. `features` has `FEATURE` records, and
    `table` gets the `ROWS` for each point.
    """
    octave, size = octaves[index], 1 << index
    for feature in features:
        first, end = feature.first, feature.first + feature.count
        length = _aim(points, first, end, feature.kind == CIRCLE, handedness, table)
        for at in range(first, end):
            table[X, at] = to_octave(points[at, 0] - corner[0], index)
            table[Y, at] = to_octave(points[at, 1] - corner[1], index)
        reach, sign = feature.reach * length / size, feature.sign + (feature.sign == 0)
        free, strides = splat(feature.sign == 0, np.float32, LANES), int((reach + 1) / _STRIDE_PX)
        for at in range(first, end, LANES):
            x, y = load(table[X], at, LANES), load(table[Y], at, LANES)
            nx, ny = load(table[NX], at, LANES), load(table[NY], at, LANES)
            merit = offset = splat(0, np.float32, LANES)
            for stride in range(-strides, strides + 1):
                out = stride * _STRIDE_PX
                seen = probe(pixels, octave, x + nx * out, y + ny * out, nx * sign, ny * sign, free)
                away = seen.offset * sign + out
                own = seen.gradient / (1 + fabs(away))
                better = (own > merit) & (seen.agreement > _AGREEMENT) & (fabs(away) <= reach)
                merit, offset = where(better, own, merit), where(better, away, offset)
            # A probe runs along a row or column, so it is exact only near where it starts.
            seen = probe(
                pixels, octave, x + nx * offset, y + ny * offset, nx * sign, ny * sign, free
            )
            store(table[OFFSET], at, (offset + seen.offset * sign) * size)
            store(table[GRADIENT], at, where(merit > 0, seen.gradient, 0))
            store(table[SHARPNESS], at, maximum(seen.sharpness, 0.05))
        for at in range(first, end):
            points[at, 0] += table[NX, at] * table[OFFSET, at]
            points[at, 1] += table[NY, at] * table[OFFSET, at]


@helper
def _aim(
    points: np.ndarray,
    first: int,
    end: int,
    closed: bool,
    handedness: float,
    table: np.ndarray,
) -> float:
    """Fill in the probes' normals. Returns their mean step."""
    length = 0.0
    for at in range(first, end):
        before = at - 1 if at > first else end - 1 if closed else at
        after = at + 1 if at + 1 < end else first if closed else at
        dx, dy = points[after, 0] - points[before, 0], points[after, 1] - points[before, 1]
        step = math.sqrt(dx * dx + dy * dy)
        table[NX, at], table[NY, at] = handedness * dy / step, -handedness * dx / step
        length += step
    return length / (2 * (end - first - (not closed)))


@kernel
def fit_features(
    features: np.ndarray, points: np.ndarray, index: int, table: np.ndarray, terms: np.ndarray
) -> None:
    """Complete the `FEATURE` records from what `find_points` left, ignoring stray points.

    `points` may have been mapped to a plane since. Each kind is a regression `z = a + b u + c v`
    in pixels about the points' mean, and `terms` is room for the rows U, V and Z.
    """
    for feature in features:
        first, end = feature.first, feature.first + feature.count
        x = y = found = 0.0
        for at in range(first, end):
            x, y = x + points[at, 0] / feature.count, y + points[at, 1] / feature.count
            found += table[GRADIENT, at] > 0
        feature.seen = 0
        if found < feature.needed or math.isnan(x):
            continue
        pixel, radius = _pixel_and_radius(points, table, first, end, x, y)
        dx, dy = points[end - 1, 0] - points[first, 0], points[end - 1, 1] - points[first, 1]
        chord = math.sqrt(dx * dx + dy * dy)
        dx, dy = (1.0, 0.0) if feature.kind == CIRCLE else (dx / chord, dy / chord)
        for at in range(first, end):
            across, down = (points[at, 0] - x) / pixel, (points[at, 1] - y) / pixel
            u, v = across * dx + down * dy, down * dx - across * dy
            if feature.kind == CIRCLE:
                terms[U, at], terms[V, at] = u / radius, v / radius
                terms[Z, at] = (u * u + v * v) / (2 * radius)
            else:
                terms[U, at], terms[V, at], terms[Z, at] = u, u * u * (feature.kind == JAW), v
        loosest = _LOOSEST_PX + _OUT_OF_ROUND * radius * (feature.kind == CIRCLE)
        a, b, c, a_spread, b_spread, c_spread = _regress(feature, terms, table, loosest)
        sharpness = _summarise(feature, table)
        # The rows across a curve reach into its hollow, which draws a blurred edge inwards.
        blur = _BLUR_PER_SHARPNESS / sharpness
        span = math.tau * radius if feature.kind == CIRCLE else chord / pixel
        noise = feature.scatter * math.sqrt(max(1.0, _SHARED_PX * feature.count / span)) * pixel
        if feature.kind == CIRCLE:
            radius = math.sqrt(2 * radius * a + b * b + c * c)
            feature.x, feature.y = x + b * pixel, y + c * pixel
            feature.radius = (radius + blur / (2 * radius)) * pixel
            feature.spread = math.hypot(noise * max(b_spread, c_spread), _BIAS_PX * pixel)
            feature.radius_spread = math.hypot(noise * a_spread, _BIAS_PX * pixel)
        else:
            a -= blur * c
            feature.x, feature.y = x - a * dy * pixel, y + a * dx * pixel
            feature.dx, feature.dy = (
                (dx - b * dy) / math.hypot(1, b),
                (dy + b * dx) / math.hypot(1, b),
            )
            feature.spread = math.hypot(noise * a_spread, _BIAS_PX * pixel)
            feature.turn = math.hypot(noise * b_spread / pixel, _BIAS_PX / span)
        feature.scatter *= 1 << index


@inline
def _pixel_and_radius(
    points: np.ndarray, table: np.ndarray, first: int, end: int, x: float, y: float
) -> tuple[float, float]:
    """The size of the octave's pixel in the points' units, and their RMS radius in such pixels."""
    own = sum_x = sum_y = squares = 0.0
    for at in range(first, end):
        own += (points[at, 0] - x) ** 2 + (points[at, 1] - y) ** 2
        px, py = float(table[X, at] - table[X, first]), float(table[Y, at] - table[Y, first])
        sum_x, sum_y, squares = sum_x + px, sum_y + py, squares + px * px + py * py
    squares -= (sum_x * sum_x + sum_y * sum_y) / (end - first)
    return math.sqrt(own / squares), math.sqrt(squares / (end - first))


@inline
def _error(terms: np.ndarray, at: int, fit: tuple[float, ...]) -> float:
    return terms[Z, at] - fit[0] - fit[1] * terms[U, at] - fit[2] * terms[V, at]


@helper
def _regress(
    feature: Record, terms: np.ndarray, table: np.ndarray, loosest: float
) -> tuple[float, ...]:
    """Start from the three points that most others agree with, then refit to those that do."""
    first, count = feature.first, feature.count
    best: tuple[float, ...] = np.nan, 0.0, 0.0, 0.0, 0.0, 0.0
    least = np.inf
    for trial in range(_TRIALS):
        sums = _NO_SUMS
        for k in range(3):
            at = first + (trial * count // _TRIALS + k * (count // 5 + trial % 2)) % count
            sums = _added(sums, terms, at, table[GRADIENT, at] > 0)
        fit, cost = _solved(sums), 0.0
        for at in range(first, first + count):
            cost += min(_error(terms, at, fit) ** 2, _TRIAL_PX**2) * (table[GRADIENT, at] > 0)
        if cost < least:
            best, least = fit, cost
    limit = loosest
    for _ in range(_ROUNDS):
        sums, squares = _NO_SUMS, 0.0
        for at in range(first, first + count):
            table[KEPT, at] = table[GRADIENT, at] > 0 and abs(_error(terms, at, best)) < limit
            sums = _added(sums, terms, at, table[KEPT, at] > 0)
        best = _solved(sums)
        for at in range(first, first + count):
            squares += _error(terms, at, best) ** 2 * table[KEPT, at]
        feature.scatter = math.sqrt(squares / max(1.0, sums[0] - 3))
        limit = min(max(2.5 * feature.scatter, _TIGHTEST_PX), loosest)
    return best


_NO_SUMS: tuple[float, ...] = (0.0,) * 9


@inline
def _added(sums: tuple[float, ...], terms: np.ndarray, at: int, counts: bool) -> tuple[float, ...]:
    if not counts:
        return sums
    u, v, z = terms[U, at], terms[V, at], terms[Z, at]
    n, su, sv, sz, uu, uv, vv, uz, vz = sums
    return n + 1, su + u, sv + v, sz + z, uu + u * u, uv + u * v, vv + v * v, uz + u * z, vz + v * z


@inline
def _solved(sums: tuple[float, ...]) -> tuple[float, ...]:
    """a, b and c, and their standard deviations for a scatter of 1."""
    n, su, sv, sz, uu, uv, vv, uz, vz = sums
    u, v, z = su / n, sv / n, sz / n
    uu, uv, vv = uu - su * u + 1e-9, uv - su * v, vv - sv * v + 1e-9  # a line has no v
    uz, vz, factor = uz - su * z, vz - sv * z, 1 / (uu * vv - uv * uv)
    b, c = (uz * vv - vz * uv) * factor, (vz * uu - uz * uv) * factor
    a_variance = 1 / n + (u * u * vv - 2 * u * v * uv + v * v * uu) * factor
    return (
        z - b * u - c * v,
        b,
        c,
        math.sqrt(a_variance),
        math.sqrt(vv * factor),
        math.sqrt(uu * factor),
    )


@inline
def _summarise(feature: Record, table: np.ndarray) -> float:
    """Count the points that were kept. Returns their mean sharpness."""
    seen, shift, gradient, sharpness = 0, 0.0, 0.0, 0.0
    for at in range(feature.first, feature.first + feature.count):
        if table[KEPT, at] > 0:
            seen, shift = seen + 1, shift + table[OFFSET, at] ** 2
            gradient, sharpness = gradient + table[GRADIENT, at], sharpness + table[SHARPNESS, at]
    feature.seen, feature.shift, feature.gradient = seen, math.sqrt(shift / seen), gradient / seen
    return sharpness / seen
