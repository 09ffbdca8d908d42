"""The appendix of Amit, Geman and Fan: over which region should an edge be ORed?

One side of a square may lie in any of `width` columns. The columns are tiled by regions that are
`across` pixels across the edge (the paper's s) and `along` pixels along it (its k).
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy.stats import binom


class Setting(NamedTuple):
    length: int = 20
    """Model edges, M."""
    on_shape: float = 0.8
    """The chance p that a model edge is seen."""
    background: float = 0.05
    """The chance q of an edge anywhere else."""
    width: int = 10


class Tiling(NamedTuple):
    hit: float
    """The regions that the shape passes through, m."""
    regions: float
    on_shape: float
    """The chance P that a region on the shape fires."""
    background: float

    @property
    def mean(self) -> float:
        return self.hit * self.on_shape + (self.regions - self.hit) * self.background

    @property
    def variance(self) -> float:
        on, off = (chance * (1 - chance) for chance in (self.on_shape, self.background))
        return self.hit * on + (self.regions - self.hit) * off


def tiling(setting: Setting, across: int, along: int) -> Tiling:
    """The shape hits a share `across / width` of the regions; the paper prints the inverse."""
    hit, silent = setting.length / along, 1 - setting.background
    return Tiling(
        hit=hit,
        regions=hit * max(1, setting.width / across),
        on_shape=1 - (1 - setting.on_shape) ** along * silent ** ((across - 1) * along),
        background=1 - silent ** (across * along),
    )


def separation(setting: Setting, across: int, along: int) -> float:
    """R(s, k): by how many of its deviations the background falls short of a 3-sigma threshold."""
    tiles = tiling(setting, across, along)
    chance = tiles.regions * tiles.background
    threshold = tiles.mean - 3 * math.sqrt(tiles.variance)
    return (threshold - chance) / math.sqrt(chance * (1 - tiles.background))


SETTINGS = [
    Setting(*values)
    for values in itertools.product(
        (10, 20, 30, 40, 50), (0.5, 0.6, 0.7, 0.8, 0.9, 1.0), (0.01, 0.02, 0.03, 0.04, 0.05)
    )
]


def conclusions(setting: Setting) -> tuple[bool, bool, bool]:
    """Whether R peaks at s = l, whether (1, 1) beats (l, k > 1), and whether (l, 1) is best."""
    peak, widths = setting.width - 1, range(1, 2 * setting.width + 1)
    table = np.array([[separation(setting, s, k) for s in widths] for k in (1, 2, 3)])
    gradients = np.diff(table)
    return (
        bool((gradients[:, :peak] > 0).all() and (gradients[:, peak:] < 0).all()),
        bool((table[0, 0] > table[1:, peak]).all()),
        bool(table[0, peak] == table.max()),
    )


def exact_false_positives(setting: Setting, miss: float) -> dict[str, float]:
    """Each bin test's false positive rate at its highest threshold that misses at most `miss`."""
    length, on, off, width = setting
    counts = np.arange(length * width + 1)
    # Each pair is the chance of at most so many counts, with the shape and without it.
    true_column, column = binom.cdf(counts, length, on), binom.cdf(counts, length, off)
    tests = {"brute force": (true_column * column ** (width - 1), column**width)}
    for name, across in ("sum", 1), ("spread", width):
        tiles = tiling(setting, across, 1)
        others = binom.pmf(counts, tiles.regions - tiles.hit, tiles.background)
        present = np.convolve(binom.pmf(counts, tiles.hit, tiles.on_shape), others).cumsum()
        tests[name] = present[: len(counts)], binom.cdf(counts, tiles.regions, tiles.background)
    return {
        name: float(1 - absent[present <= miss].max(initial=0))
        for name, (present, absent) in tests.items()
    }
