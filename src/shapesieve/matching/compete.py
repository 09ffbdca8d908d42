"""Decide between fits that explain the same edges (Amit §IX), and polish the winners."""

import numpy as np

from shapesieve.compiler import Record, helper, inline, kernel
from shapesieve.edges.probe import LANES
from shapesieve.matching.clutter import CLUTTER_SPACE, clutter
from shapesieve.matching.evidence import ALPHA, BETA, credit
from shapesieve.matching.fits import (
    Grid,
    Scene,
    enter,
    explained,
    overlapping,
    points_of,
    separation,
    sight,
)
from shapesieve.matching.refine import MAX_BLOCKS, WORKSPACE, refine
from shapesieve.shapes.library import AROUND, CLOSE
from shapesieve.simd import bits, splat, total, where

_OWN_SHARE = 0.55  # of the edges that a fit sees, no better fit may have claimed this many
_CLAIM_BLOCKS = 6
_SIMILAR_POSITION, _SIMILAR_SIZE = 0.35, 1.5


def compete(scene: Scene, fits: np.ndarray, grid: Grid) -> np.ndarray:
    """The indices of the fits that stand, with their poses polished at full size."""
    grid.heads.fill(-1)
    order = np.argsort(-fits["evidence"], kind="stable")
    _compete(scene, fits, order, grid, np.empty(1, WORKSPACE), np.empty(1, CLUTTER_SPACE))
    return np.flatnonzero(fits["kept"])


@kernel
def _compete(
    scene: Scene, fits: np.ndarray, order: np.ndarray, grid: Grid, workspace: np.ndarray, space: np.ndarray
) -> None:
    for index in order:
        fit = fits[index]
        winners = grid.nearby[: overlapping(grid, fits, fit, -np.inf)]
        fit.kept = not len(winners) or _own_share(scene, fits, winners, fit) >= _OWN_SHARE
        if fit.kept:
            enter(grid, fits, index)
    for index in order:
        fit = fits[index]
        if fit.kept:
            _polish(scene, workspace[0], fit)
            others = grid.nearby[: overlapping(grid, fits, fit, -np.inf)]
            fit.clutter = clutter(scene, space[0], fits, others, fit)


@helper
def _own_share(scene: Scene, fits: np.ndarray, winners: np.ndarray, fit: Record) -> float:
    """The share of a fit's edges that none of the winners explains."""
    outline = scene.outlines[fit.outline]
    seen = own = splat(0, np.float32, LANES)
    for index in range(min(outline.blocks, _CLAIM_BLOCKS)):
        points = points_of(scene.blocks[outline.first + index], fit)
        claimed = points.live < 0
        for other in winners:
            claimed |= explained(scene, fits[other], fit, points, AROUND)
        if index == 0 and not bits(claimed):
            return 1.0
        earned = credit(sight(scene, fit, points, fit.octave))
        seen, own = seen + earned, own + where(claimed, 0, earned)
    return total(own) / max(total(seen), 1e-9)


@inline
def _polish(scene: Scene, work: Record, fit: Record) -> None:
    """Follow the edges down to full size, unless they are too soft to be placed there."""
    finest = fit.octave if fit.blur > 1.8 else 0
    for octave in range(fit.octave - 1, finest, -1):
        refine(scene, work, fit, octave, 8, 1.0, 2)
    for _ in range(3):
        _, _, moved = refine(scene, work, fit, finest, MAX_BLOCKS, 0.8, 3)
        if moved < 0.25:
            break
