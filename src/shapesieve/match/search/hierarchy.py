"""Arrange pose cells into a tree of bins (Amit §VIII).

A coarse bin covers 2x2 positions on its shape's coarsest octave. Its children halve its two widest
ranges, and look at the next finer octave if there is one. Each is tested at the four quarters of
those positions. Above the coarse bins, similar ones are merged in pairs, bottom up.
"""

import math
from collections.abc import Sequence

import numpy as np

from shapesieve.core.geometry import FORM_SIZE
from shapesieve.core.threads import Workers
from shapesieve.edges.layers import LayerPlan
from shapesieve.edges.leaning import FREE, PLANES
from shapesieve.match.search.bins import (
    BIN,
    FINEST,
    MAX_FEATURES,
    MERGES,
    MOST_SPLITS,
    Hierarchy,
    Scan,
)
from shapesieve.match.search.lattice import LATTICE_FEATURES
from shapesieve.match.search.learning import learn_tests
from shapesieve.match.search.merging import blurred_features, nearest_pairs
from shapesieve.match.search.poses import PoseGrid, split
from shapesieve.match.shapes.library import Library

_LEAST_SHARED = 0.7
_WORTH_SPLITTING_PX = 0.4
_OVERHANG = 1 / 4  # of its reach, by which a shape's anchor may lie outside the frame


def rungs_for(grid: PoseGrid) -> set[int]:
    """The outlines that searching and refining these cells will ask for."""
    cells = grid.cells
    doublings = (cells["form"][:, 1] + cells["form"][:, 2] / 2) / math.log(2)
    rungs = set()
    for octave in range(cells["octave"].max() + 2):
        wanted = np.rint(2 * (octave - doublings[cells["octave"] >= octave - (octave == 1)]))
        rungs.update(wanted.clip(0).astype(int).tolist())
    return rungs


def build_hierarchy(
    grids: Sequence[PoseGrid], library: Library, lag: float, workers: Workers
) -> Hierarchy:
    coarse = np.concatenate([grid.cells for grid in grids])
    fine = [_children(grid) for grid in grids]
    cells = np.concatenate([coarse, *fine])
    pairs = list(zip(grids, fine, strict=True))
    children = np.concatenate([np.full(len(g.cells), len(f) // len(g.cells)) for g, f in pairs])

    bins = np.zeros(len(cells), BIN)
    members = np.arange(len(cells), dtype=np.int32)
    bins["first_member"], bins["members"], bins["features"] = members, 1, LATTICE_FEATURES
    top, finest = bins[: len(coarse)], bins[len(coarse) :]
    top["level"], top["octave"], top["width"] = FINEST - 1, coarse["octave"], 2
    top["children"], top["first_child"] = children, np.cumsum(children) - children
    octaves = cells["octave"][len(top) :]
    finest["level"], finest["octave"] = FINEST, np.maximum(octaves - 1, 0)
    finest["features"] = MAX_FEATURES
    finest["width"] = np.where(octaves > 0, 2, 1)
    learn_tests(bins, members, cells, library, lag, workers)
    tree = Hierarchy(bins, members, members[len(top) :], cells, [], [])
    roots = np.arange(len(top))
    for level in reversed(range(MERGES)):
        tree, roots = _merge(tree, roots, level, library, lag, workers)
    return with_roots(tree, roots)


def _merge(
    tree: Hierarchy, roots: np.ndarray, level: int, library: Library, lag: float, workers: Workers
) -> tuple[Hierarchy, np.ndarray]:
    """Give a parent to each pair of roots that have enough edges in common."""
    keys = _layer_keys(tree.bins[roots])
    groups = (roots[keys == key] for key in np.unique(keys))
    pairs = np.concatenate([g[nearest_pairs(blurred_features(tree.bins[g]))] for g in groups])
    if not len(pairs):
        return tree, roots
    halves = tree.bins[pairs]
    members = tree.members[_ranges(halves["first_member"].ravel(), halves["members"].ravel())]
    parents = halves[:, 0].copy()
    parents["level"], parents["features"] = level, LATTICE_FEATURES
    parents["members"] = halves["members"].sum(axis=1)
    parents["first_member"] = np.cumsum(parents["members"]) - parents["members"]
    parents["children"], parents["first_child"] = 2, len(tree.children) + 2 * np.arange(len(pairs))
    learn_tests(parents, members, tree.cells, library, lag, workers)
    parents["first_member"] += len(tree.members)
    useful = (parents["shared"] >= _LEAST_SHARED) & (parents["features"] >= LATTICE_FEATURES // 2)
    merged = tree._replace(
        bins=np.concatenate([tree.bins, parents[useful]]),
        members=np.concatenate([tree.members, members]),
        children=np.concatenate([tree.children, pairs.ravel()], dtype=np.int32),
    )
    new = np.arange(len(tree.bins), len(merged.bins))
    return merged, np.concatenate([np.setdiff1d(roots, pairs[useful]), new])


def _ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def _layer_keys(bins: np.ndarray) -> np.ndarray:
    return bins["octave"].astype(int) * 16 + bins["spread"]


def _children(grid: PoseGrid) -> np.ndarray:
    cells = grid.cells
    zoom = np.exp(cells["form"][:, 1]) / 2.0 ** cells["octave"]
    movement = (cells["half"] * zoom[:, None]).max(axis=0) * grid.levers
    widest, counts = np.argsort(-movement, kind="stable")[:MOST_SPLITS], np.ones(FORM_SIZE, int)
    counts[widest] += movement[widest] > _WORTH_SPLITTING_PX
    return split(cells, counts)


def with_roots(tree: Hierarchy, roots: np.ndarray) -> Hierarchy:
    """Give each bin its layer, and group the bins at which the walk starts by theirs."""
    bins = tree.bins
    keys, bins["layer"] = np.unique(_layer_keys(bins), return_inverse=True)
    reaches = np.zeros(len(keys), int)
    np.maximum.at(reaches, bins["layer"], bins["reach"])
    free = bins["plane"][bins["plane"] >= 0] >= FREE
    sheets = range((FREE if free.all() else 0) // 8, (PLANES if free.any() else FREE) // 8)
    scans = []
    for layer in np.unique(bins["layer"][roots]).tolist():
        own = roots[bins["layer"][roots] == layer]
        reach = int(bins["reach"][(bins["layer"] == layer) & (bins["level"] < FINEST)].max())
        scans.append(Scan(layer, own, reach, int(_OVERHANG * reach / 2) + 1))
    # A lattice step is four pixels on a child's octave, whose test reads a few beyond its place.
    slack = 4 * max(scan.overhang for scan in scans) + 8
    plans = zip(keys.tolist(), reaches.tolist(), strict=True)
    layers = [LayerPlan(key // 16, key % 16, reach + slack, reach, sheets) for key, reach in plans]
    return tree._replace(scans=scans, layers=layers)
