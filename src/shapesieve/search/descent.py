"""Below the lattice: run bins' tests at the listed positions where their parents passed."""

import math

import numpy as np

from shapesieve.compiler import Record, helper, inline
from shapesieve.geometry import from_octave
from shapesieve.search.bins import FINEST, FREE, MAX_FEATURES, Tables
from shapesieve.search.lattice import BANDS, VECTOR
from shapesieve.simd import gather_words, load, splat, store

BATCH = 512
"""A sweep stops after this many bytes with a survivor."""

_ROOM = BANDS * (BATCH + VECTOR)
_LANES = 8  # places counted at once; more would not fit the processor's address registers

DETECTION = np.dtype([("cell", "i4"), ("x", "f4"), ("y", "f4"), ("share", "f4")])
"""A finest bin that passed, where (full-size pixels), and its count over a whole shape's."""

WORKSPACE = np.dtype(
    [("offsets", "i8", MAX_FEATURES), ("shifts", "i4", (2, MAX_FEATURES))]
    # The vectors of a sweep that have survivors: their bits, first byte and live bytes.
    + [
        ("alive", "u1", VECTOR * (BATCH + 2)),
        ("starts", "i8", BATCH + 2),
        ("lanes", "i8", BATCH + 2),
    ]
    # For each level, the positions at which its current bin passed.
    + [("x", "i4", (FINEST, _ROOM)), ("y", "i4", (FINEST, _ROOM)), ("passed", "i8", FINEST)]
    # At each of those positions, the best finest bin.
    + [("child", "i4", _ROOM), ("quarter", "i4", _ROOM), ("share", "f4", _ROOM)]
    # The positions still in a test, the bytes at which it reads for them, and its counts there.
    + [("numbers", "i4", _ROOM), ("fired", "i8", _ROOM)]
    + [(name, "i4", 2 * _ROOM + _LANES) for name in ("places", "counts")]
    + [("pending", "i8", (2 * FINEST, 2))]
)

_EACH_BYTE = 0x0101010101010101
UPPER_SLACK = 0.97  # an upper test must not drop what its children would keep
_HALFWAY_SLACK = 4  # features come in an even order, so half of them foretell the count this well
_OWN_CROSSWISE = 1 / 6  # what a whole shape's own corners give
_CROWD_LIMIT = 0.8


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
        work.places[number] = work.y[above, number] * layer.stride + work.x[above, number]
    _count(tables.cells, layer.origin, work, work.passed[above], 0, bin_.features, 0)
    for number in range(work.passed[above]):
        work.x[bin_.level, kept] = work.x[above, number]
        work.y[bin_.level, kept] = work.y[above, number]
        kept += work.counts[number] & 255 >= threshold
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
        _locate(tables, child, stride, work)
        # Two words, one above the other, hold the counts at a position's four quarters.
        for number in range(batch):
            at = (work.y[FINEST - 1, number] * stride + work.x[FINEST - 1, number]) * step
            work.places[2 * number], work.places[2 * number + 1] = at, at + step * stride
            work.numbers[number], work.fired[number] = number, 0
        _count(cells, origin, work, 2 * batch, 0, size // 2, 0)
        left = _keep_reaching(work, batch, step, max(0, threshold // 2 - _HALFWAY_SLACK))
        _count(cells, origin, work, 2 * left, size // 2, size, 0)
        left = _keep_reaching(work, left, step, threshold)
        for slot in range(left):
            work.places[slot] = work.places[2 * slot]
        _count(cells, origin, work, left, 0, size, 2)
        for slot in range(left):
            _rate_quarters(child, index, threshold, visible, work, slot)


@inline
def _rate_quarters(
    child: Record, index: int, threshold: int, visible: float, work: Record, slot: int
) -> None:
    # In a crowd of edges the hidden part of a shape fires too, so ask for more (§X).
    crowd = max(0, (work.counts[slot] & 255) - _OWN_CROSSWISE * visible * child.features)
    most = max(threshold, _CROWD_LIMIT * child.whole_count)
    needed, number = min(threshold + (1 - visible) * crowd, most), work.numbers[slot]
    best, whole = 0, max(1.0, child.whole_count)
    for quarter in range(4):  # the first of the highest counts
        fired = work.fired[slot] >> (32 * (quarter >> 1) + 8 * child.width * (quarter & 1)) & 255
        best = max(best, fired << 2 | 3 - quarter)
    if best >> 2 >= needed and best >> 2 > work.share[number] * whole:
        work.share[number] = (best >> 2) / whole
        work.child[number], work.quarter[number] = index, 3 - (best & 3)


@inline
def _locate(tables: Tables, bin_: Record, stride: int, work: Record) -> None:
    """Note each feature's offset, and its bit; a feature of either polarity has two."""
    features = tables.features[bin_.first_feature : bin_.first_feature + bin_.features]
    for index in range(len(features)):
        feature = features[index]
        work.offsets[index] = feature.dy * stride + feature.dx
        work.shifts[0, index] = feature.plane & 7
        work.shifts[1, index] = feature.plane - 4 if feature.plane >= FREE else feature.plane


@helper
def _count(
    cells: np.ndarray, origin: int, work: Record, places: int, start: int, end: int, turn: int
) -> None:
    """Count some features at each listed place and the three pixels to its right, a byte each.

    With `turn` 2 each feature turns by 90°, and samples the background.
    """
    store(work.places, places, splat(work.places[0], np.int32, _LANES))
    for first in range(0, places, _LANES):
        at, counts = load(work.places, first, _LANES), splat(0, np.int32, _LANES)
        for index in range(np.uint64(start), np.uint64(end)):
            words = gather_words(cells, origin + work.offsets[index], at)
            one = splat(work.shifts[0, index], np.int32, _LANES) ^ turn
            other = splat(work.shifts[1, index], np.int32, _LANES) ^ turn
            counts += (words >> one | words >> other) & 0x01010101
        store(work.counts, first, counts)


@inline
def _keep_reaching(work: Record, count: int, step: int, threshold: int) -> int:
    """Add the latest counts, and keep the positions at which some quarter reaches a threshold."""
    kept, wanted = 0, (128 | 128 << 8 * step) * 0x100000001
    for slot in range(count):
        fired = work.fired[slot] + work.counts[2 * slot] + (work.counts[2 * slot + 1] << 32)
        work.fired[kept], work.numbers[kept] = fired, work.numbers[slot]
        work.places[2 * kept] = work.places[2 * slot]
        work.places[2 * kept + 1] = work.places[2 * slot + 1]
        kept += (fired + (128 - threshold) * _EACH_BYTE) & wanted != 0
    return kept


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
