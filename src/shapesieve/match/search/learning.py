"""Learn each bin's test from the outlines at poses sampled from the bin (Amit §VII)."""

import math

import numpy as np

from shapesieve.core.compiler import Record, helper, inline, kernel
from shapesieve.core.geometry import (
    ANGLE,
    FORM_SIZE,
    POSE_SIZE,
    apply,
    linear_part,
    mean_log_scale,
)
from shapesieve.core.threads import Workers
from shapesieve.core.vectors import (
    Lanes,
    bits,
    count_ones,
    load,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    where,
)
from shapesieve.edges.layers import SPREADS
from shapesieve.edges.leaning import FREE, lean_bit, type_bits
from shapesieve.edges.operators import STEP_X, STEP_Y, size_of
from shapesieve.edges.probe import LANES
from shapesieve.edges.spreading import strip
from shapesieve.match.search.bins import FEATURE_LANES, MAX_FEATURES, MERGES, feature_lanes
from shapesieve.match.shapes.library import Library, edge_type, lanes_of, outline_for, place

MAX_MEMBERS = 1 << MERGES

_CANDIDATES = 5 * LANES
# The paper's rho: the share of the sampled poses on which a feature must fire. A higher one would
# leave the features bunched on the smooth parts of an outline, where one occluder hides them all.
_LIKELY = 0.3
_ENOUGH = 0.7  # the share of the candidates that must be likely, or the strips get wider
_FEWEST = 4
_AGREEMENT, _LEAN = 0.83, 0.18  # a little inside what the edges accept, for noise
_EDGE_NOISE_PX = 0.25
# The samples take edges to be straight. On fine teeth and curls, some lean the other way.
_USUAL_BEND, _LOSS_PER_BEND = 0.45, 0.4
_BINS_PER_TASK = 4096

# Sixteen poses that reach every side of the bin: rows for x, y, the form, and edge noise.
_LEVELS = np.array([-1, -1 / 3, 1 / 3, 1])
_SAMPLES = _LEVELS[
    [
        [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3],
        [0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3],
        [0, 1, 2, 3, 1, 0, 3, 2, 2, 3, 0, 1, 3, 2, 1, 0],
        [0, 2, 3, 1, 1, 3, 2, 0, 2, 0, 1, 3, 3, 1, 0, 2],
        [0, 3, 1, 2, 1, 2, 0, 3, 2, 1, 3, 0, 3, 0, 2, 1],
        [2, 1, 0, 3, 3, 0, 1, 2, 0, 3, 2, 1, 1, 2, 3, 0],
        [1, 3, 0, 2, 0, 2, 1, 3, 3, 1, 2, 0, 2, 0, 3, 1],
    ]
].astype(np.float32)

_MEMBER = np.dtype(
    [(name, "f4", LANES) for name in ("a", "b", "c", "d", "x", "y")]
    + [("outline", "i8"), ("sign", "f8"), ("length", "f8"), ("counts", "i8", LANES)]
)
_PARTNERS = 24 * LANES  # how many of another member's points may stand in for a candidate
_POINT = np.dtype(
    [(name, "f4", _PARTNERS) for name in ("x", "y", "nx", "ny")]
    + [("type", "i4", _PARTNERS), ("costs", "f4", LANES), ("starts", "i4", LANES)]
)
_TRIAL = np.dtype(
    [
        ("dx", "i8"),
        ("dy", "i8"),
        ("plane", "i8"),
        ("likely", "i8"),
        ("hits", "i8", MAX_MEMBERS),
        ("partners", "i8", MAX_MEMBERS),
    ]
)


def learn_tests(
    bins: np.ndarray,
    members: np.ndarray,
    cells: np.ndarray,
    library: Library,
    lag: float,
    workers: Workers,
) -> None:
    """Fill in the bins' tests.

    On entry a bin's `features` is how many it may have. A merged bin keeps the spread that it has.
    The bins' ranges of `members` follow one another.
    """

    def learn(start: int) -> None:
        scratch = (
            np.zeros(MAX_MEMBERS, _MEMBER),
            np.zeros(MAX_MEMBERS, _POINT),
            np.zeros(_CANDIDATES, _TRIAL),
            np.zeros(POSE_SIZE),
        )
        _learn(bins[start : start + _BINS_PER_TASK], members, cells, library, lag, *scratch)

    workers.map(learn, range(0, len(bins), _BINS_PER_TASK))
    usual_scores = library.shapes["usual_score"][cells["shape"][members]]
    usual_scores *= cells["common"][members]
    bins["whole_count"] *= np.minimum.reduceat(usual_scores, bins["first_member"])


@kernel
def _learn(
    bins: np.ndarray,
    members: np.ndarray,
    cells: np.ndarray,
    library: Library,
    lag: float,
    sampled: np.ndarray,
    points: np.ndarray,
    trials: np.ndarray,
    pose: np.ndarray,
) -> None:
    """Fill in `bins`, whose `members` index `cells`. The last four arrays are room to work in."""
    for index in range(len(bins)):
        bin_ = bins[index]
        for member in range(bin_.members):
            cell = cells[members[bin_.first_member + member]]
            _sample_poses(bin_, cell, library, sampled[member], points[member], pose)
        if bin_.members > 1:
            likely = _try_spread(bin_, library, sampled, points, trials, lag)
            longest = 0.0
            for member in range(bin_.members):
                longest = max(longest, sampled[member].length)
            # `bin_.likely` is still that of the first member's own test.
            bin_.shared = min(1.0, likely / max(1e-3, bin_.likely)) * sampled[0].length / longest
        else:
            for narrowest in range(bin_.width - 1, len(SPREADS)):  # wider than the bin
                bin_.spread, bin_.shared = SPREADS[narrowest], 1.0
                bin_.likely = _try_spread(bin_, library, sampled, points, trials, lag)
                if bin_.likely >= _ENOUGH:
                    break
        _choose_disjoint(bin_, trials, sampled)
        bend = library.outlines[sampled[0].outline].bend
        bin_.whole_count *= 1 - _LOSS_PER_BEND * min(max(bend - _USUAL_BEND, 0.0), 0.3)


@helper
def _sample_poses(
    bin_: Record, cell: Record, library: Library, member: Record, points: Record, pose: np.ndarray
) -> None:
    """Store a member's sampled maps, and its first points at the central pose."""
    zoom, slack = 1 / (1 << bin_.octave), bin_.width / 2
    for lane in range(LANES + 1):  # the last round is the centre
        for k in range(FORM_SIZE):
            step = _SAMPLES[ANGLE + k, lane] if lane < LANES else 0.0
            pose[ANGLE + k] = cell.form[k] + step * cell.half[k]
        a, b, c, d = linear_part(pose, cell.mirrored)
        linear = a * zoom, b * zoom, c * zoom, d * zoom
        if lane < LANES:
            member.a[lane], member.b[lane], member.c[lane], member.d[lane] = linear
            member.x[lane] = slack - 0.5 + slack * _SAMPLES[0, lane]
            member.y[lane] = slack - 0.5 + slack * _SAMPLES[1, lane]
    member.outline = outline_for(library.shapes[cell.shape], bin_.octave, mean_log_scale(pose))
    member.length = library.shapes[cell.shape].length * math.exp(mean_log_scale(pose))
    member.sign = -cell.sign if cell.mirrored else cell.sign  # a mirror reverses the tangent
    outline = library.outlines[member.outline]
    for block in range(
        min(outline.blocks, (_PARTNERS if bin_.members > 1 else _CANDIDATES) // LANES)
    ):
        x, y, nx, ny = place(library.blocks[outline.first + block], linear, float(cell.sign))
        store(points.x, block * LANES, x + (slack - 0.5))
        store(points.y, block * LANES, y + (slack - 0.5))
        store(points.nx, block * LANES, nx)
        store(points.ny, block * LANES, ny)
        store(points.type, block * LANES, edge_type(nx, ny))


@helper
def _try_spread(
    bin_: Record,
    library: Library,
    sampled: np.ndarray,
    points: np.ndarray,
    trials: np.ndarray,
    lag: float,
) -> float:
    """Centre a strip on each candidate point. Returns the share that are likely for the bin."""
    outline, spread = library.outlines[sampled[0].outline], bin_.spread
    candidates = likely = 0
    for index in range(_CANDIDATES):
        trial = trials[index]
        trial.likely = 0
        if index >= outline.blocks * LANES:
            continue
        block, lane = library.blocks[outline.first + index // LANES], index % LANES
        if not block.live[lane]:
            continue
        kind, x, y = points[0].type[index], points[0].x[index], points[0].y[index]
        step_x, step_y = STEP_X[kind & 3], STEP_Y[kind & 3]
        nx, ny = points[0].nx[index], points[0].ny[index]
        plane = FREE + (kind & 3) if block.free[lane] else kind
        leans_on = (nx * step_x + ny * step_y) * (ny * step_x - nx * step_y) > 0
        trial.plane = plane + leans_on * lean_bit(plane)
        trial.partners[0], low, high = index, 0.0, 0.0
        for member in range(1, bin_.members):
            blocks = library.outlines[sampled[member].outline].blocks
            partner = trial.partners[member] = _nearest(points[member], blocks, x, y, trial.plane)
            dx, dy = points[member].x[partner] - x, points[member].y[partner] - y
            steps = (dx * step_x + dy * step_y) / (step_x**2 + step_y**2)
            low, high = min(low, steps), max(high, steps)
        first, last = strip(spread, kind & 3)
        middle = (first + last - low - high) / 2 + lag
        trial.dx, trial.dy = round(x - middle * step_x), round(y - middle * step_y)
        trial.likely = high - low < spread
        for member in range(bin_.members if trial.likely else 0):
            start, partner = library.outlines[sampled[member].outline].first, trial.partners[member]
            block, lane = library.blocks[start + partner // LANES], partner % LANES
            hits = bits(_fires(trial, first + lag, last + lag, sampled[member], block, lane))
            trial.hits[member] = hits * (block.free[lane] == 0 or trial.plane >= FREE)
            trial.likely &= count_ones(trial.hits[member]) >= _LIKELY * LANES
        candidates, likely = candidates + 1, likely + trial.likely
    return likely / candidates


@inline
def _nearest(points: Record, blocks: int, x: float, y: float, plane: int) -> int:
    """The index of the nearest point, preferring those of the plane's type."""
    least, best = splat(1e9, np.float32, LANES), splat(0, np.int32, LANES)
    for at in range(0, min(blocks * LANES, _PARTNERS), LANES):
        dx, dy = load(points.x, at, LANES) - x, load(points.y, at, LANES) - y
        turn = load(points.type, at, LANES) - plane & type_bits(plane)
        far = (turn > 1) & (turn < type_bits(plane))
        cost = dx * dx + dy * dy + where(far, 1e3, where(turn > 0, 1.5, 0))
        least, best = minimum(cost, least), where(cost < least, at, best)
    store(points.costs, 0, least)
    store(points.starts, 0, best)
    lane = 0
    for other in range(1, LANES):
        lane = other if points.costs[other] < points.costs[lane] else lane
    return points.starts[lane] + lane


@inline
def _fires(
    trial: Record, first: float, last: float, member: Record, block: Record, lane: int
) -> Lanes:
    """The sampled poses at which a point's straight piece of edge crosses the strip."""
    linear = lanes_of(member.a), lanes_of(member.b), lanes_of(member.c), lanes_of(member.d)
    x, y = apply(linear, block.x[lane], block.y[lane])
    x, y = x + lanes_of(member.x) - trial.dx, y + lanes_of(member.y) - trial.dy
    tx, ty = apply(linear, -block.ny[lane], block.nx[lane])
    squared = tx * tx + ty * ty
    step_x, step_y = STEP_X[trial.plane & 3], STEP_Y[trial.plane & 3]
    facing = ty * step_x - tx * step_y
    steps = (x * ty - y * tx) / facing
    slide = ((steps * step_x - x) * tx + (steps * step_y - y) * ty) / squared
    step_length = math.hypot(step_x, step_y)
    steps += lanes_of(_SAMPLES[-1]) * (_EDGE_NOISE_PX / step_length)
    agreement = facing / sqrt(squared) * (member.sign / step_length)
    if trial.plane >= FREE:
        agreement = sqrt(agreement * agreement)
    elif trial.plane & 4:
        agreement = 0 - agreement
    crosses = (steps >= first - 0.5) & (steps <= last + 0.5) & (agreement > _AGREEMENT)
    on = trial.plane & lean_bit(trial.plane)
    crosses &= (tx * step_x + ty * step_y) / facing * (1 if on else -1) < _LEAN
    return crosses & (slide <= block.ahead[lane]) & (slide >= -block.behind[lane])


@helper
def _choose_disjoint(bin_: Record, trials: np.ndarray, sampled: np.ndarray) -> None:
    """Keep likely features whose strips share no pixel, and find the count that misses nothing."""
    for member in range(bin_.members):
        for lane in range(LANES):
            sampled[member].counts[lane] = 0
    for slot in range(MAX_FEATURES):
        bin_.dx[slot], bin_.dy[slot], bin_.plane[slot] = 0, 0, -1
    count = reach = 0
    for index in range(_CANDIDATES):
        trial = trials[index]
        if count == bin_.features:
            break
        if not trial.likely or _overlaps(trial, bin_):
            continue
        bin_.dx[count], bin_.dy[count], bin_.plane[count] = trial.dx, trial.dy, trial.plane
        count, reach = count + 1, max(reach, abs(trial.dx), abs(trial.dy))
        for member in range(bin_.members):
            for lane in range(LANES):
                sampled[member].counts[lane] += trial.hits[member] >> lane & 1
    lowest, summed = count, 0
    for member in range(bin_.members):
        for lane in range(LANES):
            lowest, summed = (
                min(lowest, sampled[member].counts[lane]),
                summed + sampled[member].counts[lane],
            )
    # The lowest count comes from a corner of the bin, where its neighbours cover the pose too.
    bin_.whole_count = (lowest + summed / (bin_.members * LANES)) / 2
    bin_.features, bin_.reach = count, reach
    if count < _FEWEST:  # too mixed for a test
        bin_.features, bin_.whole_count = 0, 0


@inline
def _overlaps(trial: Record, bin_: Record) -> bool:
    """Whether a strip shares pixels with a feature of its type, whichever way they lean."""
    direction, lean = trial.plane & 3, lean_bit(trial.plane)
    first, last = strip(bin_.spread, direction)
    clashes = 0
    for at in range(0, MAX_FEATURES, FEATURE_LANES):
        dx, dy, plane = feature_lanes(bin_, at)
        dx, dy = dx - trial.dx, dy - trial.dy
        apart = (plane ^ trial.plane) & ~lean | dx * STEP_Y[direction] - dy * STEP_X[direction]
        clashes |= ~bits(apart != 0) & bits(maximum(size_of(dx), size_of(dy)) <= last - first)
    return clashes != 0
