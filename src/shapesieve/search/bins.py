"""The tables that describe a hierarchy of bins and their tests."""

from typing import NamedTuple

import numpy as np

from shapesieve.edges.spreading import LayerPlan

MAX_FEATURES = 64
FREE = 8
"""Planes 0 to 7 are the edge types. Plane `FREE + t` is type `t` in either polarity."""

MERGES = 3
FINEST = MERGES + 1
"""Levels 0 to MERGES - 1 hold merged bins, then come one class's coarse and finest bins."""

FEATURE = np.dtype([("dx", "i2"), ("dy", "i2"), ("plane", "i2")])

BIN = np.dtype(
    [
        # The set of (class, pose) that it stands for: a range of `Hierarchy.members`.
        ("first_member", "i4"),
        ("members", "i4"),
        ("level", "i4"),
        # A range of `Hierarchy.children`.
        ("first_child", "i4"),
        ("children", "i4"),
        # It covers `width` x `width` positions, in pixels of its octave.
        ("octave", "i1"),
        ("width", "i1"),
        # Its test counts spread edges in one layer. A test with no features passes everything.
        ("spread", "i1"),
        ("features", "i1"),
        ("layer", "i2"),
        ("reach", "i2"),
        ("first_feature", "i8"),
        # The count that a wholly visible shape is sure to reach. Thresholds are shares of it.
        ("whole_count", "f4"),
        # The share of each member's outline that the features stand for; 1 for a single member.
        ("shared", "f4"),
        ("likely", "i4"),
    ]
)


class Scan(NamedTuple):
    """The top bins that share a layer, and so a lattice."""

    layer: int
    roots: np.ndarray
    reach: int
    """The largest offset of a feature, in pixels."""
    overhang: int
    """Lattice steps beyond the frame, for shapes that are partly outside it."""
    planes: int


class Hierarchy(NamedTuple):
    bins: np.ndarray
    features: np.ndarray
    members: np.ndarray
    """Indices into `cells`."""
    children: np.ndarray
    """Indices into `bins`."""
    cells: np.ndarray
    scans: list[Scan]
    layers: list[LayerPlan]

    def features_of(self, bin_: np.void) -> np.ndarray:
        return self.features[bin_["first_feature"] :][: bin_["features"]]


class Tables(NamedTuple):
    """An image's spread edges and a hierarchy, as the kernels take them."""

    cells: np.ndarray
    layers: np.ndarray
    bins: np.ndarray
    features: np.ndarray
    members: np.ndarray
    children: np.ndarray
