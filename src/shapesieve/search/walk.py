"""The coarse-to-fine walk: scan the lattice with the top bins, and descend (Amit §VIII-B)."""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.compiler import Record, inline, kernel
from shapesieve.edges.spreading import SpreadEdges
from shapesieve.search.bins import FINEST, Hierarchy, Scan, Tables
from shapesieve.search.descent import BATCH, DETECTION, WORKSPACE, descend, threshold_of
from shapesieve.search.lattice import VECTOR, Tile, fill_planes, locate_features, make_tile, passing
from shapesieve.simd import bits, count_ones, lowest_one, store
from shapesieve.workers import Workers

_TILE_SIDE = 330
_TESTS_PER_TASK = 1 << 25
_TESTS_WORTH_THREADS = 1 << 23
_FIRST_CAPACITY = 1 << 13

# The gain of §VI-G, measured on each tile: a merged bin pays while it passes fewer times than
# this for each vector of the lattice and each member that it saves scanning.
_BREAK_EVEN = 0.6
_HEAD_START = 0.15  # of that allowance, so that a busy first row does not end the trial
_RETRY = 16  # a level that keeps failing is tried this seldom


class Index(NamedTuple):
    detections: np.ndarray
    tallies: np.ndarray
    """Tests run and passed, one row for each level."""


def search(
    hierarchy: Hierarchy, spread: SpreadEdges, visible: float, exhaustive: bool, workers: Workers
) -> Index:
    """Find the bins that may hold a shape of which the share `visible` shows."""
    shares = 0.0 if exhaustive else visible, visible
    tables = Tables(
        *spread[:2], hierarchy.bins, hierarchy.features, hierarchy.members, hierarchy.children
    )

    def run(task: tuple[Tile, np.ndarray]) -> Index:
        tile, roots = task
        capacity = _FIRST_CAPACITY
        while not workers.out_of_time():
            index = Index(np.empty(capacity, DETECTION), np.zeros((FINEST + 1, 2), np.int64))
            scratch = np.empty(tile.size, np.uint8), np.empty(1, WORKSPACE)
            trials = np.zeros((FINEST, 3), np.int64), np.empty(2 * FINEST, np.int64)
            count = _scan(tables, roots, tile, *shares, *scratch, *trials, *index)
            if count >= 0:
                return Index(index.detections[:count], index.tallies)
            capacity *= 8
        return Index(np.empty(0, DETECTION), np.zeros((FINEST + 1, 2), np.int64))

    tasks = [task for scan in hierarchy.scans for task in _tasks(hierarchy, scan, spread)]
    tests = sum(tile.width * tile.height * len(roots) for tile, roots in tasks)
    parts = workers.map(run, tasks, small=tests < _TESTS_WORTH_THREADS and not exhaustive)
    if len(parts) == 1:
        return parts[0]
    joined = np.concatenate([part.detections.view(np.uint8) for part in parts]).view(DETECTION)
    return Index(joined, np.add.reduce([part.tallies for part in parts]))


def _tasks(hierarchy: Hierarchy, scan: Scan, spread: SpreadEdges) -> list[tuple[Tile, np.ndarray]]:
    """Tiles that fit the cache. They do not depend on the threads, so neither does the result."""
    _, _, width, height, _, _ = spread.layers.item(scan.layer)
    window, tasks = spread.window.on_octave(hierarchy.layers[scan.layer].octave), []
    for top, rows in _cuts(window.top, window.bottom, height, scan.overhang):
        for left, columns in _cuts(window.left, window.right, width, scan.overhang):
            tile = make_tile(left, top, columns, rows, scan.reach, scan.planes)
            step = max(1, _TESTS_PER_TASK // (rows * columns))
            tasks += [(tile, scan.roots[i : i + step]) for i in range(0, len(scan.roots), step)]
    return tasks


def _cuts(start: int, end: int, length: int, overhang: int) -> list[tuple[int, int]]:
    """Runs of lattice steps over some pixels. They go on beyond the image's frame."""
    first, last = start // 2 - overhang * (start == 0), (end + 1) // 2 + overhang * (end == length)
    size = math.ceil((last - first) / math.ceil((last - first) / _TILE_SIDE))
    return [(step, min(size, last - step)) for step in range(first, last, size)]


@kernel
def _scan(
    tables: Tables,
    roots: np.ndarray,
    tile: Tile,
    upper: float,
    visible: float,
    planes: np.ndarray,
    workspace: np.ndarray,
    trials: np.ndarray,
    pending: np.ndarray,
    detections: np.ndarray,
    tallies: np.ndarray,
) -> int:
    """Walk from each root over one tile. Returns the number of detections, or -1 for no room."""
    fill_planes(tables.cells, tables.layers[tables.bins[roots[0]].layer], tile, planes)
    work, end, count = workspace[0], tile.band * tile.pitch, 0
    for root in roots:
        pending[0], waiting = root, 1
        while waiting:
            waiting -= 1
            index, at = pending[waiting], 0
            bin_ = tables.bins[index]
            merged = bin_.members > 1
            while at < end and (not merged or _worth_a_trial(trials[bin_.level])):
                at = _sweep(tables, planes, tile, bin_, upper, work, at)
                if merged and at < end:
                    trials[bin_.level, 1] += 1
                    break
                if count + work.passed[bin_.level] * bin_.members > len(detections):
                    return -1
                tallies[bin_.level, 1] += work.passed[bin_.level]
                count = descend(tables, index, upper, visible, work, tallies, detections, count)
            if at >= end:
                tallies[bin_.level, 0] += tile.width * tile.height
                trials[bin_.level, 2] += 1
                continue
            for child in range(bin_.first_child, bin_.first_child + bin_.children):
                pending[waiting] = tables.children[child]
                waiting += 1
    return count


@inline
def _worth_a_trial(record: np.ndarray) -> bool:
    """`record` counts a level's merged bins that were met, that failed to pay, and that paid."""
    record[0] += 1
    return record[1] < 3 + 2 * record[2] or record[0] % _RETRY == 0


@inline
def _sweep(
    tables: Tables,
    planes: np.ndarray,
    tile: Tile,
    bin_: Record,
    visible: float,
    work: Record,
    at: int,
) -> int:
    """List where a bin passes, from byte `at` of the tile. Returns the byte that it reached.

    It stops early with a full batch, or when a merged bin passes too often to pay.
    """
    own = tables.features[bin_.first_feature : bin_.first_feature + bin_.features]
    padded, threshold = locate_features(own, tile, work.offsets), threshold_of(bin_, visible)
    rate = _BREAK_EVEN * min(bin_.members - 1, 3) / VECTOR if bin_.members > 1 else BATCH
    end, vectors, found = tile.band * tile.pitch, 0, 0
    while at < end and found <= min(BATCH, rate * (at + _HEAD_START * end)):
        # No branch here waits for the count, so the next vector can start.
        alive = passing(planes, at, work.offsets, padded, threshold)
        lanes = bits(alive != 0)
        store(work.alive, vectors * VECTOR, alive)
        work.starts[vectors], work.lanes[vectors] = at, lanes
        vectors, found, at = vectors + (lanes != 0), found + count_ones(lanes), at + VECTOR
    work.passed[bin_.level] = _list_survivors(
        tile, work, vectors, work.x[bin_.level], work.y[bin_.level]
    )
    return at


@inline
def _list_survivors(tile: Tile, work: Record, vectors: int, xs: np.ndarray, ys: np.ndarray) -> int:
    """One loop over all set bits: nested ones would each end unpredictably."""
    count, vector, lanes, per_pitch = 0, 0, work.lanes[0], 1 / tile.pitch
    while vector < vectors:
        lane = lowest_one(lanes)
        bands = np.int64(work.alive[np.uint64(vector * VECTOR + lane)])
        at = work.starts[np.uint64(vector)] + lane
        row = int((at + 0.5) * per_pitch)
        column, line = at - row * tile.pitch, lowest_one(bands) * tile.band + row
        xs[np.uint64(count)], ys[np.uint64(count)] = 2 * (tile.left + column), 2 * (tile.top + line)
        count += (column < tile.width) & (row < tile.band) & (line < tile.height)
        if bands & (bands - 1):
            work.alive[vector * VECTOR + lane] = bands & (bands - 1)
            continue
        lanes &= lanes - 1
        vector += lanes == 0
        lanes |= work.lanes[np.uint64(vector)] * (lanes == 0)
    return count
