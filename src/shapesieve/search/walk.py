"""The coarse-to-fine walk: from the lattice down to the finest bins (Amit §VIII-B)."""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.compiler import Record, helper, inline, kernel
from shapesieve.edges.spreading import SpreadEdges
from shapesieve.geometry import from_octave
from shapesieve.search.bins import FREE, MAX_FEATURES, Hierarchy, Scan
from shapesieve.search.lattice import (
    BANDS,
    VECTOR,
    Tile,
    fill_planes,
    locate_features,
    make_tile,
    passing,
)
from shapesieve.simd import bits, load_word, lowest_one, store
from shapesieve.workers import Workers

DETECTION = np.dtype([("cell", "i4"), ("x", "f4"), ("y", "f4"), ("share", "f4")])
"""A finest bin that passed, where (full-size pixels), and its count over a whole shape's."""

# Thresholds as shares of what the least visible acceptable shape would give. A test samples the
# outline, so it needs slack; an upper one needs more, or it would drop what its children keep.
_UPPER_SLACK, _FINEST_SLACK = 0.97, 1.0
_TILE_SIDE = 320
_TESTS_PER_TASK = 1 << 24
_FIRST_CAPACITY = 1 << 13
_BATCH = 2048

_WORKSPACE = np.dtype(
    [("offsets", "i8", MAX_FEATURES), ("shifts", "i8", (2, MAX_FEATURES)), ("alive", "u1", VECTOR)]
    # A batch of positions at which a bin passed, and the best of its children at each.
    + [(name, "i4", _BATCH + BANDS * VECTOR) for name in ("x", "y", "child", "quarter")]
    + [("share", "f4", _BATCH + BANDS * VECTOR)]
)


class Index(NamedTuple):
    detections: np.ndarray
    tallies: np.ndarray
    """Tests run and passed, one row for each level."""


def search(
    hierarchy: Hierarchy, spread: SpreadEdges, visible: float, exhaustive: bool, workers: Workers
) -> Index:
    """Find the bins that may hold a shape of which the share `visible` shows."""
    shares = 0.0 if exhaustive else visible * _UPPER_SLACK, visible * _FINEST_SLACK
    tables = hierarchy.bins, hierarchy.features, hierarchy.members

    def run(task: tuple[Tile, np.ndarray]) -> Index:
        tile, roots = task
        detections, tallies = np.empty(_FIRST_CAPACITY, DETECTION), np.zeros((2, 2), np.int64)
        if workers.out_of_time():
            return Index(detections[:0], tallies)
        scratch = np.empty(tile.size, np.uint8), np.empty(1, _WORKSPACE)
        done = count = 0
        while True:
            done, count = _scan(
                *spread, *tables, roots, tile, *shares, *scratch, detections, tallies, done, count
            )
            if done == len(roots):
                return Index(detections[:count], tallies)
            detections = np.resize(detections, 4 * len(detections))

    parts = workers.map(run, [task for scan in hierarchy.scans for task in _tasks(scan, spread)])
    if len(parts) == 1:
        return parts[0]
    joined = np.concatenate([part.detections.view(np.uint8) for part in parts]).view(DETECTION)
    return Index(joined, np.sum([part.tallies for part in parts], axis=0))


def _tasks(scan: Scan, spread: SpreadEdges) -> list[tuple[Tile, np.ndarray]]:
    """Tiles that fit the cache. They do not depend on the threads, so neither does the result."""
    _, _, width, height = spread.layers.item(scan.layer)
    tasks = []
    for top, rows in _cuts(height, scan.overhang):
        for left, columns in _cuts(width, scan.overhang):
            tile = make_tile(left, top, columns, rows, scan.reach, scan.planes)
            step = max(1, _TESTS_PER_TASK // (rows * columns))
            tasks += [(tile, scan.roots[i : i + step]) for i in range(0, len(scan.roots), step)]
    return tasks


def _cuts(pixels: int, overhang: int) -> list[tuple[int, int]]:
    steps = (pixels + 1) // 2 + 2 * overhang
    size = math.ceil(steps / math.ceil(steps / _TILE_SIDE))
    return [(start - overhang, min(size, steps - start)) for start in range(0, steps, size)]


@inline
def _threshold(bin_: Record, share: float) -> int:
    return math.ceil(bin_.whole_count * share)


@kernel
def _scan(
    cells: np.ndarray,
    layers: np.ndarray,
    bins: np.ndarray,
    features: np.ndarray,
    members: np.ndarray,
    roots: np.ndarray,
    tile: Tile,
    upper_share: float,
    finest_share: float,
    planes: np.ndarray,
    workspace: np.ndarray,
    detections: np.ndarray,
    tallies: np.ndarray,
    done: int,
    count: int,
) -> tuple[int, int]:
    """Walk from the roots after the first `done`. Stops early if `detections` is full."""
    if done == 0:
        fill_planes(cells, layers[bins[roots[0]].layer], tile, planes)
    work, end = workspace[0], tile.band * tile.pitch
    for number in range(done, len(roots)):
        root, before, passed, at = bins[roots[number]], count, 0, 0
        while at < end:
            at, batch = _sweep(planes, tile, root, features, _threshold(root, upper_share), work, at)
            if count + batch > len(detections):
                return number, before
            passed += batch
            if batch:
                _test_children(cells, layers, bins, features, root, finest_share, work, batch)
                count = _record(bins, members, work, batch, detections, count)
        tallies[0, 0] += tile.width * tile.height
        tallies[0, 1] += passed
        tallies[1, 0] += 4 * passed * root.children
        tallies[1, 1] += count - before
    return len(roots), count


@inline
def _sweep(
    planes: np.ndarray,
    tile: Tile,
    root: Record,
    features: np.ndarray,
    threshold: int,
    work: Record,
    at: int,
) -> tuple[int, int]:
    """Run a top test from byte `at` of the tile until it ends or a batch has passed."""
    own = features[root.first_feature : root.first_feature + root.features]
    padded, batch, row = locate_features(own, tile, work.offsets), 0, at // tile.pitch
    while at < tile.band * tile.pitch and batch <= _BATCH:
        alive = passing(planes, at, work.offsets, padded, threshold)
        lanes = bits(alive != 0)
        store(work.alive, 0, alive)
        while lanes:
            lane = lowest_one(lanes)
            lanes &= lanes - 1
            while at + lane >= (row + 1) * tile.pitch:
                row += 1
            column = at + lane - row * tile.pitch
            bands = np.int64(work.alive[lane]) if column < tile.width and row < tile.band else 0
            while bands:
                line = lowest_one(bands) * tile.band + row
                bands &= bands - 1
                work.x[batch], work.y[batch] = 2 * (tile.left + column), 2 * (tile.top + line)
                batch += line < tile.height
        at += VECTOR
    return at, batch


@helper
def _test_children(
    cells: np.ndarray,
    layers: np.ndarray,
    bins: np.ndarray,
    features: np.ndarray,
    parent: Record,
    share: float,
    work: Record,
    batch: int,
) -> None:
    """Test the finest bins below a parent. They differ only in pose, so the best is kept (§X-A)."""
    for number in range(batch):
        work.share[number] = -1
    for index in range(parent.first_child, parent.first_child + parent.children):
        child = bins[index]
        layer, step, size = layers[child.layer], np.int64(child.width), np.int64(child.features)
        origin, stride, threshold = layer.origin, layer.stride, _threshold(child, share)
        free = _locate(features[child.first_feature : child.first_feature + size], stride, work)
        wanted, half = (1 | 1 << 8 * step) * 0x100000001, size // 2
        whole = max(1.0, child.whole_count)
        for number in range(batch):
            at = origin + (work.y[number] * stride + work.x[number]) * step
            counts = _count_quarters(cells, at, step * stride, wanted, work, 0, half, free)
            if not _any_reaches(counts, max(0, threshold // 2 - _HALFWAY_SLACK)):
                continue
            counts += _count_quarters(cells, at, step * stride, wanted, work, half, size, free)
            if not _any_reaches(counts, threshold):
                continue
            # In a crowd of edges the hidden part of a shape fires too, so ask for more (§X).
            crowd = _count_crosswise(cells, at, work, size) - _OWN_CROSSWISE * size
            needed = min(threshold + _CROWD_WEIGHT * max(0, crowd), max(threshold, 0.9 * whole))
            for quarter in range(4):
                fired = counts >> (32 * (quarter >> 1) + 8 * step * (quarter & 1)) & 255
                if fired >= needed * (size > 0) and fired > work.share[number] * whole:
                    work.share[number] = fired / whole
                    work.child[number], work.quarter[number] = index, quarter


@inline
def _locate(features: np.ndarray, stride: int, work: Record) -> bool:
    """Note each feature's offset and bits, and say whether any has two."""
    free = False
    for index in range(len(features)):
        feature = features[index]
        work.offsets[index] = feature.dy * stride + feature.dx
        work.shifts[0, index] = feature.plane & 7
        work.shifts[1, index] = feature.plane - 4 if feature.plane >= FREE else feature.plane
        free |= feature.plane >= FREE
    return free


_EACH_BYTE = 0x0101010101010101
_OWN_CROSSWISE = 0.1  # what a shape's own corners give
_CROWD_WEIGHT = 0.5
_HALFWAY_SLACK = 4  # features come in an even order, so half of them foretell the count this well


@inline
def _any_reaches(counts: int, threshold: int) -> bool:
    return (counts + (128 - threshold) * _EACH_BYTE) >> 7 & _EACH_BYTE != 0


@inline
def _count_quarters(
    cells: np.ndarray, at: int, below: int, wanted: int, work: Record, start: int, end: int, free: bool
) -> int:
    """Count features at 2x2 positions at once, in the `wanted` bytes of one word."""
    counts = 0
    for index in range(np.uint64(start), np.uint64(end)):
        here = at + work.offsets[index]
        word = load_word(cells, here) | load_word(cells, here + below) << 32
        fired = word >> work.shifts[0, index]
        if free:
            fired |= word >> work.shifts[1, index]
        counts += fired & wanted
    return counts


@inline
def _count_crosswise(cells: np.ndarray, at: int, work: Record, size: int) -> int:
    """A test's count with each feature turned by 90°: a sample of the background there."""
    count = 0
    for index in range(np.uint64(size)):
        word = load_word(cells, at + work.offsets[index])
        count += (word >> (work.shifts[0, index] ^ 2) | word >> (work.shifts[1, index] ^ 2)) & 1
    return count


@inline
def _record(
    bins: np.ndarray, members: np.ndarray, work: Record, batch: int, detections: np.ndarray, count: int
) -> int:
    for number in range(batch):
        if work.share[number] >= 0:
            child, detection = bins[work.child[number]], detections[count]
            x = work.x[number] + (work.quarter[number] & 1)
            y = work.y[number] + (work.quarter[number] >> 1)
            detection.x = from_octave((x + 0.5) * child.width - 0.5, child.octave)
            detection.y = from_octave((y + 0.5) * child.width - 0.5, child.octave)
            detection.cell, detection.share = members[child.first_member], work.share[number]
            count += 1
    return count
