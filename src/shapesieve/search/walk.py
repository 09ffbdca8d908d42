"""The coarse-to-fine walk: from the lattice down to the finest bins (Amit §VIII-B)."""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.compiler import Record, helper, inline, kernel
from shapesieve.edges.spreading import SpreadEdges
from shapesieve.geometry import from_octave
from shapesieve.search.bins import FREE, MAX_FEATURES, Hierarchy, Scan
from shapesieve.search.lattice import (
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
"""A finest bin that passed, where (full-size pixels), and the share of its features that fired."""

# Thresholds as shares of what the least visible acceptable shape would give. A test samples the
# outline, so it needs slack; an upper one needs more, or it would drop what its children keep.
_UPPER_SLACK, _FINEST_SLACK = 0.85, 0.9
_TILE_SIDE = 320
_TESTS_PER_TASK = 1 << 24
_FIRST_CAPACITY = 1 << 13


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
        scratch = np.empty(tile.size + VECTOR, np.uint8), np.empty(MAX_FEATURES, np.int64)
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
    return math.ceil(bin_.lowest_count * share)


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
    offsets: np.ndarray,
    detections: np.ndarray,
    tallies: np.ndarray,
    done: int,
    count: int,
) -> tuple[int, int]:
    """Walk from the roots after the first `done`. Stops early if `detections` is full."""
    if done == 0:
        fill_planes(cells, layers[bins[roots[0]].layer], tile, planes)
    survivors = planes[len(planes) - VECTOR :]
    for number in range(done, len(roots)):
        root, before, passed = bins[roots[number]], count, 0
        own = features[root.first_feature : root.first_feature + root.features]
        padded, threshold = locate_features(own, tile, offsets), _threshold(root, upper_share)
        for at in range(0, tile.band * tile.pitch, VECTOR):
            alive = passing(planes, at, offsets, padded, threshold)
            lanes = bits(alive != 0)
            if lanes:
                store(survivors, 0, alive)
            while lanes:
                lane = lowest_one(lanes)
                lanes &= lanes - 1
                row, column = divmod(at + lane, tile.pitch)
                bands = np.int64(survivors[lane]) if column < tile.width and row < tile.band else 0
                while bands:
                    line = lowest_one(bands) * tile.band + row
                    bands &= bands - 1
                    if line >= tile.height:
                        break
                    if count == len(detections):
                        return number, before
                    passed += 1
                    x, y = 2 * (tile.left + column), 2 * (tile.top + line)
                    count += _best_child(
                        cells, layers, bins, features, members, root, x, y, finest_share,
                        detections[count],
                    )  # fmt: skip
        tallies[0, 0] += tile.width * tile.height
        tallies[0, 1] += passed
        tallies[1, 0] += 4 * passed * root.children
        tallies[1, 1] += count - before
    return len(roots), count


@inline
def _best_child(
    cells: np.ndarray,
    layers: np.ndarray,
    bins: np.ndarray,
    features: np.ndarray,
    members: np.ndarray,
    parent: Record,
    x: int,
    y: int,
    share: float,
    detection: Record,
) -> bool:
    """Test the finest bins below a parent. They differ only in pose, so the best is kept (§X-A)."""
    best = -1.0
    for index in range(parent.first_child, parent.first_child + parent.children):
        child = bins[np.uint64(index)]
        layer, step = layers[np.uint64(child.layer)], np.int64(child.width)
        threshold = _threshold(child, share)
        at = layer.origin + y * step * layer.stride + x * step
        counts = _count_quarters(cells, at, layer.stride, step, child, features, threshold)
        if not _any_reaches(counts, threshold):
            continue
        for quarter in range(4):
            row, column = quarter >> 1, quarter & 1
            fired = counts >> (32 * row + 8 * step * column) & 255
            if fired >= threshold and fired / max(1, child.features) > best:
                best = fired / max(1, child.features)
                detection.cell, detection.share = members[child.first_member], best
                detection.x = from_octave((x + column + 0.5) * step - 0.5, child.octave)
                detection.y = from_octave((y + row + 0.5) * step - 0.5, child.octave)
    return best >= 0


_EACH_BYTE = 0x0101010101010101


@inline
def _any_reaches(counts: int, threshold: int) -> bool:
    return (counts + (128 - threshold) * _EACH_BYTE) >> 7 & _EACH_BYTE != 0


@inline
def _count_quarters(
    cells: np.ndarray, at: int, stride: int, step: int, bin_: Record, features: np.ndarray, threshold: int
) -> int:
    """A test's count at 2x2 positions `step` apart, in the bytes of one word.

    It gives up, with counts below the threshold, once no position can reach it.
    """
    wanted = (1 | 1 << 8 * step) * 0x100000001
    counts, below, total = 0, step * stride, np.int64(bin_.features)
    for start in range(0, total, 8):
        if not _any_reaches(counts, max(0, threshold - (total - start))):
            break
        for index in range(start, min(start + 8, total)):
            feature = features[np.uint64(bin_.first_feature + index)]
            here = at + feature.dy * stride + feature.dx
            word = load_word(cells, here) | load_word(cells, here + below) << 32
            word = word | word >> 4 if feature.plane >= FREE else word
            counts += word >> (feature.plane & 7) & wanted
    return counts
