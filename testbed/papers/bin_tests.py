"""Amit §VI-B to E on real edges: the brute-force, sum and spread tests for one bin of shifts."""

import inspect
import itertools
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter

from shapesieve.edges.operators import STEP_X, STEP_Y
from shapesieve.edges.spreading import strip
from testbed.papers.edge_maps import edge_planes
from testbed.papers.shapes import letter_a
from testbed.rendering import clutter, cover, paint, photograph

BIN_WIDTH, HEIGHT, HIDDEN = 6, 24, 0.3
_strip = inspect.unwrap(strip)  # the compiled form can be called by kernels only
_FIGURE = letter_a(HEIGHT, 4)
_WINDOW, _WINDOWS_PER_SIDE = 48, 10
_SHIFTS = range(-BIN_WIDTH // 2, BIN_WIDTH // 2)


class Outcome(NamedTuple):
    lookups: int
    """Features read for one bin."""
    present: np.ndarray
    """The statistic on each instance of the shape."""
    absent: np.ndarray
    """The statistic at each position in clutter."""

    def false_positives(self, miss: float) -> float:
        """The rate at the highest threshold that misses at most that share of the instances."""
        return float(np.mean(self.absent >= np.sort(self.present)[int(miss * len(self.present))]))


def compare(rng: np.random.Generator, images: int) -> dict[str, Outcome]:
    """Each image of clutter is scored bare, and then with 100 partly hidden instances on it."""
    shifted = [_clean(x, y) for x, y in itertools.product(_SHIFTS, repeat=2)]
    tests = {
        "brute force": (1, np.argwhere(edge_planes(_clean(0, 0)))),
        "sum": (1, np.argwhere(np.any([edge_planes(image) for image in shifted], axis=0))),
        **{f"spread {s}": (s, _disjoint_strips(shifted, s)) for s in (3, BIN_WIDTH)},
    }
    pairs = [_scenes(rng) for _ in range(images)]
    outcomes = {}
    for name, (spread, features) in tests.items():
        counts = np.array(
            [[_counts(edge_planes(i, spread=spread), features) for i in pair] for pair in pairs]
        )
        poses = BIN_WIDTH if name == "brute force" else 1
        counts = maximum_filter(counts, poses, axes=(2, 3))
        first = _WINDOW // 2
        present = counts[:, 1, first::_WINDOW, first::_WINDOW]
        outcomes[name] = Outcome(len(features) * poses**2, present.ravel(), counts[:, 0].ravel())
    return outcomes


def _clean(x: float, y: float) -> np.ndarray:
    canvas = np.full((_WINDOW, _WINDOW), 100.0)
    paint(canvas, _FIGURE, _WINDOW / 2 + x, _WINDOW / 2 + y, grey=220)
    return photograph(canvas, blur=0.6)


def _disjoint_strips(shifted: list[np.ndarray], spread: int) -> np.ndarray:
    """Rows of (type, y, x): strips that do not overlap, the likeliest on the shape first."""
    chance = np.mean([edge_planes(image, spread=spread) for image in shifted], axis=0)
    least, chosen = 0.5 * spread / BIN_WIDTH, []
    while chance.max() >= least:
        kind, y, x = map(int, np.unravel_index(chance.argmax(), chance.shape))
        chosen.append((kind, y, x))
        first, last = _strip(spread, kind % 4)
        steps = np.arange(first - last, last - first + 1)
        chance[kind, y + steps * STEP_Y[kind % 4], x + steps * STEP_X[kind % 4]] = 0
    return np.array(chosen)


def _scenes(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    side = _WINDOW * (_WINDOWS_PER_SIDE + 1)
    bare = clutter(rng, side, side, pieces_per_megapixel=5000)
    canvas = bare.copy()
    for centre in itertools.product(range(_WINDOW, side, _WINDOW), repeat=2):
        x, y = centre + rng.uniform(_SHIFTS[0], _SHIFTS[-1], 2)
        paint(canvas, _FIGURE, x, y, grey=rng.uniform(170, 230))
        cover(canvas, rng, _FIGURE, x, y, np.eye(2), HIDDEN, rng.uniform(20, 190))
    return photograph(bare, rng, noise=4, blur=0.6), photograph(canvas, rng, noise=4, blur=0.6)


def _counts(planes: np.ndarray, features: np.ndarray) -> np.ndarray:
    """How many features are present, for each place of the window's top left corner."""
    side = planes.shape[1] - _WINDOW
    counts = np.zeros((side, side), np.int16)
    for kind, y, x in features:
        counts += planes[kind, y : y + side, x : x + side]
    return counts
