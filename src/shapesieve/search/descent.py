"""Below the lattice: run bins' tests at the listed positions where their parents passed."""

import math

import numpy as np

from shapesieve.compiler import Record, helper, inline
from shapesieve.geometry import from_octave
from shapesieve.search.bins import FINEST, FREE, MAX_FEATURES, Tables
from shapesieve.search.lattice import BANDS, VECTOR
from shapesieve.simd import load_word

BATCH = 2048
_ROOM = BATCH + BANDS * VECTOR

DETECTION = np.dtype([("cell", "i4"), ("x", "f4"), ("y", "f4"), ("share", "f4")])
"""A finest bin that passed, where (full-size pixels), and its count over a whole shape's."""

WORKSPACE = np.dtype(
    [("offsets", "i8", MAX_FEATURES), ("shifts", "i8", (2, MAX_FEATURES)), ("alive", "u1", VECTOR)]
    # For each level, the positions at which its current bin passed.
    + [("x", "i4", (FINEST, _ROOM)), ("y", "i4", (FINEST, _ROOM)), ("passed", "i8", FINEST)]
    # At each of those positions, the best finest bin.
    + [("child", "i4", _ROOM), ("quarter", "i4", _ROOM), ("share", "f4", _ROOM)]
    + [("pending", "i8", (2 * FINEST, 2))]
)

_EACH_BYTE = 0x0101010101010101
UPPER_SLACK = 0.97  # an upper test must not drop what its children would keep
_HALFWAY_SLACK = 4  # features come in an even order, so half of them foretell the count this well
_OWN_CROSSWISE = 0.1  # what a shape's own corners give
_CROWD_WEIGHT, _CROWD_LIMIT = 0.4, 0.8


@inline
def threshold_of(bin_: Record, visible: float) -> int:
    """The count that a shape reaches when the share `visible` of its outline shows.

    A merged bin's features lie on the part that its members share, where all the rest may fall.
    """
    share = max(0.0, 1 - (1 - visible) / bin_.shared)
    return math.ceil(bin_.whole_count * share * (1.0 if bin_.level == FINEST else UPPER_SLACK))


@helper
def descend(
    tables: Tables,
    top: int,
    upper: float,
    visible: float,
    work: Record,
    tallies: np.ndarray,
    detections: np.ndarray,
    count: int,
) -> int:
    """Walk down from a bin whose positions are listed, and append the detections."""
    work.pending[0, 0], work.pending[0, 1], waiting = top, -1, 1
    while waiting:
        waiting -= 1
        bin_, above = tables.bins[work.pending[waiting, 0]], work.pending[waiting, 1]
        if above >= 0:
            _filter(tables, bin_, above, upper, work)
            tallies[bin_.level, 0] += work.passed[above]
            tallies[bin_.level, 1] += work.passed[bin_.level]
        if work.passed[bin_.level] == 0:
            continue
        if bin_.level == FINEST - 1:
            _test_finest(tables, bin_, visible, work)
            added = _record(tables, work, detections[count:])
            tallies[FINEST, 0] += 4 * work.passed[bin_.level] * bin_.children
            tallies[FINEST, 1] += added
            count += added
            continue
        for child in range(bin_.first_child, bin_.first_child + bin_.children):
            work.pending[waiting, 0], work.pending[waiting, 1] = tables.children[child], bin_.level
            waiting += 1
    return count


@inline
def _filter(tables: Tables, bin_: Record, above: int, visible: float, work: Record) -> None:
    """Keep the positions of the level above at which a bin passes too."""
    layer, threshold, kept = tables.layers[bin_.layer], threshold_of(bin_, visible), 0
    _locate(tables, bin_, layer.stride, work)
    for number in range(work.passed[above]):
        x, y = work.x[above, number], work.y[above, number]
        work.x[bin_.level, kept], work.y[bin_.level, kept] = x, y
        at = layer.origin + y * layer.stride + x
        kept += _count(tables.cells, at, work, bin_.features, 0) >= threshold
    work.passed[bin_.level] = kept


@helper
def _test_finest(tables: Tables, parent: Record, visible: float, work: Record) -> None:
    """A parent's finest bins differ only in pose, so the best of them is kept (Amit §X-A)."""
    cells, batch = tables.cells, work.passed[FINEST - 1]
    for number in range(batch):
        work.share[number] = -1
    for index in tables.children[parent.first_child : parent.first_child + parent.children]:
        child = tables.bins[index]
        layer, step, size = tables.layers[child.layer], child.width, child.features
        origin, stride, threshold = layer.origin, layer.stride, threshold_of(child, visible)
        free, whole = _locate(tables, child, stride, work), max(1.0, child.whole_count)
        wanted, half = (1 | 1 << 8 * step) * 0x100000001, size // 2
        for number in range(batch):
            at = origin + (work.y[FINEST - 1, number] * stride + work.x[FINEST - 1, number]) * step
            counts = _count_quarters(cells, at, step * stride, wanted, work, 0, half, free)
            if not _any_reaches(counts, max(0, threshold // 2 - _HALFWAY_SLACK)):
                continue
            counts += _count_quarters(cells, at, step * stride, wanted, work, half, size, free)
            if not _any_reaches(counts, threshold):
                continue
            # In a crowd of edges the hidden part of a shape fires too, so ask for more (§X).
            crowd = max(0, _count(cells, at, work, size, 2) - _OWN_CROSSWISE * size)
            needed = min(
                threshold + _CROWD_WEIGHT * crowd, max(threshold, _CROWD_LIMIT * child.whole_count)
            )
            for quarter in range(4):
                fired = counts >> (32 * (quarter >> 1) + 8 * step * (quarter & 1)) & 255
                if fired >= needed and fired > work.share[number] * whole:
                    work.share[number] = fired / whole
                    work.child[number], work.quarter[number] = index, quarter


@inline
def _locate(tables: Tables, bin_: Record, stride: int, work: Record) -> bool:
    """Note each feature's offset and bits, and say whether any has two."""
    features, free = tables.features[bin_.first_feature : bin_.first_feature + bin_.features], False
    for index in range(len(features)):
        feature = features[index]
        work.offsets[index] = feature.dy * stride + feature.dx
        work.shifts[0, index] = feature.plane & 7
        work.shifts[1, index] = feature.plane - 4 if feature.plane >= FREE else feature.plane
        free |= feature.plane >= FREE
    return free


@inline
def _any_reaches(counts: int, threshold: int) -> bool:
    return (counts + (128 - threshold) * _EACH_BYTE) >> 7 & _EACH_BYTE != 0


@inline
def _count(cells: np.ndarray, at: int, work: Record, size: int, turn: int) -> int:
    """A test's count. With `turn` 2 each feature turns by 90°, and samples the background."""
    count = 0
    for index in range(np.uint64(size)):
        word = load_word(cells, at + work.offsets[index])
        count += (
            word >> (work.shifts[0, index] ^ turn) | word >> (work.shifts[1, index] ^ turn)
        ) & 1
    return count


@inline
def _count_quarters(
    cells: np.ndarray,
    at: int,
    below: int,
    wanted: int,
    work: Record,
    start: int,
    end: int,
    free: bool,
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
def _record(tables: Tables, work: Record, detections: np.ndarray) -> int:
    count = 0
    for number in range(work.passed[FINEST - 1]):
        if work.share[number] >= 0:
            child, detection = tables.bins[work.child[number]], detections[count]
            x = work.x[FINEST - 1, number] + (work.quarter[number] & 1)
            y = work.y[FINEST - 1, number] + (work.quarter[number] >> 1)
            detection.x = from_octave((x + 0.5) * child.width - 0.5, child.octave)
            detection.y = from_octave((y + 0.5) * child.width - 0.5, child.octave)
            detection.cell, detection.share = tables.members[child.first_member], work.share[number]
            count += 1
    return count
