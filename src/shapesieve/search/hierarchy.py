"""Arrange pose cells into a tree of bins (Amit §VIII).

A top bin covers 2x2 positions on its shape's coarsest octave. Its children halve its ranges and
look at the next finer octave, where each covers a quarter of those positions.
"""

import math
from collections.abc import Sequence

import numpy as np

from shapesieve.edges.spreading import LayerPlan
from shapesieve.search.bins import BIN, FREE, Hierarchy, Scan
from shapesieve.search.learning import learn_tests
from shapesieve.search.poses import PoseGrid, check_cell_count, split
from shapesieve.shapes.library import Library
from shapesieve.workers import Workers

_TOP_FEATURES, _FINEST_FEATURES = 48, 48
_WORTH_SPLITTING_PX = 0.4


def rungs_for(grid: PoseGrid) -> set[int]:
    """The outlines that searching and refining these cells will ask for."""
    cells = grid.cells
    doublings = (cells["form"][:, 1] + cells["form"][:, 2] / 2) / math.log(2)
    rungs = set()
    for octave in range(cells["octave"].max() + 1):
        wanted = np.rint(2 * (octave - doublings[cells["octave"] >= octave]))
        rungs.update(wanted.clip(0).astype(int).tolist())
    return rungs


def build_hierarchy(
    grids: Sequence[PoseGrid], library: Library, lag: float, workers: Workers
) -> Hierarchy:
    check_cell_count(sum(len(grid.cells) for grid in grids))
    coarse = np.concatenate([grid.cells for grid in grids])
    fine = [_children(grid) for grid in grids]
    cells = np.concatenate([coarse, *fine])
    pairs = list(zip(grids, fine, strict=True))
    children = np.concatenate([np.full(len(g.cells), len(f) // len(g.cells)) for g, f in pairs])

    bins = np.zeros(len(cells), BIN)
    members = np.arange(len(cells), dtype=np.int32)
    bins["first_member"], bins["members"] = members, 1
    top, finest = bins[: len(coarse)], bins[len(coarse) :]
    top["octave"], top["width"], top["features"] = coarse["octave"], 2, _TOP_FEATURES
    top["children"], top["first_child"] = children, len(top) + np.cumsum(children) - children
    octaves = cells["octave"][len(top) :]
    finest["octave"], finest["width"] = np.maximum(octaves - 1, 0), np.where(octaves > 0, 2, 1)
    finest["features"] = _FINEST_FEATURES
    features = learn_tests(bins, members, cells, library, lag, workers)
    return Hierarchy(bins, features, members, cells, *_plan(bins, features, np.arange(len(top))))


def _children(grid: PoseGrid) -> np.ndarray:
    cells = grid.cells
    zoom = np.exp(cells["form"][:, 1]) / 2.0 ** cells["octave"]
    movement = (cells["half"] * zoom[:, None]).max(axis=0) * grid.levers
    return split(cells, np.where(movement > _WORTH_SPLITTING_PX, 2, 1))


def _plan(
    bins: np.ndarray, features: np.ndarray, roots: np.ndarray
) -> tuple[list[Scan], list[LayerPlan]]:
    """Give each bin its layer, and group the roots by theirs."""
    keys, bins["layer"] = np.unique(bins["octave"].astype(int) * 16 + bins["spread"], return_inverse=True)
    reaches = np.zeros(len(keys), int)
    np.maximum.at(reaches, bins["layer"], bins["reach"])
    planes = FREE + 4 if (features["plane"] >= FREE).any() else FREE
    scans = []
    for layer in np.unique(bins["layer"][roots]).tolist():
        own = roots[bins["layer"][roots] == layer]
        reach = int(bins["reach"][own].max())
        scans.append(Scan(layer, own, reach, reach // 8 + 1, planes))
    # A child's octave has twice as many pixels to a lattice step.
    slack = 4 * max(scan.overhang for scan in scans) + 8
    plans = zip(keys.tolist(), reaches.tolist(), strict=True)
    return scans, [LayerPlan(key // 16, key % 16, reach + slack) for key, reach in plans]
