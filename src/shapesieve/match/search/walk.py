"""The coarse-to-fine walk: scan the lattice with the top bins, and descend (Amit §VIII-B)."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, inline, kernel
from shapesieve.core.memory import LINE, scratch
from shapesieve.core.threads import Workers
from shapesieve.core.vectors import prefetch
from shapesieve.edges.layers import LayerPlan
from shapesieve.edges.spreading import SpreadEdges
from shapesieve.edges.windows import LAYOUTS_KEPT, Window
from shapesieve.match.search.bins import (
    BIN_BYTES,
    FINEST,
    MAX_FEATURES,
    Hierarchy,
    Scan,
    WalkTables,
    threshold_of,
)
from shapesieve.match.search.descent import DESCENT_SPACE, DETECTION, MAX_PLACES, PLACE, descend
from shapesieve.match.search.lattice import VECTOR, Tile, fill_planes, locate_features, make_tile
from shapesieve.match.search.sweeps import NOTE, WHOLE_TILE, list_survivors, sweep

_TILE_SIDE = 330
# The clock is read between tasks. They are shorter where low thresholds leave many survivors.
_TESTS_PER_TASK, _TESTS_PER_LOOSE_TASK, _LOOSE_SHARE = 1 << 26, 1 << 22, 0.5
_TESTS_WORTH_THREADS = 1 << 23
_FIRST_CAPACITY = 1 << 17  # detections; a task that overflows is run again

# The gain of §VI-G, measured on each tile: a merged bin pays while it leaves its members under
# this share of the vectors that it was run on.
_BREAK_EVEN = 0.5
_TRIAL_WEIGHT = 0.2  # of the latest merged bin, in the running mean of that share
_RETRY = 16  # a level that does not pay is tried this seldom

_SPACE = np.dtype(
    [("descent", DESCENT_SPACE, 1), ("offsets", "i4", MAX_FEATURES), ("places", PLACE, MAX_PLACES)]
    # For each level: the vectors that its current bin left, that running mean, and the bins met.
    + [("vectors", "i8", WHOLE_TILE + 1), ("left", "f8", FINEST), ("met", "i8", FINEST)]
    # Bins that wait for their sweep, each with the level whose vectors it gets.
    + [("pending", "i8", (2 * FINEST, 2)), ("waiting", "i8")]
)


class Index(NamedTuple):
    detections: np.ndarray
    tallies: np.ndarray
    """Tests run and passed, one row for each level. Merged bins count passes by the byte."""


def search(
    hierarchy: Hierarchy, spread: SpreadEdges, visible: float, exhaustive: bool, workers: Workers
) -> Index:
    """Find the bins that may hold a shape of which the share `visible` shows."""
    on_lattice = 0.0 if exhaustive else visible  # at 0, every position goes on to the finest bins
    tables = WalkTables(*spread[:2], hierarchy.bins, hierarchy.members, hierarchy.children)

    def run(task: tuple[Tile, np.ndarray]) -> Index:
        tile, roots = task
        capacity = _FIRST_CAPACITY
        while not workers.out_of_time():
            index = Index(scratch(capacity, DETECTION), np.zeros((FINEST + 1, 2), np.int64))
            space = scratch(tile.size), scratch(tile.vectors + 1, NOTE), scratch(1, _SPACE)
            if _scan(tables, roots, tile, on_lattice, visible, *space, *index):
                return Index(index.detections[: index.tallies[FINEST, 1]].copy(), index.tallies)
            capacity *= 8
        return Index(np.empty(0, DETECTION), np.zeros((FINEST + 1, 2), np.int64))

    size = _TESTS_PER_LOOSE_TASK if on_lattice < _LOOSE_SHARE else _TESTS_PER_TASK
    tasks = [task for scan in hierarchy.scans for task in _tasks(hierarchy, scan, spread, size)]
    tests = sum(tile.width * tile.height * len(roots) for tile, roots in tasks)
    parts = workers.map(run, tasks, small=tests < _TESTS_WORTH_THREADS and not exhaustive)
    if len(parts) == 1:
        return parts[0]
    joined = np.concatenate([part.detections.view(np.uint8) for part in parts]).view(DETECTION)
    return Index(joined, np.add.reduce([part.tallies for part in parts]))


def _tasks(
    hierarchy: Hierarchy, scan: Scan, spread: SpreadEdges, tests: int
) -> list[tuple[Tile, np.ndarray]]:
    size, plan = spread.layers.item(scan.layer)[2:4], hierarchy.layers[scan.layer]
    tiles = _tiles(spread.window, size, plan, scan.reach, scan.overhang)
    step = max(1, tests // (tiles[0].width * tiles[0].height))
    return [(t, scan.roots[i : i + step]) for t in tiles for i in range(0, len(scan.roots), step)]


@lru_cache(LAYOUTS_KEPT)
def _tiles(
    window: Window, size: tuple[int, int], plan: LayerPlan, reach: int, overhang: int
) -> list[Tile]:
    """Tiles that fit the cache. They do not depend on the threads, so neither does the result."""
    own = window.on_octave(plan.octave)
    return [
        make_tile(left, top, columns, rows, reach, plan.sheets)
        for top, rows in _cuts(own.top, own.bottom, size[1], overhang)
        for left, columns in _cuts(own.left, own.right, size[0], overhang)
    ]


def _cuts(start: int, end: int, length: int, overhang: int) -> list[tuple[int, int]]:
    """Runs of lattice steps over some pixels. They go on beyond the image's frame."""
    first, last = start // 2 - overhang * (start == 0), (end + 1) // 2 + overhang * (end == length)
    size = math.ceil((last - first) / math.ceil((last - first) / _TILE_SIDE))
    return [(step, min(size, last - step)) for step in range(first, last, size)]


@kernel
def _scan(
    tables: WalkTables,
    roots: np.ndarray,
    tile: Tile,
    on_lattice: float,
    visible: float,
    planes: np.ndarray,
    notes: np.ndarray,
    workspace: np.ndarray,
    detections: np.ndarray,
    tallies: np.ndarray,
) -> bool:
    """Walk from each root over one tile. Returns whether the detections had room."""
    work, layer = workspace[0], tables.layers[tables.bins[roots[0]].layer]
    fill_planes(tables.edges, layer, tile, planes)
    _start_tile(work, notes)
    listed = 0
    for number in range(len(roots)):
        for line in range(0, BIN_BYTES, LINE):
            prefetch(tables.bins, roots[min(number + 1, len(roots) - 1)], line)
        work.pending[0, 0], work.pending[0, 1], work.waiting = roots[number], WHOLE_TILE, 1
        while work.waiting:
            index, end = _next_bin(tables, tile, on_lattice, planes, notes, work, tallies)
            bin_, vector = tables.bins[index], 0
            children = tables.children[bin_.first_child :][: bin_.children]
            while vector < end:
                room = work.places[listed:]
                vector, added = list_survivors(tile, notes, vector, end, children, room)
                tallies[FINEST - 1, 1] += added
                listed += added
                if vector < end:
                    places, listed = work.places[:listed], 0
                    if not descend(tables, places, visible, work.descent[0], tallies, detections):
                        return False
    return descend(tables, work.places[:listed], visible, work.descent[0], tallies, detections)


@inline
def _start_tile(work: Record, notes: np.ndarray) -> None:
    work.vectors[WHOLE_TILE] = len(notes) - 1
    for vector in range(len(notes)):
        notes[vector].start[WHOLE_TILE] = vector * VECTOR
    for level in range(FINEST):
        work.left[level], work.met[level] = _BREAK_EVEN / 2, 0


@inline
def _next_bin(
    tables: WalkTables,
    tile: Tile,
    visible: float,
    planes: np.ndarray,
    notes: np.ndarray,
    work: Record,
    tallies: np.ndarray,
) -> tuple[int, int]:
    """Sweep a waiting bin. Returns its index, and how many vectors it leaves to the finest bins."""
    work.waiting -= 1
    index, above = work.pending[work.waiting, 0], work.pending[work.waiting, 1]
    bin_ = tables.bins[index]
    level, tried = bin_.level, work.vectors[above]
    if _worth_a_sweep(work, level):
        locate_features(bin_, tables.layers[bin_.layer], tile, work.offsets)
        threshold = threshold_of(bin_, visible)
        kept, passed = sweep(planes, work.offsets, threshold, notes[:tried], above, level)
        tallies[level, 0] += tile.width * tile.height * tried // work.vectors[WHOLE_TILE]
        if level == FINEST - 1:
            return index, kept
        tallies[level, 1] += passed
        work.left[level] += _TRIAL_WEIGHT * (kept / tried - work.left[level])
        work.vectors[level], above = kept, level
    for child in range(bin_.children if work.vectors[above] else 0):
        work.pending[work.waiting, 0] = tables.children[bin_.first_child + child]
        work.pending[work.waiting, 1] = above
        work.waiting += 1
    return index, 0


@inline
def _worth_a_sweep(work: Record, level: int) -> bool:
    work.met[level] += 1
    return level == FINEST - 1 or work.left[level] < _BREAK_EVEN or work.met[level] % _RETRY == 0
