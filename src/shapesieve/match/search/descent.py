"""Below the lattice: run the finest bins' tests at the places where their parents passed.

Each step runs over a batch of trials with no branch on a count, so that their loads overlap.
"""

import numpy as np

from shapesieve.core.compiler import Record, helper, inline
from shapesieve.core.geometry import from_octave
from shapesieve.core.memory import LINE
from shapesieve.core.vectors import (
    gather_listed,
    load,
    maximum,
    minimum,
    prefetch,
    reinterpret,
    splat,
    store,
    total,
    where,
)
from shapesieve.match.search.bins import (
    BIN_BYTES,
    FEATURE_LANES,
    FINEST,
    MAX_CHILDREN,
    MAX_FEATURES,
    WalkTables,
    feature_lanes,
    threshold_of,
)

PLACE = np.dtype([(name, "i4") for name in ("first_child", "children", "x", "y")])
"""Where a coarse bin passed, in pixels of its octave, and its finest bins as a range of `bins`."""

DETECTION = np.dtype([("cell", "i4"), ("x", "f4"), ("y", "f4"), ("share", "f4")])
"""A finest bin that passed, where (full-size pixels), and its count over a whole shape's."""

MAX_PLACES = 1 << 14

_BATCH = 16  # places
_LANES, _BYTES = 8, 32
_EACH_BYTE = 0x0101010101010101
_HALF = MAX_FEATURES // 2
_HALFWAY_SLACK = 3  # features come in an even order, so half of them foretell the count this well
_OWN_CROSSWISE = 1 / 6  # what a whole shape's own corners give
_CROWD_LIMIT = 0.8
_TRIALS = _BATCH * MAX_CHILDREN

# A finest bin's test on this image: where its features lie, and which bit each is.
_TEST = np.dtype(
    [(name, "i4", MAX_FEATURES) for name in ("offsets", "masks")]
    + [(name, "i8") for name in ("bin", "origin", "down", "step", "threshold")]
    + [("padding", "i8", 3)]
)
# One test at one place, and its counts so far.
_TRIAL = np.dtype([(name, "i8") for name in ("test", "place", "at", "fired")])
DESCENT_SPACE = np.dtype(
    [("tests", _TEST, _TRIALS), ("trials", _TRIAL, _TRIALS), ("live", "i8", _TRIALS)]
)


@helper
def descend(
    tables: WalkTables,
    places: np.ndarray,
    visible: float,
    work: Record,
    tallies: np.ndarray,
    detections: np.ndarray,
) -> bool:
    """Append to the detections, which the tallies count. Returns whether there was room."""
    edges, count = tables.edges, tallies[FINEST, 1]
    for start in range(0, len(places), _BATCH):
        if count + _BATCH > len(detections):
            return False
        batch = places[start : start + _BATCH]
        trials = _set_up(tables, batch, visible, work)
        tallies[FINEST, 0] += 4 * trials
        last = batch[len(batch) - 1].first_child
        for coming in places[start + _BATCH : start + 2 * _BATCH]:
            for line in range(0, coming.children * BIN_BYTES * (coming.first_child != last), LINE):
                prefetch(tables.bins, coming.first_child, line)
            last = coming.first_child
        for first in range(0, MAX_FEATURES, _HALF):
            trials = _keep_reaching(edges, work, trials, first)
        # A parent's finest bins differ only in pose, so the best of them is kept (Amit §X-A).
        last = -1
        for number in work.live[:trials]:
            trial = work.trials[number]
            test, place = work.tests[trial.test], batch[trial.place]
            child = tables.bins[test.bin]
            share, quarter = _best_quarter(edges, child, test, trial, visible)
            if share > (detections[count - 1].share if trial.place == last else -1):
                count, last = count + (trial.place != last), trial.place
                found = detections[count - 1]
                found.cell, found.share = tables.members[child.first_member], share
                x, y = place.x + (quarter & 1) + 0.5, place.y + (quarter >> 1) + 0.5
                found.x = from_octave(x * test.step - 0.5, child.octave)
                found.y = from_octave(y * test.step - 0.5, child.octave)
    tallies[FINEST, 1] = count
    return True


@inline
def _set_up(tables: WalkTables, places: np.ndarray, visible: float, work: Record) -> int:
    """Make a trial of each child at each place, and return how many."""
    count = tests = 0
    for number in range(len(places)):
        place = places[number]
        if number == 0 or place.first_child != places[number - 1].first_child:
            for index in range(place.first_child, place.first_child + place.children):
                _locate(tables, index, visible, work.tests[tests])
                tests += 1
        for index in range(tests - place.children, tests):
            test, trial = work.tests[np.uint64(index)], work.trials[np.uint64(count)]
            trial.test, trial.place, trial.fired = index, number, 0
            trial.at = test.origin + place.y * test.down + place.x * test.step
            work.live[np.uint64(count)] = count
            count += 1
    return count


@inline
def _locate(tables: WalkTables, index: int, visible: float, test: Record) -> None:
    child = tables.bins[index]
    layer = tables.layers[child.layer]
    test.bin, test.origin, test.threshold = index, layer.origin, threshold_of(child, visible)
    test.step, test.down = child.width, child.width * layer.stride
    for at in range(0, MAX_FEATURES, FEATURE_LANES):
        dx, dy, plane = feature_lanes(child, at)
        sheet = maximum((plane >> 3) - layer.first_sheet, 0)
        store(test.offsets, at, sheet * layer.sheet_size + dy * layer.stride + dx)
        store(test.masks, at, where(plane >= 0, 0x01010101 << (plane & 7), 0))


@inline
def _count(edges: np.ndarray, at: int, test: Record, start: int, turned: bool) -> int:
    """Count half of the features at a pixel and the three to its right, a byte each.

    `turned` features lie across the shape's own edges, and so sample the background.
    """
    counts = splat(0, np.uint8, _BYTES)
    for first in range(0, _HALF, _LANES):
        masks = load(test.masks, start + first, _LANES)
        if turned:
            masks = (masks & 0x33333333) << 2 | masks >> 2 & 0x33333333
        words = gather_listed(edges, at, test.offsets, start + first, _LANES)
        counts += minimum(reinterpret(words & masks, np.uint8), 1)
    return total(reinterpret(counts, np.uint32))


@helper
def _keep_reaching(edges: np.ndarray, work: Record, trials: int, first: int) -> int:
    """Count one half of each live trial, and keep those in which some quarter does well enough."""
    for number in work.live[:trials]:
        trial = work.trials[np.uint64(number)]
        test = work.tests[np.uint64(trial.test)]
        # Two words, one above the other, hold the counts at a place's four quarters.
        above = _count(edges, trial.at, test, first, False)
        trial.fired += above + (_count(edges, trial.at + test.down, test, first, False) << 32)
    kept = 0
    for number in work.live[:trials]:
        trial = work.trials[np.uint64(number)]
        test = work.tests[np.uint64(trial.test)]
        needed = test.threshold if first else max(0, test.threshold // 2 - _HALFWAY_SLACK)
        # Each count is a byte. With 128 - needed added, its top bit says whether it has enough.
        quarters = (128 | 128 << 8 * test.step) * 0x100000001
        work.live[np.uint64(kept)] = number
        kept += (trial.fired + (128 - needed) * _EACH_BYTE) & quarters != 0
    return kept


@inline
def _best_quarter(
    edges: np.ndarray, child: Record, test: Record, trial: Record, visible: float
) -> tuple[float, int]:
    """The first of the highest counts, as a share of a whole shape's or -1, and its quarter."""
    best = crosswise = 0
    for quarter in range(4):
        fired = trial.fired >> (32 * (quarter >> 1) + 8 * test.step * (quarter & 1)) & 255
        best = max(best, fired << 2 | 3 - quarter)
    # In a crowd of edges the hidden part of a shape fires too, so ask for more (§X).
    # The crowd is much the same at all four quarters, and is counted at the first.
    most = max(test.threshold, _CROWD_LIMIT * child.whole_count)
    for first in range(0, MAX_FEATURES * (best >> 2 < most), _HALF):
        crosswise += _count(edges, trial.at, test, first, True) & 255
    crowd = max(0, crosswise - _OWN_CROSSWISE * visible * child.features)
    passes = best >> 2 >= min(test.threshold + (1 - visible) * crowd, most)
    return (best >> 2) / max(1.0, child.whole_count) if passes else -1.0, 3 - (best & 3)
