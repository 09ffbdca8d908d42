"""Decide between fits that explain the same edges (Amit §IX), and polish the winners."""

import numpy as np

from shapesieve.core.compiler import Record, helper, inline, kernel
from shapesieve.core.threads import Workers
from shapesieve.core.vectors import bits, count_ones, load, splat, total, where
from shapesieve.edges.probe import LANES
from shapesieve.match.fit.fits import (
    Points,
    Tables,
    explained,
    label_of,
    look_up,
    points_of,
    sight,
    similar_pose,
)
from shapesieve.match.fit.neighbours import Grid, enter, overlapping
from shapesieve.match.fit.refine import MAX_BLOCKS, WORKSPACE, estimate_errors, refine
from shapesieve.match.shapes.body import BODY, ZONES
from shapesieve.match.shapes.charts import AROUND, CLOSE
from shapesieve.match.verdict.differences import judge
from shapesieve.match.verdict.duels import DUEL_SPACE, duel
from shapesieve.match.verdict.false_alarms import SCATTER_X, SCATTER_Y
from shapesieve.match.verdict.likelihood import ALPHA, BLURRED, credit
from shapesieve.match.verdict.parameters import EXTRAS
from shapesieve.match.verdict.patches import Patch, make_patch

_OWN_SHARE = 0.55  # of the edges that a fit sees, better fits must leave it this many
_SHARED_BODY = 0.55
_CLAIM_BLOCKS = 6
_SLIGHT_CLUTTER = 0.05
_CREDIBLE, _DOUBT = 0.75, 0.15  # a weaker fit may itself be made of the stray edges

_DECISIVE = ALPHA  # a duel overturns the ranking only by more than one edge's worth
_RADII_PER_THREAD = 1000  # polishing winners with this sum of radii repays starting a thread


def compete(tables: Tables, fits: np.ndarray, grid: Grid, workers: Workers) -> None:
    """Mark the fits that are `kept`, and give them runners-up and polished poses."""
    order, patch = np.argsort(-fits["likelihood"], kind="stable"), make_patch(*tables.patch_room)
    _compete(tables, fits, order, grid, np.empty(1, DUEL_SPACE), patch)
    winners = np.flatnonzero(fits["kept"])
    parts = max(1, min(workers.threads, int(fits["radius"][winners].sum() / _RADII_PER_THREAD)))
    shares = [winners[part::parts].copy() for part in range(parts)]
    workers.map(lambda own: _polish_all(tables, fits, own, np.empty(1, WORKSPACE)), shares)


@kernel
def _compete(
    tables: Tables, fits: np.ndarray, order: np.ndarray, grid: Grid, space: np.ndarray, patch: Patch
) -> None:
    """Take the `fits` in an `order` of their indices. `space` holds one `DUEL_SPACE`."""
    for index in order:
        fit = fits[index]
        fit.runner_up, fit.margin = -1, np.inf
        winners = grid.nearby[: overlapping(grid, fits, fit)]
        fit.kept = stands(tables, fits, winners, fit) or _unseats(
            tables, space[0], patch, fits, winners, fit
        )
        if fit.kept:
            enter(grid, fits, index)
    for index in order:
        if fits[index].kept:
            _reconsider(tables, patch, fits, index, grid)


@inline
def _reconsider(tables: Tables, patch: Patch, fits: np.ndarray, index: int, grid: Grid) -> None:
    """Judge a winner if that is still to do, or if other matches may explain its extra edges."""
    fit, count = fits[index], 0
    if fit.judged and not _has_extras(tables, fit):
        return
    for other in grid.nearby[: overlapping(grid, fits, fit)]:
        grid.nearby[count] = other
        count += other != index and fits[other].score > _CREDIBLE + min(fits[other].clutter, _DOUBT)
    if count or not fit.judged:
        judge(tables, patch, fits, grid.nearby[:count], fit)


@inline
def _has_extras(tables: Tables, fit: Record) -> bool:
    clutter = 0.0
    for kind in EXTRAS:
        clutter += tables.weights[kind] * fit.differences[kind]
    return clutter > _SLIGHT_CLUTTER


@kernel
def _polish_all(
    tables: Tables, fits: np.ndarray, chosen: np.ndarray, workspace: np.ndarray
) -> None:
    """Polish the `fits` whose indices are `chosen`. `workspace` holds one `WORKSPACE`."""
    for index in chosen:
        if not fits[index].copy:
            _polish(tables, workspace[0], fits[index])


@helper
def stands(tables: Tables, fits: np.ndarray, winners: np.ndarray, fit: Record) -> bool:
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
def _unseats(
    tables: Tables, space: Record, patch: Patch, fits: np.ndarray, winners: np.ndarray, fit: Record
) -> bool:
    """Let a fit duel with the winner at a similar pose, and take its place if it wins."""
    for position in range(len(winners)):
        holder = fits[winners[position]]
        if not similar_pose(holder, fit):
            continue
        margin = duel(tables, space, holder, fit)
        if margin < -_DECISIVE and not fit.judged:
            judge(tables, patch, fits, winners[:0], fit)
            margin = duel(tables, space, holder, fit)
        winners[position] = winners[0]
        if margin < -_DECISIVE and not holder.copy and stands(tables, fits, winners[1:], fit):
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
def _same_body(tables: Tables, winner: Record, fit: Record) -> bool:
    """Whether two fits of a class cover the same material, as on a shape's halo or shadow."""
    alike = label_of(tables, winner) == label_of(tables, fit) and similar_pose(winner, fit)
    if not alike or tables.shapes[fit.shape].line_art:
        return False
    own = shared = 0
    for at in range(0, 12 * LANES, LANES):
        x, y = load(SCATTER_X, at, LANES) * fit.radius, load(SCATTER_Y, at, LANES) * fit.radius
        points = Points(x, y, x, y, x, x)  # only their positions matter
        on_own = bits(look_up(tables, fit, fit.outline, fit, points, CLOSE)[0] >> ZONES & BODY != 0)
        on_winner = bits(
            look_up(tables, winner, winner.outline, fit, points, CLOSE)[0] >> ZONES & BODY != 0
        )
        own, shared = own + count_ones(on_own), shared + count_ones(on_own & on_winner)
    return shared > _SHARED_BODY * own + 2


@inline
def _polish(tables: Tables, work: Record, fit: Record) -> None:
    """Follow the edges down to full size, unless they are too soft to be placed there."""
    finest = fit.octave if fit.blur > BLURRED else 0
    for octave in range(fit.octave - 1, finest, -1):
        refine(tables, work, fit, octave, 8, 1.0, 2)
    blocks = MAX_BLOCKS // 2 if fit.supple else MAX_BLOCKS  # a bent copy is placed less finely
    for _ in range(3):
        if refine(tables, work, fit, finest, blocks, 0.8, 3)[1] < 0.25:
            break
    estimate_errors(tables, work, fit, finest)
