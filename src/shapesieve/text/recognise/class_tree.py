"""The class hierarchy, and the walk that indexes a strip's characters with it (Amit §X-A, B)."""

from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import helper, inline, kernel
from shapesieve.core.vectors import load, multiply_add, splat, store, total
from shapesieve.match.search.merging import nearest_pairs
from shapesieve.text.recognise.strips import (
    CLASSES,
    DESCRIPTOR,
    FIRST_PLACE,
    POSE_UNITS,
    PRESENT,
    SHIFT,
    STEP,
)

BIN = np.dtype([("end", "i4"), ("leaf", "i4"), ("level", "i4"), ("threshold", "f4")])
"""A set of classes. Its descendants follow it, up to `end`; `leaf` is its one class, or -1.

A leaf's threshold is the score above which its class leads clearly. A detection that passes no
leaf is tried against all of them, so the hierarchy saves tests only where nothing is lost.
"""

LEVELS = 16
PRUNED = -1e4

_TOP_BINS = 4
_LEAST_ODDS = -3.5  # of a place that is worth indexing
_SAME_CENTRE = 3.8  # pixels of a strip
_CLEAR_LEAD = 5.0  # in log odds, over every other class
_MISJUDGED = 0.01  # the share of clear samples that fail a bin's test
_DOUBTFUL = 0.7  # the share of the other samples that fail a leaf's; the rest have similar rivals


class ClassTree(NamedTuple):
    bins: np.ndarray
    tests: np.ndarray
    """A row of weights and a bias for each output before CLASSES, and then for each bin."""

    @classmethod
    def of(cls, last_layer: np.ndarray, bins: np.ndarray) -> "ClassTree":
        classes = last_layer[:, CLASSES : CLASSES + np.count_nonzero(bins["leaf"] >= 0)].T
        classes = classes - classes.mean(axis=0)
        rows = [classes[_members(bins, number)].mean(axis=0) for number in range(len(bins))]
        return cls(bins, np.ascontiguousarray(np.vstack([last_layer[:, :CLASSES].T, rows])))

    def flattened(self) -> "ClassTree":
        """The leaves alone: the exhaustive twin."""
        leaves = self.bins["leaf"] >= 0
        bins = self.bins[leaves]
        bins["level"], bins["end"] = 1, np.arange(1, len(bins) + 1)
        return ClassTree(bins, self.tests[np.append(np.ones(CLASSES, bool), leaves)])

    def detect(self, descriptors: np.ndarray, classes: int, tallies: np.ndarray) -> np.ndarray:
        """A row of outputs for each detection, with its column in place of SHIFT.

        `tallies` counts the tests and the survivors at each level; the root's are in row 0.
        """
        found = np.empty((len(descriptors) // DESCRIPTOR, CLASSES + classes), np.float32)
        merged = np.empty(DESCRIPTOR, np.float32)
        return found[: _index(descriptors, self.bins, self.tests, merged, found, tallies)]


def _members(bins: np.ndarray, number: int) -> np.ndarray:
    leaves = bins["leaf"][number : bins["end"][number]]
    return leaves[leaves >= 0]


def learn_bins(last_layer: np.ndarray, classes: int, descriptors: np.ndarray) -> np.ndarray:
    """Merge the nearest classes again and again, then set the thresholds."""
    inputs = np.column_stack([descriptors, np.ones(len(descriptors), np.float32)])
    scores = np.einsum("ik,kj->ij", inputs, last_layer[:, CLASSES : CLASSES + classes])
    scores -= scores.mean(axis=1, keepdims=True)
    best, top = scores.argmax(axis=1), scores.max(axis=1)
    clear = np.count_nonzero(scores > top[:, None] - _CLEAR_LEAD, axis=1) == 1
    maps = np.full((classes, DESCRIPTOR), 1e-3, np.float32)
    np.add.at(maps, best, descriptors)
    maps /= np.linalg.norm(maps, axis=1, keepdims=True)
    groups = [np.array([(1, number, 1, -np.inf)], BIN) for number in range(classes)]
    for _ in range(LEVELS - 2):
        if len(groups) <= _TOP_BINS:
            break
        pairs = nearest_pairs(maps)
        single = np.setdiff1d(np.arange(len(groups)), pairs)
        groups = [_parent(groups[a], groups[b]) for a, b in pairs] + [groups[n] for n in single]
        maps = np.vstack([maps[pairs].sum(axis=1), maps[single]])
    bins = _joined(groups, 0)
    tests = ClassTree.of(last_layer, bins).tests[CLASSES:]
    for number in np.flatnonzero(bins["leaf"] < 0).tolist():
        values = np.einsum(
            "ik,k->i", inputs[clear & np.isin(best, _members(bins, number))], tests[number]
        )
        bins["threshold"][number] = np.quantile(values, _MISJUDGED) if len(values) else -np.inf
    doubtful = np.append(top[~clear], np.median(top) * 0.8)
    bins["threshold"][bins["leaf"] >= 0] = np.quantile(doubtful, _DOUBTFUL)
    return bins


def _joined(groups: list[np.ndarray], start: int) -> np.ndarray:
    sizes = [len(group) for group in groups]
    bins = np.concatenate(groups)
    bins["end"] += np.repeat(start + np.cumsum(sizes) - sizes, sizes).astype(np.int32)
    return bins


def _parent(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    children = _joined([first, second], 1)
    children["level"] += 1
    return np.concatenate([np.array([(len(children) + 1, -1, 1, -np.inf)], BIN), children])


@inline
def _test(tests: np.ndarray, row: int, descriptors: np.ndarray, at: int) -> float:
    sums, weights = splat(0, np.float32, 32), tests[row]
    for unit in range(0, DESCRIPTOR, 32):
        sums = multiply_add(load(weights, unit, 32), load(descriptors, at + unit, 32), sums)
    return total(sums) + weights[DESCRIPTOR]


@kernel
def _index(
    descriptors: np.ndarray,
    bins: np.ndarray,
    tests: np.ndarray,
    merged: np.ndarray,
    found: np.ndarray,
    tallies: np.ndarray,
) -> int:
    """Neighbouring places that point at one centre are one detection, with a mean descriptor.

    `descriptors` has DESCRIPTOR floats for each place, and `bins` and `tests` are those of a
    ClassTree. `merged` is room for one descriptor. `found` gets a row of outputs for each
    detection, and their number is returned. `tallies` gains (tests, survivors) at each level.
    """
    count, weight, centre, best = 0, 0.0, 0.0, 0.0
    tallies[0, 0] += len(found)
    for place in range(len(found) + 1):
        at, odds, column = place * DESCRIPTOR, -np.inf, np.inf
        if place < len(found):
            odds = _test(tests, PRESENT, descriptors, at)
        if odds > _LEAST_ODDS:
            column = (
                place * STEP + FIRST_PLACE + _test(tests, SHIFT, descriptors, at) * POSE_UNITS[0]
            )
        if weight > 0 and abs(column - centre) > _SAME_CENTRE:
            _walk(merged, bins, tests, found[count], tallies)
            found[count, PRESENT], found[count, SHIFT] = best, centre
            count, weight = count + 1, 0.0
        if odds > _LEAST_ODDS:
            if weight == 0:
                best = odds
                for unit in range(DESCRIPTOR):
                    merged[unit] = 0
            own = 1 / (1 + np.exp(3 - odds))
            weight, best = weight + own, max(best, odds)
            centre += (column - centre) * (own / weight)
            for unit in range(0, DESCRIPTOR, 32):
                mean = load(merged, unit, 32)
                store(
                    merged, unit, mean + (load(descriptors, at + unit, 32) - mean) * (own / weight)
                )
    tallies[0, 1] += count
    return count


@helper
def _walk(
    descriptor: np.ndarray,
    bins: np.ndarray,
    tests: np.ndarray,
    row: np.ndarray,
    tallies: np.ndarray,
) -> None:
    for output in range(len(row)):
        row[output] = _test(tests, output, descriptor, 0) if output < CLASSES else PRUNED
    number, clear = 0, False
    while number < len(bins):
        own, value = bins[number], _test(tests, CLASSES + number, descriptor, 0)
        passed = value > own.threshold
        tallies[own.level, 0] += 1
        tallies[own.level, 1] += passed
        if own.leaf >= 0:
            row[CLASSES + own.leaf], clear = value, clear or passed
        number = number + 1 if passed else own.end
    for number in range(0 if clear else len(bins)):
        own = bins[number]
        if own.leaf >= 0 and row[CLASSES + own.leaf] == PRUNED:
            row[CLASSES + own.leaf] = _test(tests, CLASSES + number, descriptor, 0)
            tallies[own.level, 0] += 1
