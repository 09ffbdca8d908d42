"""The tables that describe a hierarchy of bins and their tests."""

import math
from typing import NamedTuple

import numpy as np

from shapesieve.core.compiler import Record, inline
from shapesieve.core.vectors import Lanes, convert, load
from shapesieve.edges.layers import LayerPlan

MAX_FEATURES, FEATURE_LANES = 48, 16
MOST_SPLITS = 2
MAX_CHILDREN = 1 << MOST_SPLITS

MERGES = 3
FINEST = MERGES + 1
"""Levels 0 to MERGES - 1 hold merged bins, then come one class's coarse and finest bins."""

UPPER_SLACK = 0.97
"""An upper test must not drop what its children would keep."""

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
        # The count that a wholly visible shape is sure to reach. Thresholds are shares of it.
        ("whole_count", "f4"),
        # The share of each member's outline that the features stand for; 1 for a single member.
        ("shared", "f4"),
        # The share of its first member's outline that could give features.
        ("likely", "f4"),
        # The features: an offset and a plane each. The slots that are left have plane -1.
        ("dx", "i2", MAX_FEATURES),
        ("dy", "i2", MAX_FEATURES),
        ("plane", "i1", MAX_FEATURES),
    ]
)
BIN_BYTES = BIN.itemsize


@inline
def threshold_of(bin_: Record, visible: float) -> int:
    """The count that a shape reaches when the share `visible` of its outline shows.

    A merged bin's features lie on the part that its members share, where all the rest may fall.
    """
    share = max(0.0, 1 - (1 - visible) / bin_.shared)
    return math.ceil(bin_.whole_count * share * (1.0 if bin_.level == FINEST else UPPER_SLACK))


@inline
def feature_lanes(bin_: Record, first: int) -> tuple[Lanes, Lanes, Lanes]:
    return (
        convert(load(bin_.dx, first, FEATURE_LANES), np.int32),
        convert(load(bin_.dy, first, FEATURE_LANES), np.int32),
        convert(load(bin_.plane, first, FEATURE_LANES), np.int32),
    )


def features_of(bin_: np.void) -> np.ndarray:
    """Rows of (dx, dy, plane)."""
    return np.column_stack([bin_["dx"], bin_["dy"], bin_["plane"]])[: bin_["features"]].astype(int)


class Scan(NamedTuple):
    """The top bins that share a layer, and so a lattice."""

    layer: int
    roots: np.ndarray
    reach: int
    """The largest offset of a feature, in pixels."""
    overhang: int
    """Lattice steps beyond the frame, for shapes that are partly outside it."""


class Hierarchy(NamedTuple):
    bins: np.ndarray
    members: np.ndarray
    """Indices into `cells`."""
    children: np.ndarray
    """Indices into `bins`. A coarse bin's children follow one another there."""
    cells: np.ndarray
    scans: list[Scan]
    layers: list[LayerPlan]


class WalkTables(NamedTuple):
    """An image's spread edges and a hierarchy, as the kernels take them."""

    edges: np.ndarray
    layers: np.ndarray
    bins: np.ndarray
    members: np.ndarray
    children: np.ndarray
