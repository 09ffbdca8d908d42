"""Decide between fits that explain the same edges (Amit §IX), and polish the winners."""

import math

import numpy as np

from shapesieve.core.compiler import Record, helper, inline, kernel
from shapesieve.core.threads import Workers
from shapesieve.core.vectors import bits, count_ones, load, splat, total, where
from shapesieve.edges.probe import LANES
from shapesieve.match.fit.fits import (
    Grid,
    Points,
    Tables,
    enter,
    explained,
    label_of,
    look_up,
    overlapping,
    points_of,
    sight,
    similar_pose,
)
from shapesieve.match.fit.refine import MAX_BLOCKS, WORKSPACE, refine
from shapesieve.match.shapes.body import BODY
from shapesieve.match.shapes.library import AROUND, CLOSE
from shapesieve.match.verdict.clutter import CLUTTER_SPACE, clutter
from shapesieve.match.verdict.evidence import BLURRED, SCATTER_X, SCATTER_Y, credit, misfit
from shapesieve.match.verdict.plausibility import PLAUSIBILITY_SPACE, weigh_missing

_OWN_SHARE = 0.55  # of the edges that a fit sees, better fits must leave it this many
_SHARED_BODY = 0.55
_CLAIM_BLOCKS = 6

# Amit's eq 5, for an edge that shows with probability p on its shape and q on a look-alike.
_P, _Q = 0.9, 0.3
_ALPHA, _BETA = math.log(_P * (1 - _Q) / ((1 - _P) * _Q)), math.log((1 - _Q) / (1 - _P))
_MISFIT_POINTS = 60  # misfits along an outline go together, so no more than these count
_DECISIVE = _ALPHA  # a duel overturns the ranking only by more than one edge's worth

_SPACE = np.dtype([("plausibility", PLAUSIBILITY_SPACE, 1), ("clutter", CLUTTER_SPACE, 1)])
_RADII_PER_THREAD = 1000  # polishing winners with this sum of radii repays starting a thread


def compete(tables: Tables, fits: np.ndarray, grid: Grid, workers: Workers) -> None:
    """Mark the fits that are `kept`, and give them runners-up, clutter and polished poses."""
    _compete(tables, fits, np.argsort(-fits["evidence"], kind="stable"), grid)
    winners = np.flatnonzero(fits["kept"])
    parts = max(1, min(workers.threads, int(fits["radius"][winners].sum() / _RADII_PER_THREAD)))
    shares = [winners[part::parts].copy() for part in range(parts)]
    workers.map(lambda own: _polish_all(tables, fits, own, np.empty(1, WORKSPACE)), shares)

    def weigh(own: np.ndarray) -> None:
        own_grid = grid._replace(nearby=np.empty_like(grid.nearby))
        _weigh_all(tables, fits, own, own_grid, np.empty(1, _SPACE))

    workers.map(weigh, shares)  # each looks at its neighbours, so all are polished first


@kernel
def _compete(tables: Tables, fits: np.ndarray, order: np.ndarray, grid: Grid) -> None:
    for index in order:
        fit = fits[index]
        fit.runner_up, fit.margin = -1, np.inf
        winners = grid.nearby[: overlapping(grid, fits, fit)]
        fit.kept = _stands(tables, fits, winners, fit) or _unseats(tables, fits, winners, fit)
        if fit.kept:
            enter(grid, fits, index)


@kernel
def _polish_all(
    tables: Tables, fits: np.ndarray, chosen: np.ndarray, workspace: np.ndarray
) -> None:
    for index in chosen:
        _polish(tables, workspace[0], fits[index])


@kernel
def _weigh_all(
    tables: Tables, fits: np.ndarray, chosen: np.ndarray, grid: Grid, space: np.ndarray
) -> None:
    work = space[0]
    for index in chosen:
        fit = fits[index]
        others = grid.nearby[: overlapping(grid, fits, fit)]
        fit.clutter = clutter(tables, work.clutter[0], fits, others, fit)
        if fit.score < 0.95 or fit.drawn:
            weigh_missing(tables, work.plausibility[0], fit)


@helper
def _stands(tables: Tables, fits: np.ndarray, winners: np.ndarray, fit: Record) -> bool:
    """Whether a fit has edges and a body of its own beside the winners so far."""
    for other in winners:
        if _same_body(tables, fits[other], fit):
            return False
    outline = tables.outlines[fit.outline]
    seen = own = splat(0, np.float32, LANES)
    for index in range(min(outline.blocks, _CLAIM_BLOCKS)):
        points = points_of(tables.blocks[outline.first + index], fit)
        claimed = points.live < 0
        for other in winners:
            claimed |= explained(tables, fits[other], fit, points, AROUND)
        if index == 0 and not bits(claimed):
            return True
        earned = credit(sight(tables, fit, points, fit.octave), fit)
        seen, own = seen + earned, own + where(claimed, 0, earned)
    return total(own) >= _OWN_SHARE * total(seen)


@inline
def _unseats(tables: Tables, fits: np.ndarray, winners: np.ndarray, fit: Record) -> bool:
    """Let a fit duel with the winner at a similar pose, and take its place if it wins."""
    for position in range(len(winners)):
        holder = fits[winners[position]]
        if not similar_pose(holder, fit):
            continue
        margin = _duel(tables, holder, fit)
        winners[position] = winners[0]
        if margin < -_DECISIVE and _stands(tables, fits, winners[1:], fit):
            holder.kept = False
            if holder.runner_up >= 0 and holder.runner_up != label_of(tables, fit):
                fit.runner_up, fit.margin = holder.runner_up, holder.margin - margin
            _note_rival(tables, fit, holder, -margin)
            return True
        _note_rival(tables, holder, fit, max(margin, 0.0))
        break
    return False


@inline
def _note_rival(tables: Tables, winner: Record, loser: Record, margin: float) -> None:
    if label_of(tables, loser) != label_of(tables, winner) and margin < winner.margin:
        winner.runner_up, winner.margin = label_of(tables, loser), margin


@inline
def _duel(tables: Tables, fit: Record, rival: Record) -> float:
    """The log likelihood ratio of eq 11-12, plus which of the two fits the shared edges closer."""
    own, own_shared, own_misfit = _half_duel(tables, fit, rival)
    other, other_shared, other_misfit = _half_duel(tables, rival, fit)
    return own - other + min(own_shared, other_shared, _MISFIT_POINTS) * (other_misfit - own_misfit)


@helper
def _half_duel(tables: Tables, fit: Record, rival: Record) -> tuple[float, float, float]:
    """The ratio over the edges that the rival lacks, and the others' number and misfit."""
    outline = tables.outlines[fit.outline]
    ratio = shared = probed = misfits = splat(0, np.float32, LANES)
    for index in range(outline.blocks):
        points = points_of(tables.blocks[outline.first + index], fit)
        unshared = where(explained(tables, rival, fit, points, CLOSE), 0, points.live)
        shared += points.live - unshared
        if index < _CLAIM_BLOCKS or bits(unshared > 0):
            seen = sight(tables, fit, points, fit.octave)
            earned = credit(seen, fit)
            ratio += unshared * (earned * _ALPHA - _BETA)
            probed += (points.live - unshared) * earned
            misfits += (points.live - unshared) * earned * misfit(seen)
    # Counted in pixels of the finer octave, so that both halves have one unit.
    unit = outline.cell * fit.zoom / (1 << min(fit.octave, rival.octave))
    return total(ratio) * unit, total(shared) * unit, total(misfits) / max(total(probed), 1.0)


@inline
def _same_body(tables: Tables, winner: Record, fit: Record) -> bool:
    """Whether two fits of a class cover the same material, as on a shape's halo or shadow."""
    alike = label_of(tables, winner) == label_of(tables, fit) and similar_pose(winner, fit)
    if not alike or tables.shapes[fit.shape].line_art:
        return False
    own = shared = 0
    for at in range(0, 12 * LANES, LANES):
        x, y = load(SCATTER_X, at, LANES) * fit.radius, load(SCATTER_Y, at, LANES) * fit.radius
        points = Points(x, y, x, y, x, x)  # only their positions matter
        on_own = bits(look_up(tables, fit, fit, points, CLOSE)[0] & BODY != 0)
        on_winner = bits(look_up(tables, winner, fit, points, CLOSE)[0] & BODY != 0)
        own, shared = own + count_ones(on_own), shared + count_ones(on_own & on_winner)
    return shared > _SHARED_BODY * own + 2


@inline
def _polish(tables: Tables, work: Record, fit: Record) -> None:
    """Follow the edges down to full size, unless they are too soft to be placed there."""
    finest = fit.octave if fit.blur > BLURRED else 0
    for octave in range(fit.octave - 1, finest, -1):
        refine(tables, work, fit, octave, 8, 1.0, 2)
    for _ in range(3):
        if refine(tables, work, fit, finest, MAX_BLOCKS, 0.8, 3)[1] < 0.25:
            break
